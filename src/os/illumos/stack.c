#include <sys/socket.h>
#include <unistd.h>

#include "os/illumos/kstats.h"
#include "os/layer.h"

void os_stack_counters(struct stack_counters *counters)
{
    kstat_ctl_t *chain = kstat_open();
    *counters = illumos_stack_counters(kstats_find(chain, "tcp", "tcp"));
    kstats_close(chain);
}

struct buffer_option {
    int fd;
    int option;
};

static bool accepts(void *context, uint64_t bytes)
{
    const struct buffer_option *buffer = context;
    const int size = (int)bytes;
    return setsockopt(buffer->fd, SOL_SOCKET, buffer->option, &size, sizeof size) == 0;
}

/* A new socket shows the default, and refuses a size above max_buf. Asking it needs no privilege
 * and no private library. */
static void measure(int option, struct opt_u64 *start_bytes, struct opt_u64 *max_bytes)
{
    struct buffer_option buffer = { socket(AF_INET, SOCK_STREAM, 0), option };
    if (buffer.fd < 0)
        return;
    int size;
    socklen_t length = sizeof size;
    if (getsockopt(buffer.fd, SOL_SOCKET, option, &size, &length) == 0) {
        *start_bytes = known_u64((unsigned)size);
        *max_bytes = known_u64(illumos_largest_buffer(start_bytes->value, accepts, &buffer));
    }
    close(buffer.fd);
}

void os_buffer_limits(struct buffer_limits *limits)
{
    measure(SO_SNDBUF, &limits->send_auto_bytes, &limits->send_max_bytes);
    measure(SO_RCVBUF, &limits->receive_auto_bytes, &limits->receive_max_bytes);
    limits->receive_autotuning = ANSWER_NO;
}
