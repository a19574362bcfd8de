#include "mesh/mesh_run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/units.h"
#include "mesh/agents.h"
#include "mesh/schedule.h"
#include "mesh/statement.h"
#include "mesh/suspects.h"
#include "net/interrupt.h"
#include "os/clock.h"

#define QUICK_TRIAL_NS NS_PER_S
#define RETEST_MAX_NS (5 * NS_PER_S)

/* Findings are large. Past this many in all, a pair keeps only its diagnosis. */
enum { FINDINGS_KEPT = 2000, PROGRESS_BYTES = 2 * MESH_NAME_BYTES + 64 };

enum stage { STAGE_WAITING, STAGE_RUNNING, STAGE_DONE };

/* Until the pairs are sorted, a match, its stage and its pair share an index. */
struct tour {
    const struct survey *survey;
    struct mesh *mesh;
    struct crew *crew;
    struct schedule schedule;
    enum stage *stages;
    bool *engaged; /* by host */
    size_t first_open;
    size_t done;
    size_t findings_kept;
    uint64_t began_ns;
    uint64_t last_done_ns;
    char progress[PROGRESS_BYTES];
};

static size_t peers_of(const struct survey *survey, size_t host_count)
{
    return (size_t)min_u64(u64_or(survey->sample, UINT64_MAX), host_count - 1);
}

int survey_check(const struct survey *survey, size_t host_count, struct error *err)
{
    if (host_count < 2)
        return error_set(err, "a mesh needs two or more different hosts, as arguments or in "
                              "--hosts FILE");
    const uint64_t pairs = host_count * peers_of(survey, host_count);
    if (pairs > MESH_MAX_PAIRS)
        return error_set(err,
                         "%s hosts make %s pairs, and the limit is %s; give --sample %zu or less",
                         format_count(host_count).text, format_count(pairs).text,
                         format_count(MESH_MAX_PAIRS).text, MESH_MAX_PAIRS / host_count);
    return 0;
}

/* An unchanged line is not drawn again, and so leaves a password prompt alone. */
static void show(struct tour *tour, const char *line)
{
    if (strcmp(line, tour->progress) == 0)
        return;
    TEXT_COPY(tour->progress, line);
    tour->survey->show_progress(line);
}

static struct phrase time_left(const struct tour *tour)
{
    const size_t left = tour->schedule.match_count - tour->done;
    if (tour->last_done_ns == 0)
        return (struct phrase){ "" };
    const double each_s = seconds_of(tour->last_done_ns - tour->began_ns) / (double)tour->done;
    const uint64_t left_s = round_u64(ceil(each_s * (double)left));
    if (left_s < 100)
        return phrase_of(", about %" PRIu64 " s left", left_s);
    return phrase_of(", about %" PRIu64 " min left", (left_s + 30) / 60);
}

static void show_pairs(struct tour *tour)
{
    char line[PROGRESS_BYTES];
    TEXT_FORMAT(line, "round %" PRIu32 " of %" PRIu32 ", %s of %s pairs%s",
                tour->schedule.matches[tour->first_open].round + 1, tour->schedule.rounds,
                format_count(tour->done).text, format_count(tour->schedule.match_count).text,
                time_left(tour).text);
    show(tour, line);
}

static void copy_findings(struct finding **to, size_t *count, const struct finding *from,
                          size_t from_count)
{
    *to = from_count > 0 ? calloc(from_count, sizeof *from) : NULL;
    *count = *to ? from_count : 0;
    if (*to)
        memcpy(*to, from, from_count * sizeof *from);
}

static struct mesh_pair *close_pair(struct tour *tour, size_t index)
{
    const struct match *const match = &tour->schedule.matches[index];
    struct mesh_pair *const pair = &tour->mesh->pairs[index];
    pair->from_index = match->from;
    pair->to_index = match->to;
    TEXT_COPY(pair->from, tour->mesh->hosts[match->from].name);
    TEXT_COPY(pair->to, tour->mesh->hosts[match->to].name);
    tour->stages[index] = STAGE_DONE;
    tour->done++;
    return pair;
}

static void take_pair(void *context, uint64_t id, struct result *result)
{
    struct tour *const tour = context;
    struct mesh_pair *const pair = close_pair(tour, (size_t)id);
    tour->last_done_ns = clock_now_ns();
    pair->summary = result->summary;
    TEXT_COPY(pair->error, result->error);
    if (!pair->error[0] && !pair_measured(tour->mesh, pair))
        TEXT_COPY(pair->error, "nothing was measured");
    const struct finding *kept = result->findings;
    size_t count = result->finding_count;
    if (tour->findings_kept + count > FINDINGS_KEPT) {
        kept = findings_diagnosis(kept, count);
        count = kept != NULL;
    }
    copy_findings(&pair->findings, &pair->finding_count, kept, count);
    tour->findings_kept += count;
}

/* Unless told otherwise a pair gets one short trial, and the worst pair a few seconds. */
static void start_test(struct tour *tour, uint64_t id, size_t from, size_t to, bool thorough)
{
    const struct plan *const plan = &tour->survey->plan;
    struct pair_request request = {
        .id = id,
        .spec = plan->spec,
        .criteria = plan->criteria,
        .trials = plan->trials,
        .max_time_ns = plan->max_time_ns,
        .thorough = thorough,
    };
    if (!plan->max_time_ns.known && !plan->trials.known) {
        if (thorough)
            request.max_time_ns = known_u64(RETEST_MAX_NS);
        else
            request.trials = known_u64(1);
    }
    if (!thorough && request.trials.known && request.spec.duration_ns == 0)
        request.spec.duration_ns = QUICK_TRIAL_NS;
    const bool reverse = plan->spec.direction == DIRECTION_REVERSE;
    crew_test(tour->crew, reverse ? to : from, reverse ? from : to, &request);
}

/* A pair with a dead host fails at once. */
static void start_pair(struct tour *tour, size_t index)
{
    const struct match *const match = &tour->schedule.matches[index];
    const struct mesh_host *const hosts = tour->mesh->hosts;
    const struct mesh_host *const dead =
        &hosts[hosts[match->from].error[0] ? match->from : match->to];
    if (dead->error[0]) {
        struct mesh_pair *const pair = close_pair(tour, index);
        TEXT_FORMAT(pair->error, "%s %s", dead->name, dead->error);
        return;
    }
    tour->stages[index] = STAGE_RUNNING;
    start_test(tour, index, match->from, match->to, false);
}

/* Each host takes its pairs in order, but need not wait for the whole of the previous round. */
static void start_pairs(struct tour *tour)
{
    const struct schedule *const schedule = &tour->schedule;
    const uint64_t parallel = u64_or(tour->survey->parallel, UINT64_MAX);
    const uint32_t last_round = schedule->matches[tour->first_open].round + 1;
    memset(tour->engaged, 0, tour->mesh->host_count * sizeof *tour->engaged);
    for (size_t i = tour->first_open; i < schedule->match_count; i++) {
        const struct match *const match = &schedule->matches[i];
        if (match->round > last_round || crew_running(tour->crew) >= parallel)
            break;
        if (tour->stages[i] == STAGE_WAITING && !tour->engaged[match->from] &&
            !tour->engaged[match->to])
            start_pair(tour, i);
        if (tour->stages[i] != STAGE_DONE)
            tour->engaged[match->from] = tour->engaged[match->to] = true;
    }
}

static void launch_hosts(struct tour *tour)
{
    const size_t count = tour->mesh->host_count;
    for (size_t left = count; left > 0 && !interrupted(); left = crew_starting(tour->crew)) {
        if (left < count)
            show(tour, phrase_of("starting: %zu of %zu hosts to go", left, count).text);
        crew_step(tour->crew, take_pair, tour);
    }
}

static void test_pairs(struct tour *tour)
{
    const size_t count = tour->schedule.match_count;
    tour->began_ns = clock_now_ns();
    while (tour->done < count && !interrupted()) {
        while (tour->stages[tour->first_open] == STAGE_DONE)
            tour->first_open++;
        start_pairs(tour);
        show_pairs(tour);
        if (crew_running(tour->crew) > 0)
            crew_step(tour->crew, take_pair, tour);
    }
}

static int by_hosts(const void *left, const void *right)
{
    const struct mesh_pair *const a = left;
    const struct mesh_pair *const b = right;
    return a->from_index != b->from_index ? (int)a->from_index - (int)b->from_index
                                          : (int)a->to_index - (int)b->to_index;
}

static void sort_pairs(struct tour *tour)
{
    struct mesh *const mesh = tour->mesh;
    for (size_t i = 0; i < tour->schedule.match_count; i++)
        if (tour->stages[i] == STAGE_DONE)
            memmove(&mesh->pairs[mesh->pair_count++], &mesh->pairs[i], sizeof *mesh->pairs);
    qsort(mesh->pairs, mesh->pair_count, sizeof *mesh->pairs, by_hosts);
}

static void take_worst(void *context, uint64_t id, struct result *result)
{
    (void)id;
    struct mesh *const mesh = context;
    struct result *const worst =
        result->trial_count > 0 ? LIST_GROW(mesh->worst, mesh->worst_count) : NULL;
    if (worst) {
        *worst = *result;
        *result = (struct result){ 0 };
    }
}

static void diagnose_worst(struct tour *tour)
{
    struct mesh *const mesh = tour->mesh;
    const struct mesh_pair *const pair = &mesh->pairs[mesh->worst_pair.value];
    const bool connected = pair_measured(mesh, pair) || pair->finding_count > 0;
    if (connected && !tour->survey->plan.no_probe && !interrupted()) {
        char line[PROGRESS_BYTES];
        TEXT_FORMAT(line, "diagnosing the worst pair, %s to %s", pair->from, pair->to);
        show(tour, line);
        start_test(tour, tour->schedule.match_count, (size_t)pair->from_index,
                   (size_t)pair->to_index, true);
        while (crew_running(tour->crew) > 0 && !interrupted())
            crew_step(tour->crew, take_worst, mesh);
    }
    if (mesh->worst_count > 0)
        copy_findings(&mesh->findings, &mesh->finding_count, mesh->worst->findings,
                      mesh->worst->finding_count);
    else
        copy_findings(&mesh->findings, &mesh->finding_count, pair->findings, pair->finding_count);
}

static int prepare(struct tour *tour, struct error *err)
{
    struct mesh *const mesh = tour->mesh;
    const size_t peers = peers_of(tour->survey, mesh->host_count);
    mesh->spec = tour->survey->plan.spec;
    mesh->criteria = tour->survey->plan.criteria;
    mesh->sample = peers + 1 < mesh->host_count ? known_u64(peers) : UNKNOWN_U64;
    mesh->planned_pairs = mesh->host_count * peers;
    mesh->pairs = calloc(mesh->host_count * peers, sizeof *mesh->pairs);
    tour->stages = calloc(mesh->host_count * peers, sizeof *tour->stages);
    tour->engaged = calloc(mesh->host_count, sizeof *tour->engaged);
    if (!mesh->pairs || !tour->stages || !tour->engaged ||
        schedule_make((uint32_t)mesh->host_count, (uint32_t)peers, &tour->schedule) < 0)
        return error_set(err, "not enough memory for %" PRIu64 " pairs", mesh->planned_pairs);
    mesh->rounds = tour->schedule.rounds;
    return 0;
}

static int travel(struct tour *tour, struct error *err)
{
    struct mesh *const mesh = tour->mesh;
    launch_hosts(tour);
    test_pairs(tour);
    sort_pairs(tour);
    if (suspects_find(mesh) < 0)
        return error_set(err, "not enough memory to compare the pairs");
    if (mesh->worst_pair.known)
        diagnose_worst(tour);
    mesh->partial = interrupted();
    statement_write(mesh);
    return 0;
}

void survey_run(const struct survey *survey, struct mesh *mesh)
{
    const uint64_t began_ns = clock_now_ns();
    clock_utc_text(mesh->started, sizeof mesh->started);
    struct start start = {
        .family = survey->plan.target.family,
        .port = survey->plan.target.port,
        .first_data_port = survey->first_data_port,
        .last_data_port = survey->last_data_port,
    };
    const struct shared_key key = key_random();
    start_set_key(&start, &key);
    struct tour tour = { .survey = survey, .mesh = mesh };
    struct error err;
    if (prepare(&tour, &err) == 0)
        tour.crew = crew_open(mesh, &survey->launcher, &start, survey->launch_patience_ns, &err);
    if (!tour.crew || travel(&tour, &err) < 0)
        TEXT_COPY(mesh->error, err.text);
    crew_close(tour.crew);
    free(tour.schedule.matches);
    free(tour.stages);
    free(tour.engaged);
    mesh->elapsed_ns = clock_now_ns() - began_ns;
}
