#include "diagnose/rule.h"

const struct cause_rules varying_capacity_rules = { 0 };
