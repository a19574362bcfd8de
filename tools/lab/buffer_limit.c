/* Preloaded into a host's programs to imitate net.core.rmem_max and wmem_max, which are shared by
 * all namespaces. The kernel cuts a larger request down without an error, and so does this. A limit
 * below the usual default of a UDP socket stands for rmem_default as well. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STOCK_DEFAULT_BYTES = 212992 };

static unsigned int limit_bytes(void)
{
    const char *text = getenv("LAB_BUFFER_LIMIT_BYTES");
    return text ? (unsigned int)strtoul(text, NULL, 10) : STOCK_DEFAULT_BYTES;
}

int setsockopt(int fd, int level, int optname, const void *optval, socklen_t optlen)
{
    unsigned int size_bytes;
    if (level == SOL_SOCKET && (optname == SO_RCVBUF || optname == SO_SNDBUF) && optval &&
        optlen >= sizeof size_bytes) {
        memcpy(&size_bytes, optval, sizeof size_bytes);
        size_bytes = size_bytes < limit_bytes() ? size_bytes : limit_bytes();
        return (int)syscall(SYS_setsockopt, fd, level, optname, &size_bytes, sizeof size_bytes);
    }
    return (int)syscall(SYS_setsockopt, fd, level, optname, optval, optlen);
}

int socket(int domain, int type, int protocol)
{
    const int fd = (int)syscall(SYS_socket, domain, type, protocol);
    const bool udp = (domain == AF_INET || domain == AF_INET6) &&
                     (type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC)) == SOCK_DGRAM;
    const unsigned int half_bytes = limit_bytes() / 2; /* the kernel doubles what is asked for */
    if (fd >= 0 && udp && limit_bytes() < STOCK_DEFAULT_BYTES)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &half_bytes, sizeof half_bytes);
    return fd;
}
