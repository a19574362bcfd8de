/* Waiting to the nanosecond. */
#include <poll.h>
#include <sys/prctl.h>

#include "os/datapath.h"

void path_sharpen_timers(void)
{
    (void)prctl(PR_SET_TIMERSLACK, 1UL, 0UL, 0UL, 0UL);
}

void path_wait(int fd, short events, uint64_t deadline_ns)
{
    struct pollfd watched = { .fd = fd, .events = events };
    const struct timespec left = path_time_until(deadline_ns);
    (void)ppoll(&watched, events ? 1 : 0, deadline_ns == NO_DEADLINE ? NULL : &left, NULL);
}
