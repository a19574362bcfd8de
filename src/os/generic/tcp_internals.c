#include <errno.h>

#include "os/os.h"

int os_tcp_internals(int fd, struct tcp_internals *internals)
{
    (void)fd;
    *internals = (struct tcp_internals){ 0 };
    return -ENOTSUP;
}
