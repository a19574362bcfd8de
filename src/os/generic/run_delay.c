#include "os/os.h"

struct opt_u64 os_thread_wait_ns(void)
{
    return UNKNOWN_U64;
}
