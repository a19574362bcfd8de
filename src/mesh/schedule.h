/* Which host tests which, and in which round. No host is twice in one round. */
#ifndef NETPROOF_MESH_SCHEDULE_H
#define NETPROOF_MESH_SCHEDULE_H

#include <stddef.h>
#include <stdint.h>

struct scheduled_pair {
    uint32_t from;
    uint32_t to;
    uint32_t round;
};

struct schedule {
    struct scheduled_pair *pairs; /* by round; the caller frees them */
    size_t pair_count;
    uint32_t rounds;
};

/* Each of two or more hosts sends to `peers` others and receives from as many, and every host is
 * linked to every other through some chain of pairs. With `hosts - 1` peers that is every ordered
 * pair, in at most 2 * hosts rounds; with fewer it takes at most 3 * peers rounds. The same
 * arguments always give the same schedule. Fails for impossible counts, or when memory is short. */
int schedule_make(uint32_t hosts, uint32_t peers, struct schedule *schedule);

#endif
