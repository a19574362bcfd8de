#include "model/check.h"

DEFINE_RECORD(check, OUTCOME_FIELDS(check), LIST(check, results, result_count, result_record));
