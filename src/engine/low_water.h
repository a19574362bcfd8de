/* Wakes the reader of a fast TCP stream less often, and leaves a slow one alone. */
#ifndef NETPROOF_ENGINE_LOW_WATER_H
#define NETPROOF_ENGINE_LOW_WATER_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one is off. */
struct low_water {
    bool allowed;
    bool used;
    uint64_t mark_bytes;
    uint64_t since_ns;
    uint64_t seen_bytes;
};

/* The mark for a stream that brought `bytes` in `ns`: a power of two, or 0 for none. */
uint64_t low_water_mark_bytes(uint64_t bytes, uint64_t ns, uint64_t receive_buffer_bytes);

/* Call after every read of the blocking socket `fd`, also one that timed out. */
void low_water_follow(struct low_water *water, int fd, uint64_t read_bytes, uint64_t now_ns);
/* Leaves the socket as it was found. */
void low_water_release(struct low_water *water, int fd);

#endif
