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
#include "os/os.h"
#include "proto/fd_pass.h"
#include "proto/refusal.h"
#include "server/internal.h"

#define REFUSAL_LOG_INTERVAL_NS (100 * NS_PER_MS)
#define STOP_GRACE_NS (2 * NS_PER_S)

static size_t max_children(const struct server *server)
{
    return (size_t)server->config->policy.max_clients;
}

static int check_client(const struct server *server, const struct address *peer,
                        const struct protocol *protocol, struct error *err)
{
    const struct server_config *const config = server->config;
    if (!access_allows(&config->access, peer))
        return error_with_code(err, EACCES, "%s is not %s (--allow)", address_text(peer).text,
                               config->access.network_count > 0
                                   ? "among the allowed peers"
                                   : "a loopback, private or on-link peer");
    if (config->policy.key.set && !protocol->proves_key)
        return error_with_code(err, EACCES, "a stock client cannot prove the key (--key-file)");
    if (config->policy.passphrase && !protocol->gives_passphrase)
        return error_with_code(err, EACCES,
                               "it wants a passphrase (-Z), which this client cannot give");
    if (server->child_count == max_children(server))
        return error_with_code(err, EBUSY,
                               "it is at its limit of %zu clients (" REFUSAL_NO_ROOM ")",
                               max_children(server));
    uint64_t alike = 0;
    for (size_t i = 0; i < max_children(server); i++)
        alike += server->children[i].pid != 0 && address_same_host(&server->children[i].peer, peer);
    if (alike >= config->policy.max_clients_per_address)
        return error_with_code(err, EBUSY,
                               "it is at its limit of %" PRIu64 " clients from one address "
                               "(" REFUSAL_NO_ROOM "-per-address)",
                               alike);
    return 0;
}

static _Noreturn void run_child(struct server *server, const struct pending_connection *pending,
                                const struct protocol *protocol, size_t index, int pass_fd)
{
    signal(SIGCHLD, SIG_DFL);
    const int listener = os_traits().window_follows_listener ? dup(pending->listener) : -1;
    server_close_descriptors(server, pending->fd);
    interrupt_on(SIGTERM);
    signal(SIGINT, SIG_IGN); /* the listener passes it on, as SIGTERM */
    io_set_blocking(pending->fd, true);

    struct service service = { .policy = &server->config->policy,
                               .control_fd = pending->fd,
                               .pass_fd = pass_fd,
                               .listener = listener >= 0 ? &listener : NULL,
                               .token = server->children[index].token,
                               .peer = pending->peer,
                               .local = address_of_socket(pending->fd),
                               .device = server->config->device,
                               .slots = server->slots,
                               .slot = index };
    /* A child has no business with the tokens of the others. */
    sodium_memzero(server->children, max_children(server) * sizeof *server->children);
    slots_set_authenticated(server->slots, index, !service.policy->key.set);
    protocol->serve(&service, &pending->opening);
    _exit(EXIT_SUCCESS);
}

static int start_child(struct server *server, const struct pending_connection *pending,
                       const struct protocol *protocol, const struct recognition *found,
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
    child->token = found->token;
    if (!found->has_token)
        randombytes_buf(&child->token, sizeof child->token);
    const pid_t pid = fork();
    const int code = errno;
    if (pid == 0) {
        close(pair[0]);
        run_child(server, pending, protocol, index, pair[1]);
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
    for (enum claim claim = 0; claim < CLAIM_COUNT; claim++)
        slots_release(server->slots, index, claim);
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

void children_admit(struct server *server, const struct pending_connection *pending,
                    const struct protocol *protocol, const struct recognition *found)
{
    struct error reason;
    children_reap(server);
    if (server->config->policy.key.set && server->child_count == max_children(server))
        evict_unauthenticated(server);
    if (check_client(server, &pending->peer, protocol, &reason) == 0 &&
        start_child(server, pending, protocol, found, &reason) == 0)
        return;
    protocol->refuse(pending->fd, &reason);
    if (clock_now_ns() < server->next_log_ns)
        return;
    server->next_log_ns = clock_now_ns() + REFUSAL_LOG_INTERVAL_NS;
    const struct service service = { .policy = &server->config->policy, .peer = pending->peer };
    service_log(&service, "refused: %s", reason.text);
}

int children_pass_flow(struct server *server, const struct pending_connection *pending,
                       const struct session_token *token)
{
    struct passed_flow flow = { .peer = pending->peer,
                                .accepted_ns = pending->accepted_ns,
                                .fd = pending->fd };
    memcpy(flow.opening, pending->opening.bytes, sizeof flow.opening);
    for (size_t i = 0; i < max_children(server); i++) {
        const struct child *const child = &server->children[i];
        if (child->pid == 0 || !address_same_host(&child->peer, &flow.peer) ||
            (token ? sodium_memcmp(&child->token, token, sizeof *token) != 0
                   : !slots_holds(server->slots, i, CLAIM_DATAGRAMS)))
            continue;
        const int status = fd_pass_send(child->pass_fd, &flow);
        return status == -EAGAIN || status == -ENOBUFS || status == -ETOOMANYREFS ? -EAGAIN : 0;
    }
    return -ENOENT;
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
