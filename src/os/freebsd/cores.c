#include <sys/param.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/cpuset.h>
#include <sys/sysctl.h>

#include "os/convert_freebsd.h"
#include "os/layer.h"

/* To cpuset calls, this id means the caller. */
enum { SELF = -1 };

static bool usable_set(cpuset_t *set)
{
    return cpuset_getaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, SELF, sizeof *set, set) == 0;
}

bool os_cpu_read(struct cpu_snapshot *snapshot)
{
    size_t size = 0;
    if (sysctlbyname("kern.cp_times", NULL, &size, NULL, 0) < 0)
        return false;
    long *times = malloc(size);
    const bool complete = times && sysctlbyname("kern.cp_times", times, &size, NULL, 0) == 0 &&
                          freebsd_cores(times, size / sizeof *times, snapshot);
    free(times);
    cpuset_t usable;
    if (usable_set(&usable))
        for (size_t i = 0; i < snapshot->core_count; i++) {
            const size_t id = (size_t)snapshot->cores[i].id;
            snapshot->cores[i].off_limits = id >= CPU_SETSIZE || !CPU_ISSET(id, &usable);
        }
    return complete;
}

uint64_t os_usable_cores(void)
{
    cpuset_t usable;
    return usable_set(&usable) ? (uint64_t)CPU_COUNT(&usable) : 1;
}

int os_thread_pin(uint64_t cpu)
{
    if (cpu >= CPU_SETSIZE)
        return -EINVAL;
    cpuset_t set;
    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    if (cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_TID, SELF, sizeof set, &set) == 0)
        return 0;
    return errno == EDEADLK ? -EINVAL : -errno; /* its word for a core outside the process's set */
}
