#include "flight.h"

#include <stdlib.h>

void flight_add(struct flight *flight, enum track track, const struct bundle *bundle, size_t first,
                size_t count, uint64_t due_ns)
{
    const size_t size_bytes = bundle_slice_bytes(bundle, first, count);
    struct parcel *parcel = malloc(sizeof *parcel + size_bytes);
    if (!parcel)
        return;
    parcel->next = NULL;
    parcel->due_ns = due_ns;
    parcel->size_bytes = size_bytes;
    bundle_slice(bundle, first, count, parcel->bytes);
    if (flight->heads[track])
        flight->tails[track]->next = parcel;
    else
        flight->heads[track] = parcel;
    flight->tails[track] = parcel;
    flight->parcel_count++;
}

static uint64_t head_due_ns(const struct flight *flight, size_t track)
{
    return flight->heads[track] ? flight->heads[track]->due_ns : UINT64_MAX;
}

static size_t next_track(const struct flight *flight)
{
    size_t next = 0;
    for (size_t track = 1; track < TRACK_COUNT; track++) {
        if (head_due_ns(flight, track) < head_due_ns(flight, next))
            next = track;
    }
    return next;
}

uint64_t flight_next_due_ns(const struct flight *flight)
{
    return head_due_ns(flight, next_track(flight));
}

struct parcel *flight_take_due(struct flight *flight, uint64_t now_ns)
{
    const size_t track = next_track(flight);
    struct parcel *parcel = flight->heads[track];
    if (!parcel || parcel->due_ns > now_ns)
        return NULL;
    flight->heads[track] = parcel->next;
    flight->parcel_count--;
    return parcel;
}
