#include "net/socket.h"

#include <errno.h>
#include <netinet/tcp.h>

#include "net/io.h"
#include "os/clock.h"
#include "os/os.h"

#define RETRANSMISSION_GRACE_NS (5 * NS_PER_S)

static void switch_on(int fd, int level, int option)
{
    const int on = 1;
    setsockopt(fd, level, option, &on, sizeof on);
}

int socket_open(enum family family, enum transport transport, struct error *err)
{
    const int fd = socket(family == FAMILY_IPV6 ? AF_INET6 : AF_INET,
                          transport_is_datagram(transport) ? SOCK_DGRAM : SOCK_STREAM, 0);
    if (fd < 0)
        return error_sys(err, errno, "cannot open a socket");
    io_close_on_exec(fd);
    return fd;
}

int socket_bind(int fd, const struct address *address, struct error *err)
{
    switch_on(fd, SOL_SOCKET, SO_REUSEADDR);
    if (address_family(address) == FAMILY_IPV6)
        switch_on(fd, IPPROTO_IPV6, IPV6_V6ONLY);
    if (bind(fd, &address->as.any, address->length) == 0)
        return 0;
    const int code = errno;
    return error_sys(err, code, "cannot bind to %s port %u", address_text(address).text,
                     address_port(address));
}

int socket_open_towards(const struct address *to, const struct address *source,
                        enum transport transport, struct error *err)
{
    int fd = socket_open(address_family(to), transport, err);
    /* Without SO_REUSEADDR, which would let two UDP sockets be given the same free port. */
    if (fd < 0 || !source || source->length == 0 ||
        (address_port(source) == 0 && bind(fd, &source->as.any, source->length) == 0))
        return fd;
    if (socket_bind(fd, source, err) < 0)
        io_close(&fd);
    return fd;
}

static int connect_failed(const struct address *to, int code, struct error *err)
{
    return error_sys(err, code, "cannot connect to %s port %u", address_text(to).text,
                     address_port(to));
}

int socket_connect_begin(int fd, const struct address *to, struct error *err)
{
    io_set_blocking(fd, false);
    if (connect(fd, &to->as.any, to->length) < 0 && errno != EINPROGRESS)
        return connect_failed(to, errno, err);
    return 0;
}

int socket_connect_finish(int fd, const struct address *to, uint64_t deadline_ns, struct error *err)
{
    int code = 0;
    socklen_t length = sizeof code;
    if (io_wait(fd, POLLOUT, deadline_ns, err) < 0)
        code = err->code;
    else if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &length) < 0)
        code = errno;
    io_set_blocking(fd, true);
    return code == 0 ? 0 : connect_failed(to, code, err);
}

int socket_connect(int fd, const struct address *to, uint64_t deadline_ns, struct error *err)
{
    if (socket_connect_begin(fd, to, err) < 0)
        return -1;
    return socket_connect_finish(fd, to, deadline_ns, err);
}

int socket_accept(int listener, struct address *peer, uint64_t deadline_ns, struct error *err)
{
    io_set_blocking(listener, false);
    for (;;) {
        if (io_wait(listener, POLLIN, deadline_ns, err) < 0)
            return -1;
        struct address raw = { .length = sizeof raw.as };
        const int fd = accept(listener, &raw.as.any, &raw.length);
        if (fd >= 0) {
            *peer = address_from(&raw.as.any, raw.length);
            io_set_blocking(fd, true);
            io_close_on_exec(fd);
            return fd;
        }
        if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
            return error_sys(err, errno, "cannot accept a connection");
    }
}

void socket_tune_control(int fd)
{
    switch_on(fd, IPPROTO_TCP, TCP_NODELAY);
    os_option_set(fd, OS_OPTION_THIN_STREAM, 1);
}

enum answer socket_has_unacknowledged(int fd)
{
    struct tcp_state state = { 0 };
    os_tcp_state(fd, &state);
    const struct opt_u64 bytes = opt_sum(state.in_flight_bytes, state.unsent_bytes);
    return bytes.known ? answer_of(bytes.value > 0) : ANSWER_UNKNOWN;
}

int socket_await_reply(int fd, uint64_t deadline_ns, struct error *err)
{
    if (io_wait(fd, POLLIN, deadline_ns, err) == 0)
        return 0;
    if (err->code != ETIMEDOUT || socket_has_unacknowledged(fd) != ANSWER_YES)
        return -1;
    return io_wait(fd, POLLIN, deadline_ns + RETRANSMISSION_GRACE_NS, err);
}

void socket_abort(int *fd)
{
    const struct linger reset = { .l_onoff = 1, .l_linger = 0 };
    if (*fd >= 0)
        setsockopt(*fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    io_close(fd);
}
