/* Which hosts belong together, going by the flows between them. Pure.
 *
 * A flow is held back if it got clearly less than both of its hosts have reached with others. Its
 * hosts then have something narrow between them, and so belong to different groups. */
#ifndef NETPROOF_MESH_GROUPING_H
#define NETPROOF_MESH_GROUPING_H

#include "base/random.h"
#include "model/mesh.h"

#define NO_GROUP UINT32_MAX

struct seen_flow {
    uint32_t from;
    uint32_t to;
    uint32_t round; /* flows of one round ran together */
    double bits_per_second;
    bool beside_full_uplink; /* it was meant to cross an uplink that other flows filled */
};

struct grouped_host {
    double most_sent;
    double most_received;
    bool takes_part;  /* alive, and fast enough for an uplink to show in its flows */
    int32_t support;  /* how far its flows bear its group out */
    uint32_t cluster; /* hosts that held-back flows link, directly or not, share one */
};

struct grouping {
    uint32_t host_count;
    struct grouped_host *hosts;
    uint32_t *group_of; /* by host; groups are numbered by their first hosts */
    uint32_t group_count;
    struct seen_flow *flows; /* those of one round follow each other */
    size_t flow_count;
    uint32_t rounds;
    struct random random;
};

/* Each of the functions that return int fails when memory is short. */

/* Takes in the measured pairs. Close it after a failure too. */
int grouping_open(struct grouping *grouping, const struct mesh *mesh);
int grouping_add(struct grouping *grouping, struct seen_flow flow);
/* What the flow would get with nothing in its way. */
double grouping_unhindered(const struct grouping *grouping, uint32_t from, uint32_t to);

/* The round of the flow that was held back most, if any was. */
struct opt_u64 grouping_worst_round(const struct grouping *grouping);

/* Finds the fewest groups inside which hardly a flow is held back, which may be none. Where the
 * flows leave a doubt it goes by the order of the hosts if `by_order`, and otherwise by chance. */
int grouping_guess(struct grouping *grouping, bool by_order);
/* Weighs the present groups against all flows so far. Returns whether they leave no doubt. */
bool grouping_weigh(struct grouping *grouping);
/* How many flows, from that index on, contradict the present groups. */
size_t grouping_count_misfits(const struct grouping *grouping, size_t first_flow);
/* Whether the host's flows, as last weighed, fail to bear its group out. */
bool grouping_is_doubtful(const struct grouping *grouping, uint32_t host);
/* Takes such hosts out of the groups, and returns how many they were. */
size_t grouping_drop_doubtful(struct grouping *grouping);

void grouping_close(struct grouping *grouping);

#endif
