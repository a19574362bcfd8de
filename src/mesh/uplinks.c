#include "mesh/uplinks.h"

#include <stdlib.h>

#include "base/list.h"
#include "mesh/grouping.h"
#include "mesh/partition.h"
#include "mesh/uplink_wording.h"

/* Of what their hosts can do, flows that run together get less than this only if they are hindered.
 * Between groups it is taken of what as many flows get inside them. */
#define UNHINDERED_SHARE 0.8
#define INSIDE_SHARE 0.8 /* below it the groups are no better off inside */
#define SHARED_SHARE 0.8 /* of its rate alone: with two flows on one uplink each gets half */

enum { FLOWS_PER_MISFIT = 100 };  /* that a large fleet may have by chance */
enum { HOSTS_PER_DOUBTFUL = 20 }; /* more show that the groups themselves are in doubt */
enum { MAX_GUESSES = 6, MAX_FRUITLESS_GUESSES = 2 };
enum { SMALL_FLEET_HOSTS = 12 }; /* a larger one has many rounds that fill an uplink */
enum { IN_STEP_RUNS = 3 };

struct ranked_member {
    uint32_t host;
    uint32_t rank;
    bool sure; /* of its group; the others come first, so that they get tested */
};

struct uplink_search {
    const struct joint_runner *runner;
    struct grouping grouping;
    struct ranked_member *members; /* the first of each group, then the second of each, and so on */
    size_t member_count;
    size_t *shuffled;
    struct scheduled_pair *pairs;
    struct opt_f64 *rates;
    struct crossing out[PARTITION_MAX_GROUPS];
    struct crossing in[PARTITION_MAX_GROUPS];
    struct crossing inside;
    struct crossing narrowest; /* with one of its flows */
    struct scheduled_pair narrowest_pair;
    size_t first_flow; /* of the last measurement, among those of the grouping */
    bool stopped;
    bool out_of_memory;
};

static double share_of(const struct crossing *crossing)
{
    const double unhindered = f64_or(crossing->unhindered_bits_per_second, 0);
    return unhindered > 0 ? crossing->bits_per_second.value / unhindered : 1;
}

static int by_rank(const void *left, const void *right)
{
    const struct ranked_member *const a = left;
    const struct ranked_member *const b = right;
    if (a->sure != b->sure)
        return a->sure - b->sure;
    return a->rank != b->rank ? (int)a->rank - (int)b->rank : (int)a->host - (int)b->host;
}

static void rank_members(struct uplink_search *search)
{
    struct grouping *const grouping = &search->grouping;
    struct ranked_member *const members = search->members;
    grouping_weigh(grouping);
    for (size_t host = 0; host < grouping->host_count; host++)
        search->shuffled[host] = host;
    random_shuffle(&grouping->random, search->shuffled, grouping->host_count);
    size_t count = 0;
    for (uint32_t i = 0; i < grouping->host_count; i++) {
        const uint32_t host = (uint32_t)search->shuffled[i];
        if (grouping->group_of[host] != NO_GROUP)
            members[count++] =
                (struct ranked_member){ host, i, !grouping_is_doubtful(grouping, host) };
    }
    qsort(members, count, sizeof *members, by_rank);
    uint32_t sizes[PARTITION_MAX_GROUPS] = { 0 };
    for (size_t i = 0; i < count; i++)
        members[i] = (struct ranked_member){ members[i].host,
                                             sizes[grouping->group_of[members[i].host]]++, false };
    qsort(members, count, sizeof *members, by_rank);
    search->member_count = count;
}

/* Runs the first `count` pairs together, and adds them to what is known. */
static struct crossing run_pairs(struct uplink_search *search, size_t count, bool across)
{
    struct grouping *const grouping = &search->grouping;
    count = (size_t)min_u64(count, search->runner->most_flows);
    for (size_t i = 0; i < count; i++)
        search->rates[i] = UNKNOWN_F64;
    search->stopped = search->stopped || !search->runner->run(search->runner->context,
                                                              search->pairs, count, search->rates);
    struct crossing crossing = { 0 };
    double total = 0, unhindered = 0;
    for (size_t i = 0; i < count && !search->stopped; i++) {
        if (!search->rates[i].known)
            continue;
        crossing.flows++;
        total += search->rates[i].value;
        unhindered += grouping_unhindered(grouping, search->pairs[i].from, search->pairs[i].to);
    }
    if (crossing.flows == 0)
        return crossing;
    crossing.bits_per_second = known_f64(total);
    crossing.unhindered_bits_per_second = known_f64(unhindered);
    crossing.limited = share_of(&crossing) < UNHINDERED_SHARE;
    const uint32_t round = grouping->rounds;
    for (size_t i = 0; i < count; i++) {
        const struct seen_flow flow = { search->pairs[i].from, search->pairs[i].to, round,
                                        search->rates[i].value, across && crossing.limited };
        search->out_of_memory |= search->rates[i].known && grouping_add(grouping, flow) < 0;
    }
    return crossing;
}

static size_t pairs_of_round(struct uplink_search *search, uint64_t round)
{
    const struct grouping *const grouping = &search->grouping;
    size_t count = 0;
    for (size_t i = 0; i < grouping->flow_count; i++)
        if (grouping->flows[i].round == round)
            search->pairs[count++] =
                (struct scheduled_pair){ grouping->flows[i].from, grouping->flows[i].to, 0 };
    return count;
}

/* From the first half of the list to the second, which crosses racks that are listed in order. */
static size_t pairs_of_halves(struct uplink_search *search)
{
    const struct grouped_host *const hosts = search->grouping.hosts;
    size_t count = 0;
    for (uint32_t from = 0, to = search->grouping.host_count - 1; from < to;) {
        if (!hosts[from].takes_part)
            from++;
        else if (!hosts[to].takes_part)
            to--;
        else
            search->pairs[count++] = (struct scheduled_pair){ from++, to--, 0 };
    }
    return count;
}

/* While their total falls short, runs the pairs again, turned round and with other partners.
 * Returns whether it ever did. */
static bool falls_short_in_step(struct uplink_search *search, size_t count)
{
    struct scheduled_pair *const pairs = search->pairs;
    if (min_u64(count, search->runner->most_flows) < 2)
        return false;
    unsigned runs = 0;
    for (; runs < IN_STEP_RUNS && run_pairs(search, count, false).limited; runs++) {
        const uint32_t first_receiver = pairs[0].to;
        for (size_t i = 0; i < count; i++)
            pairs[i] = (struct scheduled_pair){ i + 1 < count ? pairs[i + 1].to : first_receiver,
                                                pairs[i].from, 0 };
    }
    return runs > 0;
}

/* The trials of a round are short, need not overlap, and share a link unevenly. In a small fleet
 * only two rounds may fill an uplink, so it can pass unseen unless flows are run in step. */
static void look_for_held_flows(struct uplink_search *search)
{
    if (search->grouping.host_count > SMALL_FLEET_HOSTS)
        return;
    const struct opt_u64 round = grouping_worst_round(&search->grouping);
    if (!round.known || !falls_short_in_step(search, pairs_of_round(search, round.value)))
        falls_short_in_step(search, pairs_of_halves(search));
}

/* As many hosts of the group as can be matched with one outside, spread over the other groups. */
static struct crossing cross(struct uplink_search *search, uint32_t group, bool outwards)
{
    rank_members(search);
    size_t insiders = 0, outsiders = 0;
    for (size_t i = 0; i < search->member_count; i++) {
        const uint32_t host = search->members[i].host;
        const bool inside = search->grouping.group_of[host] == group;
        struct scheduled_pair *const pair = &search->pairs[inside ? insiders++ : outsiders++];
        *(inside == outwards ? &pair->from : &pair->to) = host;
    }
    const struct crossing crossing = run_pairs(search, (size_t)min_u64(insiders, outsiders), true);
    if (share_of(&crossing) < share_of(&search->narrowest)) {
        search->narrowest = crossing;
        search->narrowest_pair = search->pairs[0];
    }
    return crossing;
}

static struct crossing run_inside(struct uplink_search *search)
{
    uint32_t waiting[PARTITION_MAX_GROUPS];
    for (size_t group = 0; group < PARTITION_MAX_GROUPS; group++)
        waiting[group] = NO_GROUP;
    rank_members(search);
    size_t count = 0;
    for (size_t i = 0; i < search->member_count; i++) {
        const uint32_t host = search->members[i].host;
        uint32_t *const partner = &waiting[search->grouping.group_of[host]];
        if (*partner != NO_GROUP)
            search->pairs[count++] = (struct scheduled_pair){ *partner, host, 0 };
        *partner = *partner == NO_GROUP ? host : NO_GROUP;
    }
    return run_pairs(search, count, false);
}

/* Loads the edge of each group in each direction, and then their insides as a control. */
static void measure_groups(struct uplink_search *search)
{
    const uint32_t count = search->grouping.group_count;
    search->first_flow = search->grouping.flow_count;
    search->narrowest = search->inside = (struct crossing){ 0 };
    for (uint32_t group = 0; group < count; group++)
        search->out[group] = cross(search, group, true);
    for (uint32_t group = 0; group < count; group++)
        search->in[group] = count == 2 ? search->out[1 - group] : cross(search, group, false);
    if (search->narrowest.limited)
        search->inside = run_inside(search);
}

static bool is_narrow(const struct uplink_search *search, const struct crossing *crossing)
{
    return crossing->limited && share_of(crossing) < UNHINDERED_SHARE * share_of(&search->inside);
}

/* One group may have room to spare: that of all the racks whose uplinks are sound. */
static bool groups_hold(const struct uplink_search *search)
{
    const struct grouping *const grouping = &search->grouping;
    if (search->inside.flows == 0 || share_of(&search->inside) < INSIDE_SHARE)
        return false;
    size_t unlimited = 0;
    for (uint32_t group = 0; group < grouping->group_count; group++)
        unlimited +=
            !is_narrow(search, &search->out[group]) && !is_narrow(search, &search->in[group]);
    const size_t flows = grouping->flow_count - search->first_flow;
    return unlimited <= 1 &&
           grouping_count_misfits(grouping, search->first_flow) <= flows / FLOWS_PER_MISFIT;
}

static void keep_better(struct crossing *crossing, const struct crossing *before)
{
    if (f64_or(before->bits_per_second, 0) > f64_or(crossing->bits_per_second, 0))
        *crossing = *before;
}

/* A bad moment can lower a total but not raise it, so the groups must hold a second time, and the
 * better of each two totals counts. */
static bool groups_hold_again(struct uplink_search *search)
{
    const struct uplink_search before = *search;
    measure_groups(search);
    if (!groups_hold(search))
        return false;
    const struct crossing *least = &search->out[0];
    for (uint32_t group = 0; group < search->grouping.group_count; group++) {
        keep_better(&search->out[group], &before.out[group]);
        keep_better(&search->in[group], &before.in[group]);
        least = share_of(&search->out[group]) < share_of(least) ? &search->out[group] : least;
        least = share_of(&search->in[group]) < share_of(least) ? &search->in[group] : least;
    }
    search->narrowest = *least;
    return groups_hold(search);
}

/* Each guess is put to the test, which adds flows for the next. Returns whether the last holds. */
static bool settle_groups(struct uplink_search *search)
{
    struct grouping *const grouping = &search->grouping;
    look_for_held_flows(search);
    for (unsigned guess = 0, fruitless = 0; guess < MAX_GUESSES; guess++) {
        search->out_of_memory |= grouping_guess(grouping, fruitless == 0) < 0;
        if (grouping->group_count == 0 || search->out_of_memory)
            return false;
        measure_groups(search);
        fruitless += !search->narrowest.limited;
        if (search->stopped || fruitless == MAX_FRUITLESS_GUESSES)
            return false;
        if (grouping_weigh(grouping) && groups_hold(search) && groups_hold_again(search))
            return true;
    }
    /* A host in the wrong group would add a flow that does not cross to the total. */
    grouping_weigh(grouping);
    const size_t dropped = grouping_drop_doubtful(grouping);
    if (dropped == 0 || dropped > 1 + grouping->host_count / HOSTS_PER_DOUBTFUL)
        return false;
    measure_groups(search);
    return groups_hold(search) && groups_hold_again(search);
}

static int keep_groups(const struct uplink_search *search, struct mesh *mesh)
{
    const struct grouping *const grouping = &search->grouping;
    for (uint32_t number = 0; number < grouping->group_count; number++) {
        struct mesh_group *const group = LIST_GROW(mesh->groups, mesh->group_count);
        if (!group)
            return -1;
        *group = (struct mesh_group){ .out = search->out[number], .in = search->in[number] };
        group->out.limited = is_narrow(search, &group->out);
        group->in.limited = is_narrow(search, &group->in);
    }
    for (uint32_t host = 0; host < grouping->host_count; host++) {
        if (grouping->group_of[host] == NO_GROUP)
            continue;
        struct mesh_group *const group = &mesh->groups[grouping->group_of[host]];
        struct mesh_name *const member = LIST_GROW(group->hosts, group->host_count);
        if (!member)
            return -1;
        TEXT_COPY(member->name, mesh->hosts[host].name);
        mesh->hosts[host].group = known_u64(grouping->group_of[host]);
    }
    return 0;
}

/* A long or lossy way slows each flow by itself, and has no total to give. */
static int conclude(struct uplink_search *search, struct mesh *mesh)
{
    const struct crossing *const narrowest = &search->narrowest;
    struct opt_f64 alone = UNKNOWN_F64;
    search->pairs[0] = search->narrowest_pair;
    if (narrowest->flows > 1)
        alone = run_pairs(search, 1, false).bits_per_second;
    if (alone.known)
        mesh->uplink_shared = answer_of(narrowest->bits_per_second.value <
                                        SHARED_SHARE * (double)narrowest->flows * alone.value);
    struct finding *const finding = LIST_GROW(mesh->findings, mesh->finding_count);
    if (!finding || keep_groups(search, mesh) < 0)
        return -1;
    *finding = uplink_finding(mesh, &(struct uplink_evidence){ *narrowest, search->inside, alone });
    return 0;
}

int uplinks_find(struct mesh *mesh, const struct joint_runner *runner)
{
    struct uplink_search search = {
        .runner = runner,
        .members = calloc(mesh->host_count, sizeof *search.members),
        .shuffled = calloc(mesh->host_count, sizeof *search.shuffled),
        .pairs = calloc(mesh->host_count, sizeof *search.pairs),
        .rates = calloc(mesh->host_count, sizeof *search.rates),
    };
    const bool failed = grouping_open(&search.grouping, mesh) < 0 || !search.members ||
                        !search.shuffled || !search.pairs || !search.rates ||
                        (settle_groups(&search) && conclude(&search, mesh) < 0);
    grouping_close(&search.grouping);
    free(search.members);
    free(search.shuffled);
    free(search.pairs);
    free(search.rates);
    return failed || search.out_of_memory ? -1 : 0;
}
