/* A first-in, first-out queue and the wire that drains it. It holds times and sizes, not frames. */
#ifndef LAB_RELAY_HOP_H
#define LAB_RELAY_HOP_H

#include <stddef.h>

#include "codel.h"
#include "settings.h"

enum { HOP_MAX_FRAMES = 1 << 18 };

struct hop {
    uint64_t started_ns;     /* when the wire starts on the latest frame */
    uint64_t free_ns;        /* when it has sent everything accepted so far */
    uint64_t owed_ns;        /* wire time lost because the relay itself ran late */
    uint64_t credit_full_ns; /* when the burst credit will be whole again */
    struct codel codel;
    uint64_t waiting_bytes;
    size_t oldest;
    size_t count;
    struct {
        uint64_t sent_ns;
        uint64_t bytes;
    } waiting[HOP_MAX_FRAMES];
};

/* Returns false if the queue drops the frame. Otherwise `started_ns` and `free_ns` are its own. */
bool hop_enqueue(struct hop *hop, const struct lane_settings *settings, uint64_t seed,
                 uint64_t wire_bytes, uint64_t now_ns);

/* Tells the hop that the relay should have run at `planned_ns`. If the wire ran dry meanwhile, it
 * may make up that time, so that a scheduling hiccup costs no throughput. */
void hop_note_late_wake(struct hop *hop, uint64_t planned_ns, uint64_t now_ns);

#endif
