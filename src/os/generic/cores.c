#include <errno.h>
#include <unistd.h>

#include "os/layer.h"

bool os_cpu_read(struct cpu_snapshot *snapshot)
{
    (void)snapshot;
    return false;
}

uint64_t os_usable_cores(void)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (uint64_t)cores : 1;
}

int os_thread_pin(uint64_t cpu)
{
    (void)cpu;
    return -ENOTSUP;
}
