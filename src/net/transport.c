/* The calls of net/socket.h that depend on the transport. */
#include "net/transport.h"

#include <errno.h>

#include "net/io.h"
#include "net/socket.h"

#define OPS(constant, name, ...) &name##_transport,
static const struct transport_ops *const ops[] = { TRANSPORTS(OPS) };

int socket_open(enum family family, enum transport transport, struct error *err)
{
    const struct transport_ops *own = ops[transport];
    const int ip_domain = family == FAMILY_IPV6 ? AF_INET6 : AF_INET;
    const int fd = socket(own->domain ? own->domain : ip_domain, own->type, own->protocol);
    if (fd < 0 && own->how_to_enable &&
        (errno == EPROTONOSUPPORT || errno == ESOCKTNOSUPPORT || errno == ENOPROTOOPT ||
         errno == EINVAL))
        return error_with_code(err, errno, "%s is not available on this host: %s",
                               transports[transport].title, own->how_to_enable);
    if (fd < 0)
        return error_sys(err, errno, "cannot open a socket");
    io_close_on_exec(fd);
    return fd;
}

int socket_set_options(int fd, const struct wanted_option *options, size_t count, int status,
                       struct error *err)
{
    for (const struct wanted_option *o = options; o < options + count; o++) {
        const int result = o->value.known ? os_option_set(fd, o->option, o->value.value) : 0;
        if (result < 0 && status == 0)
            status = error_sys(err, -result, "cannot set %s", o->what);
    }
    return status;
}

/* Linux clamps a size that is too large; the BSDs and illumos refuse it. */
void socket_set_buffer(int fd, enum os_option buffer, struct opt_u64 bytes)
{
    uint64_t size = min_u64(bytes.value, INT32_MAX);
    while (bytes.known && os_option_set(fd, buffer, size) == -ENOBUFS && size > KIB)
        size -= size / 8;
}

int socket_apply(int fd, enum transport transport, const struct end_spec *end, struct error *err)
{
    const struct wanted_option options[] = {
        { OS_OPTION_KEEPALIVE, SWITCH_ON_IF(end->keepalive), "SO_KEEPALIVE" },
        { OS_OPTION_DONT_ROUTE, SWITCH_ON_IF(end->dont_route), "SO_DONTROUTE" },
        { OS_OPTION_TOS, end->tos, "the TOS" },
        /* After the TOS, which changes the priority too. */
        { OS_OPTION_PRIORITY, end->priority, "the priority" },
        { OS_OPTION_PACING_BYTES_PER_SECOND, end->pacing_bytes_per_second, "the pacing rate" },
        { OS_OPTION_DONT_FRAGMENT, SWITCH_ON_IF(end->dont_fragment), "the ban on fragments" },
    };
    socket_set_buffer(fd, OS_OPTION_SEND_BUFFER, end->send_buffer_bytes);
    socket_set_buffer(fd, OS_OPTION_RECEIVE_BUFFER, end->receive_buffer_bytes);
    const int status = ops[transport]->tune ? ops[transport]->tune(fd, end, err) : 0;
    return socket_set_options(fd, options, COUNT_OF(options), status, err);
}

void socket_read_settings(int fd, enum transport transport, struct socket_settings *settings)
{
    *settings = (struct socket_settings){
        .send_buffer_bytes = os_option_get(fd, OS_OPTION_SEND_BUFFER),
        .receive_buffer_bytes = os_option_get(fd, OS_OPTION_RECEIVE_BUFFER),
        .tos = os_option_get(fd, OS_OPTION_TOS),
        .priority = os_option_get(fd, OS_OPTION_PRIORITY),
    };
    if (ops[transport]->read_settings)
        ops[transport]->read_settings(fd, settings);
}

struct tcp_state socket_state(int fd, enum transport transport)
{
    struct tcp_state state = { 0 };
    if (ops[transport]->read_state)
        ops[transport]->read_state(fd, &state);
    return state;
}

int socket_subflows(int fd, enum transport transport,
                    struct subflow_reading readings[OS_MAX_SUBFLOWS])
{
    return ops[transport]->read_subflows ? ops[transport]->read_subflows(fd, readings) : -ENOTSUP;
}
