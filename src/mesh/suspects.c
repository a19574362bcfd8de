#include "mesh/suspects.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/text.h"
#include "diagnose/ceiling.h"
#include "mesh/wording.h"
#include "stats/moments.h"

/* High enough to be a sound pair when one host of three is slow, or half of a larger fleet. */
#define NORM_QUANTILE 0.8
/* A pair lags below this share of the norm; where pairs scatter, only further below. */
#define LAG_SHARE 0.75                     /* single short trials of sound pairs stay above it */
#define SCATTERED_LAG_SHARE DEGRADED_SHARE /* what is a red flag against a ceiling */
#define SCATTER_MULTIPLE 4 /* of the gap from median to norm: over three standard deviations */
/* Where the norm meets its ceiling, a pair that does not lags sooner. */
#define SHORT_LAG_SHARE HEALTHY_SHARE

enum {
    MIN_ATTRIBUTABLE_PAIRS = 2,      /* one slow pair may be the fault of its path */
    ATTRIBUTABLE_PER_SOUND_PAIR = 5, /* a faulty host slows nearly all of its pairs */
    SOUND_PAIRS_RATIO = 4,           /* and some other host has far more sound ones */
    FEW_PEERS = 4,                   /* more trials of one host hardly all lag by chance */
};

struct ranked_rate {
    size_t group;
    double rate;
    enum verdict verdict;
};

struct fleet_stats {
    struct mesh *mesh;
    struct lag_counts (*sides)[WAY_COUNT];
    struct ranked_rate *rates; /* room for one of each pair */
    double lag_rate;
    double short_lag_rate;
    size_t most_sound; /* of any side */
};

static size_t host_at(const struct mesh_pair *pair, enum way way)
{
    return (size_t)(way == WAY_OUT ? pair->from_index : pair->to_index);
}

static int by_group_and_rate(const void *left, const void *right)
{
    const struct ranked_rate *const a = left;
    const struct ranked_rate *const b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->rate > b->rate) - (a->rate < b->rate);
}

/* Sorts the measured pairs by their host in this direction, or for WAY_COUNT by rate alone. Those
 * between groups tell of an uplink, and not of their hosts. */
static size_t sort_rates(struct fleet_stats *stats, enum way way)
{
    const struct mesh *const mesh = stats->mesh;
    size_t count = 0;
    for (const struct mesh_pair *pair = mesh->pairs; pair < LIST_END(mesh->pairs, mesh->pair_count);
         pair++)
        if (pair_measured(mesh, pair) && !pair_crosses(mesh, pair))
            stats->rates[count++] = (struct ranked_rate){
                way == WAY_COUNT ? 0 : host_at(pair, way),
                mesh_pair_rate(mesh, pair).value,
                pair->summary.verdict,
            };
    qsort(stats->rates, count, sizeof *stats->rates, by_group_and_rate);
    return count;
}

static double median_of(const struct ranked_rate *sorted, size_t count)
{
    return (sorted[(count - 1) / 2].rate + sorted[count / 2].rate) / 2;
}

static void find_medians(struct fleet_stats *stats, enum way way)
{
    const struct ranked_rate *const sorted = stats->rates;
    const size_t count = sort_rates(stats, way);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].group == sorted[first].group)
            end++;
        struct mesh_host *const host = &stats->mesh->hosts[sorted[first].group];
        *(way == WAY_OUT ? &host->sent_per_second : &host->received_per_second) =
            known_f64(median_of(sorted + first, end - first));
    }
}

/* On busy hosts any short trial may lag a little, and so may all of a host's few. Then the lag must
 * be twice that of the slowest sound pair. */
static double short_lag_rate_of(const struct fleet_stats *stats, size_t count, double norm)
{
    if (count > FEW_PEERS * stats->mesh->host_count)
        return SHORT_LAG_SHARE * norm;
    const struct ranked_rate *sound = stats->rates;
    while (sound->rate < SHORT_LAG_SHARE * norm)
        sound++;
    return fmin(SHORT_LAG_SHARE * norm, norm - 2 * (norm - sound->rate));
}

static void find_norm(struct fleet_stats *stats)
{
    struct mesh *const mesh = stats->mesh;
    const struct ranked_rate *const sorted = stats->rates;
    const size_t count = sort_rates(stats, WAY_COUNT);
    if (count == 0)
        return;
    const struct ranked_rate norm = sorted[(size_t)ceil(NORM_QUANTILE * (double)(count - 1))];
    const double scatter = SCATTER_MULTIPLE * (norm.rate - median_of(sorted, count));
    mesh->norm_per_second = known_f64(norm.rate);
    stats->lag_rate =
        fmax(fmin(norm.rate - scatter, LAG_SHARE * norm.rate), SCATTERED_LAG_SHARE * norm.rate);
    stats->short_lag_rate =
        norm.verdict == VERDICT_HEALTHY ? short_lag_rate_of(stats, count, norm.rate) : 0;
}

static void find_spread(struct mesh *mesh)
{
    struct moments rates = { 0 };
    for (const struct mesh_pair *pair = mesh->pairs; pair < LIST_END(mesh->pairs, mesh->pair_count);
         pair++)
        if (pair_measured(mesh, pair))
            moments_add(&rates, mesh_pair_rate(mesh, pair).value);
    if (rates.count > 0)
        *(mesh->spec.pattern == PATTERN_STREAM ? &mesh->summary.bits_per_second
                                               : &mesh->summary.transactions_per_second) =
            (struct estimate){ .mean = known_f64(rates.mean),
                               .min = known_f64(rates.min),
                               .max = known_f64(rates.max) };
}

/* Falling short of the ceiling is not enough: where all pairs do, no host stands out. */
static bool lags(const struct fleet_stats *stats, const struct mesh_pair *pair)
{
    if (!pair_measured(stats->mesh, pair))
        return !pair_lost_host(stats->mesh, pair);
    const double rate = mesh_pair_rate(stats->mesh, pair).value;
    return rate < stats->lag_rate ||
           (verdict_falls_short(pair->summary.verdict) && rate < stats->short_lag_rate);
}

static double rate_or_zero(const struct mesh *mesh, const struct mesh_pair *pair)
{
    return pair_measured(mesh, pair) ? mesh_pair_rate(mesh, pair).value : 0;
}

/* A peer that lags a little with others is still not the reason for a far lower rate. */
static bool does_better_elsewhere(const struct lag_counts *peer, double rate)
{
    return peer->sound > 0 || rate < FAR_BELOW_SHARE * peer->best_rate;
}

static void count_sides(struct fleet_stats *stats)
{
    const struct mesh *const mesh = stats->mesh;
    const struct mesh_pair *const end = mesh->pairs + mesh->pair_count;
    for (const struct mesh_pair *pair = mesh->pairs; pair < end; pair++) {
        for (enum way way = 0; way < WAY_COUNT && !pair_crosses(mesh, pair); way++) {
            struct lag_counts *const side = &stats->sides[host_at(pair, way)][way];
            side->lagging += lags(stats, pair);
            side->sound += pair_measured(mesh, pair) && !lags(stats, pair);
            side->best_rate = fmax(side->best_rate, rate_or_zero(mesh, pair));
            stats->most_sound = (size_t)max_u64(stats->most_sound, side->sound);
        }
    }
    for (const struct mesh_pair *pair = mesh->pairs; pair < end; pair++) {
        if (!lags(stats, pair) || pair_crosses(mesh, pair))
            continue;
        struct lag_counts *const sender = &stats->sides[pair->from_index][WAY_OUT];
        struct lag_counts *const receiver = &stats->sides[pair->to_index][WAY_IN];
        sender->attributable += does_better_elsewhere(receiver, rate_or_zero(mesh, pair));
        receiver->attributable += does_better_elsewhere(sender, rate_or_zero(mesh, pair));
    }
}

/* A stray sound pair does not clear a host, unless the others have hardly more. */
static bool at_fault(const struct fleet_stats *stats, const struct lag_counts *side)
{
    return side->attributable >= MIN_ATTRIBUTABLE_PAIRS &&
           side->attributable >= ATTRIBUTABLE_PER_SOUND_PAIR * side->sound &&
           stats->most_sound >= SOUND_PAIRS_RATIO * side->sound;
}

static enum fault fault_of(const struct fleet_stats *stats, size_t host)
{
    const bool receiving = at_fault(stats, &stats->sides[host][WAY_IN]);
    if (at_fault(stats, &stats->sides[host][WAY_OUT]))
        return receiving ? FAULT_BOTH : FAULT_SENDING;
    return receiving ? FAULT_RECEIVING : FAULT_NONE;
}

static int add_suspect(struct mesh *mesh, const struct mesh_host *host)
{
    struct mesh_name *const suspect = LIST_GROW(mesh->suspects, mesh->suspect_count);
    if (!suspect)
        return -1;
    TEXT_COPY(suspect->name, host->name);
    return 0;
}

/* Names the hosts at fault, the slowest first. If most are, what lies between them is. */
static int name_suspects(struct fleet_stats *stats)
{
    struct mesh *const mesh = stats->mesh;
    struct ranked_rate *const ranking = stats->rates;
    size_t count = 0;
    for (size_t i = 0; i < mesh->host_count; i++)
        count += fault_of(stats, i) != FAULT_NONE;
    if (2 * count > mesh->host_count)
        return 0;
    count = 0;
    for (size_t i = 0; i < mesh->host_count; i++) {
        struct mesh_host *const host = &mesh->hosts[i];
        host->fault = fault_of(stats, i);
        if (host->fault == FAULT_NONE)
            continue;
        mesh_word_evidence(mesh, host, stats->sides[i]);
        ranking[count++] = (struct ranked_rate){
            .group = i,
            .rate = fmin(f64_or(host->sent_per_second, 0), f64_or(host->received_per_second, 0)),
        };
    }
    for (; count > 0; count--) {
        size_t slowest = 0;
        for (size_t i = 1; i < count; i++)
            slowest = ranking[i].rate < ranking[slowest].rate ? i : slowest;
        if (add_suspect(mesh, &mesh->hosts[ranking[slowest].group]) < 0)
            return -1;
        ranking[slowest] = ranking[count - 1];
    }
    return 0;
}

static int name_odd_hosts(struct mesh *mesh, bool impaired)
{
    for (const struct mesh_host *host = mesh->hosts; host < LIST_END(mesh->hosts, mesh->host_count);
         host++)
        if (host->fault == FAULT_NONE && host->oddity_count > 0 &&
            host_is_impaired(host) == impaired && add_suspect(mesh, host) < 0)
            return -1;
    return 0;
}

static void mark_pair(const struct fleet_stats *stats, struct mesh_pair *pair)
{
    const struct mesh *const mesh = stats->mesh;
    const enum fault sender = mesh->hosts[pair->from_index].fault;
    const enum fault receiver = mesh->hosts[pair->to_index].fault;
    const bool measured = pair_measured(mesh, pair);
    const bool has_suspect = sender == FAULT_SENDING || sender == FAULT_BOTH ||
                             receiver == FAULT_RECEIVING || receiver == FAULT_BOTH;
    pair->slow = measured && (lags(stats, pair) || verdict_falls_short(pair->summary.verdict));
    pair->explained = pair_lost_host(mesh, pair) || (has_suspect && (pair->slow || !measured)) ||
                      (pair->slow && (pair_crosses(mesh, pair) ||
                                      host_is_impaired(&mesh->hosts[pair->from_index]) ||
                                      host_is_impaired(&mesh->hosts[pair->to_index])));
}

/* Lower is worse. A pair that could not even connect has the least to show, and comes last. */
static double standing_of(const struct mesh *mesh, const struct mesh_pair *pair)
{
    if (pair_measured(mesh, pair))
        return mesh_pair_rate(mesh, pair).value;
    return pair->finding_count > 0 ? 0 : HUGE_VAL;
}

/* A pair that only shares an uplink would show nothing of that by itself. */
static void find_worst(struct mesh *mesh)
{
    for (size_t i = 0; i < mesh->pair_count; i++) {
        const struct mesh_pair *const pair = &mesh->pairs[i];
        if (pair_lost_host(mesh, pair) || (pair_measured(mesh, pair) && !pair->slow) ||
            (pair->slow && pair_crosses(mesh, pair) && mesh->uplink_shared == ANSWER_YES))
            continue;
        if (!mesh->worst_pair.known ||
            standing_of(mesh, pair) < standing_of(mesh, &mesh->pairs[mesh->worst_pair.value]))
            mesh->worst_pair = known_u64(i);
    }
}

static enum verdict verdict_in_fleet(const struct mesh *mesh, const struct mesh_pair *pair)
{
    if (pair_lost_host(mesh, pair))
        return VERDICT_DEGRADED;
    if (!pair_measured(mesh, pair) ||
        mesh_pair_rate(mesh, pair).value < SCATTERED_LAG_SHARE * mesh->norm_per_second.value)
        return VERDICT_RED_FLAG;
    return pair->slow && !verdict_falls_short(pair->summary.verdict) ? VERDICT_DEGRADED
                                                                     : pair->summary.verdict;
}

static void judge_fleet(struct mesh *mesh)
{
    static const int severity[] = {
        [VERDICT_HEALTHY] = 0,  [VERDICT_UNKNOWN] = 1,  [VERDICT_IMPLAUSIBLE] = 2,
        [VERDICT_DEGRADED] = 3, [VERDICT_RED_FLAG] = 4,
    };
    if (!mesh->norm_per_second.known)
        return;
    mesh->summary.verdict = mesh->group_count > 0 ? VERDICT_DEGRADED : VERDICT_HEALTHY;
    for (size_t i = 0; i < mesh->host_count; i++)
        if (host_is_impaired(&mesh->hosts[i]))
            mesh->summary.verdict = VERDICT_DEGRADED;
    for (size_t i = 0; i < mesh->pair_count; i++) {
        const enum verdict verdict =
            known_or(verdict_in_fleet(mesh, &mesh->pairs[i]), VERDICT_UNKNOWN);
        if (severity[verdict] > severity[mesh->summary.verdict])
            mesh->summary.verdict = verdict;
        mesh->summary.trials += mesh->pairs[i].summary.trials;
    }
}

static int analyse(struct fleet_stats *stats)
{
    struct mesh *const mesh = stats->mesh;
    find_spread(mesh);
    find_norm(stats);
    find_medians(stats, WAY_OUT);
    find_medians(stats, WAY_IN);
    count_sides(stats);
    if (name_suspects(stats) < 0 || name_odd_hosts(mesh, true) < 0 ||
        name_odd_hosts(mesh, false) < 0)
        return -1;
    for (size_t i = 0; i < mesh->pair_count; i++)
        mark_pair(stats, &mesh->pairs[i]);
    find_worst(mesh);
    judge_fleet(mesh);
    return 0;
}

int suspects_find(struct mesh *mesh)
{
    if (mesh->pair_count == 0)
        return 0;
    struct fleet_stats stats = {
        .mesh = mesh,
        .sides = calloc(mesh->host_count, sizeof *stats.sides),
        .rates = calloc(mesh->pair_count, sizeof *stats.rates),
    };
    const int status = stats.sides && stats.rates ? analyse(&stats) : -1;
    free(stats.sides);
    free(stats.rates);
    return status;
}
