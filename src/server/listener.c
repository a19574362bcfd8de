/* The listener's loop. It reads only the fixed opening of a connection, and never blocks. */
#include <errno.h>
#include <signal.h>

#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "server/internal.h"

/* No one source of work may hold up the others for long. */
enum { TURN_LENGTH = 128, OWN_FDS = 2 * SERVER_MAX_ADDRESSES + 2 };
#define RETRY_NS (2 * NS_PER_MS)
#define REAP_INTERVAL_NS (250 * NS_PER_MS)

/* Reads on, and closes the caller's descriptor once it has been dealt with. */
static void attend(struct server *server, struct caller *caller)
{
    struct error err;
    struct ticket ticket;
    if (caller->filled_bytes < TICKET_BYTES &&
        io_read_some(caller->fd, caller->bytes, TICKET_BYTES, &caller->filled_bytes, &err) < 0)
        io_close(&caller->fd);
    if (caller->filled_bytes < TICKET_BYTES)
        return;
    if (ticket_decode(caller->bytes, &ticket)) {
        caller->held = !seats_pass_flow(server, &ticket, &caller->peer, caller->fd);
        if (!caller->held)
            io_close(&caller->fd);
        return;
    }
    const int status =
        io_read_some(caller->fd, caller->bytes, OPENING_BYTES, &caller->filled_bytes, &err);
    if (caller->filled_bytes == OPENING_BYTES)
        seats_admit(server, caller);
    if (status < 0 || caller->filled_bytes == OPENING_BYTES)
        io_close(&caller->fd);
}

static void remove_caller(struct server *server, size_t index)
{
    io_close(&server->lobby[index].fd);
    server->lobby[index] = server->lobby[--server->caller_count];
}

/* Real clients speak at once, so whoever has waited longest is the least likely to be one. */
bool lobby_make_room(struct server *server, const struct caller *spared)
{
    struct caller *oldest = NULL;
    for (struct caller *at = server->lobby; at < server->lobby + server->caller_count; at++)
        if (at != spared && at->fd >= 0 && (!oldest || at->deadline_ns < oldest->deadline_ns))
            oldest = at;
    if (oldest)
        io_close(&oldest->fd);
    return oldest != NULL;
}

static void sweep(struct server *server)
{
    const uint64_t now_ns = clock_now_ns();
    for (size_t i = server->caller_count; i-- > 0;)
        if (server->lobby[i].fd < 0 || now_ns >= server->lobby[i].deadline_ns)
            remove_caller(server, i);
}

/* Returns false when the system is out of something that waiting may bring back. */
static bool accept_callers(struct server *server, int listener)
{
    for (unsigned turn = 0; turn < TURN_LENGTH; turn++) {
        struct address raw = { .length = sizeof raw.as };
        const int fd = accept(listener, &raw.as.any, &raw.length);
        if (fd < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
            return true;
        if ((fd < 0 || server->caller_count == LOBBY_SIZE) && !lobby_make_room(server, NULL) &&
            fd < 0)
            return false;
        sweep(server);
        if (fd < 0)
            continue;
        io_set_blocking(fd, false);
        struct caller *const caller = &server->lobby[server->caller_count++];
        *caller = (struct caller){
            .fd = fd,
            .peer = address_from(&raw.as.any, raw.length),
            .deadline_ns = clock_now_ns() + server->config->policy.handshake_ns,
        };
        attend(server, caller);
    }
    return true;
}

/* Nothing is ever sent back from here. A ticket that cannot be passed on will come again. */
static void read_tickets(struct server *server, int mailbox)
{
    for (unsigned turn = 0; turn < TURN_LENGTH; turn++) {
        uint8_t bytes[TICKET_BYTES + 1];
        struct address raw = { .length = sizeof raw.as };
        const ssize_t got = recvfrom(mailbox, bytes, sizeof bytes, 0, &raw.as.any, &raw.length);
        if (got < 0)
            return;
        struct ticket ticket;
        const struct address peer = address_from(&raw.as.any, raw.length);
        if (got == TICKET_BYTES && ticket_decode(bytes, &ticket))
            seats_pass_flow(server, &ticket, &peer, -1);
    }
}

/* Fills `fds` with the callers, then the listeners and mailboxes in pairs, then the lifeline and
 * the interrupt. Returns when to look again. */
static uint64_t list_sources(const struct server *server, bool accepting, struct pollfd *fds,
                             size_t *count)
{
    const uint64_t now_ns = clock_now_ns();
    uint64_t wake_ns =
        server->busy_seats > 0 || !accepting ? now_ns + REAP_INTERVAL_NS : NO_DEADLINE;
    size_t used = 0;
    for (size_t i = 0; i < server->caller_count; i++) {
        const struct caller *const caller = &server->lobby[i];
        fds[used++].fd = caller->held ? -1 : caller->fd;
        wake_ns = min_u64(wake_ns, caller->held ? now_ns + RETRY_NS : caller->deadline_ns);
    }
    for (size_t i = 0; i < server->address_count; i++) {
        fds[used++].fd = accepting ? server->listeners[i] : -1;
        fds[used++].fd = server->mailboxes[i];
    }
    fds[used++].fd = server->lifeline;
    fds[used++].fd = interrupt_fd();
    for (*count = 0; *count < used; ++*count)
        fds[*count] = (struct pollfd){ .fd = fds[*count].fd, .events = POLLIN };
    return wake_ns;
}

static bool serve_sources(struct server *server, const struct pollfd *fds)
{
    const size_t caller_count = server->caller_count;
    for (size_t i = 0; i < caller_count; i++)
        if (server->lobby[i].fd >= 0 && (fds[i].revents || server->lobby[i].held))
            attend(server, &server->lobby[i]);
    bool accepting = true;
    for (size_t i = 0; i < server->address_count; i++) {
        const struct pollfd *const pair = &fds[caller_count + 2 * i];
        if (pair[0].revents && !accept_callers(server, server->listeners[i]))
            accepting = false;
        if (pair[1].revents)
            read_tickets(server, server->mailboxes[i]);
    }
    sweep(server);
    return accepting;
}

/* Its arrival is enough: it breaks the wait in poll(). */
static void on_child_exit(int signal_number)
{
    (void)signal_number;
}

int server_run(struct server *server, struct error *err)
{
    (void)err;
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = on_child_exit, .sa_flags = SA_RESTART },
              NULL);
    interrupt_on(SIGTERM);
    interrupt_on(SIGINT);
    bool accepting = true;
    while (!interrupted() &&
           !(server->config->once && server->has_served && server->busy_seats == 0)) {
        struct pollfd fds[LOBBY_SIZE + OWN_FDS];
        size_t count = 0;
        const uint64_t wake_ns = list_sources(server, accepting, fds, &count);
        if (poll(fds, (nfds_t)count, clock_ms_until(wake_ns)) < 0 && errno != EINTR)
            io_poll(NULL, 0, clock_now_ns() + REAP_INTERVAL_NS);
        if (fds[count - 2].revents)
            break;
        seats_reap(server);
        accepting = serve_sources(server, fds);
    }
    seats_clear(server);
    return 0;
}
