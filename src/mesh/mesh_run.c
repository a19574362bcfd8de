#include "mesh/mesh_run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/units.h"
#include "mesh/agents.h"
#include "mesh/schedule.h"
#include "mesh/suspects.h"
#include "mesh/wording.h"
#include "model/document.h"
#include "net/interrupt.h"
#include "os/clock.h"

#define QUICK_TRIAL_NS NS_PER_S      /* enough to tell a slow pair, and a fleet has many */
#define RETEST_MAX_NS (5 * NS_PER_S) /* room for a few trials, and so an interval */

/* Findings are large. Past this many in all, a pair keeps only its diagnosis. */
enum { FINDINGS_KEPT = 2000, PROGRESS_BYTES = 2 * MESH_NAME_BYTES + 64 };

enum { MOST_SECONDS_SHOWN = 100 }; /* a longer estimate is not good to a second */

enum pair_stage { STAGE_WAITING, STAGE_RUNNING, STAGE_DONE };

/* Until the pairs are sorted, a scheduled pair, its stage and its pair share an index. */
struct mesh_run {
    const struct mesh_plan *mesh_plan;
    struct mesh *mesh;
    struct agent_set agents;
    struct schedule schedule;
    enum pair_stage *stages;
    bool *busy; /* by host */
    size_t first_open;
    size_t done;
    size_t findings_kept;
    uint64_t began_ns;
    uint64_t last_done_ns;
    char progress[PROGRESS_BYTES];
};

static size_t peers_of(const struct mesh_plan *mesh_plan, size_t host_count)
{
    return (size_t)min_u64(u64_or(mesh_plan->sample, UINT64_MAX), host_count - 1);
}

int mesh_plan_check(const struct mesh_plan *mesh_plan, size_t host_count, struct error *err)
{
    if (host_count < 2)
        return error_set(err, "a mesh needs two or more different hosts, as arguments or in "
                              "--hosts FILE");
    const uint64_t pairs = host_count * peers_of(mesh_plan, host_count);
    if (pairs > MESH_MAX_PAIRS)
        return error_set(err,
                         "%s hosts make %s pairs, and the limit is %s; give --sample %zu or less",
                         format_count(host_count).text, format_count(pairs).text,
                         format_count(MESH_MAX_PAIRS).text, MESH_MAX_PAIRS / host_count);
    return 0;
}

/* An unchanged line is not drawn again, and so leaves a password prompt alone. */
static void show(struct mesh_run *run, const char *line)
{
    if (strcmp(line, run->progress) == 0)
        return;
    TEXT_COPY(run->progress, line);
    run->mesh_plan->show_progress("%s", line);
}

static struct phrase time_left(const struct mesh_run *run)
{
    const size_t left = run->schedule.pair_count - run->done;
    if (run->last_done_ns == 0)
        return (struct phrase){ "" };
    const double each_s = seconds_of(run->last_done_ns - run->began_ns) / (double)run->done;
    const uint64_t left_s = round_u64(ceil(each_s * (double)left));
    if (left_s < MOST_SECONDS_SHOWN)
        return phrase_of(", about %" PRIu64 " s left", left_s);
    return phrase_of(", about %" PRIu64 " min left", (left_s + 30) / 60);
}

static void show_pairs(struct mesh_run *run)
{
    char line[PROGRESS_BYTES];
    TEXT_FORMAT(line, "round %" PRIu32 " of %" PRIu32 ", %s of %s pairs%s",
                run->schedule.pairs[run->first_open].round + 1, run->schedule.rounds,
                format_count(run->done).text, format_count(run->schedule.pair_count).text,
                time_left(run).text);
    show(run, line);
}

static struct mesh_pair *close_pair(struct mesh_run *run, size_t index)
{
    const struct scheduled_pair *const entry = &run->schedule.pairs[index];
    struct mesh_pair *const pair = &run->mesh->pairs[index];
    pair->from_index = entry->from;
    pair->to_index = entry->to;
    TEXT_COPY(pair->from, run->mesh->hosts[entry->from].name);
    TEXT_COPY(pair->to, run->mesh->hosts[entry->to].name);
    run->stages[index] = STAGE_DONE;
    run->done++;
    return pair;
}

static void take_pair(void *context, uint64_t id, struct result *result)
{
    struct mesh_run *const run = context;
    struct mesh_pair *const pair = close_pair(run, (size_t)id);
    run->last_done_ns = clock_now_ns();
    pair->summary = result->summary;
    TEXT_COPY(pair->error, result->error);
    if (!pair->error[0] && !pair_measured(run->mesh, pair))
        TEXT_COPY(pair->error, "nothing was measured");
    const struct finding *kept = result->findings;
    size_t count = result->finding_count;
    if (run->findings_kept + count > FINDINGS_KEPT) {
        kept = findings_diagnosis(kept, count);
        count = kept != NULL;
    }
    findings_append(&pair->findings, &pair->finding_count, kept, count);
    run->findings_kept += count;
}

/* Unless told otherwise a pair gets one short trial, and the worst pair a few seconds. */
static void start_test(struct mesh_run *run, uint64_t id, size_t from, size_t to, bool thorough)
{
    const struct plan *const plan = &run->mesh_plan->plan;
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
    agent_set_start_test(&run->agents, reverse ? to : from, reverse ? from : to, &request);
}

/* A pair with a dead host fails at once. */
static void start_pair(struct mesh_run *run, size_t index)
{
    const struct scheduled_pair *const entry = &run->schedule.pairs[index];
    const struct mesh_host *const hosts = run->mesh->hosts;
    const struct mesh_host *const dead =
        &hosts[hosts[entry->from].error[0] ? entry->from : entry->to];
    if (dead->error[0]) {
        struct mesh_pair *const pair = close_pair(run, index);
        TEXT_FORMAT(pair->error, "%s %s", dead->name, dead->error);
        return;
    }
    run->stages[index] = STAGE_RUNNING;
    start_test(run, index, entry->from, entry->to, false);
}

/* Each host takes its pairs in order, but need not wait for the whole of the previous round. */
static void start_pairs(struct mesh_run *run)
{
    const struct schedule *const schedule = &run->schedule;
    const uint64_t parallel = u64_or(run->mesh_plan->parallel, UINT64_MAX);
    const uint32_t last_round = schedule->pairs[run->first_open].round + 1;
    memset(run->busy, 0, run->mesh->host_count * sizeof *run->busy);
    for (size_t i = run->first_open; i < schedule->pair_count; i++) {
        const struct scheduled_pair *const entry = &schedule->pairs[i];
        if (entry->round > last_round || run->agents.running >= parallel)
            break;
        if (run->stages[i] == STAGE_WAITING && !run->busy[entry->from] && !run->busy[entry->to])
            start_pair(run, i);
        if (run->stages[i] != STAGE_DONE)
            run->busy[entry->from] = run->busy[entry->to] = true;
    }
}

static void launch_hosts(struct mesh_run *run)
{
    const size_t count = run->mesh->host_count;
    for (size_t left = count; left > 0 && !interrupted(); left = agent_set_starting(&run->agents)) {
        if (left < count)
            show(run, phrase_of("starting: %zu of %zu hosts to go", left, count).text);
        agent_set_step(&run->agents, take_pair, run);
    }
}

static void test_pairs(struct mesh_run *run)
{
    const size_t count = run->schedule.pair_count;
    run->began_ns = clock_now_ns();
    while (run->done < count && !interrupted()) {
        while (run->stages[run->first_open] == STAGE_DONE)
            run->first_open++;
        start_pairs(run);
        show_pairs(run);
        if (run->agents.running > 0)
            agent_set_step(&run->agents, take_pair, run);
    }
}

static int by_hosts(const void *left, const void *right)
{
    const struct mesh_pair *const a = left;
    const struct mesh_pair *const b = right;
    return a->from_index != b->from_index ? (int)a->from_index - (int)b->from_index
                                          : (int)a->to_index - (int)b->to_index;
}

static void sort_pairs(struct mesh_run *run)
{
    struct mesh *const mesh = run->mesh;
    for (size_t i = 0; i < run->schedule.pair_count; i++)
        if (run->stages[i] == STAGE_DONE)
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

static void diagnose_worst(struct mesh_run *run)
{
    struct mesh *const mesh = run->mesh;
    const struct mesh_pair *const pair = &mesh->pairs[mesh->worst_pair.value];
    const bool connected = pair_measured(mesh, pair) || pair->finding_count > 0;
    if (connected && !run->mesh_plan->plan.no_probe && !interrupted()) {
        char line[PROGRESS_BYTES];
        TEXT_FORMAT(line, "diagnosing the worst pair, %s to %s", pair->from, pair->to);
        show(run, line);
        start_test(run, run->schedule.pair_count, (size_t)pair->from_index, (size_t)pair->to_index,
                   true);
        while (run->agents.running > 0 && !interrupted())
            agent_set_step(&run->agents, take_worst, mesh);
    }
    if (mesh->worst_count > 0)
        findings_append(&mesh->findings, &mesh->finding_count, mesh->worst->findings,
                        mesh->worst->finding_count);
    else
        findings_append(&mesh->findings, &mesh->finding_count, pair->findings, pair->finding_count);
}

static int prepare(struct mesh_run *run, struct error *err)
{
    struct mesh *const mesh = run->mesh;
    const size_t peers = peers_of(run->mesh_plan, mesh->host_count);
    mesh->spec = run->mesh_plan->plan.spec;
    mesh->criteria = run->mesh_plan->plan.criteria;
    mesh->sample = peers + 1 < mesh->host_count ? known_u64(peers) : UNKNOWN_U64;
    mesh->planned_pairs = mesh->host_count * peers;
    mesh->pairs = calloc(mesh->host_count * peers, sizeof *mesh->pairs);
    run->stages = calloc(mesh->host_count * peers, sizeof *run->stages);
    run->busy = calloc(mesh->host_count, sizeof *run->busy);
    if (!mesh->pairs || !run->stages || !run->busy ||
        schedule_make((uint32_t)mesh->host_count, (uint32_t)peers, &run->schedule) < 0)
        return error_set(err, "not enough memory for %" PRIu64 " pairs", mesh->planned_pairs);
    mesh->rounds = run->schedule.rounds;
    return 0;
}

static int run_all(struct mesh_run *run, struct error *err)
{
    struct mesh *const mesh = run->mesh;
    launch_hosts(run);
    test_pairs(run);
    sort_pairs(run);
    if (suspects_find(mesh) < 0)
        return error_set(err, "not enough memory to compare the pairs");
    if (mesh->worst_pair.known)
        diagnose_worst(run);
    mesh->partial = interrupted();
    mesh_word_summary(mesh);
    return 0;
}

void mesh_run(const struct mesh_plan *mesh_plan, struct mesh *mesh)
{
    const uint64_t began_ns = clock_now_ns();
    clock_utc_text(mesh->started, sizeof mesh->started);
    struct start start = {
        .family = mesh_plan->plan.target.family,
        .port = mesh_plan->plan.target.port,
        .first_data_port = mesh_plan->first_data_port,
        .last_data_port = mesh_plan->last_data_port,
    };
    const struct shared_key key = key_random();
    start_set_key(&start, &key);
    struct mesh_run run = { .mesh_plan = mesh_plan,
                            .mesh = mesh,
                            .agents = { mesh, &mesh_plan->launcher, &start,
                                        .timeout_ns = mesh_plan->launch_timeout_ns } };
    struct error err;
    if (prepare(&run, &err) < 0 || agent_set_open(&run.agents, &err) < 0 || run_all(&run, &err) < 0)
        TEXT_COPY(mesh->error, err.text);
    agent_set_close(&run.agents);
    free(run.schedule.pairs);
    free(run.stages);
    free(run.busy);
    mesh->elapsed_ns = clock_now_ns() - began_ns;
}
