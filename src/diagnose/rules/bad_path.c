#include "diagnose/rule.h"

const struct cause_rules bad_path_rules = { 0 };
