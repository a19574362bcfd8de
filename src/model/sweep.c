#include "model/sweep.h"

DEFINE_RECORD(sweep, OUTCOME_FIELDS(sweep));
