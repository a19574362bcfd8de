/* What one direction of a link does. link.py explains each setting under the same name. */
#ifndef LAB_RELAY_SETTINGS_H
#define LAB_RELAY_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Zero turns a setting off. Chances and shares are in parts per million. */
#define LANE_SETTINGS(X)                                                                           \
    X(rate_bps)                                                                                    \
    X(delay_ns)                                                                                    \
    X(queue_bytes)                                                                                 \
    X(access_bps)                                                                                  \
    X(loss_ppm)                                                                                    \
    X(loss_burst_frames)                                                                           \
    X(collision_ppm)                                                                               \
    X(reorder_ppm)                                                                                 \
    X(reorder_ns)                                                                                  \
    X(jitter_ns)                                                                                   \
    X(jitter_period_ns)                                                                            \
    X(wander_low_bps)                                                                              \
    X(wander_period_ns)                                                                            \
    X(outage_ns)                                                                                   \
    X(outage_period_ns)                                                                            \
    X(codel_target_ns)                                                                             \
    X(packets_per_s)                                                                               \
    X(credit_bytes)                                                                                \
    X(credit_base_bps)                                                                             \
    X(others_bps)                                                                                  \
    X(others_period_ns)                                                                            \
    X(max_packet_bytes)                                                                            \
    X(police_bps)                                                                                  \
    X(police_burst_bytes)                                                                          \
    X(police_packets_per_s)                                                                        \
    X(flow_police_bps)                                                                             \
    X(flow_police_burst_bytes)                                                                     \
    X(udp_police_bps)                                                                              \
    X(udp_filtered)                                                                                \
    X(syns_per_s)                                                                                  \
    X(stripped_options)                                                                            \
    X(bad_share_ppm)                                                                               \
    X(bad_loss_ppm)                                                                                \
    X(bad_delay_ns)                                                                                \
    X(bad_rate_bps)

struct lane_settings {
#define MEMBER(name) uint64_t name;
    LANE_SETTINGS(MEMBER)
#undef MEMBER
};

/* Returns false if there is no setting of that name. */
bool settings_set(struct lane_settings *settings, const char *name, uint64_t value);

#endif
