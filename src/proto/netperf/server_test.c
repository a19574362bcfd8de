#include "proto/netperf/server.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "net/io.h"
#include "net/socket.h"
#include "net/unix_socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/netperf/convert.h"
#include "proto/netperf/monitor.h"

/* Nothing tells the end of a connection test, and a UDP test's end marks can be lost. */
#define QUIET_ENDING_NS (300 * NS_PER_MS)
/* After this, as with netperf, a starved stream is reported with what has arrived of it. */
#define DRAIN_NS (4 * NS_PER_S)
/* Allowed beyond a test's length for its first traffic; less than a client waits for results. */
#define START_DELAY_NS (6 * NS_PER_S)
#define LATE_START_NS (200 * NS_PER_MS)

enum { IDLE_HANDSHAKES = 12 };

struct served_test {
    const struct netperf_session *client;
    struct service *service;
    const struct netperf_request *request;
    struct spec spec;
    struct address peer;   /* the one host that data may go to */
    struct address sender; /* a second address of the client's, from which a stream may come */
    struct address local;
    struct socket_settings settings;
    int bound_fd;            /* the listener, or the datagram socket */
    struct socket_file file; /* of a Unix-domain test, until the client has reached it */
    int accepted_fd;
    struct run *run;
    uint64_t answered_ns;
    uint64_t first_traffic_ns;  /* 0 before any */
    struct phrase refused_host; /* the last other host that connected */
    const char *cut_short;      /* why, or NULL */
};

uint64_t netperf_idle_limit_ns(const struct policy *policy)
{
    return policy->handshake_ns * IDLE_HANDSHAKES;
}

static bool has_datagrams(const struct served_test *test)
{
    return transport_is_datagram(test->spec.transport);
}

static bool is_local(const struct served_test *test)
{
    return transport_is_local(test->spec.transport);
}

static bool only_sends(const struct served_test *test)
{
    return test->spec.pattern == PATTERN_STREAM && test->spec.direction == DIRECTION_REVERSE;
}

static bool only_receives(const struct served_test *test)
{
    return test->spec.pattern == PATTERN_STREAM && test->spec.direction == DIRECTION_FORWARD;
}

/* Unset if the request leaves this address out, or names the one that is `known` anyway. */
static struct address other_address(enum family family, const uint8_t bytes[NETPERF_ADDRESS_BYTES],
                                    const struct address *known)
{
    const struct address wildcard = address_wildcard(family, 0);
    struct address named = wildcard;
    if (family == FAMILY_IPV6)
        memcpy(&named.as.v6.sin6_addr, bytes, sizeof named.as.v6.sin6_addr);
    else
        memcpy(&named.as.v4.sin_addr, bytes, sizeof named.as.v4.sin_addr);
    const bool other = !address_same_host(&named, &wildcard) && !address_same_host(&named, known);
    return other ? named : (struct address){ .length = 0 };
}

static int choose_addresses(struct served_test *test, struct error *err)
{
    const struct netperf_request *request = test->request;
    test->peer = test->service->peer;
    test->local = test->service->local;
    if (is_local(test) && !address_is_loopback(&test->peer) &&
        !address_same_host(&test->peer, &test->local))
        return error_with_code(err, EPERM,
                               "Unix-domain tests are only for a client on the server's own host");
    enum family family = request->family == NETPERF_IPV6 ? FAMILY_IPV6 : FAMILY_IPV4;
    family = request->family ? family : address_family(&test->peer);
    if (family != address_family(&test->peer) && address_is_loopback(&test->peer)) {
        struct address_list found;
        if (address_resolve(family == FAMILY_IPV6 ? "::1" : "127.0.0.1", 0, family, &found, err) <
            0)
            return -1;
        test->peer = test->local = found.items[0];
    }
    if (only_receives(test))
        test->sender = other_address(family, request->client_address, &test->peer);
    if (family != address_family(&test->peer) && !test->sender.length)
        return error_sys(err, EAFNOSUPPORT, "data must use the control connection's family");
    if (family != address_family(&test->local) ||
        other_address(family, request->server_address, &test->local).length)
        test->local = address_wildcard(family, 0);
    test->peer = address_with_port(test->peer, (uint16_t)request->client_port);
    return 0;
}

static int open_socket(struct served_test *test, struct error *err)
{
    test->bound_fd = socket_open(address_family(&test->local), test->spec.transport, err);
    if (test->bound_fd < 0)
        return -1;
    /* As with netperf, an option that the system refuses shows only in what is read back. */
    struct error refused;
    (void)socket_apply(test->bound_fd, test->spec.transport, &test->spec.ends[END_SERVER],
                       &refused);
    socket_read_settings(test->bound_fd, test->spec.transport, &test->settings);
    netperf_choose_sizes(&test->spec, END_SERVER, &test->settings);
    return 0;
}

static int bind_socket(struct served_test *test, struct error *err)
{
    const struct address asked =
        address_with_port(test->local, (uint16_t)test->request->server_port);
    const struct address any = address_with_port(test->local, 0);
    if (is_local(test) ? unix_bind(test->bound_fd, NETPERF_SOCKET_FOLDER, &test->file, err) < 0
                       : service_bind(test->service, test->bound_fd, &asked, err) < 0 &&
                             service_bind(test->service, test->bound_fd, &any, err) < 0)
        return -1;
    if (!has_datagrams(test) && listen(test->bound_fd, SOMAXCONN) < 0)
        return error_sys(err, errno, "cannot listen for data connections");
    return 0;
}

static int respond(struct served_test *test, struct error *err)
{
    struct netperf_response response = netperf_response_of(&test->spec, &test->settings);
    const struct address bound = address_of_socket(test->bound_fd);
    response.server_port = address_port(&bound);
    TEXT_COPY(response.path, test->file.address.sun_path);
    response.flags = test->request->flags & (NETPERF_NO_DELAY | NETPERF_MEASURE_CPU);
    response.cpu_rate = response.flags & NETPERF_MEASURE_CPU ? NETPERF_CPU_RATE : 0;
    const struct netperf_message message = netperf_encode_response(test->request->type, &response);
    test->answered_ns = clock_now_ns();
    return netperf_send(test->service->control_fd, &message, err);
}

static int start_run(struct served_test *test, struct error *err)
{
    const bool connects = test->spec.pattern == PATTERN_CONNECT;
    struct spec spec = test->spec;
    if (!connects && !only_sends(test) && !netperf_has_no_end_mark(test->request->type))
        spec.count = 0; /* the client marks the end, and a close before that would reset it */
    const struct run_setup setup = {
        .spec = &spec,
        .end = END_SERVER,
        .fds = has_datagrams(test) ? &test->bound_fd : &test->accepted_fd,
        .fd_count = connects ? 0 : 1,
        .listener = connects ? test->bound_fd : -1,
        .peer = is_local(test) ? (struct address){ .length = 0 } : test->peer,
        .payload_fd = -1,
    };
    test->run = run_open(&setup, err);
    return test->run ? run_start(test->run, err) : -1;
}

/* The client's start delay is unknown here. A stock client with a blocked port waits for this. */
static uint64_t first_traffic_deadline_ns(const struct served_test *test)
{
    const struct policy *policy = test->service->policy;
    const uint64_t wait_ns = test->spec.duration_ns ? test->spec.duration_ns + START_DELAY_NS
                                                    : netperf_idle_limit_ns(policy);
    return test->answered_ns + min_u64(wait_ns, policy->max_time_ns + START_DELAY_NS);
}

static int nothing_arrived(const struct served_test *test, struct error *err)
{
    const struct address bound = address_of_socket(test->bound_fd);
    if (is_local(test))
        return error_with_code(err, ETIMEDOUT,
                               "nothing reached the server's socket in " NETPERF_SOCKET_FOLDER);
    error_with_code(err, ETIMEDOUT, "nothing from %s reached %s port %u of the server",
                    address_text(&test->peer).text, transports[test->spec.transport].title,
                    address_port(&bound));
    if (test->refused_host.text[0])
        TEXT_APPEND(err->text, "; %s was turned away, being another address",
                    test->refused_host.text);

    return -1;
}

static bool may_send(struct served_test *test, const struct address *from)
{
    if (is_local(test) || address_same_host(from, &test->peer) ||
        (test->sender.length && address_same_host(from, &test->sender)))
        return true;
    test->refused_host = address_text(from);
    return false;
}

static bool accept_peer(struct served_test *test)
{
    struct error err;
    struct address from;
    test->accepted_fd = socket_accept(test->bound_fd, &from, clock_now_ns() + NS_PER_MS, &err);
    if (test->accepted_fd >= 0 && !may_send(test, &from))
        socket_abort(&test->accepted_fd);
    return test->accepted_fd >= 0;
}

/* Makes the source of the waiting datagram the peer, or drops another host's. */
static bool adopt_sender(struct served_test *test)
{
    struct address raw = { .length = sizeof raw.as };
    char byte = 0;
    if (recvfrom(test->bound_fd, &byte, 1, MSG_DONTWAIT | MSG_PEEK, &raw.as.any, &raw.length) < 0)
        return false;
    const struct address from = address_from(&raw.as.any, raw.length);
    if (!may_send(test, &from)) {
        (void)recv(test->bound_fd, &byte, 1, MSG_DONTWAIT);
        return false;
    }
    if (!is_local(test))
        test->peer = from;
    return true;
}

static bool await_peer(struct served_test *test, uint64_t deadline_ns)
{
    struct error err;
    struct monitor monitor = monitor_begin(NULL, test->service->control_fd);
    monitor.extra_fd = test->bound_fd;
    bool found = false;
    while (!found && clock_now_ns() < deadline_ns) {
        const enum monitor_event event = monitor_wait(&monitor, deadline_ns, &err);
        if (event == MONITOR_READABLE)
            found = has_datagrams(test) ? adopt_sender(test) : accept_peer(test);
        else if (event != MONITOR_TICK)
            break;
    }
    monitor_end(&monitor);
    return found;
}

/* Responses go to the socket that sent the first request, and from then on no other is heard. */
static int connect_to_requester(const struct served_test *test, struct error *err)
{
    struct sockaddr_un from = { .sun_family = AF_UNIX };
    char byte = 0;
    (void)recvfrom(test->bound_fd, &byte, 1, MSG_DONTWAIT | MSG_PEEK, (struct sockaddr *)&from,
                   &(socklen_t){ sizeof from - 1 });
    from.sun_path[sizeof from.sun_path - 1] = '\0';
    if (unix_connect(test->bound_fd, from.sun_path, err) == 0)
        return 0;
    if (err->code == EACCES)
        TEXT_APPEND(err->text, "; run the client as the server's user, or with umask 0");
    return -1;
}

/* A run that takes whatever comes must be ready before the client hears of the port. */
static int begin(struct served_test *test, struct error *err)
{
    if (bind_socket(test, err) < 0)
        return -1;
    if (test->spec.pattern == PATTERN_CONNECT ||
        (has_datagrams(test) && !only_sends(test) && !test->sender.length && !is_local(test)))
        return start_run(test, err) < 0 ? -1 : respond(test, err);
    if (respond(test, err) < 0)
        return -1;
    if (!has_datagrams(test) || !only_sends(test)) {
        if (!await_peer(test, first_traffic_deadline_ns(test)))
            return nothing_arrived(test, err);
    } else if (test->client->is_netproof) {
        /* That client sends a datagram first, which shows its port as a NAT has changed it. */
        (void)await_peer(test, clock_now_ns() + NETPERF_GREETING_WAIT_NS);
    }
    unix_remove(&test->file);
    if (is_local(test) && has_datagrams(test) && !only_receives(test) &&
        connect_to_requester(test, err) < 0)
        return -1;
    test->first_traffic_ns = clock_now_ns();
    return start_run(test, err);
}

static bool ended_by_itself(const struct served_test *test, const struct monitor *monitor)
{
    const bool timed = test->spec.duration_ns > 0;
    const uint64_t end_ns = test->first_traffic_ns + test->spec.duration_ns;
    const bool past = timed && clock_now_ns() >= end_ns;
    const uint64_t quiet_ns = monitor_quiet_ns(monitor);
    if (only_sends(test))
        return past;
    if (test->accepted_fd >= 0 && !netperf_has_no_end_mark(test->request->type))
        return past && clock_now_ns() >= end_ns + DRAIN_NS;
    return past ? quiet_ns >= QUIET_ENDING_NS : test->spec.count && quiet_ns >= NETPERF_SILENCE_NS;
}

static void note_first_traffic(struct served_test *test, const struct monitor *monitor)
{
    if (test->first_traffic_ns || monitor->progress == 0)
        return;
    test->first_traffic_ns = monitor->progress_at_ns;
    if (test->first_traffic_ns - test->answered_ns > LATE_START_NS)
        run_open_window(test->run);
}

/* A timed test has been admitted by its length, and may drain for a while beyond it. */
static bool past_time_limit(const struct served_test *test)
{
    const uint64_t grace_ns = test->spec.duration_ns ? NETPERF_SILENCE_NS : 0;
    return clock_now_ns() - test->first_traffic_ns >= test->service->policy->max_time_ns + grace_ns;
}

static enum monitor_event await_end(struct served_test *test, struct monitor *monitor,
                                    struct error *err)
{
    const bool connects = test->spec.pattern == PATTERN_CONNECT;
    bool window_open = true;
    for (;;) {
        const uint64_t end_ns = test->first_traffic_ns + test->spec.duration_ns;
        const bool due = test->first_traffic_ns && test->spec.duration_ns && window_open;
        const enum monitor_event event = monitor_wait(monitor, due ? end_ns : NO_DEADLINE, err);
        note_first_traffic(test, monitor);
        if (event != MONITOR_TICK)
            return event;
        const struct sample progress = run_progress(test->run);
        if (service_check_rate(test->service, &progress, err) < 0)
            return MONITOR_FAILED;
        if (due && clock_now_ns() >= end_ns) {
            window_open = false;
            if (connects)
                run_close_window(test->run); /* the quiet ending is no part of the CPU figure */
        }
        if (!test->first_traffic_ns) {
            if (clock_now_ns() >= first_traffic_deadline_ns(test))
                return event;
        } else if (past_time_limit(test)) {
            test->cut_short = "the server's time limit (--max-time)";
            return event;
        } else if (ended_by_itself(test, monitor)) {
            return event;
        }
    }
}

static int measure(struct served_test *test, struct observation *seen, struct error *err)
{
    struct monitor monitor = monitor_begin(test->run, test->service->control_fd);
    monitor.always_probe = has_datagrams(test) && only_sends(test);
    if (only_sends(test))
        monitor.extra_fd = test->accepted_fd; /* the client's half-close ends the test */
    const enum monitor_event event = await_end(test, &monitor, err);
    monitor_end(&monitor);
    run_stop(test->run, seen);
    seen->socket_start = test->settings;
    if (event == MONITOR_CONTROL)
        test->cut_short = "the end of the control connection";
    if (event == MONITOR_INTERRUPT)
        return error_sys(err, EINTR, "the server is stopping");
    if (event == MONITOR_FAILED)
        return -1;
    if (has_datagrams(test) && only_sends(test))
        netperf_send_end_marks(test->bound_fd, &test->peer);
    return test->first_traffic_ns || event == MONITOR_DONE ? 0 : nothing_arrived(test, err);
}

static void close_sockets(struct served_test *test, bool orderly)
{
    run_close(test->run);
    test->run = NULL;
    if (!orderly)
        socket_abort(&test->accepted_fd);
    io_close(&test->accepted_fd);
    io_close(&test->bound_fd);
    unix_remove(&test->file);
}

static void log_test(const struct served_test *test, const struct observation *seen,
                     uint64_t overlaps)
{
    service_log(test->service,
                "netperf %s: received %s and sent %s in %s, beside %" PRIu64 " other tests%s%s",
                spec_title(&test->spec), format_bytes(seen->totals.received_bytes).text,
                format_bytes(seen->totals.sent_bytes).text, format_duration(seen->elapsed_ns).text,
                overlaps, test->cut_short ? ", cut short by " : "",
                test->cut_short ? test->cut_short : "");
}

static int run_admitted(struct served_test *test, struct error *err)
{
    struct observation seen = { 0 };
    int status = begin(test, err) < 0 ? -1 : measure(test, &seen, err);
    close_sockets(test, status == 0 && !test->cut_short);
    const uint64_t overlaps = service_finish(test->service);
    if (status == 0) {
        log_test(test, &seen, overlaps);
        const struct netperf_results results =
            netperf_results_of(&test->spec, &seen, test->request->flags & NETPERF_MEASURE_CPU);
        const struct netperf_message message =
            netperf_encode_results(test->request->type, test->client->version, &results);
        /* A client that has left has been logged as such, and its connection ends next. */
        (void)netperf_send(test->service->control_fd, &message, err);
    }
    record_free(&observation_record, &seen);
    return status;
}

bool netperf_serve_test(const struct netperf_session *client, const struct netperf_request *request)
{
    struct served_test test = { .client = client,
                                .service = client->service,
                                .request = request,
                                .bound_fd = -1,
                                .accepted_fd = -1 };
    struct error err = { .code = 0 };
    const bool admitted = netperf_spec_of(request, &test.spec, &err) == 0 &&
                          choose_addresses(&test, &err) == 0 && open_socket(&test, &err) == 0 &&
                          service_admit(client->service, &test.spec, &err) == 0;
    if (admitted && run_admitted(&test, &err) == 0)
        return true;
    close_sockets(&test, false);
    service_log(client->service, "netperf test %s: %s", admitted ? "failed" : "refused", err.text);
    const struct netperf_message message =
        netperf_encode_error(err.code ? err.code : EPERM, err.text);
    (void)netperf_send(client->service->control_fd, &message, &err);
    return false;
}
