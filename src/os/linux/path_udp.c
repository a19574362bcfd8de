/* Many datagrams in each receive: UDP_GRO. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <string.h>
#include <sys/socket.h>

#include "os/datapath.h"

/* musl's CMSG_NXTHDR compares signed with unsigned. */
#pragma GCC diagnostic ignored "-Wsign-compare"

static void read_note(const struct cmsghdr *note, struct arrival *arrival)
{
    if (note->cmsg_level == IPPROTO_UDP && note->cmsg_type == UDP_GRO) {
        int size = 0;
        memcpy(&size, CMSG_DATA(note), sizeof size);
        arrival->segment_bytes = (size_t)size;
    } else if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SCM_TIMESTAMPNS) {
        struct timespec at;
        memcpy(&at, CMSG_DATA(note), sizeof at);
        arrival->unix_ns = known_u64((uint64_t)at.tv_sec * NS_PER_S + (uint64_t)at.tv_nsec);
    } else if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SO_RXQ_OVFL) {
        memcpy(&arrival->overflows, CMSG_DATA(note), sizeof arrival->overflows);
    }
}

ssize_t path_receive_run(int fd, void *to, size_t bytes, struct arrival *arrival)
{
    _Alignas(struct cmsghdr) char notes[128];
    struct iovec part = { to, bytes };
    struct msghdr message = {
        .msg_iov = &part, .msg_iovlen = 1, .msg_control = notes, .msg_controllen = sizeof notes
    };
    const ssize_t received = recvmsg(fd, &message, 0);
    if (received < 0)
        return -errno;
    for (struct cmsghdr *note = CMSG_FIRSTHDR(&message); note; note = CMSG_NXTHDR(&message, note))
        read_note(note, arrival);
    return received;
}
