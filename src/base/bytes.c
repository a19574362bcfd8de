#include "base/bytes.h"

#include <string.h>

void read_bytes(struct reader *reader, void *to, size_t count)
{
    if (reader->failed || reader->left < count) {
        reader->failed = true;
        memset(to, 0, count);
        return;
    }
    memcpy(to, reader->at, count);
    reader->at += count;
    reader->left -= count;
}

uint32_t read_be32(struct reader *reader)
{
    uint8_t raw[4];
    read_bytes(reader, raw, sizeof raw);
    return (uint32_t)raw[0] << 24 | (uint32_t)raw[1] << 16 | (uint32_t)raw[2] << 8 | raw[3];
}

uint64_t read_be64(struct reader *reader)
{
    const uint64_t high = read_be32(reader);
    return high << 32 | read_be32(reader);
}

void write_bytes(struct writer *writer, const void *from, size_t count)
{
    if (writer->failed || writer->left < count) {
        writer->failed = true;
        return;
    }
    memcpy(writer->at, from, count);
    writer->at += count;
    writer->left -= count;
}

void write_be32(struct writer *writer, uint32_t value)
{
    const uint8_t raw[4] = { (uint8_t)(value >> 24), (uint8_t)(value >> 16), (uint8_t)(value >> 8),
                             (uint8_t)value };
    write_bytes(writer, raw, sizeof raw);
}

void write_be64(struct writer *writer, uint64_t value)
{
    write_be32(writer, (uint32_t)(value >> 32));
    write_be32(writer, (uint32_t)value);
}
