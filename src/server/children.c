/* Admission, and the children that serve the admitted. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "proto/native/fd_pass.h"
#include "proto/native/native.h"
#include "proto/netperf/netperf.h"
#include "proto/slots.h"
#include "server/internal.h"

#define REFUSAL_LOG_INTERVAL_NS (100 * NS_PER_MS)
#define STOP_GRACE_NS (2 * NS_PER_S)

_Static_assert((int)OPENING_BYTES == (int)LEGACY_MESSAGE_BYTES,
               "an opening is one netperf message");

static size_t max_children(const struct server *server)
{
    return (size_t)server->config->policy.max_clients;
}

static int refuse_as(struct error *err, int code)
{
    err->code = code;
    return -1;
}

static int check_client(const struct server *server, const struct pending_connection *pending,
                        struct error *err)
{
    const struct server_config *const config = server->config;
    struct hello hello;
    if (!access_allows(&config->access, &pending->peer)) {
        error_set(err, "%s is not %s (--allow)", address_text(&pending->peer).text,
                  config->access.network_count > 0 ? "among the allowed peers"
                                                   : "a loopback, private or on-link peer");
        return refuse_as(err, EACCES);
    }
    if (config->policy.key.set && !hello_decode(pending->bytes, &hello)) {
        error_set(err, "a stock client cannot prove the key (--key-file)");
        return refuse_as(err, EACCES);
    }
    if (config->policy.passphrase && hello_decode(pending->bytes, &hello)) {
        error_set(err, "it wants a passphrase (-Z), which only netperf can give");
        return refuse_as(err, EACCES);
    }
    uint64_t alike = 0;
    for (size_t i = 0; i < max_children(server); i++)
        alike += server->children[i].pid != 0 &&
                 address_same_host(&server->children[i].peer, &pending->peer);
    if (server->child_count == max_children(server))
        error_set(err, "it is at its limit of %zu clients (--max-clients)", max_children(server));
    else if (alike >= config->policy.max_clients_per_address)
        error_set(err,
                  "it is at its limit of %" PRIu64 " clients from one address "
                  "(--max-clients-per-address)",
                  alike);
    else
        return 0;
    return refuse_as(err, EBUSY);
}

/* Both protocols read this as a refusal. */
static void refuse(struct server *server, const struct pending_connection *pending,
                   const struct error *reason)
{
    struct welcome welcome = { .refusal = (uint32_t)reason->code, .version = PROTOCOL_VERSION };
    TEXT_COPY(welcome.reason, reason->text);
    uint8_t bytes[OPENING_BYTES];
    welcome_encode(&welcome, bytes);
    send(pending->fd, bytes, sizeof bytes, MSG_NOSIGNAL);
    if (clock_now_ns() < server->next_log_ns)
        return;
    server->next_log_ns = clock_now_ns() + REFUSAL_LOG_INTERVAL_NS;
    const struct service service = { .policy = &server->config->policy, .peer = pending->peer };
    service_log(&service, "refused: %s", reason->text);
}

static _Noreturn void run_child(struct server *server, const struct pending_connection *pending,
                                size_t index, int pass_fd)
{
    signal(SIGCHLD, SIG_DFL);
    server_close_descriptors(server, pending->fd);
    interrupt_on(SIGTERM);
    signal(SIGINT, SIG_IGN); /* the listener passes it on, as SIGTERM */
    io_set_blocking(pending->fd, true);
    struct doorway doorway = { .pass_fd = pass_fd };
    memcpy(doorway.token, server->children[index].token, sizeof doorway.token);
    /* A child has no business with the tokens of the others. */
    sodium_memzero(server->children, max_children(server) * sizeof *server->children);
    struct service service = { .policy = &server->config->policy,
                               .peer = pending->peer,
                               .local = address_of_socket(pending->fd),
                               .slots = server->slots,
                               .slot = index };
    slots_set_authenticated(server->slots, index, !service.policy->key.set);
    struct hello hello;
    if (hello_decode(pending->bytes, &hello))
        native_serve(pending->fd, &hello, &doorway, &service);
    else
        netperf_serve(pending->fd, pending->bytes, &service);
    _exit(EXIT_SUCCESS);
}

static int start_child(struct server *server, const struct pending_connection *pending,
                       struct error *err)
{
    size_t index = 0;
    while (server->children[index].pid != 0)
        index++;
    struct child *const child = &server->children[index];
    int pair[2];
    while (fd_pass_pair(pair, err) < 0)
        if (!listener_make_room(server, pending))
            return error_prefix(err, "it is out of descriptors");
    randombytes_buf(child->token, sizeof child->token);
    const pid_t pid = fork();
    const int code = errno;
    if (pid == 0) {
        close(pair[0]);
        run_child(server, pending, index, pair[1]);
    }
    close(pair[1]);
    if (pid < 0) {
        close(pair[0]);
        return error_sys(err, code, "it cannot start another process");
    }
    child->pid = pid;
    child->started_ns = clock_now_ns();
    child->pass_fd = pair[0];
    child->peer = pending->peer;
    server->child_count++;
    return 0;
}

static void release_child(struct server *server, size_t index, int status)
{
    struct child *const child = &server->children[index];
    if (WIFSIGNALED(status)) {
        const struct service service = { .policy = &server->config->policy, .peer = child->peer };
        service_log(&service, "the test's process was ended by signal %d", WTERMSIG(status));
    }
    server->has_served |= slots_is_authenticated(server->slots, index);
    slots_set_authenticated(server->slots, index, false);
    slots_end_test(server->slots, index);
    io_close(&child->pass_fd);
    child->pid = 0;
    server->child_count--;
}

/* Clients that never authenticate must not keep out those who hold the key. */
static void evict_unauthenticated(struct server *server)
{
    const struct child *oldest = NULL;
    for (size_t i = 0; i < max_children(server); i++)
        if (!slots_is_authenticated(server->slots, i) &&
            (!oldest || server->children[i].started_ns < oldest->started_ns))
            oldest = &server->children[i];
    if (oldest && kill(oldest->pid, SIGKILL) == 0 && waitpid(oldest->pid, NULL, 0) > 0)
        release_child(server, (size_t)(oldest - server->children), 0);
}

void children_admit(struct server *server, const struct pending_connection *pending)
{
    struct error reason;
    children_reap(server);
    if (server->config->policy.key.set && server->child_count == max_children(server))
        evict_unauthenticated(server);
    if (check_client(server, pending, &reason) < 0 || start_child(server, pending, &reason) < 0)
        refuse(server, pending, &reason);
}

bool children_pass_flow(struct server *server, const struct ticket *ticket,
                        const struct address *peer, int fd)
{
    for (size_t i = 0; i < max_children(server); i++) {
        const struct child *const child = &server->children[i];
        if (child->pid == 0 || !address_same_host(&child->peer, peer) ||
            sodium_memcmp(child->token, ticket->session, sizeof child->token) != 0)
            continue;
        const int status =
            fd_pass_send(child->pass_fd, &(struct passed_flow){ *ticket, *peer, fd });
        return status != -EAGAIN && status != -ENOBUFS && status != -ETOOMANYREFS;
    }
    return true;
}

void children_reap(struct server *server)
{
    int status = 0;
    for (pid_t pid = waitpid(-1, &status, WNOHANG); pid > 0; pid = waitpid(-1, &status, WNOHANG))
        for (size_t i = 0; i < max_children(server); i++)
            if (server->children[i].pid == pid)
                release_child(server, i, status);
}

static void signal_children(struct server *server, int signal_number)
{
    for (size_t i = 0; i < max_children(server); i++)
        if (server->children[i].pid != 0)
            kill(server->children[i].pid, signal_number);
    const uint64_t deadline_ns = clock_now_ns() + STOP_GRACE_NS;
    for (children_reap(server); server->child_count > 0 && clock_now_ns() < deadline_ns;
         children_reap(server))
        poll(NULL, 0, 5);
}

void children_stop(struct server *server)
{
    signal_children(server, SIGTERM);
    signal_children(server, SIGKILL);
}
