#include "engine/low_water.h"

#include <sys/socket.h>

#include "engine/tuning.h"
#include "os/datapath.h"

#define REVIEW_NS (10 * NS_PER_MS)
#define FILL_NS (500 * NS_PER_US) /* the longest that data should wait for the reader */
#define PATIENCE_NS (2 * NS_PER_MS)
#define LEAST_MARK_BYTES (128 * KIB)
#define MOST_MARK_BYTES (2 * MIB)

uint64_t low_water_mark_bytes(uint64_t bytes, uint64_t ns, uint64_t receive_buffer_bytes)
{
    /* Unread data narrows the window, so the mark stays a small part of the buffer. */
    const uint64_t most = min_u64(bytes * FILL_NS / ns, receive_buffer_bytes / 4);
    uint64_t mark = MOST_MARK_BYTES;
    while (mark > most)
        mark /= 2;
    return mark >= LEAST_MARK_BYTES ? mark : 0;
}

static void set_mark(struct low_water *water, int fd, uint64_t mark_bytes)
{
    if (mark_bytes == water->mark_bytes)
        return;
    if (path_set_low_water(fd, (size_t)max_u64(mark_bytes, 1)) < 0) {
        water->allowed = false;
        return;
    }
    tune_receive_timeout(fd, mark_bytes ? PATIENCE_NS : 0);
    water->mark_bytes = mark_bytes;
    water->used = true;
}

void low_water_follow(struct low_water *water, int fd, uint64_t read_bytes, uint64_t now_ns)
{
    water->seen_bytes += read_bytes;
    const uint64_t passed_ns = now_ns - water->since_ns;
    if (!water->allowed || passed_ns < REVIEW_NS)
        return;
    set_mark(water, fd,
             low_water_mark_bytes(water->seen_bytes, passed_ns, buffer_bytes_of(fd, SO_RCVBUF)));
    water->since_ns = now_ns;
    water->seen_bytes = 0;
}

void low_water_release(struct low_water *water, int fd)
{
    set_mark(water, fd, 0);
}
