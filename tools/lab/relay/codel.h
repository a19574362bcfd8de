/* Active queue management after RFC 8289: drops ever more often while a queue stands. */
#ifndef LAB_RELAY_CODEL_H
#define LAB_RELAY_CODEL_H

#include <stdbool.h>
#include <stdint.h>

struct codel {
    uint64_t standing_at_ns; /* when the delay will have been above the target for an interval */
    uint64_t next_drop_ns;
    uint64_t drops;
    uint64_t drops_at_start;
    bool dropping;
};

/* Call it for each frame in order, with the time at which the frame leaves the queue. */
bool codel_drops(struct codel *codel, bool above_target, uint64_t leaves_ns);

#endif
