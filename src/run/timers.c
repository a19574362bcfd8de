#include "run/timers.h"

#include <errno.h>
#include <stdlib.h>

#include "os/clock.h"

static void put(struct timers *timers, uint32_t place, struct timer timer)
{
    timers->heap[place] = timer;
    timers->place[timer.owner] = place;
}

int timers_open(struct timers *timers, uint32_t count, struct error *err)
{
    *timers = (struct timers){ .heap = calloc(count, sizeof *timers->heap),
                               .place = calloc(count, sizeof *timers->place),
                               .count = count };
    if (!timers->heap || !timers->place)
        return error_sys(err, ENOMEM, "cannot allocate timers");
    for (uint32_t i = 0; i < count; i++)
        put(timers, i, (struct timer){ NO_DEADLINE, i });
    return 0;
}

void timers_close(struct timers *timers)
{
    free(timers->heap);
    free(timers->place);
    *timers = (struct timers){ 0 };
}

void timers_set(struct timers *timers, uint32_t owner, uint64_t at_ns)
{
    const struct timer *heap = timers->heap;
    uint32_t place = timers->place[owner];
    if (heap[place].at_ns == at_ns)
        return;
    for (; place > 0 && heap[(place - 1) / 2].at_ns > at_ns; place = (place - 1) / 2)
        put(timers, place, heap[(place - 1) / 2]);
    for (uint32_t child = 2 * place + 1; child < timers->count; child = 2 * place + 1) {
        if (child + 1 < timers->count && heap[child + 1].at_ns < heap[child].at_ns)
            child++;
        if (heap[child].at_ns >= at_ns)
            break;
        put(timers, place, heap[child]);
        place = child;
    }
    put(timers, place, (struct timer){ at_ns, owner });
}
