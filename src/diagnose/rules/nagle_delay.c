#include "diagnose/rule.h"

const struct cause_rules nagle_delay_rules = { 0 };
