#include "plan/sweep.h"

#include "base/list.h"
#include "base/random.h"
#include "compare/compare.h"
#include "diagnose/diagnose.h"
#include "net/interrupt.h"
#include "os/clock.h"

enum { DEFAULT_ROUNDS = 3 };

/* Tells the sink which setting is running. */
struct sweep_progress {
    const struct progress_sink *sink;
    char stage[260];
    char failure[ERROR_TEXT_BYTES]; /* the last of a setting that had been measured before */
};

static void relay_progress(void *context, const struct progress *progress)
{
    const struct sweep_progress *state = context;
    struct progress labelled = *progress;

    labelled.stage = state->stage;
    if (state->sink->update)
        state->sink->update(state->sink->context, &labelled);
}

static void keep_trial(struct result *into, struct result *from)
{
    if (from->trial_count == 0 || from->trials[0].status != TRIAL_COMPLETE)
        return;
    struct trial *trial = LIST_GROW(into->trials, into->trial_count);
    if (!trial)
        return;
    *trial = from->trials[0];
    from->trials[0] = (struct trial){ 0 };
    diagnose(into);
}

/* Each run has a session of its own: a server would not hold one open for every setting. */
static void measure_point(struct plan *plan, struct sweep_progress *state,
                          struct sweep_point *point)
{
    const struct progress_sink sink = { relay_progress, state };
    struct result run = { 0 };

    plan->trials = known_u64(1);
    plan->no_probe = true;
    plan_run(plan, &sink, &run);
    if (point->result.trial_count == 0 && !run.partial) {
        result_free(&point->result);
        point->result = run;
        /* What the first run settled, such as the rate of a UDP stream, holds for the others. */
        if (!run.error[0])
            plan->spec = run.spec;
        return;
    }
    if (run.error[0])
        TEXT_FORMAT(state->failure, "%s: %s", state->stage, run.error);
    if (point->result.trial_count > 0)
        keep_trial(&point->result, &run);
    result_free(&run);
}

/* A first failure before any trial means that the server cannot be reached at all. */
static bool unreachable(const struct result *result)
{
    return result->error[0] && result->trial_count == 0 && !result->hosts[END_SERVER].address[0];
}

int sweep_run(struct plan *plans, const struct progress_sink *sink, struct sweep *sweep)
{
    const uint64_t rounds = u64_or(plans[0].trials, DEFAULT_ROUNDS);
    const struct opt_u64 max_time_ns = plans[0].max_time_ns;
    const uint64_t deadline_ns =
        max_time_ns.known ? clock_now_ns() + max_time_ns.value : NO_DEADLINE;
    struct random random = { sweep->seed };
    struct sweep_progress state = { .sink = sink };
    size_t order[SWEEP_MAX_POINTS];
    bool going = true;

    for (size_t i = 0; i < sweep->point_count; i++)
        order[i] = i;
    for (uint64_t round = 0; going && round < rounds; round++) {
        random_shuffle(&random, order, sweep->point_count);
        for (size_t i = 0; going && i < sweep->point_count; i++) {
            struct sweep_point *point = &sweep->points[order[i]];
            if (point->result.error[0])
                continue;
            TEXT_FORMAT(state.stage, "round %u, %s", (unsigned)round + 1, point->label);
            measure_point(&plans[order[i]], &state, point);
            going = !interrupted() && !(round == 0 && i == 0 && unreachable(&point->result));
        }
        going = going && clock_now_ns() < deadline_ns;
    }
    sweep->partial = interrupted();
    if (sweep_conclude(sweep) < 0)
        return -1;
    if (state.failure[0])
        TEXT_APPEND(sweep->statement, " Some trials failed, the last in %s.", state.failure);
    return 0;
}
