#include "codel.h"

#include <math.h>

#include "timing.h"

enum { INTERVAL_NS = 100 * NS_PER_MS, MEMORY_NS = 16 * INTERVAL_NS };

static void start_dropping(struct codel *codel, uint64_t now_ns)
{
    const uint64_t last_drops = codel->drops - codel->drops_at_start;
    const bool recent = now_ns < codel->next_drop_ns + MEMORY_NS;
    codel->drops = recent && last_drops > 1 ? last_drops : 1;
    codel->drops_at_start = codel->drops;
    codel->next_drop_ns = now_ns;
    codel->dropping = true;
}

bool codel_drops(struct codel *codel, bool above_target, uint64_t leaves_ns)
{
    if (!above_target) {
        codel->standing_at_ns = 0;
        codel->dropping = false;
        return false;
    }
    if (codel->standing_at_ns == 0)
        codel->standing_at_ns = leaves_ns + INTERVAL_NS;
    if (leaves_ns < (codel->dropping ? codel->next_drop_ns : codel->standing_at_ns))
        return false;
    if (codel->dropping)
        codel->drops++;
    else
        start_dropping(codel, leaves_ns);
    codel->next_drop_ns += (uint64_t)(INTERVAL_NS / sqrt((double)codel->drops));
    return true;
}
