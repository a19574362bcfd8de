/* illumos's sendfile(), which moves the offset past what it sent even when it fails. */
#include <errno.h>
#include <sys/sendfile.h>

#include "os/datapath.h"

ssize_t path_send_file(int fd, int file, uint64_t offset, size_t bytes)
{
    off_t position = (off_t)offset;
    if (sendfile(fd, file, &position, bytes) >= 0 || position > (off_t)offset)
        return (ssize_t)(position - (off_t)offset);
    return errno == EINVAL || errno == EOPNOTSUPP ? -ENOTSUP : -errno;
}
