#include "os/linux/proc.h"
#include "os/os.h"

struct opt_u64 os_thread_wait_ns(void)
{
    return proc_read_number("/proc/thread-self/schedstat", 1);
}
