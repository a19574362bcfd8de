/* Linux's sendfile(). */
#include <errno.h>
#include <sys/sendfile.h>

#include "os/datapath.h"

ssize_t path_send_file(int fd, int file, uint64_t offset, size_t bytes)
{
    off_t position = (off_t)offset;
    const ssize_t sent = sendfile(fd, file, &position, bytes);
    if (sent >= 0)
        return sent;
    return errno == EINVAL || errno == ENOSYS ? -ENOTSUP : -errno;
}
