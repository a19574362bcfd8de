#include "diagnose/rule.h"

const struct cause_rules tcp_options_rules = { 0 };
