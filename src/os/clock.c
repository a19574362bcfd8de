#include "os/clock.h"

#include <limits.h>

#include "base/number.h"

struct opt_u64 clock_read_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    const bool known = clock_gettime(clock, &now) == 0;
    return (struct opt_u64){ (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec, known };
}

uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC).value;
}

uint64_t clock_unix_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME).value;
}

void clock_utc_text(char *to, size_t size)
{
    const time_t now = time(NULL);
    struct tm parts;
    if (!gmtime_r(&now, &parts) || strftime(to, size, "%Y-%m-%dT%H:%M:%SZ", &parts) == 0)
        to[0] = '\0';
}

int clock_ms_until(uint64_t deadline_ns)
{
    const uint64_t left_ns = excess_u64(deadline_ns, clock_now_ns());
    return (int)min_u64(left_ns / NS_PER_MS + (left_ns % NS_PER_MS != 0), INT_MAX);
}
