/* What happens to a frame once it has been sent: outages, loss and jitter. */
#ifndef LAB_RELAY_MEDIUM_H
#define LAB_RELAY_MEDIUM_H

#include "settings.h"

struct medium {
    uint64_t seed; /* the same in both directions, so that an outage takes both */
    uint64_t random_state;
    uint64_t burst_ends_ns; /* the latest end of the present burst of losses, or 0 */
};

bool medium_loses(struct medium *medium, const struct lane_settings *settings, uint64_t sent_ns);

/* The delay beyond the least. */
uint64_t medium_jitter_ns(struct medium *medium, const struct lane_settings *settings,
                          uint64_t sent_ns);

#endif
