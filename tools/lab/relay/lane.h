/* One direction of a link: the sender's own cable, policers, a queue, a wire and a delay. Each
 * frame's fate and time of delivery are worked out when it arrives. Nothing here reads a clock. */
#ifndef LAB_RELAY_LANE_H
#define LAB_RELAY_LANE_H

#include "flight.h"
#include "hop.h"
#include "medium.h"
#include "police.h"

struct lane {
    struct lane_settings settings;
    uint64_t seed;
    uint64_t random_state;
    uint64_t access_free_ns; /* when the sender's cable has carried everything so far */
    uint64_t others_next_ns; /* when the next frame of other people's traffic arrives */
    uint64_t passed_frames;
    uint64_t overflowed_frames;
    uint64_t lost_frames;
    struct medium medium;
    struct flight flight;
    struct policers policers;
    struct hop hop;
    struct hop bad_hop; /* follows `hop` for the flows on a slower path */
};

/* `lane` must be zeroed. Both lanes of a link get the same seed, and directions 0 and 1. */
void lane_seed(struct lane *lane, uint64_t seed, uint64_t direction);

/* Takes what a port gave, which it may rewrite, and copies the segments that survive. */
void lane_accept(struct lane *lane, const struct lane *opposite, uint8_t *bytes, size_t size_bytes,
                 uint64_t now_ns);

#endif
