#include "diagnose/rule.h"

const struct cause_rules receive_buffer_rules = { 0 };
