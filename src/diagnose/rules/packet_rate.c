#include "diagnose/rule.h"

const struct cause_rules packet_rate_rules = { 0 };
