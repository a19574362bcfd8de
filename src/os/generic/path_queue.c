/* POSIX has no readiness queue. */
#include <errno.h>

#include "os/datapath.h"

int path_queue_open(void)
{
    return -ENOTSUP;
}

const char *path_queue_name(void)
{
    return "";
}

int path_queue_watch(int queue, int fd, short before, short after, uint32_t tag)
{
    (void)queue, (void)fd, (void)before, (void)after, (void)tag;
    return -ENOTSUP;
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int path_queue_take(int queue, bool wait, uint32_t tags[PATH_QUEUE_BATCH])
{
    (void)queue, (void)wait, (void)tags;
    return -ENOTSUP;
}
