#include "os/os.h"

void os_tcp_state(int fd, struct tcp_state *state)
{
    *state = (struct tcp_state){ .mss_bytes = os_option_get(fd, OS_OPTION_MSS) };
}
