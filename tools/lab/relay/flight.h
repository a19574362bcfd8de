/* The frames that are on their way. Those on one track arrive in order, whatever their times. */
#ifndef LAB_RELAY_FLIGHT_H
#define LAB_RELAY_FLIGHT_H

#include "frame.h"

enum track { TRACK_USUAL, TRACK_BAD_PATH, TRACK_REORDERED, TRACK_COUNT };

struct parcel {
    struct parcel *next;
    uint64_t due_ns;
    size_t size_bytes;
    uint8_t bytes[];
};

struct flight {
    struct parcel *heads[TRACK_COUNT];
    struct parcel *tails[TRACK_COUNT];
    size_t parcel_count;
};

/* Copies `count` consecutive segments, to be delivered as one. */
void flight_add(struct flight *flight, enum track track, const struct bundle *bundle, size_t first,
                size_t count, uint64_t due_ns);

/* The time of the next delivery, or UINT64_MAX. */
uint64_t flight_next_due_ns(const struct flight *flight);

/* Returns a parcel that is due, for the caller to free, or NULL. */
struct parcel *flight_take_due(struct flight *flight, uint64_t now_ns);

#endif
