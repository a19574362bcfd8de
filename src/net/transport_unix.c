/* Unix-domain sockets, stream and datagram. */
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "net/io.h"
#include "net/transport.h"
#include "net/unix_socket.h"

const struct transport_ops unix_stream_transport = { .domain = AF_UNIX, .type = SOCK_STREAM };
const struct transport_ops unix_datagram_transport = { .domain = AF_UNIX, .type = SOCK_DGRAM };

/* The C library shortens netperf's prefix to five letters. */
static const char name_start[] = "netp";

int unix_bind(int fd, const char *folder, struct socket_file *file, struct error *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const int length =
        snprintf(address.sun_path, sizeof address.sun_path, "%s/netproof.%08" PRIx32 "%04" PRIx32,
                 folder, randombytes_random(), randombytes_uniform(1U << 16));
    if (length < 0 || (size_t)length >= sizeof address.sun_path)
        return error_sys(err, ENAMETOOLONG, "cannot make a socket in '%s'", folder);
    /* A chmod afterwards would follow whatever had been put in the file's place. */
    const mode_t mask = umask(S_IXUSR | S_IXGRP | S_IXOTH);
    const int code = bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ? errno : 0;
    umask(mask);
    if (code != 0)
        return error_sys(err, code, "cannot make a socket in '%s'", folder);
    file->address = address;
    return 0;
}

void unix_remove(struct socket_file *file)
{
    if (file->address.sun_path[0])
        (void)unlink(file->address.sun_path);
    file->address.sun_path[0] = '\0';
}

int unix_connect(int fd, const char *path, struct error *err)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const char *const slash = strrchr(path, '/');
    const size_t length = strlen(path);
    if (!slash || strncmp(slash + 1, name_start, sizeof name_start - 1) != 0 ||
        length >= sizeof address.sun_path)
        return error_with_code(err, EPERM, "'%s' is not the socket of a netperf test", path);
    /* Connecting through a link would tell the peer whether its target exists. */
    struct stat file;
    if (lstat(path, &file) == 0 && S_ISLNK(file.st_mode))
        return error_with_code(err, EPERM, "'%s' leads to another socket", path);
    memcpy(address.sun_path, path, length);
    /* With a full queue at the listener, this fails where it would wait without limit. */
    io_set_blocking(fd, false);
    if (connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return error_sys(err, errno, "cannot connect to the socket '%s'", path);
    io_set_blocking(fd, true);
    struct sockaddr_un reached = { .sun_family = AF_UNIX };
    if (getpeername(fd, (struct sockaddr *)&reached, &(socklen_t){ sizeof reached }) < 0 ||
        strncmp(reached.sun_path, path, sizeof reached.sun_path) != 0)
        return error_with_code(err, EPERM, "'%s' leads to another socket", path);
    return 0;
}
