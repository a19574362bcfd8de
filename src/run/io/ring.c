#include "run/io/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/random.h"
#include "base/units.h"
#include "os/clock.h"

#define MAX_RING_BYTES (2 * GIB - 1)

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static uint64_t stride_bytes(const struct ring_shape *shape)
{
    return round_up(shape->buffer_bytes + shape->place.offset_bytes, shape->place.alignment_bytes);
}

uint64_t ring_memory_bytes(const struct ring_shape *shape)
{
    if (shape->buffer_bytes == 0)
        return 0;
    const double bytes = (double)stride_bytes(shape) * (double)shape->place.width;
    return min_u64(round_u64(bytes), GIB * GIB / SPEC_MAX_STREAMS) + shape->place.alignment_bytes;
}

int ring_open(struct buffer_ring *ring, const struct ring_shape *shape, struct error *err)
{
    *ring = (struct buffer_ring){ 0 };
    const uint64_t bytes = ring_memory_bytes(shape);
    if (bytes == 0)
        return 0;
    ring->memory = bytes <= MAX_RING_BYTES ? calloc(1, (size_t)bytes) : NULL;
    if (!ring->memory)
        return error_sys(err, ENOMEM, "cannot allocate %s of buffers", format_bytes(bytes).text);
    const uintptr_t start = (uintptr_t)ring->memory;
    const uint64_t padding = round_up(start, shape->place.alignment_bytes) - start;
    ring->stride_bytes = (size_t)stride_bytes(shape);
    ring->buffer_bytes = (size_t)shape->buffer_bytes;
    ring->first = (uint8_t *)ring->memory + padding + shape->place.offset_bytes;
    ring->last = ring->first + ring->stride_bytes * (shape->place.width - 1);
    ring->current = ring->first;
    return 0;
}

void ring_close(struct buffer_ring *ring)
{
    free(ring->memory);
    *ring = (struct buffer_ring){ 0 };
}

void ring_fill_random(struct buffer_ring *ring)
{
    const size_t bytes = (size_t)(ring->last - ring->first) + ring->buffer_bytes;
    random_fill(&(struct random){ clock_now_ns() }, ring->first, bytes);
}

void ring_fill_pattern(struct buffer_ring *ring, const void *pattern, size_t pattern_bytes)
{
    for (size_t at = 0; at < ring->buffer_bytes; at += pattern_bytes)
        memcpy(ring->first + at, pattern, (size_t)min_u64(pattern_bytes, ring->buffer_bytes - at));
    for (ring_advance(ring); ring->current != ring->first; ring_advance(ring))
        memcpy(ring->current, ring->first, ring->buffer_bytes);
}

int ring_fill_file(struct buffer_ring *ring, int file, struct error *err)
{
    off_t offset = 0;
    do {
        for (size_t at = 0; at < ring->buffer_bytes;) {
            const ssize_t got = pread(file, ring->current + at, ring->buffer_bytes - at, offset);
            if (got < 0)
                return error_sys(err, errno, "cannot read the payload file");
            if (got == 0 && offset == 0)
                return error_set(err, "the payload file is empty");
            offset = got == 0 ? 0 : offset + got;
            at += (size_t)got;
        }
        ring_advance(ring);
    } while (ring->current != ring->first);
    return 0;
}
