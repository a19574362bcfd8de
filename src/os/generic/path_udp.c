/* POSIX moves one datagram in each call. */
#include <errno.h>

#include "os/datapath.h"

ssize_t path_receive_run(int fd, void *to, size_t bytes, struct arrival *arrival)
{
    (void)fd, (void)to, (void)bytes, (void)arrival;
    return -ENOTSUP;
}
