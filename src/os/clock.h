/* The clocks. */
#ifndef NETPROOF_OS_CLOCK_H
#define NETPROOF_OS_CLOCK_H

#include <time.h>

#include "base/opt.h"

#define NO_DEADLINE UINT64_MAX

struct opt_u64 clock_read_ns(clockid_t clock);
/* Monotonic. Every deadline is a reading of this clock. */
uint64_t clock_now_ns(void);
uint64_t clock_unix_ns(void);
/* Writes the time as 2026-01-31T12:00:00Z. */
void clock_utc_text(char *to, size_t size);
/* The timeout for poll(), rounded up. */
int clock_ms_until(uint64_t deadline_ns);

#endif
