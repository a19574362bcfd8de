#include "plan/experiments.h"

#include "base/list.h"
#include "diagnose/diagnose.h"
#include "diagnose/flow_metrics.h"

#include "net/interrupt.h"
#include "os/clock.h"

#define BUDGET_NS (16 * NS_PER_S)
#define LEAST_BUDGET_NS (7 * NS_PER_S)

enum { MAX_EXPERIMENTS = 24 };

static uint64_t planned_ns(const struct spec *spec)
{
    return u64_or(spec->warm_up_ns, 0) + spec->duration_ns;
}

/* On a path that jams the control connection, trials end late. That time is taken from ours. */
static uint64_t budget_ns(const struct result *result)
{
    uint64_t late_ns = 0;
    for (size_t i = 0; i < result->trial_count; i++) {
        const struct observation *seen = &result->trials[i].ends[END_CLIENT];
        late_ns += excess_u64(seen->elapsed_ns, seen->steady.from_ns + result->spec.duration_ns);
    }
    return max_u64(excess_u64(BUDGET_NS, late_ns), LEAST_BUDGET_NS);
}

void experiments_run(struct session *session, const struct progress_sink *sink,
                     struct result *result)
{
    const uint64_t deadline_ns = clock_now_ns() + budget_ns(result);
    uint64_t overhead_ns = 0; /* the most that setting up and draining has taken */
    struct experiment_plan plan;
    for (size_t count = 0; count < MAX_EXPERIMENTS && experiment_choose(result, &plan); count++) {
        const uint64_t start_ns = clock_now_ns();
        if (interrupted() || !session_alive(session) ||
            start_ns + planned_ns(&plan.spec) + overhead_ns > deadline_ns)
            return;
        struct experiment *experiment = LIST_GROW(result->experiments, result->experiment_count);
        if (!experiment)
            return;
        experiment->change = plan.change;
        experiment->spec = plan.spec;
        /* A failed experiment keeps its reason, and is only less evidence. */
        struct error err;
        (void)session_trial(session, &experiment->spec, plan.stage, sink, &experiment->trial, &err);
        overhead_ns =
            max_u64(overhead_ns, excess_u64(clock_now_ns() - start_ns, planned_ns(&plan.spec)));
        if (trial_was_cut_short(&experiment->trial, &experiment->spec))
            trial_free(&result->experiments[--result->experiment_count].trial);
        summarize(result);
    }
}
