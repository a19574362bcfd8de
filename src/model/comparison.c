#include "model/comparison.h"

DEFINE_RECORD(comparison, OUTCOME_FIELDS(comparison));
