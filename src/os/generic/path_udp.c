/* POSIX moves one datagram in each call. */
#include <errno.h>

#include "os/datapath.h"

int path_segment_sends(int fd, size_t bytes)
{
    (void)fd, (void)bytes;
    return -ENOTSUP;
}

int path_coalesce_receives(int fd)
{
    (void)fd;
    return -ENOTSUP;
}

ssize_t path_receive_run(int fd, void *to, size_t bytes, struct arrival *arrival)
{
    (void)fd, (void)to, (void)bytes, (void)arrival;
    return -ENOTSUP;
}
