/* The buffers that successive calls take in turn. */
#ifndef NETPROOF_RUN_IO_RING_H
#define NETPROOF_RUN_IO_RING_H

#include <stddef.h>
#include <stdint.h>

#include "model/spec.h"

struct ring_shape {
    uint64_t buffer_bytes;  /* 0 for no ring at all */
    struct ring_spec place; /* with no defaults left in it */
};

struct buffer_ring {
    void *memory;
    uint8_t *first;
    uint8_t *last;
    uint8_t *current;
    size_t stride_bytes;
    size_t buffer_bytes;
};

uint64_t ring_memory_bytes(const struct ring_shape *shape);
int ring_open(struct buffer_ring *ring, const struct ring_shape *shape, struct error *err);
void ring_close(struct buffer_ring *ring);

void ring_fill_random(struct buffer_ring *ring);
/* Every buffer starts with the pattern, repeated. */
void ring_fill_pattern(struct buffer_ring *ring, const void *pattern, size_t pattern_bytes);
/* The file runs on from one buffer to the next, and starts again at its end. */
int ring_fill_file(struct buffer_ring *ring, int file, struct error *err);

static inline void ring_advance(struct buffer_ring *ring)
{
    ring->current = ring->current == ring->last ? ring->first : ring->current + ring->stride_bytes;
}

#endif
