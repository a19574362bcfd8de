/* Big-endian cursors for the wire. Failure sticks, so a codec checks once at its end. */
#ifndef NETPROOF_BASE_BYTES_H
#define NETPROOF_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
    const uint8_t *at;
    size_t left;
    bool failed;
};

struct writer {
    uint8_t *at;
    size_t left;
    bool failed;
};

/* Reading past the end gives zeros. */
void read_bytes(struct reader *reader, void *to, size_t count);
uint32_t read_be32(struct reader *reader);
uint64_t read_be64(struct reader *reader);

void write_bytes(struct writer *writer, const void *from, size_t count);
void write_be32(struct writer *writer, uint32_t value);
void write_be64(struct writer *writer, uint64_t value);

#endif
