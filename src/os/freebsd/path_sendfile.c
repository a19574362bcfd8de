/* FreeBSD's sendfile(), which takes the file first and reports progress even when it fails. */
#include <sys/types.h>

#include <errno.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "os/datapath.h"

ssize_t path_send_file(int fd, int file, uint64_t offset, size_t bytes)
{
    off_t sent = 0;
    if (sendfile(file, fd, (off_t)offset, bytes, NULL, &sent, 0) == 0 || sent > 0)
        return (ssize_t)sent;
    if (errno == ENOTCONN)
        return -EPIPE;
    return errno == EINVAL ? -ENOTSUP : -errno;
}
