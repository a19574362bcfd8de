#include "run/io/receiver.h"

#include <errno.h>

int receiver_open(struct receiver *receiver, const struct receiver_plan *plan, struct error *err)
{
    *receiver = (struct receiver){ .technique = plan->technique };
    return ring_open(&receiver->ring, &plan->ring, err);
}

void receiver_close(struct receiver *receiver)
{
    ring_close(&receiver->ring);
}

static ssize_t receive_into_ring(struct receiver *receiver, int fd, struct address *from,
                                 size_t bytes)
{
    uint8_t *to = receiver->ring.current;
    const size_t room = (size_t)min_u64(bytes, receiver->ring.buffer_bytes);
    receiver->data = to;
    ring_advance(&receiver->ring);
    if (receiver->technique == TECHNIQUE_COALESCE) {
        receiver->arrival = (struct arrival){ 0 };
        return path_receive_run(fd, to, room, &receiver->arrival);
    }
    if (from)
        from->length = sizeof from->as;
    const ssize_t received =
        from ? recvfrom(fd, to, room, 0, &from->as.any, &from->length) : recv(fd, to, room, 0);
    return received < 0 ? -errno : received;
}

ssize_t receiver_receive(struct receiver *receiver, int fd, struct address *from, size_t bytes)
{
    ssize_t received = 0;
    if (receiver->technique == TECHNIQUE_DISCARD) {
        received = path_discard(fd, bytes);
        if (received == -ENOTSUP)
            receiver->technique = TECHNIQUE_RECV;
    }
    if (receiver->technique != TECHNIQUE_DISCARD)
        received = receive_into_ring(receiver, fd, from, bytes);
    if (received > 0)
        receiver->used |= receiver->technique;
    return received;
}
