#include "run/io/tuning.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/number.h"

uint64_t buffer_bytes_of(int fd, int which)
{
    int bytes = 0;
    socklen_t length = sizeof bytes;
    return getsockopt(fd, SOL_SOCKET, which, &bytes, &length) == 0 ? (uint64_t)bytes : 0;
}

/* Linux clamps a request that is too large; other systems refuse it. */
void tune_grow_buffer(int fd, int which, uint64_t bytes)
{
    const uint64_t present = buffer_bytes_of(fd, which);
    for (; bytes > present; bytes /= 2) {
        const int size = (int)bytes;
        if (setsockopt(fd, SOL_SOCKET, which, &size, sizeof size) == 0)
            return;
    }
}

void tune_receive_timeout(int fd, uint64_t timeout_ns)
{
    const uint64_t us = (timeout_ns + NS_PER_US - 1) / NS_PER_US;
    const struct timeval timeout = { .tv_sec = (time_t)(us / 1000000),
                                     .tv_usec = (suseconds_t)(us % 1000000) };
    (void)setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

void tune_no_delay(int fd)
{
    const int on = 1;
    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}
