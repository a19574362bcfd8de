#include "proto/session.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/native/client.h"
#include "proto/netperf/netperf.h"

#define OPEN_LIMIT_NS (4500 * NS_PER_MS)
/* A server drops a client that idles for SILENCE_LIMIT_NS or more, so one that has paused for this
 * long connects again. */
#define STALE_AFTER_NS (SILENCE_LIMIT_NS / 2)
#define REPORT_MAX_BYTES MIB
enum { OPENING_PINGS = 5 };

static void disconnect(struct session *session)
{
    channel_reset(&session->channel);
    io_close(&session->channel.in);
}

static int wrong_service(const struct session *session, const char *what, struct error *err)
{
    return error_set(err, "%s port %u %s: it is not a working netproof or netserver",
                     address_text(&session->server).text, address_port(&session->server), what);
}

/* A service that talks first, or says little and waits, is told apart from a silent one. */
static int read_welcome(struct session *session, uint8_t bytes[OPENING_BYTES], uint64_t deadline_ns,
                        struct error *err)
{
    const int fd = session->channel.in;
    size_t filled = 0;
    while (filled < OPENING_BYTES && socket_await_reply(fd, deadline_ns, err) == 0 &&
           io_read_some(fd, bytes, OPENING_BYTES, &filled, err) == 0) {
        /* Both servers' replies have zeros in their error word; a text protocol has none. */
        if (filled >= 8 && !memchr(bytes, 0, 8))
            break;
    }
    if (filled == OPENING_BYTES)
        return 0;
    if (filled > 0)
        return wrong_service(session, "answered in another protocol", err);
    if (err->code == ETIMEDOUT)
        return wrong_service(session, "accepted the connection and said nothing", err);
    if (err->code == ECONNRESET)
        return wrong_service(session,
                             "closed the connection without a reply, as a server that "
                             "wants a passphrase also does",
                             err);
    return -1;
}

static int greet(struct session *session, const struct challenge *challenge, struct error *err)
{
    const struct shared_key *const key = &session->target.key;
    struct message greeting = { .type = MESSAGE_GREETING };
    uint8_t proof[PROOF_BYTES];
    if (key->set) {
        key_prove(key, challenge, END_CLIENT, proof);
        secret_to_hex(greeting.proof, proof, sizeof proof);
    }
    if (client_send(session, &greeting, err) < 0 ||
        client_await(session, MESSAGE_GREETING, &greeting, client_deadline_ns(session), err) < 0)
        return -1;
    if (key->set && !(secret_from_hex(proof, sizeof proof, greeting.proof) &&
                      key_verify(key, challenge, END_SERVER, proof)))
        return error_set(err, "the server could not prove that it holds the key");
    session->hosts[END_SERVER] = greeting.host;
    return 0;
}

static int shake_hands(struct session *session, uint64_t deadline_ns, struct error *err)
{
    struct hello hello = { .version = PROTOCOL_VERSION };
    randombytes_buf(hello.nonce, sizeof hello.nonce);
    uint8_t bytes[OPENING_BYTES];
    hello_encode(&hello, bytes);
    /* A failed write shows again in the read, along with anything that the peer said first. */
    if ((io_write_all(session->channel.out, bytes, sizeof bytes, deadline_ns, err) < 0 &&
         err->code == EINTR) ||
        read_welcome(session, bytes, deadline_ns, err) < 0)
        return -1;
    struct welcome welcome = { 0 };
    const enum replier replier = welcome_decode(bytes, &welcome);
    if (replier == REPLIER_OTHER)
        return wrong_service(session, "answered in another protocol", err);
    session->stock = replier == REPLIER_NETSERVER;
    if (!session->stock && welcome.refusal != 0)
        return error_set(err, "the server says: %s", welcome.reason);
    if (welcome.wants_key && !session->target.key.set)
        return error_set(err, "the server wants a key: give the same --key-file as it has");
    if (!welcome.wants_key && session->target.key.set)
        return error_set(err, "the server has no key, so it cannot prove who it is; "
                              "start it with the same --key-file");
    if (session->stock)
        return 0;
    struct challenge challenge;
    memcpy(challenge.nonces[END_CLIENT], hello.nonce, NONCE_BYTES);
    memcpy(challenge.nonces[END_SERVER], welcome.nonce, NONCE_BYTES);
    session->channel.other_clients = welcome.other_clients;
    return greet(session, &challenge, err);
}

static int connect_to(struct session *session, const struct address_list *addresses,
                      uint64_t deadline_ns, struct error *err)
{
    const int fd = socket_connect_control(addresses, &session->source, deadline_ns, err);
    if (fd < 0) {
        if (err->code == ECONNREFUSED)
            TEXT_APPEND(err->text, "; is `netproof serve` or netserver running there?");
        if (err->code == ETIMEDOUT)
            TEXT_APPEND(err->text, "; the host is down, or a firewall drops this port");
        return -1;
    }
    session->channel = (struct channel){ .in = fd, .out = fd, .max_frame_bytes = REPORT_MAX_BYTES };
    session->idle_since_ns = clock_now_ns();
    const struct address peer = address_of_peer(fd);
    session->server = peer.length > 0 ? peer : addresses->items[0];
    return shake_hands(session, deadline_ns, err);
}

static int resolve(struct session *session, struct address_list *addresses, struct error *err)
{
    const struct target *const target = &session->target;
    if (address_resolve(target->host, (uint16_t)target->port, target->family, addresses, err) < 0)
        return -1;
    if (!target->bind[0])
        return 0;
    struct address_list sources;
    if (address_resolve(target->bind, 0, target->family, &sources, err) < 0)
        return -1;
    session->source = sources.items[0];
    return 0;
}

/* The first pings warm caches on the way, so the least of several is the idle round trip. */
static int measure_idle_path(struct session *session, struct error *err)
{
    const uint64_t enough_ns = clock_now_ns() + 50 * NS_PER_MS;
    for (unsigned i = 0; i < OPENING_PINGS && clock_now_ns() < enough_ns; i++)
        if (client_ping(session, err) < 0)
            return -1;
    return 0;
}

static void describe_hosts(struct session *session)
{
    const struct address local = address_of_socket(session->channel.in);
    os_describe_host(&local.as.any, &session->server.as.any, &session->hosts[END_CLIENT]);
    TEXT_COPY(session->hosts[END_CLIENT].version, NETPROOF_VERSION);
}

struct session *session_open(const struct target *target, struct error *err)
{
    struct session *const session = calloc(1, sizeof *session);
    if (!session) {
        error_set(err, "not enough memory for a session");
        return NULL;
    }
    session->target = *target;
    session->channel.in = -1;
    struct address_list addresses;
    if (resolve(session, &addresses, err) < 0 ||
        connect_to(session, &addresses, clock_now_ns() + OPEN_LIMIT_NS, err) < 0 ||
        (!session->stock && measure_idle_path(session, err) < 0)) {
        session_close(session);
        return NULL;
    }
    describe_hosts(session);
    if (session->stock)
        disconnect(session);
    return session;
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
    result->stock_server = session->stock;
}

/* Sees that the server still listens, and that the last trial has left the path. */
static int refresh(struct session *session, struct error *err)
{
    if (session->lost)
        return error_set(err, "the server was lost earlier");
    if (clock_now_ns() < session->idle_since_ns + STALE_AFTER_NS) {
        /* A report that sat in a long queue has used up the server's patience as well. */
        const int status = client_ping(session, err);
        if (status == 0 || err->code != ECONNRESET)
            return status;
    }
    disconnect(session);
    const struct address_list same = { .items = { session->server }, .count = 1 };
    session->lost = connect_to(session, &same, clock_now_ns() + OPEN_LIMIT_NS, err) < 0;
    return session->lost ? -1 : client_ping(session, err);
}

static int run_trial(struct session *session, const struct spec *spec, const char *stage,
                     const struct progress_sink *sink, struct trial *trial, struct error *err)
{
    if (spec_validate(spec, err) < 0)
        return -1;
    if (session->stock)
        return netperf_trial(&session->server, &session->source, &session->hosts[END_CLIENT].link,
                             spec, stage, sink, trial, err);
    if (refresh(session, err) < 0)
        return -1;
    return client_trial(session, spec, stage, sink, trial, err);
}

int session_trial(struct session *session, const struct spec *spec, const char *stage,
                  const struct progress_sink *sink, struct trial *trial, struct error *err)
{
    *trial = (struct trial){ .status = TRIAL_COMPLETE };
    if (run_trial(session, spec, stage, sink, trial, err) == 0)
        return 0;
    if (trial->status == TRIAL_COMPLETE)
        trial->status = err->code == EINTR ? TRIAL_INTERRUPTED : TRIAL_FAILED;
    TEXT_COPY(trial->reason, err->text);
    return -1;
}

bool session_alive(const struct session *session)
{
    return !session->lost;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    disconnect(session);
    sodium_memzero(&session->target.key, sizeof session->target.key);
    free(session);
}
