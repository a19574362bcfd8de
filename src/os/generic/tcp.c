#include <errno.h>

#include "os/layer.h"

void os_tcp_state(int fd, struct tcp_state *state)
{
    *state = (struct tcp_state){ .mss_bytes = os_option_get(fd, OS_OPTION_MSS) };
}

int os_congestion_set(int fd, const char *name)
{
    (void)fd;
    (void)name;
    return -ENOTSUP;
}

void os_congestion_get(int fd, char name[CONGESTION_NAME_BYTES])
{
    (void)fd;
    name[0] = '\0';
}
