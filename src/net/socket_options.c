#include <errno.h>
#include <netinet/tcp.h>

#include "net/socket.h"
#include "os/os.h"

/* Remembers the first option that the system refused. */
struct tuning {
    int fd;
    int status;
    struct error *err;
};

static void note(struct tuning *tuning, int status, const char *what)
{
    if (status < 0 && tuning->status == 0)
        tuning->status = error_sys(tuning->err, -status, "cannot set %s", what);
}

static int set_int(int fd, int level, int option, uint64_t value)
{
    const int number = (int)min_u64(value, INT32_MAX);
    return setsockopt(fd, level, option, &number, sizeof number) < 0 ? -errno : 0;
}

static struct opt_u64 get_int(int fd, int level, int option)
{
    int number = 0;
    socklen_t length = sizeof number;
    if (getsockopt(fd, level, option, &number, &length) < 0 || number < 0)
        return UNKNOWN_U64;
    return known_u64((uint64_t)number);
}

/* Linux clamps a size that is too large; the BSDs and illumos refuse it. */
static void set_buffer(int fd, int option, struct opt_u64 bytes)
{
    uint64_t size = bytes.value;
    while (bytes.known && set_int(fd, SOL_SOCKET, option, size) == -ENOBUFS && size > KIB)
        size -= size / 8;
}

static bool is_ipv6(int fd)
{
    const struct address local = address_of_socket(fd);
    return address_family(&local) == FAMILY_IPV6;
}

static void set_os_option(struct tuning *tuning, enum os_option option, struct opt_u64 value,
                          const char *what)
{
    if (value.known)
        note(tuning, os_option_set(tuning->fd, option, value.value), what);
}

static struct opt_u64 when(bool wanted, uint64_t value)
{
    return wanted ? known_u64(value) : UNKNOWN_U64;
}

static void apply_tcp(struct tuning *tuning, const struct end_spec *end)
{
    const int fd = tuning->fd;
    if (end->congestion[0])
        note(tuning, os_congestion_set(fd, end->congestion),
             phrase_of("the congestion control '%s'", end->congestion).text);
    if (end->no_delay)
        note(tuning, set_int(fd, IPPROTO_TCP, TCP_NODELAY, 1), "TCP_NODELAY");
    set_os_option(tuning, OS_OPTION_CORK, when(end->cork, 1), "corking");
    set_os_option(tuning, OS_OPTION_MSS, end->mss_bytes, "the segment size");
}

int socket_apply(int fd, enum transport transport, const struct end_spec *end, struct error *err)
{
    struct tuning tuning = { .fd = fd, .err = err };
    set_buffer(fd, SO_SNDBUF, end->send_buffer_bytes);
    set_buffer(fd, SO_RCVBUF, end->receive_buffer_bytes);
    if (transport_is_stream(transport))
        apply_tcp(&tuning, end);
    if (end->keepalive)
        note(&tuning, set_int(fd, SOL_SOCKET, SO_KEEPALIVE, 1), "SO_KEEPALIVE");
    if (end->dont_route)
        note(&tuning, set_int(fd, SOL_SOCKET, SO_DONTROUTE, 1), "SO_DONTROUTE");
    if (end->tos.known)
        note(&tuning,
             is_ipv6(fd) ? set_int(fd, IPPROTO_IPV6, IPV6_TCLASS, end->tos.value)
                         : set_int(fd, IPPROTO_IP, IP_TOS, end->tos.value),
             "the TOS");
    /* After the TOS, which changes the priority too. */
    set_os_option(&tuning, OS_OPTION_PRIORITY, end->priority, "the priority");
    set_os_option(&tuning, OS_OPTION_PACING_BYTES_PER_SECOND, end->pacing_bytes_per_second,
                  "the pacing rate");
    set_os_option(&tuning, OS_OPTION_DONT_FRAGMENT, when(end->dont_fragment, 1),
                  "the ban on fragments");
    return tuning.status;
}

void socket_read_settings(int fd, enum transport transport, struct socket_settings *settings)
{
    *settings = (struct socket_settings){
        .send_buffer_bytes = get_int(fd, SOL_SOCKET, SO_SNDBUF),
        .receive_buffer_bytes = get_int(fd, SOL_SOCKET, SO_RCVBUF),
        .tos =
            is_ipv6(fd) ? get_int(fd, IPPROTO_IPV6, IPV6_TCLASS) : get_int(fd, IPPROTO_IP, IP_TOS),
        .priority = os_option_get(fd, OS_OPTION_PRIORITY),
    };
    if (transport_is_stream(transport)) {
        settings->mss_bytes = os_option_get(fd, OS_OPTION_MSS);
        os_congestion_get(fd, settings->congestion);
    }
}
