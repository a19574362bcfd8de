#include "diagnose/rule.h"

const struct cause_rules burst_credit_rules = { 0 };
