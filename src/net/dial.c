/* Opening a control connection: staggered attempts, of which the first to connect wins. That
 * passes over a dead address, and gets through a crowded link that loses most SYNs. */
#include <errno.h>

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"

#define STAGGER_NS (300 * NS_PER_MS)
enum {
    MAX_ATTEMPTS = 6,       /* under way at once; the system repeats each as well */
    CONTROL_MSS_BYTES = 512 /* fits the smallest MTU that IPv4 hosts must accept */
};

struct dial {
    const struct address_list *to;
    const struct address *source;
    bool ruled_out[COUNT_OF(((struct address_list *)0)->items)];
    size_t turn;
    struct pollfd attempts[MAX_ATTEMPTS];
    size_t targets[MAX_ATTEMPTS];
    size_t count;
};

static int begin_attempt(const struct address *to, const struct address *source, struct error *err)
{
    int fd = socket_open_towards(to, source, TRANSPORT_TCP, err);
    if (fd < 0)
        return -1;
    os_option_set(fd, OS_OPTION_MSS, CONTROL_MSS_BYTES);
    socket_tune_control(fd);
    if (socket_connect_begin(fd, to, err) < 0)
        io_close(&fd);
    return fd;
}

static void add_attempt(struct dial *dial, struct error *err)
{
    /* Two attempts cannot share a chosen source port. */
    const size_t room = dial->source && address_port(dial->source) != 0 ? 1 : MAX_ATTEMPTS;
    for (size_t tried = 0; tried < dial->to->count && dial->count < room; tried++) {
        const size_t target = dial->turn++ % dial->to->count;
        const int fd = dial->ruled_out[target]
                           ? -1
                           : begin_attempt(&dial->to->items[target], dial->source, err);
        dial->ruled_out[target] = fd < 0;
        if (fd >= 0) {
            dial->attempts[dial->count] = (struct pollfd){ .fd = fd, .events = POLLOUT };
            dial->targets[dial->count++] = target;
            return;
        }
    }
}

/* Takes an attempt out of the race, and returns its socket if it has connected. */
static int end_attempt(struct dial *dial, size_t index, struct error *err)
{
    int fd = dial->attempts[index].fd;
    const size_t target = dial->targets[index];
    dial->attempts[index] = dial->attempts[--dial->count];
    dial->targets[index] = dial->targets[dial->count];
    if (socket_connect_finish(fd, &dial->to->items[target], 0, err) < 0) {
        dial->ruled_out[target] = true;
        io_close(&fd);
    }
    return fd;
}

int socket_connect_control(const struct address_list *to, const struct address *source,
                           uint64_t deadline_ns, struct error *err)
{
    struct dial dial = { .to = to, .source = source };
    const enum family bound = source ? address_family(source) : FAMILY_ANY;
    for (size_t i = 0; i < to->count; i++)
        dial.ruled_out[i] = bound != FAMILY_ANY && bound != address_family(&to->items[i]);
    error_set(err, "the local and the remote address are of different families");
    int fd = -1;
    for (add_attempt(&dial, err); dial.count > 0; add_attempt(&dial, err)) {
        const uint64_t wake_ns = min_u64(deadline_ns, clock_now_ns() + STAGGER_NS);
        if (io_poll(dial.attempts, dial.count, wake_ns) < 0) {
            error_sys(err, EINTR, "cannot connect");
            break;
        }
        const bool late = clock_now_ns() >= deadline_ns;
        for (size_t i = dial.count; fd < 0 && i-- > 0;)
            if (late || dial.attempts[i].revents)
                fd = end_attempt(&dial, i, err);
        if (fd >= 0 || late)
            break;
    }
    for (size_t i = 0; i < dial.count; i++)
        io_close(&dial.attempts[i].fd);
    return fd;
}
