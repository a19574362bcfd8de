#include "diagnose/rule.h"

const struct cause_rules syn_drops_rules = { 0 };
