#include "mesh/grouping.h"

#include <stdlib.h>

#include "base/list.h"
#include "diagnose/thresholds.h"
#include "mesh/partition.h"
#include "stats/moments.h"

#define HELD_SHARE 0.75          /* single short trials of sound pairs stay above it */
#define FREE_SHARE HEALTHY_SHARE /* no flow through a full uplink is this lucky for long */
/* Held-back flows are this much rarer inside a group than between groups. Two racks that were taken
 * for one would have half of theirs held back. */
#define INSIDE_RARITY 4

/* What it costs to put two hosts into one group, for each thing that was seen of them. The last
 * two only break ties, however often they add up. */
enum {
    COST_HELD_BACK = 20000,
    COST_PASSED_FULL_UPLINK = -10000,
    COST_SAME_SIDE = -2, /* both sent, or both received, in flows that were held back together */
    COST_LISTED_TOGETHER = -1,
};
enum { MIN_SUPPORT = 2 }; /* one flow may have been slow by chance */

int grouping_add(struct grouping *grouping, struct seen_flow flow)
{
    struct seen_flow *const added = LIST_GROW(grouping->flows, grouping->flow_count);
    if (!added)
        return -1;
    *added = flow;
    struct grouped_host *const hosts = grouping->hosts;
    hosts[flow.from].most_sent = fmax(hosts[flow.from].most_sent, flow.bits_per_second);
    hosts[flow.to].most_received = fmax(hosts[flow.to].most_received, flow.bits_per_second);
    grouping->rounds = (uint32_t)max_u64(grouping->rounds, flow.round + 1);
    return 0;
}

static int by_round(const void *left, const void *right)
{
    const struct seen_flow *const a = left;
    const struct seen_flow *const b = right;
    return a->round != b->round ? (int)a->round - (int)b->round : (int)a->from - (int)b->from;
}

static double own_rate(const struct grouped_host *host)
{
    return fmin(host->most_sent, host->most_received);
}

static int choose_hosts(struct grouping *grouping, const struct mesh *mesh)
{
    uint64_t *const rates = calloc(grouping->host_count, sizeof *rates);
    if (!rates)
        return -1;
    for (uint32_t i = 0; i < grouping->host_count; i++)
        rates[i] = round_u64(own_rate(&grouping->hosts[i]));
    const double usual = (double)u64_or(median_u64(rates, grouping->host_count), 0);
    for (uint32_t i = 0; i < grouping->host_count; i++)
        grouping->hosts[i].takes_part =
            !mesh->hosts[i].error[0] && own_rate(&grouping->hosts[i]) > DEGRADED_SHARE * usual;
    free(rates);
    return 0;
}

int grouping_open(struct grouping *grouping, const struct mesh *mesh)
{
    *grouping = (struct grouping){
        .host_count = (uint32_t)mesh->host_count,
        .hosts = calloc(mesh->host_count, sizeof *grouping->hosts),
        .group_of = calloc(mesh->host_count, sizeof *grouping->group_of),
        .random = { mesh->host_count },
    };
    if (!grouping->hosts || !grouping->group_of)
        return -1;
    for (const struct mesh_pair *pair = mesh->pairs; pair < LIST_END(mesh->pairs, mesh->pair_count);
         pair++) {
        const struct seen_flow flow = { (uint32_t)pair->from_index, (uint32_t)pair->to_index,
                                        (uint32_t)pair->round, mesh_pair_rate(mesh, pair).value,
                                        false };
        if (pair_measured(mesh, pair) && grouping_add(grouping, flow) < 0)
            return -1;
    }
    if (grouping->flows)
        qsort(grouping->flows, grouping->flow_count, sizeof *grouping->flows, by_round);
    return choose_hosts(grouping, mesh);
}

double grouping_unhindered(const struct grouping *grouping, uint32_t from, uint32_t to)
{
    return fmin(grouping->hosts[from].most_sent, grouping->hosts[to].most_received);
}

static bool counts(const struct grouping *grouping, const struct seen_flow *flow)
{
    return grouping->hosts[flow->from].takes_part && grouping->hosts[flow->to].takes_part;
}

static bool is_held(const struct grouping *grouping, const struct seen_flow *flow)
{
    return counts(grouping, flow) &&
           flow->bits_per_second < HELD_SHARE * grouping_unhindered(grouping, flow->from, flow->to);
}

static bool passed_full_uplink(const struct grouping *grouping, const struct seen_flow *flow)
{
    return counts(grouping, flow) && flow->beside_full_uplink &&
           flow->bits_per_second > FREE_SHARE * grouping_unhindered(grouping, flow->from, flow->to);
}

/* `bonds` has room for three of each flow and one of each host. Returns their count. */
static size_t list_bonds(const struct grouping *grouping, bool by_order, struct bond *bonds)
{
    size_t count = 0;
    const struct seen_flow *last_held = NULL;
    for (size_t i = 0; i < grouping->flow_count; i++) {
        const struct seen_flow *const flow = &grouping->flows[i];
        if (passed_full_uplink(grouping, flow))
            bonds[count++] = (struct bond){ flow->from, flow->to, COST_PASSED_FULL_UPLINK };
        if (!is_held(grouping, flow))
            continue;
        bonds[count++] = (struct bond){ flow->from, flow->to, COST_HELD_BACK };
        if (last_held && last_held->round == flow->round) {
            bonds[count++] = (struct bond){ flow->from, last_held->from, COST_SAME_SIDE };
            bonds[count++] = (struct bond){ flow->to, last_held->to, COST_SAME_SIDE };
        }
        last_held = flow;
    }
    for (uint32_t host = 1; by_order && host < grouping->host_count; host++)
        bonds[count++] = (struct bond){ host - 1, host, COST_LISTED_TOGETHER };
    return count;
}

/* A shared uplink shows only in flows that have no host in common. */
static bool has_separate_held_flows(const struct grouping *grouping)
{
    const struct seen_flow *first = NULL;
    size_t held = 0, with_sender = 0, with_receiver = 0;
    for (size_t i = 0; i < grouping->flow_count; i++) {
        const struct seen_flow *const flow = &grouping->flows[i];
        if (!is_held(grouping, flow))
            continue;
        first = first ? first : flow;
        held++;
        with_sender += flow->from == first->from || flow->to == first->from;
        with_receiver += flow->from == first->to || flow->to == first->to;
    }
    return with_sender < held && with_receiver < held;
}

struct opt_u64 grouping_worst_round(const struct grouping *grouping)
{
    struct opt_u64 round = UNKNOWN_U64;
    double least_share = 1;
    for (size_t i = 0; i < grouping->flow_count; i++) {
        const struct seen_flow *const flow = &grouping->flows[i];
        if (!is_held(grouping, flow))
            continue;
        const double share =
            flow->bits_per_second / grouping_unhindered(grouping, flow->from, flow->to);
        if (share < least_share) {
            least_share = share;
            round = known_u64(flow->round);
        }
    }
    return round;
}

struct flow_tally {
    double flows;
    double held;
};

static bool groups_fit(const struct grouping *grouping)
{
    struct flow_tally inside[PARTITION_MAX_GROUPS] = { 0 }, between = { 0 };
    for (size_t i = 0; i < grouping->flow_count; i++) {
        const struct seen_flow *const flow = &grouping->flows[i];
        const uint32_t group = grouping->group_of[flow->from];
        struct flow_tally *const tally =
            group == grouping->group_of[flow->to] ? &inside[group] : &between;
        tally->flows += counts(grouping, flow);
        tally->held += is_held(grouping, flow);
    }
    for (size_t group = 0; group < PARTITION_MAX_GROUPS; group++)
        if (INSIDE_RARITY * (inside[group].held - 1) * between.flows >
            between.held * inside[group].flows)
            return false;
    return true;
}

/* Leaves out the hosts that take no part or stand alone, and numbers the groups that remain. */
static void renumber(struct grouping *grouping)
{
    uint32_t sizes[PARTITION_MAX_GROUPS] = { 0 }, numbers[PARTITION_MAX_GROUPS] = { 0 };
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        if (!grouping->hosts[host].takes_part)
            grouping->group_of[host] = NO_GROUP;
        if (grouping->group_of[host] != NO_GROUP)
            sizes[grouping->group_of[host]]++;
    }
    grouping->group_count = 0;
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        const uint32_t group = grouping->group_of[host];
        if (group != NO_GROUP && sizes[group] > 1 && numbers[group] == 0)
            numbers[group] = ++grouping->group_count;
        grouping->group_of[host] =
            group != NO_GROUP && numbers[group] > 0 ? numbers[group] - 1 : NO_GROUP;
    }
    if (grouping->group_count < 2)
        grouping->group_count = 0;
}

int grouping_guess(struct grouping *grouping, bool by_order)
{
    grouping->group_count = 0;
    if (!has_separate_held_flows(grouping))
        return 0;
    struct bond *const bonds =
        calloc(3 * grouping->flow_count + grouping->host_count, sizeof *bonds);
    if (!bonds)
        return -1;
    const size_t count = list_bonds(grouping, by_order, bonds);
    const uint64_t most_groups = min_u64(grouping->host_count / 2, PARTITION_MAX_GROUPS);
    int status = 0;
    for (uint32_t groups = 2; groups <= most_groups && status == 0; groups++) {
        status = partition_find(bonds, count, grouping->host_count, groups, &grouping->random,
                                grouping->group_of);
        if (status == 0 && groups_fit(grouping)) {
            renumber(grouping);
            break;
        }
    }
    free(bonds);
    return status;
}

static uint32_t cluster_of(struct grouped_host *hosts, uint32_t host)
{
    while (hosts[host].cluster != host)
        host = hosts[host].cluster = hosts[hosts[host].cluster].cluster;
    return host;
}

/* 1 if the flow bears the groups out, -1 if it contradicts them, and otherwise 0. */
static int32_t support_of(const struct grouping *grouping, const struct seen_flow *flow)
{
    const uint32_t from = grouping->group_of[flow->from], to = grouping->group_of[flow->to];
    if (from == NO_GROUP || to == NO_GROUP)
        return 0;
    if (is_held(grouping, flow))
        return from != to ? 1 : -1;
    return from != to && passed_full_uplink(grouping, flow) ? -1 : 0;
}

static void weigh_flow(struct grouping *grouping, const struct seen_flow *flow)
{
    struct grouped_host *const hosts = grouping->hosts;
    const int32_t support = support_of(grouping, flow);
    hosts[flow->from].support += support;
    hosts[flow->to].support += support;
    if (support > 0)
        hosts[cluster_of(hosts, flow->from)].cluster = cluster_of(hosts, flow->to);
}

size_t grouping_count_misfits(const struct grouping *grouping, size_t first_flow)
{
    size_t count = 0;
    for (size_t i = first_flow; i < grouping->flow_count; i++)
        count += support_of(grouping, &grouping->flows[i]) < 0;
    return count;
}

bool grouping_is_doubtful(const struct grouping *grouping, uint32_t host)
{
    return grouping->hosts[host].support < MIN_SUPPORT;
}

bool grouping_weigh(struct grouping *grouping)
{
    struct grouped_host *const hosts = grouping->hosts;
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        hosts[host].support = 0;
        hosts[host].cluster = host;
    }
    for (size_t i = 0; i < grouping->flow_count; i++)
        weigh_flow(grouping, &grouping->flows[i]);
    size_t clusters = 0, doubtful = 0;
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        if (grouping->group_of[host] == NO_GROUP)
            continue;
        clusters += cluster_of(hosts, host) == host;
        doubtful += grouping_is_doubtful(grouping, host);
    }
    return clusters == 1 && doubtful == 0;
}

size_t grouping_drop_doubtful(struct grouping *grouping)
{
    size_t count = 0;
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        if (grouping->group_of[host] == NO_GROUP || !grouping_is_doubtful(grouping, host))
            continue;
        grouping->hosts[host].takes_part = false;
        count++;
    }
    renumber(grouping);
    return count;
}

void grouping_close(struct grouping *grouping)
{
    free(grouping->hosts);
    free(grouping->group_of);
    free(grouping->flows);
    *grouping = (struct grouping){ 0 };
}
