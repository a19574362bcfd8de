/* The readiness queue, on epoll. */
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>

#include "os/datapath.h"

int path_queue_open(void)
{
    const int queue = epoll_create1(EPOLL_CLOEXEC);
    return queue < 0 ? -errno : queue;
}

const char *path_queue_name(void)
{
    return "epoll";
}

int path_queue_watch(int queue, int fd, short before, short after, uint32_t tag)
{
    struct epoll_event event = {
        .events = (after & POLLIN ? EPOLLIN : 0U) | (after & POLLOUT ? EPOLLOUT : 0U),
        .data.u32 = tag,
    };
    int operation = EPOLL_CTL_MOD;
    if (!before)
        operation = EPOLL_CTL_ADD;
    else if (!after)
        operation = EPOLL_CTL_DEL;
    return epoll_ctl(queue, operation, fd, &event) < 0 ? -errno : 0;
}

int path_queue_take(int queue, bool wait, uint32_t tags[PATH_QUEUE_BATCH])
{
    struct epoll_event events[PATH_QUEUE_BATCH];
    const int count = epoll_wait(queue, events, PATH_QUEUE_BATCH, wait ? -1 : 0);
    for (int i = 0; i < count; i++)
        tags[i] = events[i].data.u32;
    return count < 0 ? -errno : count;
}
