/* A seeded generator for payloads, shuffles and tests. Not for secrets. */
#ifndef NETPROOF_BASE_RANDOM_H
#define NETPROOF_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

uint64_t random_next(struct random *random);
/* In 0 .. bound - 1; the bound must not be 0. */
uint64_t random_below(struct random *random, uint64_t bound);
void random_fill(struct random *random, void *to, size_t bytes);
void random_shuffle(struct random *random, size_t *items, size_t count);

#endif
