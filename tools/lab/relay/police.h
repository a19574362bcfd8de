/* Filters and token buckets, which drop a frame at once and never delay one. */
#ifndef LAB_RELAY_POLICE_H
#define LAB_RELAY_POLICE_H

#include "headers.h"
#include "settings.h"

enum { FLOW_BUCKETS = 1 << 16 };

/* Each bucket is kept as the time at which it will be full again. */
struct policers {
    uint64_t bytes_full_ns;
    uint64_t packets_full_ns;
    uint64_t udp_full_ns;
    uint64_t syns_full_ns;
    uint64_t flows_full_ns[FLOW_BUCKETS];
};

bool policers_allow(struct policers *policers, const struct lane_settings *settings,
                    const struct headers *headers, uint64_t wire_bytes, uint64_t now_ns);

#endif
