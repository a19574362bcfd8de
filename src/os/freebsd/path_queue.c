/* The readiness queue, on kqueue. */
#include <sys/types.h>

#include <errno.h>
#include <poll.h>
#include <sys/event.h>

#include "os/datapath.h"

int path_queue_open(void)
{
    const int queue = kqueue();
    return queue < 0 ? -errno : queue;
}

const char *path_queue_name(void)
{
    return "kqueue";
}

int path_queue_watch(int queue, int fd, short before, short after, uint32_t tag)
{
    static const struct {
        short event;
        short filter;
    } kinds[] = { { POLLIN, EVFILT_READ }, { POLLOUT, EVFILT_WRITE } };
    struct kevent changes[COUNT_OF(kinds)];
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!((before ^ after) & kinds[i].event))
            continue;
        const unsigned short action = after & kinds[i].event ? EV_ADD : EV_DELETE;
        EV_SET(&changes[count], (uintptr_t)fd, kinds[i].filter, action, 0, 0,
               (void *)(uintptr_t)tag);
        count++;
    }
    return kevent(queue, changes, count, NULL, 0, NULL) < 0 ? -errno : 0;
}

int path_queue_take(int queue, bool wait, uint32_t tags[PATH_QUEUE_BATCH])
{
    static const struct timespec at_once = { 0 };
    struct kevent events[PATH_QUEUE_BATCH];
    const int count = kevent(queue, NULL, 0, events, PATH_QUEUE_BATCH, wait ? NULL : &at_once);
    for (int i = 0; i < count; i++)
        tags[i] = (uint32_t)(uintptr_t)events[i].udata;
    return count < 0 ? -errno : count;
}
