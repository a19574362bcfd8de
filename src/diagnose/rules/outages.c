#include "diagnose/rule.h"

const struct cause_rules outages_rules = { 0 };
