/* What bounds the trials that follow a test's own. Times are the clock's. */
#ifndef NETPROOF_PLAN_TEST_TIME_H
#define NETPROOF_PLAN_TEST_TIME_H

#include <stdbool.h>
#include <stdint.h>

struct test_time {
    uint64_t began_ns;
    uint64_t opening_ns; /* spent in reaching the server */
    uint64_t aside_ns;   /* spent since then outside its trials */
    uint64_t ends_by_ns; /* or NO_DEADLINE */
    bool set_by_user;    /* who chose the trials' length, so that it does not count */
};

#endif
