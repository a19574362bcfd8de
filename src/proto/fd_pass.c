#include "proto/fd_pass.h"

#include <errno.h>
#include <string.h>

#include "net/io.h"

union rights {
    struct cmsghdr header;
    /* CMSG_SPACE is not a constant everywhere. */
    char space[sizeof(struct cmsghdr) + 4 * sizeof(long)];
};

int fd_pass_pair(int fds[2], struct error *err)
{
    if (socketpair(AF_UNIX, SOCK_DGRAM, 0, fds) < 0) {
        fds[0] = fds[1] = -1;
        return error_sys(err, errno, "cannot make a socket pair");
    }
    io_set_blocking(fds[0], false);
    io_set_blocking(fds[1], false);
    return 0;
}

int fd_pass_send(int socket, const struct passed_flow *flow)
{
    struct passed_flow copy = *flow;
    struct iovec body = { .iov_base = &copy, .iov_len = sizeof copy };
    struct msghdr message = { .msg_iov = &body, .msg_iovlen = 1 };
    union rights rights;
    if (flow->fd >= 0) {
        memset(&rights, 0, sizeof rights);
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(sizeof flow->fd);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        rights.header.cmsg_len = CMSG_LEN(sizeof flow->fd);
        memcpy(CMSG_DATA(&rights.header), &flow->fd, sizeof flow->fd);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int fd_pass_receive(int socket, struct passed_flow *flow)
{
    union rights rights;
    struct iovec body = { .iov_base = flow, .iov_len = sizeof *flow };
    struct msghdr message = {
        .msg_iov = &body, .msg_iovlen = 1, .msg_control = &rights, .msg_controllen = sizeof rights
    };
    const ssize_t got = recvmsg(socket, &message, 0);
    if (got != (ssize_t)sizeof *flow)
        return got < 0 ? -errno : -EPIPE;
    if (flow->fd < 0)
        return 0;
    const struct cmsghdr *const header = CMSG_FIRSTHDR(&message);
    if (!header || header->cmsg_len != CMSG_LEN(sizeof flow->fd))
        return -EMFILE;
    memcpy(&flow->fd, CMSG_DATA(header), sizeof flow->fd);
    return 0;
}
