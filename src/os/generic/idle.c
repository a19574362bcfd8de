#include "os/layer.h"

struct opt_u64 os_wake_latency_ns(void)
{
    return UNKNOWN_U64;
}
