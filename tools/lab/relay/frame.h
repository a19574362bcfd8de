/* Ethernet frames as the kernel hands them over: behind an offload header, and for TCP often many
 * segments in one bundle. Moving bundles whole is what makes a gigabit cheap. */
#ifndef LAB_RELAY_FRAME_H
#define LAB_RELAY_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    OFFLOAD_HEADER_BYTES = 10,
    BUNDLE_MAX_BYTES = 65536 + 256,
    IP_OFFSET = OFFLOAD_HEADER_BYTES + 14,
    IPV6_HEADER_BYTES = 40,
    TCP_HEADER_MIN_BYTES = 20,
};

struct bundle {
    const uint8_t *bytes; /* starts with the offload header; borrowed */
    size_t size_bytes;    /* of all of it */
    size_t header_bytes;  /* the part that every segment repeats */
    size_t tcp_offset;    /* only for more than one segment */
    size_t segment_bytes; /* payload of each segment but the last */
    size_t segment_count;
};

static inline size_t get16(const uint8_t *at)
{
    return (size_t)at[0] << 8 | at[1];
}

/* Returns false for bytes that are not a frame. */
bool bundle_parse(struct bundle *bundle, const uint8_t *bytes, size_t size_bytes);

/* The size of one segment as an IP packet. */
size_t bundle_packet_bytes(const struct bundle *bundle, size_t index);

/* The size that bundle_slice() writes for the same range. */
size_t bundle_slice_bytes(const struct bundle *bundle, size_t first, size_t count);

/* Writes `count` consecutive segments as a bundle of their own. */
void bundle_slice(const struct bundle *bundle, size_t first, size_t count, uint8_t *out);

#endif
