#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/capability.h>

#include "os/layer.h"
#include "os/linux/proc.h"

static const uint32_t net_admin = UINT32_C(1) << CAP_NET_ADMIN;

/* Set once, before there are threads. */
static bool keeping;

static int set_capabilities(uint32_t permitted, uint32_t effective)
{
    struct __user_cap_header_struct self = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        { .permitted = permitted, .effective = effective },
    };
    return syscall(SYS_capset, &self, sets) < 0 ? -errno : 0;
}

void os_keep_congestion_choice(void)
{
    char *available = proc_read("/proc/sys/net/ipv4/tcp_available_congestion_control");
    char *allowed = proc_read("/proc/sys/net/ipv4/tcp_allowed_congestion_control");
    /* Older kernels hide the lists outside the first namespace, but restrict there too. */
    const bool restricted = !available || !allowed || strlen(allowed) < strlen(available);
    keeping = restricted && prctl(PR_SET_KEEPCAPS, 1L, 0L, 0L, 0L) == 0;
    free(available);
    free(allowed);
}

int os_drop_rights(void)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
        return -errno;
    /* In a container even root may have no such right to keep. */
    keeping = keeping && set_capabilities(net_admin, 0) == 0;
    return keeping ? 0 : set_capabilities(0, 0);
}

bool os_use_congestion_right(bool use)
{
    return keeping && set_capabilities(net_admin, use ? net_admin : 0) == 0;
}
