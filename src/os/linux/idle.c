/* The sleep states of idle cores. The first core stands for all. */
#include "base/number.h"
#include "base/text.h"
#include "os/layer.h"
#include "os/linux/proc.h"

enum { MAX_IDLE_STATES = 10 }; /* the kernel's CPUIDLE_STATE_MAX */

static struct opt_u64 read_state(unsigned state, const char *file)
{
    char path[80];
    TEXT_FORMAT(path, "/sys/devices/system/cpu/cpu0/cpuidle/state%u/%s", state, file);
    return proc_read_number(path, 0);
}

struct opt_u64 os_wake_latency_ns(void)
{
    struct opt_u64 longest_ns = UNKNOWN_U64;
    for (unsigned state = 0; state < MAX_IDLE_STATES; state++) {
        const struct opt_u64 latency_us = read_state(state, "latency");
        if (!latency_us.known)
            break;
        if (u64_or(read_state(state, "disable"), 0) == 0)
            longest_ns = known_u64(max_u64(u64_or(longest_ns, 0), latency_us.value * NS_PER_US));
    }
    return longest_ns;
}
