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
#define CLEAR_GRACE_NS (2 * NS_PER_S)

_Static_assert((int)OPENING_BYTES == (int)LEGACY_MESSAGE_BYTES,
               "an opening is one netperf message");

static size_t seat_count(const struct server *server)
{
    return (size_t)server->config->policy.max_clients;
}

static int refuse_as(struct error *err, int code)
{
    err->code = code;
    return -1;
}

static int check_caller(const struct server *server, const struct caller *caller, struct error *err)
{
    const struct server_config *const config = server->config;
    struct hello hello;
    if (!access_allows(&config->access, &caller->peer)) {
        error_set(err, "%s is not %s (--allow)", address_text(&caller->peer).text,
                  config->access.network_count > 0 ? "among the allowed peers"
                                                   : "a loopback, private or on-link peer");
        return refuse_as(err, EACCES);
    }
    if (config->policy.key.set && !hello_decode(caller->bytes, &hello)) {
        error_set(err, "a stock client cannot prove the key (--key-file)");
        return refuse_as(err, EACCES);
    }
    if (config->policy.passphrase && hello_decode(caller->bytes, &hello)) {
        error_set(err, "it wants a passphrase (-Z), which only netperf can give");
        return refuse_as(err, EACCES);
    }
    uint64_t alike = 0;
    for (size_t i = 0; i < seat_count(server); i++)
        alike +=
            server->seats[i].pid != 0 && address_same_host(&server->seats[i].peer, &caller->peer);
    if (server->busy_seats == seat_count(server))
        error_set(err, "it is at its limit of %zu clients (--max-clients)", seat_count(server));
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
static void refuse(struct server *server, const struct caller *caller, const struct error *reason)
{
    struct welcome welcome = { .refusal = (uint32_t)reason->code, .version = PROTOCOL_VERSION };
    TEXT_COPY(welcome.reason, reason->text);
    uint8_t bytes[OPENING_BYTES];
    welcome_encode(&welcome, bytes);
    send(caller->fd, bytes, sizeof bytes, MSG_NOSIGNAL);
    if (clock_now_ns() < server->next_log_ns)
        return;
    server->next_log_ns = clock_now_ns() + REFUSAL_LOG_INTERVAL_NS;
    const struct service service = { .policy = &server->config->policy, .peer = caller->peer };
    service_log(&service, "refused: %s", reason->text);
}

static _Noreturn void be_child(struct server *server, const struct caller *caller, size_t index,
                               int handover_fd)
{
    signal(SIGCHLD, SIG_DFL);
    server_close_descriptors(server, caller->fd);
    interrupt_on(SIGTERM);
    signal(SIGINT, SIG_IGN); /* the listener passes it on, as SIGTERM */
    io_set_blocking(caller->fd, true);
    struct doorway doorway = { .handover_fd = handover_fd };
    memcpy(doorway.token, server->seats[index].token, sizeof doorway.token);
    /* A child has no business with the tokens of the others. */
    sodium_memzero(server->seats, seat_count(server) * sizeof *server->seats);
    struct service service = { .policy = &server->config->policy,
                               .peer = caller->peer,
                               .local = address_of_socket(caller->fd),
                               .board = server->board,
                               .seat = index };
    board_set_proved(server->board, index, !service.policy->key.set);
    struct hello hello;
    if (hello_decode(caller->bytes, &hello))
        native_serve(caller->fd, &hello, &doorway, &service);
    else
        legacy_serve(caller->fd, caller->bytes, &service);
    _exit(EXIT_SUCCESS);
}

static int start_child(struct server *server, const struct caller *caller, struct error *err)
{
    size_t index = 0;
    while (server->seats[index].pid != 0)
        index++;
    struct seat *const seat = &server->seats[index];
    int pair[2];
    while (handover_pair(pair, err) < 0)
        if (!lobby_make_room(server, caller))
            return error_prefix(err, "it is out of descriptors");
    randombytes_buf(seat->token, sizeof seat->token);
    const pid_t pid = fork();
    const int code = errno;
    if (pid == 0) {
        close(pair[0]);
        be_child(server, caller, index, pair[1]);
    }
    close(pair[1]);
    if (pid < 0) {
        close(pair[0]);
        return error_sys(err, code, "it cannot start another process");
    }
    seat->pid = pid;
    seat->taken_ns = clock_now_ns();
    seat->handover_fd = pair[0];
    seat->peer = caller->peer;
    server->busy_seats++;
    return 0;
}

static void vacate(struct server *server, size_t index, int status)
{
    struct seat *const seat = &server->seats[index];
    if (WIFSIGNALED(status)) {
        const struct service service = { .policy = &server->config->policy, .peer = seat->peer };
        service_log(&service, "the test's process was ended by signal %d", WTERMSIG(status));
    }
    server->has_served |= board_is_proved(server->board, index);
    board_set_proved(server->board, index, false);
    board_leave(server->board, index);
    io_close(&seat->handover_fd);
    seat->pid = 0;
    server->busy_seats--;
}

/* Strangers who only say hello must not keep out those who hold the key. */
static void unseat_a_stranger(struct server *server)
{
    const struct seat *oldest = NULL;
    for (size_t i = 0; i < seat_count(server); i++)
        if (!board_is_proved(server->board, i) &&
            (!oldest || server->seats[i].taken_ns < oldest->taken_ns))
            oldest = &server->seats[i];
    if (oldest && kill(oldest->pid, SIGKILL) == 0 && waitpid(oldest->pid, NULL, 0) > 0)
        vacate(server, (size_t)(oldest - server->seats), 0);
}

void seats_admit(struct server *server, const struct caller *caller)
{
    struct error reason;
    seats_reap(server);
    if (server->config->policy.key.set && server->busy_seats == seat_count(server))
        unseat_a_stranger(server);
    if (check_caller(server, caller, &reason) < 0 || start_child(server, caller, &reason) < 0)
        refuse(server, caller, &reason);
}

bool seats_pass_flow(struct server *server, const struct ticket *ticket, const struct address *peer,
                     int fd)
{
    for (size_t i = 0; i < seat_count(server); i++) {
        const struct seat *const seat = &server->seats[i];
        if (seat->pid == 0 || !address_same_host(&seat->peer, peer) ||
            sodium_memcmp(seat->token, ticket->session, sizeof seat->token) != 0)
            continue;
        const int status =
            handover_send(seat->handover_fd, &(struct handover){ *ticket, *peer, fd });
        return status != -EAGAIN && status != -ENOBUFS && status != -ETOOMANYREFS;
    }
    return true;
}

void seats_reap(struct server *server)
{
    int status = 0;
    for (pid_t pid = waitpid(-1, &status, WNOHANG); pid > 0; pid = waitpid(-1, &status, WNOHANG))
        for (size_t i = 0; i < seat_count(server); i++)
            if (server->seats[i].pid == pid)
                vacate(server, i, status);
}

static void signal_children(struct server *server, int signal_number)
{
    for (size_t i = 0; i < seat_count(server); i++)
        if (server->seats[i].pid != 0)
            kill(server->seats[i].pid, signal_number);
    const uint64_t deadline_ns = clock_now_ns() + CLEAR_GRACE_NS;
    for (seats_reap(server); server->busy_seats > 0 && clock_now_ns() < deadline_ns;
         seats_reap(server))
        poll(NULL, 0, 5);
}

void seats_clear(struct server *server)
{
    signal_children(server, SIGTERM);
    signal_children(server, SIGKILL);
}
