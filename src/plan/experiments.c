#include "plan/experiments.h"

#include "base/list.h"
#include "diagnose/diagnose.h"
#include "diagnose/flow_metrics.h"
#include "diagnose/thresholds.h"
#include "model/rate_limit.h"
#include "net/interrupt.h"
#include "os/clock.h"

/* A whole test ends within 25 s at round trips up to 100 ms, and within 45 s at 600 ms. */
#define DIAGNOSIS_NS (24 * NS_PER_S)
#define DIAGNOSIS_ROUND_TRIPS 40
/* For the experiments, after trials that the user made long. */
#define LEAST_BUDGET_NS (9 * NS_PER_S)
#define LEAST_ROUND_TRIPS 10
#define SET_UP_ROUND_TRIPS 4
/* A longer wait, as for a busy server's turn, is not made up for by trying less. */
#define LONGEST_OPENING_NS (6 * NS_PER_S)

enum { MAX_EXPERIMENTS = 24 };

static uint64_t planned_ns(const struct spec *spec)
{
    return u64_or(spec->warm_up_ns, 0) + spec->duration_ns;
}

/* What the trials have left of the time for a whole diagnosis, which grows with the round trip. */
static uint64_t budget_ns(const struct result *result, const struct test_time *time)
{
    const uint64_t rtt_ns = min_u64(u64_or(result->summary.idle_rtt_ns, 0), NS_PER_S);
    uint64_t spent_ns = time->aside_ns + max_u64(min_u64(time->opening_ns, LONGEST_OPENING_NS),
                                                 SET_UP_ROUND_TRIPS * rtt_ns);
    for (size_t i = 0; i < result->trial_count; i++)
        spent_ns += result->trials[i].ends[END_CLIENT].elapsed_ns +
                    max_u64(u64_or(result->trials[i].overhead_ns, 0), SET_UP_ROUND_TRIPS * rtt_ns);
    const uint64_t whole_ns =
        DIAGNOSIS_NS + DIAGNOSIS_ROUND_TRIPS * excess_u64(rtt_ns, LONG_RTT_NS);
    return max_u64(excess_u64(whole_ns, spent_ns),
                   time->set_by_user ? LEAST_BUDGET_NS + LEAST_ROUND_TRIPS * rtt_ns : 0);
}

/* An experiment may load the interface as much as the test itself does, and no more. */
static void keep_to_users_rate(struct spec *spec, const struct result *result, uint64_t limit)
{
    const double allowance = fmax(spec_header_factor(&result->spec) / FREE_HEADER_FACTOR, 1);
    spec_limit_rate(spec, round_u64(allowance * (double)limit));
}

/* A stream that was slowed to the few packets of paced transactions would show nothing. */
static bool outruns_transactions(const struct spec *experiment, const struct spec *test)
{
    const double per_second = (double)u64_or(test->rate_transactions_per_second, 0);
    if (per_second == 0 || experiment->pattern != PATTERN_STREAM)
        return false;
    const double rate = (double)u64_or(experiment->rate_bits_per_second, 0);
    return rate == 0 ||
           rate * spec_header_factor(experiment) > 8 * per_second * spec_transaction_bytes(test);
}

void experiments_run(struct session *session, const struct progress_sink *sink,
                     const struct test_time *time, struct result *result)
{
    const uint64_t deadline_ns =
        min_u64(clock_now_ns() + budget_ns(result, time), time->ends_by_ns);
    /* The most that setting up and draining has taken. A failure of blocked UDP takes long, and
     * says nothing of TCP's. */
    uint64_t datagram_overhead_ns = SET_UP_ROUND_TRIPS * session_rtt_ns(session);
    uint64_t stream_overhead_ns = u64_or(result->trials[result->trial_count - 1].overhead_ns, 0);
    struct experiment_plan plan;
    for (size_t count = 0; count < MAX_EXPERIMENTS && experiment_choose(result, &plan); count++) {
        const uint64_t start_ns = clock_now_ns();
        uint64_t *const overhead_ns =
            transport_is_stream(plan.spec.transport) ? &stream_overhead_ns : &datagram_overhead_ns;
        if (interrupted() || !session_alive(session) ||
            start_ns + planned_ns(&plan.spec) + *overhead_ns > deadline_ns)
            return;
        struct experiment *experiment = LIST_GROW(result->experiments, result->experiment_count);
        if (!experiment)
            return;
        experiment->change = plan.change;
        experiment->spec = plan.spec;
        keep_to_users_rate(&experiment->spec, result, session->limit_bits_per_second);
        if (outruns_transactions(&experiment->spec, &result->spec)) {
            experiment->trial.status = TRIAL_FAILED;
            TEXT_COPY(experiment->trial.reason, "it would send more than --rate allows");
            continue;
        }
        /* A failed experiment keeps its reason, and is only less evidence. */
        struct error err;
        (void)session_trial(session, &experiment->spec, plan.stage, sink, &experiment->trial, &err);
        *overhead_ns =
            max_u64(*overhead_ns, excess_u64(clock_now_ns() - start_ns, planned_ns(&plan.spec)));
        if (trial_was_cut_short(&experiment->trial, &experiment->spec))
            trial_free(&result->experiments[--result->experiment_count].trial);
        summarize(result);
    }
}
