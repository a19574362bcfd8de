/* One direction of a link: a policer, a queue, a wire of some rate, and a delay. Each frame's fate
 * and time of delivery are worked out when it arrives. Nothing here reads a clock. */
#ifndef LAB_RELAY_LANE_H
#define LAB_RELAY_LANE_H

#include "frame.h"

/* Zero turns a setting off. Chances are in parts per million. */
struct lane_settings {
    uint64_t rate_bps;
    uint64_t delay_ns;
    uint64_t queue_bytes;
    uint64_t loss_ppm;
    uint64_t collision_ppm; /* lost when the opposite lane is sending at the same time */
    uint64_t reorder_ppm;
    uint64_t reorder_ns;
    uint64_t police_bps;
    uint64_t police_burst_bytes;
    uint64_t max_packet_bytes;
};

struct parcel {
    struct parcel *next;
    uint64_t due_ns;
    size_t size_bytes;
    uint8_t bytes[];
};

struct parcel_queue {
    struct parcel *head;
    struct parcel *tail;
};

struct lane {
    struct lane_settings settings;
    uint64_t random_state;
    uint64_t wire_free_ns;   /* when everything accepted so far has been serialised */
    uint64_t police_paid_ns; /* when the policer's bucket will be full again */
    uint64_t owed_ns;        /* wire time lost because the relay itself ran late */
    struct parcel_queue in_order;
    struct parcel_queue held_back;
    size_t parcel_count;
    uint64_t passed_frames;
    uint64_t overflowed_frames;
    uint64_t lost_frames;
};

/* Copies the segments that survive into the lane. */
void lane_accept(struct lane *lane, const struct lane *opposite, const struct bundle *bundle,
                 uint64_t now_ns);

/* The time of the next delivery, or UINT64_MAX. */
uint64_t lane_next_due_ns(const struct lane *lane);

/* Returns a parcel that is due, for the caller to free, or NULL. */
struct parcel *lane_take_due(struct lane *lane, uint64_t now_ns);

/* Tells the lane that the relay should have run at `planned_ns`. If the wire ran dry meanwhile, it
 * may make up that time, so that a scheduling hiccup costs no throughput. */
void lane_note_late_wake(struct lane *lane, uint64_t planned_ns, uint64_t now_ns);

#endif
