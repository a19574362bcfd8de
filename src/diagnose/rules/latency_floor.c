#include "diagnose/rule.h"

const struct cause_rules latency_floor_rules = { 0 };
