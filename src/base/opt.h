/* Values that may be unknown. A zeroed one is unknown. */
#ifndef NETPROOF_BASE_OPT_H
#define NETPROOF_BASE_OPT_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct opt_u64 {
    uint64_t value;
    bool known;
};

struct opt_f64 {
    double value;
    bool known;
};

enum answer { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES };

#define UNKNOWN_U64 ((struct opt_u64){ .known = false })
#define UNKNOWN_F64 ((struct opt_f64){ .known = false })

static inline struct opt_u64 known_u64(uint64_t value)
{
    return (struct opt_u64){ value, true };
}

/* An infinite value or a NaN is unknown. */
static inline struct opt_f64 known_f64(double value)
{
    return isfinite(value) ? (struct opt_f64){ value, true } : UNKNOWN_F64;
}

static inline enum answer answer_of(bool yes)
{
    return yes ? ANSWER_YES : ANSWER_NO;
}

static inline uint64_t u64_or(struct opt_u64 opt, uint64_t otherwise)
{
    return opt.known ? opt.value : otherwise;
}

static inline double f64_or(struct opt_f64 opt, double otherwise)
{
    return opt.known ? opt.value : otherwise;
}

/* Unknown also when the counter went backwards. */
static inline struct opt_u64 counter_delta(struct opt_u64 start, struct opt_u64 end)
{
    if (!start.known || !end.known || end.value < start.value)
        return UNKNOWN_U64;
    return known_u64(end.value - start.value);
}

/* The sum of whichever are known. */
static inline struct opt_u64 opt_sum(struct opt_u64 a, struct opt_u64 b)
{
    return a.known || b.known ? known_u64(u64_or(a, 0) + u64_or(b, 0)) : UNKNOWN_U64;
}

static inline struct opt_f64 opt_ratio(struct opt_u64 part, struct opt_u64 whole)
{
    if (!part.known || !whole.known || whole.value == 0)
        return UNKNOWN_F64;
    return known_f64((double)part.value / (double)whole.value);
}

#endif
