/* cmocka, with the headers that it needs before it. */
#ifndef NETPROOF_TESTS_UNIT_H
#define NETPROOF_TESTS_UNIT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka does not declare that a failure never returns, so compilers warn of what would follow. */
#ifdef fail
#undef fail
#define fail() (_fail(__FILE__, __LINE__), abort())
#endif

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        const double seen_ = (double)(actual);                                                     \
        if (!(fabs(seen_ - (expected)) <= (tolerance)))                                            \
            fail_msg("%s is %.9g, not %.9g", #actual, seen_, (double)(expected));                  \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("\"%s\" lacks \"%s\"", (text), (part));                                       \
    } while (0)

#endif
