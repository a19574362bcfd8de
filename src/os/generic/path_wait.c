/* Waiting with POSIX calls, of which only pselect() takes less than a millisecond. */
#include <poll.h>
#include <sys/select.h>

#include "os/datapath.h"

void path_sharpen_timers(void)
{
}

void path_wait(int fd, short events, uint64_t deadline_ns)
{
    if (deadline_ns == NO_DEADLINE || (events && fd >= FD_SETSIZE)) {
        struct pollfd watched = { .fd = events ? fd : -1, .events = events };
        (void)poll(&watched, 1, clock_ms_until(deadline_ns));
        return;
    }
    fd_set readable;
    fd_set writable;
    FD_ZERO(&readable);
    FD_ZERO(&writable);
    if (events & POLLIN)
        FD_SET(fd, &readable);
    if (events & POLLOUT)
        FD_SET(fd, &writable);
    const struct timespec left = path_time_until(deadline_ns);
    (void)pselect(events ? fd + 1 : 0, &readable, &writable, NULL, &left, NULL);
}
