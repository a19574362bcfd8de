#include "proto/native/echo.h"

#include <errno.h>
#include <string.h>

#include "base/bytes.h"
#include "net/io.h"
#include "os/datapath.h"
#include "os/os.h"
#include "proto/native/client.h"

static const char echo_magic[4] = { 'N', 'P', 'E', 'C' };

/* A stamp that is older comes from a clock that has been set. */
#define MOST_WAIT_NS (10 * NS_PER_S)

enum { FLAG_LAST = 1 };

void echo_encode(const struct echo_datagram *datagram, uint8_t bytes[ECHO_BYTES])
{
    struct writer writer = { .at = memset(bytes, 0, ECHO_BYTES), .left = ECHO_BYTES };
    write_bytes(&writer, echo_magic, sizeof echo_magic);
    write_be32(&writer, datagram->is_last ? FLAG_LAST : 0);
    write_be64(&writer, datagram->number);
    write_be64(&writer, datagram->clock_ns);
    write_be64(&writer, datagram->held_ns);
    write_be64(&writer, datagram->count);
}

bool echo_decode(const uint8_t *bytes, size_t length, struct echo_datagram *datagram)
{
    struct reader reader = { .at = bytes, .left = length };
    char magic[sizeof echo_magic];
    read_bytes(&reader, magic, sizeof magic);
    datagram->is_last = (read_be32(&reader) & FLAG_LAST) != 0;
    datagram->number = read_be64(&reader);
    datagram->clock_ns = read_be64(&reader);
    datagram->held_ns = read_be64(&reader);
    datagram->count = read_be64(&reader);
    return !reader.failed && memcmp(magic, echo_magic, sizeof magic) == 0;
}

void echo_prepare(int fd)
{
    io_set_blocking(fd, false);
    (void)os_option_set(fd, OS_OPTION_STAMP_ARRIVALS, 1);
}

int echo_receive(int fd, struct echo_datagram *datagram, uint64_t *arrived_ns)
{
    uint8_t bytes[ECHO_BYTES];
    struct arrival arrival = { .bytes = 0 };
    ssize_t status = path_receive_runs(fd, bytes, sizeof bytes, &arrival, 1);
    if (status == -ENOTSUP) {
        const ssize_t got = recv(fd, bytes, sizeof bytes, 0);
        status = got < 0 ? -errno : 1;
        arrival.bytes = (size_t)got;
    }
    if (status < 0)
        return (int)status;
    const uint64_t waited_ns = clock_unix_ns() - arrival.unix_ns.value;
    *arrived_ns =
        clock_now_ns() - (arrival.unix_ns.known && waited_ns < MOST_WAIT_NS ? waited_ns : 0);
    return echo_decode(bytes, arrival.bytes, datagram);
}

struct spec echo_spec(struct opt_u64 tos)
{
    struct spec spec = spec_default();
    spec.transport = TRANSPORT_UDP;
    spec.ends[END_CLIENT].tos = spec.ends[END_SERVER].tos = tos;
    return spec;
}

/* The server may still be waiting for the flow. On a long path it has instead dropped the client
 * as idle, and the next request connects again. */
static void call_off(struct session *session)
{
    struct message message = { .type = MESSAGE_STOP };
    struct error err;
    if (client_exchange(session, &message, MESSAGE_REPORT, &err) == 0) {
        message_free(&message);
    } else if (err.code == ECONNRESET || err.code == EPIPE) {
        session->lost = false;
        session->idle_since_ns = 0;
    }
}

int echo_open(struct session *session, uint64_t per_second, struct opt_u64 tos, struct error *err)
{
    if (session->protocol != PROTOCOL_NETPROOF ||
        !terms_accept(&session->server_accepts, "type=echo"))
        return error_with_code(err, ENOTSUP, "the server has no echo");
    struct message message = { .type = MESSAGE_ECHO, .echoes_per_second = per_second, .tos = tos };
    if (client_refresh(session, err) < 0 ||
        client_exchange(session, &message, MESSAGE_READY, err) < 0)
        return -1;
    const struct spec spec = echo_spec(tos);
    struct flows flows = { .count = 0 };
    int fd = -1;
    if (flows_prepare(&flows, &spec, err) == 0 &&
        client_open_flows(session, &spec, &message, &flows, err) == 0 &&
        client_await_start(session, &spec, &flows, err) == 0) {
        fd = flows.fds[0];
        flows.fds[0] = -1;
    } else if (session_alive(session) && err->code != EINTR) {
        call_off(session);
    }
    flows_close(&flows);
    session->has_echo = fd >= 0;
    return fd;
}
