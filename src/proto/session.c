#include "proto/session.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "model/read_back.h"
#include "net/interrupt.h"
#include "net/io.h"
#include "net/path_mtu.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/own_link.h"
#include "proto/protocol.h"

#define REPORT_MAX_BYTES MIB
/* How long a port may stay silent before the usual port of another protocol is tried. */
#define FIRST_PORT_LIMIT_NS (2500 * NS_PER_MS)
#define OTHER_PORT_LIMIT_NS (2 * NS_PER_S)
#define PROGRESS_INTERVAL_NS (80 * NS_PER_MS)
/* A proxy answers the handshake itself, so this much of a longer echo may be the path's. */
#define PROXIED_RTT_NS (100 * NS_PER_MS)

void session_disconnect(struct session *session)
{
    channel_reset(&session->channel);
    io_close(&session->channel.in);
}

enum { MOST_MTU_ATTEMPTS = 4 }; /* each hop on the way may be narrower than the last */

static int connect_to(struct session *session, const struct address_list *addresses,
                      uint64_t deadline_ns, struct error *err)
{
    const uint64_t began_ns = clock_now_ns();
    const int fd = socket_connect_control(addresses, &session->source, deadline_ns, err);
    if (fd < 0) {
        if (err->code == ECONNREFUSED)
            TEXT_APPEND(err->text, "; is `netproof serve`, netserver or iperf3 running there?");
        if (err->code == ETIMEDOUT)
            TEXT_APPEND(err->text, "; the host is down, or a firewall drops this port");
        if (session->source.device[0] && err->code != ECONNREFUSED && err->code != EINTR)
            error_prefix(err, "through %s", session->source.device);
        return -1;
    }
    session->channel = (struct channel){ .in = fd, .out = fd, .max_frame_bytes = REPORT_MAX_BYTES };
    session->idle_since_ns = clock_now_ns();
    struct tcp_state tcp = { 0 };
    os_tcp_state(fd, &tcp);
    session->handshake_ns = u64_or(tcp.rtt_ns, session->idle_since_ns - began_ns);
    const struct address peer = address_of_peer(fd);
    session->server = peer.length > 0 ? peer : addresses->items[0];
    return 0;
}

int session_reconnect(struct session *session, uint64_t deadline_ns, struct error *err)
{
    const struct address_list same = { .items = { session->server }, .count = 1 };
    session_disconnect(session);
    return connect_to(session, &same, deadline_ns, err);
}

int target_source(const struct target *target, struct address *source, struct error *err)
{
    struct address_list found = { .count = 0 };
    if (target->bind[0] && address_resolve(target->bind, 0, target->family, &found, err) < 0)
        return -1;
    *source = found.items[0];
    TEXT_COPY(source->device, target->interface);
    return 0;
}

static int resolve(struct session *session, struct address_list *addresses, struct error *err)
{
    const struct target *const target = &session->target;
    if (address_resolve(target->host, (uint16_t)target->port, target->family, addresses, err) < 0)
        return -1;
    return target_source(target, &session->source, err);
}

void session_notice(const struct session *session, const char *format, ...)
{
    char text[ERROR_TEXT_BYTES];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    if (session->target.notice)
        session->target.notice(text);
}

int session_meet_other(struct session *session, enum protocol_id other, struct error *err)
{
    const struct target *const target = &session->target;
    if (!session->opened && target->protocol == PROTOCOL_ANY && !target->key.set)
        session->protocol = other;
    const char *const name = protocols[other]->server_name;
    return error_with_code(
        err, EPROTONOSUPPORT, "%s %s answered, which speaks only --protocol %s%s",
        strchr("aeiou", name[0]) ? "an" : "a", name, name_of(&protocol_names, other),
        target->key.set ? " and has no key" : "");
}

/* The usual port of the protocol that the user named, or of any that could be spoken; or 0. */
static uint16_t other_port(const struct target *target)
{
    for (enum protocol_id id = PROTOCOL_ANY + 1; id < PROTOCOL_COUNT; id++)
        if (target->tries_usual_ports && !target->key.set && protocols[id]->usual_port != 0 &&
            (target->protocol == id || target->protocol == PROTOCOL_ANY))
            return protocols[id]->usual_port;
    return 0;
}

/* A port that is only silent may yet answer, so it stays among the attempts. */
static struct address_list with_other_port(const struct address_list *addresses, uint16_t port,
                                           bool keeps_first)
{
    struct address_list list = { .count = 0 };
    for (size_t i = 0; i < addresses->count && list.count + 1 < COUNT_OF(list.items); i++) {
        list.items[list.count++] = address_with_port(addresses->items[i], port);
        if (keeps_first)
            list.items[list.count++] = addresses->items[i];
    }
    return list;
}

static int connect_to_any_port(struct session *session, const struct address_list *addresses,
                               uint64_t deadline_ns, struct error *err)
{
    const struct target *const target = &session->target;
    const uint16_t port = other_port(target);
    if (port == 0)
        return connect_to(session, addresses, deadline_ns, err);
    struct address_list others = with_other_port(addresses, port, false);
    struct error later;
    /* With a protocol named, its port comes first and netproof's own second. */
    const bool named = target->protocol != PROTOCOL_ANY;
    if (connect_to(session, named ? &others : addresses, clock_now_ns() + FIRST_PORT_LIMIT_NS,
                   err) == 0)
        return 0;
    if (err->code == EINTR)
        return -1;
    if (named || err->code == ETIMEDOUT)
        others = with_other_port(addresses, port, true);
    if (connect_to(session, &others, min_u64(deadline_ns, clock_now_ns() + OTHER_PORT_LIMIT_NS),
                   &later) < 0) {
        if (later.code == EINTR)
            *err = later;
        else if (!named)
            TEXT_APPEND(err->text, " (iperf3's port %u was tried too)", port);
        return -1;
    }
    if (named != (address_port(&session->server) == port))
        session_notice(session, "%s takes no connection on port %u, so port %u is used",
                       target->host, named ? port : (unsigned)target->port,
                       address_port(&session->server));
    return 0;
}

/* Only netproof's own port is taken to be safe for netproof's greeting. */
static int inquire(struct session *session, uint64_t deadline_ns, struct error *err)
{
    if (session->target.protocol != PROTOCOL_ANY || session->target.key.set ||
        address_port(&session->server) == DEFAULT_PORT)
        return 0;
    for (enum protocol_id id = PROTOCOL_ANY + 1; id < PROTOCOL_COUNT; id++) {
        if (!protocols[id]->inquire)
            continue;
        if (protocols[id]->inquire(session, deadline_ns)) {
            session->protocol = id;
            return 0;
        }
        if (interrupted())
            return error_with_code(err, EINTR, "interrupted");
        if (session_reconnect(session, deadline_ns, err) < 0)
            return -1;
    }
    return 0;
}

static int reach_server(struct session *session, struct error *err)
{
    const struct protocol *const protocol = protocols[session->protocol];
    struct address_list addresses;
    if (session->target.key.set && !protocol->proves_key)
        return error_set(err,
                         "--protocol %s cannot prove a key, so it needs a host whose server is "
                         "already running, without --key-file",
                         name_of(&protocol_names, session->protocol));
    if (resolve(session, &addresses, err) < 0)
        return -1;
    const uint64_t deadline_ns = clock_now_ns() + SESSION_OPEN_LIMIT_NS;
    if (connect_to_any_port(session, &addresses, deadline_ns, err) < 0 ||
        inquire(session, deadline_ns, err) < 0)
        return -1;
    const struct address local = address_of_socket(session->channel.in);
    if (protocols[session->protocol]->open(session, deadline_ns, err) < 0)
        return -1;
    session->opened = true;
    os_describe_host_through(local.device, &local.as.any, &session->server.as.any,
                             &session->hosts[END_CLIENT]);
    TEXT_COPY(session->hosts[END_CLIENT].version, NETPROOF_VERSION);
    return 0;
}

struct session *session_open(const struct target *target, struct error *err)
{
    struct session *const session = calloc(1, sizeof *session);
    if (!session) {
        error_set(err, "not enough memory for a session");
        return NULL;
    }
    session->target = *target;
    session->protocol = target->protocol == PROTOCOL_ANY ? PROTOCOL_ANY + 1 : target->protocol;
    session->channel.in = -1;
    if (reach_server(session, err) == 0)
        return session;
    session_close(session);
    return NULL;
}

void session_describe(const struct session *session, struct result *result)
{
    memcpy(result->hosts, session->hosts, sizeof result->hosts);
    struct host *const server = &result->hosts[END_SERVER];
    TEXT_COPY(server->address, address_text(&session->server).text);
    /* People know a server by what they typed, unless that was only its address. */
    const bool numeric = strcmp(session->target.host, server->address) == 0;
    if (!numeric)
        TEXT_COPY(server->name, session->target.host);
    else if (strcmp(server->name, result->hosts[END_CLIENT].name) == 0 &&
             !address_is_loopback(&session->server))
        server->name[0] = '\0';
    result->family = address_family(&session->server);
    result->protocol = session->protocol;
    result->stock_server = !protocols[session->protocol]->describes_server;
}

/* So that a transport which this host lacks is named before the server is asked for anything. */
static int check_transport(const struct session *session, enum transport transport,
                           struct error *err)
{
    int fd = socket_open(address_family(&session->server), transport, err);
    const int status = fd < 0 ? -1 : 0;
    io_close(&fd);
    return status;
}

/* A stock server is told the size of the datagrams beforehand, and does not bear a failed trial. */
static void learn_path_mtu(struct session *session)
{
    if (session->protocol == PROTOCOL_NETPROOF || session->knows_path_mtu)
        return;
    struct opt_u64 *const mtu_bytes = &session->hosts[END_CLIENT].link.mtu_bytes;
    const struct opt_u64 found =
        path_mtu_discover(&session->server, &session->source, session_rtt_ns(session));
    mtu_bytes->value = min_u64(mtu_bytes->value, u64_or(found, UINT64_MAX));
    session->knows_path_mtu = true;
}

/* A server tells of its failure only in words. */
static bool met_a_smaller_mtu(const struct error *err)
{
    return err->code == EMSGSIZE || strstr(err->text, strerror(EMSGSIZE));
}

/* The first large datagram to meet a narrow hop teaches its host that hop's MTU, and ends the
 * trial. The next attempt sizes its datagrams to fit, unless their size was chosen. */
static int run_within_path_mtu(struct session *session, const struct spec *spec,
                               struct trial *trial, struct error *err)
{
    if (transport_is_datagram(spec->transport))
        learn_path_mtu(session);
    for (unsigned attempt = 1;; attempt++) {
        const int status = protocols[session->protocol]->trial(session, spec, trial, err);
        if (status == 0 || !transport_is_datagram(spec->transport) || !met_a_smaller_mtu(err) ||
            session->lost || attempt == MOST_MTU_ATTEMPTS)
            return status;
        trial_free(trial);
    }
}

int session_trial(struct session *session, const struct spec *spec, const char *stage,
                  const struct progress_sink *sink, struct trial *trial, struct error *err)
{
    *trial = (struct trial){ .status = TRIAL_COMPLETE };
    session->sink = sink;
    session->progress = (struct progress){ .stage = stage, .pattern = spec->pattern };
    session->shown_work = session->shown_at_ns = 0;
    if (spec_validate(spec, err) == 0 && check_transport(session, spec->transport, err) == 0 &&
        run_within_path_mtu(session, spec, trial, err) == 0 &&
        trial_check_settings(trial, spec, err) == 0)
        return 0;
    own_link_explain(&session->hosts[END_CLIENT].link, err);
    if (trial->status == TRIAL_COMPLETE)
        trial->status = err->code == EINTR ? TRIAL_INTERRUPTED : TRIAL_FAILED;
    TEXT_COPY(trial->reason, err->text);
    return -1;
}

void session_limit_rate(struct session *session, uint64_t bits_per_second)
{
    session->limit_bits_per_second = bits_per_second;
}

void session_stop_by(struct session *session, struct stop_rule *rule)
{
    session->stop_rule = rule;
}

void session_use_port(struct session *session, uint16_t port)
{
    if (!session->target.bind[0])
        session->source = port == 0 ? (struct address){ .length = 0 }
                                    : address_wildcard(address_family(&session->server), 0);
    TEXT_COPY(session->source.device, session->target.interface);
    if (session->source.length > 0)
        session->source = address_with_port(session->source, port);
}

void session_show_progress(struct session *session, bool steady, uint64_t at_ns, uint64_t work)
{
    const struct progress_sink *const sink = session->sink;
    if (!sink || !sink->update || at_ns < session->shown_at_ns + PROGRESS_INTERVAL_NS)
        return;
    session->progress.steady = steady;
    session->progress.per_second = known_f64((double)excess_u64(work, session->shown_work) /
                                             seconds_of(at_ns - session->shown_at_ns));
    session->shown_work = work;
    session->shown_at_ns = at_ns;
    sink->update(sink->context, &session->progress);
}

uint64_t session_rtt_ns(const struct session *session)
{
    return u64_or(session->delays.idle_rtt_ns, session->handshake_ns);
}

uint64_t session_path_rtt_ns(const struct session *session)
{
    return min_u64(session_rtt_ns(session), max_u64(2 * session->handshake_ns, PROXIED_RTT_NS));
}

bool session_alive(const struct session *session)
{
    return !session->lost;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    if (session->opened && protocols[session->protocol]->close)
        protocols[session->protocol]->close(session);
    session_disconnect(session);
    sodium_memzero(&session->target.key, sizeof session->target.key);
    free(session);
}
