#include <sys/types.h>

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/processor.h>
#include <sys/procset.h>
#include <unistd.h>

#include "os/illumos/kstats.h"
#include "os/layer.h"

bool os_cpu_read(struct cpu_snapshot *snapshot)
{
    kstat_ctl_t *chain = kstat_open();
    if (!chain)
        return false;
    bool complete = true;
    for (kstat_t *entry = chain->kc_chain; entry && complete; entry = entry->ks_next)
        if (strcmp(entry->ks_module, "cpu") == 0 && strcmp(entry->ks_name, "sys") == 0)
            complete =
                illumos_add_core(kstats_read(chain, entry), (uint64_t)entry->ks_instance, snapshot);
    kstats_close(chain);
    return complete;
}

uint64_t os_usable_cores(void)
{
    return (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

int os_thread_pin(uint64_t cpu)
{
    if (cpu > INT_MAX)
        return -EINVAL;
    return processor_bind(P_LWPID, P_MYID, (processorid_t)cpu, NULL) < 0 ? -errno : 0;
}
