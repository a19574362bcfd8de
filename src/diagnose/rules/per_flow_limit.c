#include "diagnose/rule.h"

const struct cause_rules per_flow_limit_rules = { 0 };
