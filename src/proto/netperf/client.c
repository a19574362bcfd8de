#include "proto/netperf/client.h"

#include <errno.h>
#include <string.h>

#include "base/units.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/netperf/convert.h"

#define REPEAT_END_MARKS_NS (20 * NS_PER_MS)
/* Where acknowledgements cannot be seen, a full send buffer drains without a sign of life. */
#define BLIND_DRAIN_NS (30 * NS_PER_S)

enum { MAX_ERRNO = 255 };

struct legacy_call legacy_call_begin(int control_fd)
{
    struct legacy_call call = {
        .control_fd = control_fd,
        .version = NETPERF_VERSION_2_7,
        .type = NETPERF_OMNI,
        .data_fd = -1,
    };
    if (control_fd >= 0) {
        call.source = address_with_port(address_of_socket(control_fd), 0);
        call.target = address_with_port(address_of_peer(control_fd), 0);
    }
    return call;
}

static int read_message(struct legacy_call *call, struct netperf_message *message,
                        uint64_t deadline_ns, struct error *err)
{
    if (legacy_receive(call->control_fd, message, deadline_ns, err) == 0)
        return 0;
    const int code = err->code;
    call->hung_up = code == ECONNRESET;
    if (call->hung_up)
        error_set(err, "the server went away");
    else if (code == EINTR)
        error_set(err, "interrupted while waiting for the server");
    else
        error_set(err, "the server does not answer: it has stopped, or the path to it is down");
    err->code = code;
    return -1;
}

static int check_reply(struct legacy_call *call, const struct netperf_message *message,
                       struct error *err)
{
    const int code = netperf_error_of(message);
    if (code == 0)
        return 0;
    call->remote_error = code;
    const struct netperf_text reason = netperf_decode_reason(message);
    if (reason.text[0])
        return error_set(err, "the server says: %s", reason.text);
    if (code == NETPERF_UNKNOWN_REQUEST)
        return error_set(err, "the server does not know this kind of test");
    if (code < 0 || code > MAX_ERRNO)
        return error_set(err, "the server reports error %d", code);
    return error_sys(err, code, "the server reports error %d", code);
}

int legacy_call_receive(struct legacy_call *call, struct netperf_message *message,
                        uint64_t deadline_ns, struct error *err)
{
    return read_message(call, message, deadline_ns, err) < 0 ? -1 : check_reply(call, message, err);
}

int legacy_call_greet(struct legacy_call *call, const char *passphrase, uint64_t deadline_ns,
                      struct error *err)
{
    /* A peer that closes at once fails these writes, and the read says so better. */
    struct netperf_message message = netperf_encode_passphrase(passphrase ? passphrase : "");
    if (passphrase)
        (void)legacy_send(call->control_fd, &message, err);
    message = netperf_encode_query(NETPERF_SYSINFO);
    (void)legacy_send(call->control_fd, &message, err);
    if (socket_await_reply(call->control_fd, deadline_ns, err) == 0)
        deadline_ns = max_u64(deadline_ns, clock_now_ns() + NS_PER_S);
    else if (err->code == EINTR)
        return -1;
    if (read_message(call, &message, deadline_ns, err) < 0) {
        if (call->hung_up)
            return error_set(err, "it closed the connection: it is not a netserver, or it wants "
                                  "another passphrase, or it admits no more clients");
        return err->code == EINTR ? -1 : error_set(err, "it does not answer as a netserver would");
    }
    call->version = netperf_decode_sysinfo(&message);
    if (call->version != NETPERF_STRANGER)
        return 0;
    if (netperf_decode_reason(&message).text[0] && check_reply(call, &message, err) < 0)
        return -1;
    return error_set(err, "it answers, but not as a netserver does");
}

int legacy_call_open_socket(struct legacy_call *call, const struct spec *spec, struct error *err)
{
    call->reported = false;
    call->data_fd = socket_open(address_family(&call->target), spec->transport, err);
    if (call->data_fd < 0)
        return -1;
    if (socket_apply(call->data_fd, spec->transport, &spec->ends[END_CLIENT], err) < 0)
        call->refused_option = *err;
    if (transport_is_datagram(spec->transport))
        (void)os_option_set(call->data_fd, OS_OPTION_REPORT_SEND_ERRORS, 1);
    socket_read_settings(call->data_fd, spec->transport, &call->settings);
    return socket_bind(call->data_fd, &call->source, err);
}

static void copy_address(uint8_t to[NETPERF_ADDRESS_BYTES], const struct address *address)
{
    size_t count = 0;
    const uint8_t *bytes = address_bytes(address, &count);
    memcpy(to, bytes, count);
}

static bool server_sends_datagrams(const struct spec *spec)
{
    return transport_is_datagram(spec->transport) && spec->pattern == PATTERN_STREAM &&
           spec->direction == DIRECTION_REVERSE;
}

/* Stock sends its datagrams to the address that a request names, and netproof takes a stream from
 * it, so a wildcard will not do. Connecting a UDP socket asks the routes and sends nothing. */
static struct address real_source(const struct legacy_call *call, const struct address *bound)
{
    struct error err;
    struct address source = address_with_port(*bound, 0);
    const struct address target = address_with_port(call->target, UINT16_MAX);
    int fd = socket_open(address_family(&target), TRANSPORT_UDP, &err);
    if (fd >= 0 && socket_bind(fd, &source, &err) == 0 &&
        connect(fd, &target.as.any, target.length) == 0)
        source = address_of_socket(fd);
    io_close(&fd);
    return source;
}

int legacy_call_request(struct legacy_call *call, const struct spec *spec, struct error *err)
{
    struct netperf_request request = netperf_request_of(spec);
    const enum family family = address_family(&call->target);
    const struct address bound = address_of_socket(call->data_fd);
    request.type = call->type;
    request.flags |= call->extra_flags | (call->wants_cpu ? NETPERF_MEASURE_CPU : 0);
    request.family = family == FAMILY_IPV6 ? NETPERF_IPV6 : NETPERF_IPV4;
    request.server_port = address_port(&call->target);
    request.client_port = address_port(&bound);
    if (call->type == NETPERF_CLASSIC_CONNECT)
        request.request_bytes = request.response_bytes = 1; /* stock allocates them regardless */
    if (call->name_target)
        copy_address(request.server_address, &call->target);
    const struct address source = real_source(call, &bound);
    copy_address(request.client_address, &source);
    const struct netperf_message message = netperf_encode_request(&request);
    return legacy_send(call->control_fd, &message, err);
}

int legacy_call_await_response(struct legacy_call *call, struct end_spec *server,
                               struct observation *seen, struct error *err)
{
    struct netperf_message message;
    if (legacy_call_receive(call, &message, clock_now_ns() + LEGACY_PATIENCE_NS, err) < 0)
        return -1;
    const struct netperf_response response = netperf_decode_response(call->type, &message);
    if (response.server_port <= 0 || response.server_port > UINT16_MAX)
        return error_set(err, "the server could not open a data port");
    call->target = address_with_port(call->target, (uint16_t)response.server_port);
    call->wants_cpu = call->wants_cpu && response.flags & NETPERF_MEASURE_CPU;
    netperf_take_response(&response, server, seen);
    return 0;
}

int legacy_call_connect(struct legacy_call *call, const struct spec *spec, struct error *err)
{
    if (spec->pattern == PATTERN_CONNECT) {
        io_close(&call->data_fd); /* the run opens its own */
        return 0;
    }
    if (server_sends_datagrams(spec))
        legacy_send_empty_datagram(call->data_fd, &call->target);
    if (transport_is_datagram(spec->transport) && !call->connect_datagrams)
        return 0;
    if (socket_connect(call->data_fd, &call->target, clock_now_ns() + LEGACY_PATIENCE_NS, err) == 0)
        return 0;
    if (err->code != EINTR && call->control_fd >= 0)
        TEXT_APPEND(err->text, "; netperf's protocol needs this second port open for its data");
    return -1;
}

int legacy_call_read_results(struct legacy_call *call, struct error *err)
{
    struct netperf_message message;
    if (legacy_call_receive(call, &message, clock_now_ns() + LEGACY_REPLY_NS, err) < 0)
        return -1;
    call->results = netperf_decode_results(call->type, call->version, &message);
    call->reported = true;
    return 0;
}

/* Returns whether the peer may still send more. Unread responses would block it. */
static bool discard_responses(int fd)
{
    char scrap[16 * KIB];
    const ssize_t count = recv(fd, scrap, sizeof scrap, MSG_DONTWAIT);
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/* Returns when to give up: later, if the peer has acknowledged more since the last look. */
static uint64_t extend_for_drain(int fd, uint64_t *acked_bytes, uint64_t deadline_ns,
                                 uint64_t patience_ns)
{
    struct tcp_state state = { 0 };
    os_tcp_state(fd, &state);
    const uint64_t acked_now = u64_or(state.acked_bytes, 1);
    if (acked_now <= *acked_bytes)
        return deadline_ns;
    *acked_bytes = acked_now;
    return clock_now_ns() + (state.acked_bytes.known ? patience_ns : BLIND_DRAIN_NS);
}

int legacy_call_finish(struct legacy_call *call, const struct spec *spec, uint64_t patience_ns,
                       struct error *err)
{
    const bool sends = call->data_fd >= 0 && spec_sends(spec, END_CLIENT);
    const bool tcp = transport_is_stream(spec->transport);
    const bool served = call->control_fd >= 0;
    struct legacy_watch watch = legacy_watch_begin(NULL, call->control_fd);
    if (tcp && call->data_fd >= 0)
        (void)shutdown(call->data_fd, SHUT_WR);
    watch.extra_fd = tcp && sends ? call->data_fd : -1;
    uint64_t deadline_ns = clock_now_ns() + patience_ns;
    uint64_t acked_bytes = 0;
    int status = 0;
    for (uint64_t round = 1; status == 0 && (served ? !call->reported : watch.extra_fd >= 0);
         round++) {
        if (sends && !tcp)
            legacy_send_end_marks(call->data_fd, &call->target);
        else if (sends && spec->pattern == PATTERN_STREAM)
            deadline_ns = extend_for_drain(call->data_fd, &acked_bytes, deadline_ns, patience_ns);
        const enum legacy_event event =
            legacy_watch_wait(&watch, clock_now_ns() + round * REPEAT_END_MARKS_NS, err);
        if (event == LEGACY_CONTROL)
            status = legacy_call_read_results(call, err);
        else if (event == LEGACY_INTERRUPT)
            status = error_sys(err, EINTR, "no results from the server yet");
        else if (clock_now_ns() >= deadline_ns)
            status = error_sys(err, ETIMEDOUT,
                               "no results and no sign of life for %s: the server has stopped, or "
                               "the path is down or drops large packets (check the MTU)",
                               format_duration(patience_ns).text);
        else if (event == LEGACY_READABLE && !discard_responses(call->data_fd))
            watch.extra_fd = -1;
    }
    legacy_watch_end(&watch);
    return status;
}

void legacy_call_close(struct legacy_call *call)
{
    if (call->data_fd >= 0)
        socket_abort(&call->data_fd);
    io_close(&call->control_fd);
}
