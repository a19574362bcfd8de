#include "plan/locating.h"

#include "base/list.h"
#include "diagnose/diagnose.h"
#include "diagnose/locate.h"
#include "diagnose/thresholds.h"
#include "net/interrupt.h"
#include "os/clock.h"

/* Of the 3 s allowed, the rest is for a control message that has to be sent again. */
#define LOCATING_NS (2600 * NS_PER_MS)
/* A whole test ends within 25 s at round trips up to 100 ms, and within 45 s at 600 ms. */
#define WHOLE_TEST_NS (24400 * NS_PER_MS)
#define WHOLE_TEST_ROUND_TRIPS 40

static uint64_t deadline_of(const struct session *session, const struct test_time *time)
{
    const uint64_t whole_ns =
        time->began_ns + WHOLE_TEST_NS +
        WHOLE_TEST_ROUND_TRIPS * excess_u64(session_path_rtt_ns(session), LONG_RTT_NS);
    return min_u64(min_u64(clock_now_ns() + LOCATING_NS, time->ends_by_ns),
                   time->set_by_user ? NO_DEADLINE : whole_ns);
}

void locating_run(struct session *session, const struct progress_sink *sink,
                  const struct test_time *time, struct result *result)
{
    const uint64_t deadline_ns = deadline_of(session, time);
    struct locating_plan plan;
    diagnose(result);
    while (!interrupted() && session_alive(session) &&
           locating_choose(result, excess_u64(deadline_ns, clock_now_ns()), &plan)) {
        struct locating_trial *const made =
            LIST_GROW(result->locating_trials, result->locating_trial_count);
        if (!made)
            return;
        made->effect = plan.effect;
        made->spec = plan.spec;
        /* A failed trial keeps its reason, and the finding stays without a place. */
        struct error err;
        const uint64_t start_ns = clock_now_ns();
        session_use_port(session, plan.port);
        (void)session_trial(session, &made->spec, "finding the place", sink, &made->trial, &err);
        session_use_port(session, 0);
        made->trial.overhead_ns = known_u64(
            excess_u64(clock_now_ns() - start_ns, made->trial.ends[END_CLIENT].elapsed_ns));
    }
}
