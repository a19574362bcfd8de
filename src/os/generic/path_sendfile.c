/* POSIX has no sendfile(). */
#include <errno.h>

#include "os/datapath.h"

ssize_t path_send_file(int fd, int file, uint64_t offset, size_t bytes)
{
    (void)fd, (void)file, (void)offset, (void)bytes;
    return -ENOTSUP;
}
