#include "diagnose/rule.h"

const struct cause_rules shallow_queue_rules = { 0 };
