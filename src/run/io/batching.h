/* Makes the reader of a fast stream read less often, and leaves a slow stream alone.
 *
 * A low-water mark saves wake-ups and delays no acknowledgement, so it is always safe. Short naps
 * also save acknowledgements, which speeds up a sender that is short of CPU and slows down one
 * that is short of window. So naps are tried now and then, and kept only while they clearly win. */
#ifndef NETPROOF_RUN_IO_BATCHING_H
#define NETPROOF_RUN_IO_BATCHING_H

#include <stdbool.h>
#include <stdint.h>

#include "base/number.h"

#define BATCHING_NAP_NS (150 * NS_PER_US)

/* Compares rates with and without naps, period by period. Pure. A zeroed one starts without. */
struct nap_contest {
    bool napping;      /* in the present period */
    bool naps_win;     /* `napping` differs from this during a challenge */
    unsigned defences; /* challenges that the winner has survived in a row */
    unsigned periods;  /* since the last challenge */
    double winner_bits_per_second;
};

void nap_contest_period(struct nap_contest *contest, double bits_per_second);

/* The low-water mark for a rate: a power of two, or 0 for none. */
uint64_t low_water_mark_bytes(double bits_per_second, uint64_t receive_buffer_bytes);

enum nap_policy {
    NAP_NEVER,
    NAP_IF_FASTER,   /* TCP */
    NAP_IF_BUSY,     /* a crowd of TCP flows, whose windows together are ample */
    NAP_IF_BUFFERED, /* UDP, where a nap costs nothing while the buffer has ample room */
};

/* A zeroed one does nothing. */
struct batching {
    bool may_mark;
    enum nap_policy nap_policy;
    bool used;
    uint64_t mark_bytes;
    bool napping; /* the reader should nap once it has read all that there is */
    struct nap_contest contest;
    uint64_t since_ns;
    uint64_t seen_bytes;
};

/* Call after every read, also one that brought nothing. A mark needs a blocking socket. */
void batching_follow(struct batching *batching, int fd, uint64_t read_bytes, uint64_t now_ns);
/* Leaves the socket as it was found. */
void batching_release(struct batching *batching, int fd);

#endif
