#include <errno.h>

#include "os/os.h"

enum mptcp_support os_mptcp_support(void)
{
    return MPTCP_MISSING;
}

int os_subflows(int fd, struct subflow_reading readings[OS_MAX_SUBFLOWS])
{
    (void)fd, (void)readings;
    return -ENOTSUP;
}
