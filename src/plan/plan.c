#include "plan/plan.h"

#include <stdlib.h>

#include "base/list.h"
#include "base/units.h"
#include "diagnose/diagnose.h"
#include "diagnose/figure.h"
#include "diagnose/locate.h"
#include "diagnose/verdict.h"
#include "model/open_loop.h"
#include "net/interrupt.h"
#include "os/clock.h"
#include "plan/connect.h"
#include "plan/experiments.h"
#include "plan/lasting.h"
#include "plan/light_flow.h"
#include "plan/locating.h"
#include "plan/marks.h"
#include "plan/transaction_trials.h"
#include "plan/udp_search.h"
#include "plan/write_size.h"
#include "proto/refusal.h"

#define DEFAULT_MAX_TIME_NS (10 * NS_PER_S)
#define USUAL_WINDOW_NS (700 * NS_PER_MS)
enum { MIN_TRIALS = 3 };
/* In round trips under load: a window that a repair can fill, and one that it cannot sway. */
enum { TOO_FEW_ROUND_TRIPS = 4, ENOUGH_ROUND_TRIPS = 12 };

struct test_run {
    const struct plan *plan;
    const struct progress_sink *sink;
    struct result *result;
    struct connection connection;
    uint64_t began_ns;
    uint64_t opening_ns;
    bool in_lasting_flow;
    bool length_is_capped; /* the server refused a longer trial of transactions */
    uint64_t spent_ns;     /* in its own trials */
    uint64_t aside_ns;     /* in opening a light flow */
};

struct plan plan_default(void)
{
    return (struct plan){ .target = { .port = DEFAULT_PORT }, .spec = spec_default() };
}

static int record_failure(struct result *result, const struct error *err)
{
    result->ending = ENDING_CUT_SHORT;
    result->partial = interrupted() || result_headline(result)->mean.value > 0;
    if (!interrupted())
        TEXT_COPY(result->error, err->text);
    return -1;
}

static int reach_server(struct test_run *test, struct error *err)
{
    if (!test->plan->session)
        return connection_open(&test->connection, &test->plan->target, test->result, err);
    test->connection.session = test->plan->session;
    session_describe(test->plan->session, test->result);
    return 0;
}

struct test_run *test_run_open(const struct plan *plan, const struct progress_sink *sink,
                               struct result *result)
{
    struct error err;
    TEXT_COPY(result->tool, "netproof");
    clock_utc_text(result->started, sizeof result->started);
    result->spec = plan->spec;
    result->criteria = plan->criteria;
    struct test_run *const test = calloc(1, sizeof *test);
    if (!test) {
        TEXT_COPY(result->error, "not enough memory for a test");
        return NULL;
    }
    *test = (struct test_run){
        .plan = plan, .sink = sink, .result = result, .began_ns = clock_now_ns()
    };
    const struct spec *const spec = &plan->spec;
    const bool searches = transport_is_datagram(spec->transport) &&
                          spec->pattern == PATTERN_STREAM && !spec->rate_bits_per_second.known;
    const int reached = reach_server(test, &err);
    test->opening_ns = clock_now_ns() - test->began_ns;
    if (reached < 0 || (searches && udp_search(test->connection.session, sink, result, &err) < 0)) {
        record_failure(result, &err);
        test_run_finish(test);
        return NULL;
    }
    if (result->protocol == PROTOCOL_NETPROOF)
        spec_open_the_loop(&result->spec, session_rtt_ns(test->connection.session));
    choose_write_sizes(result, session_rtt_ns(test->connection.session));
    session_limit_rate(test->connection.session, u64_or(spec->rate_bits_per_second, 0));
    return test;
}

static uint64_t max_time_ns(const struct plan *plan)
{
    return u64_or(plan->max_time_ns, DEFAULT_MAX_TIME_NS);
}

/* Long enough to hold many round trips, and short enough for three trials in the time allowed. */
static uint64_t trial_length_ns(const struct test_run *test)
{
    const uint64_t wanted_ns =
        clamp_u64(20 * session_rtt_ns(test->connection.session), USUAL_WINDOW_NS, 2 * NS_PER_S);
    return clamp_u64(max_time_ns(test->plan) / (MIN_TRIALS + 2), 100 * NS_PER_MS, wanted_ns);
}

static bool delivered_nothing(const struct result *result)
{
    const struct opt_f64 mean = result_headline(result)->mean;
    return mean.known && mean.value <= 0;
}

/* Whether anything arrived in the last trial, if only before its steady window. */
static bool anything_arrived(const struct result *result)
{
    const struct observation *const ends = result->trials[result->trial_count - 1].ends;
    if (result->spec.pattern != PATTERN_STREAM)
        return ends[END_CLIENT].totals.transactions > 0;
    return ends[END_CLIENT].totals.received_bytes + ends[END_SERVER].totals.received_bytes > 0;
}

static void explain_emptiness(struct result *result)
{
    TEXT_FORMAT(result->error, "nothing was delivered %s %s",
                result->spec.direction == DIRECTION_REVERSE ? "from" : "to",
                result_host_name(result, END_SERVER));
    if (anything_arrived(result))
        TEXT_APPEND(result->error, " in the %s after the warm-up; a longer --time may show a rate",
                    format_duration(result->spec.duration_ns).text);
}

bool plan_is_timed_by_user(const struct plan *plan)
{
    return plan->spec.duration_ns > 0 || plan->trials.known || plan->max_time_ns.known;
}

static bool ends_with_lasting_flow(const struct plan *plan)
{
    return plan->spec.pattern == PATTERN_STREAM && transport_is_stream(plan->spec.transport) &&
           plan->spec.duration_ns == 0 && !plan->trials.known;
}

static uint64_t next_transaction_trial_ns(const struct test_run *test)
{
    const struct result *const result = test->result;
    if (test->plan->spec.duration_ns > 0 || test->length_is_capped)
        return result->spec.duration_ns;
    return transaction_trial_length_ns(&result->spec, &result->trials[result->trial_count - 1],
                                       max_time_ns(test->plan) / MIN_TRIALS);
}

/* A first window that is shorter than one wait gives no rate, and a longer one replaces it. */
static bool first_trial_is_void(const struct test_run *test)
{
    const struct result *const result = test->result;
    return result->spec.pattern != PATTERN_STREAM && result->trial_count == 1 &&
           transaction_window_was_too_short(&result->spec, &result->trials[0]) &&
           next_transaction_trial_ns(test) > result->spec.duration_ns;
}

static void prepare_transaction_trial(struct test_run *test)
{
    struct result *const result = test->result;
    if (result->trial_count > 0) {
        const uint64_t length_ns = next_transaction_trial_ns(test);
        if (first_trial_is_void(test))
            trial_free(&result->trials[--result->trial_count]);
        result->spec.duration_ns = length_ns;
    } else if (!test->length_is_capped) {
        const bool chosen = test->plan->spec.duration_ns > 0;
        if (!chosen) {
            result->spec.duration_ns = trial_length_ns(test);
            transaction_trials_fit_tail(&result->spec, MIN_TRIALS,
                                        max_time_ns(test->plan) / MIN_TRIALS);
        }
        transaction_trials_begin(&result->spec, chosen, session_rtt_ns(test->connection.session));
    }
}

/* Returns whether the server found the failed trial too long, so that it is to be repeated. */
static bool shorten_transaction_trials(struct test_run *test, const struct error *err)
{
    struct result *const result = test->result;
    if (result->spec.pattern == PATTERN_STREAM || test->plan->spec.duration_ns > 0 ||
        result->spec.duration_ns <= trial_length_ns(test) || test->length_is_capped ||
        !refusal_is_too_long(err->text))
        return false;
    test->length_is_capped = true;
    result->spec.duration_ns = trial_length_ns(test);
    trial_free(&result->trials[--result->trial_count]);
    return true;
}

/* A paced rate is steady by design, and says nothing of the latency. */
static bool is_precise(const struct test_run *test)
{
    const struct result *const result = test->result;
    const struct estimate *const figure = result_headline(result);
    const bool rate_is_precise =
        figure->low.value > 0 && figure->low.value >= figure->mean.value * (1 - WANTED_PRECISION);
    if (!stops_by_percentiles(result))
        return rate_is_precise;
    return (rate_is_precise || u64_or(result->spec.rate_transactions_per_second, 0) > 0) &&
           transaction_percentiles_are_steady(&result->summary, max_time_ns(test->plan));
}

/* Unknown while more trials are wanted. */
static enum ending ending_of(const struct test_run *test)
{
    const struct plan *const plan = test->plan;
    const struct result *const result = test->result;
    const uint64_t count = result->trial_count;
    if (first_trial_is_void(test))
        return ENDING_UNKNOWN;
    if (delivered_nothing(result) && !anything_arrived(result))
        return ENDING_CUT_SHORT;
    if (ends_with_lasting_flow(plan) && !result->trials[count - 1].lasting)
        return ENDING_UNKNOWN;
    if (ends_with_lasting_flow(plan))
        return stream_figure_of(result, 0).precise ? ENDING_PRECISE : ENDING_TIME_UP;
    if (plan->trials.known && count >= plan->trials.value)
        return ENDING_COUNTED;
    if (!plan->trials.known && count >= MIN_TRIALS && is_precise(test))
        return ENDING_PRECISE;
    const bool timed = !plan->trials.known || plan->max_time_ns.known;
    /* Left to itself, a test always gets as far as an interval. */
    const bool owed = count < MIN_TRIALS && !plan->max_time_ns.known && plan->spec.duration_ns == 0;
    const bool late = test->spent_ns + test->spent_ns / count > max_time_ns(plan);
    return (timed && late && !owed) || (!plan->trials.known && count == PLAN_MAX_TRIALS)
               ? ENDING_TIME_UP
               : ENDING_UNKNOWN;
}

static struct light_run *start_light_flow(struct test_run *test, struct trial *trial)
{
    struct session *const session = test->connection.session;
    const struct result *const result = test->result;
    if (!light_flow_is_wanted(test->plan->light, result, session_rtt_ns(session)))
        return NULL;
    const uint64_t began_ns = clock_now_ns();
    struct light_run *const light = light_run_start(session, test->plan->light, &result->spec,
                                                    result->summary.bits_per_second.mean, trial);
    test->aside_ns += clock_now_ns() - began_ns;
    return light;
}

/* Runs the result's spec into its last trial. */
static int run_trial(struct test_run *test, const char *stage, struct error *err)
{
    struct result *const result = test->result;
    struct trial *const trial = &result->trials[result->trial_count - 1];
    trial_free(trial);
    const bool probed =
        ends_with_lasting_flow(test->plan) ? test->in_lasting_flow : result->trial_count == 1;
    struct light_run *const light = probed ? start_light_flow(test, trial) : NULL;
    if (trial->status != TRIAL_COMPLETE)
        return error_set(err, "%s", trial->reason);
    const uint64_t began_ns = clock_now_ns();
    struct spec spec = result->spec;
    if (!test->plan->no_probe && probed)
        spec.probing = probing_beside_test(result);
    struct interval_log *const intervals = test->sink ? test->sink->intervals : NULL;
    interval_log_begin(intervals, result->trial_count, &spec,
                       session_rtt_ns(test->connection.session));
    const int status =
        session_trial(test->connection.session, &spec, stage, test->sink, trial, err);
    interval_log_end(intervals);
    const uint64_t taken_ns = clock_now_ns() - began_ns;
    light_run_finish(light, trial);
    trial->overhead_ns = known_u64(excess_u64(taken_ns, trial->ends[END_CLIENT].elapsed_ns));
    test->spent_ns += taken_ns;
    return status;
}

/* Data behind a lost segment is handed over a round trip late. A window of few round trips shows
 * that, and may show more than the wire carries, so it is run again at a length that will do. */
static int run_timed_trial(struct test_run *test, const char *stage, struct error *err)
{
    struct result *const result = test->result;
    if (result->spec.duration_ns == 0)
        result->spec.duration_ns = trial_length_ns(test);
    if (run_trial(test, stage, err) < 0)
        return -1;
    if (result->spec.pattern != PATTERN_STREAM || result->spec.duration_ns >= USUAL_WINDOW_NS / 2)
        return 0;
    uint64_t rtt_ns = 0;
    for (size_t end = 0; end < END_COUNT; end++) {
        const struct tcp_state *const tcp = &result->trials[result->trial_count - 1].ends[end].tcp;
        if (u64_or(tcp->retransmitted_segments, 0) > 0)
            rtt_ns = max_u64(rtt_ns, u64_or(tcp->rtt_ns, 0));
    }
    if (result->spec.duration_ns >= TOO_FEW_ROUND_TRIPS * rtt_ns)
        return 0;
    result->spec.duration_ns = min_u64(ENOUGH_ROUND_TRIPS * rtt_ns, USUAL_WINDOW_NS);
    return run_trial(test, stage, err);
}

/* A server may limit the length of a trial, and then refuses the request before any data flows. */
static int run_lasting_trial(struct test_run *test, const struct time_budget *budget,
                             struct error *err)
{
    struct result *const result = test->result;
    struct session *const session = test->connection.session;
    struct trial *const trial = &result->trials[result->trial_count - 1];
    struct stop_rule rule = { 0 };
    result->trial_count--;
    lasting_stop_rule(result, budget, &rule);
    result->trial_count++;
    session_stop_by(session, &rule);
    test->in_lasting_flow = true;
    result->spec.duration_ns = lasting_window_ns(budget);
    int status = run_trial(test, "lasting flow", err);
    while (status < 0 && refusal_is_too_long(err->text) &&
           result->spec.duration_ns > USUAL_WINDOW_NS) {
        result->spec.duration_ns = max_u64(result->spec.duration_ns / 2, USUAL_WINDOW_NS);
        status = run_trial(test, "lasting flow", err);
    }
    session_stop_by(session, NULL);
    trial->lasting = true;
    return status;
}

int test_run_step(struct test_run *test)
{
    struct result *const result = test->result;
    const struct time_budget budget = { test->plan->max_time_ns, test->spent_ns,
                                        session_path_rtt_ns(test->connection.session) };
    const uint64_t brief_ns = brief_window_ns(result, &budget);
    if (result->spec.pattern != PATTERN_STREAM)
        prepare_transaction_trial(test);
    struct error err;
    error_set(&err, "not enough memory for another trial");
    struct trial *const trial =
        interrupted() ? NULL : LIST_GROW(result->trials, result->trial_count);
    if (!trial)
        return record_failure(result, &err);
    const struct phrase stage = phrase_of("trial %zu", result->trial_count);
    int status;
    if (!ends_with_lasting_flow(test->plan)) {
        status = run_timed_trial(test, stage.text, &err);
    } else if (brief_ns > 0) {
        result->spec.duration_ns = brief_ns;
        status = run_trial(test, stage.text, &err);
    } else {
        status = run_lasting_trial(test, &budget, &err);
    }
    summarize(result);
    if (status < 0)
        return shorten_transaction_trials(test, &err) ? 0 : record_failure(result, &err);
    result->ending = ending_of(test);
    return 0;
}

bool test_run_done(const struct test_run *test)
{
    return test->result->ending != ENDING_UNKNOWN;
}

bool test_run_lost_server(const struct test_run *test)
{
    return !session_alive(test->connection.session);
}

int test_run_finish(struct test_run *test)
{
    if (!test)
        return -1;
    struct result *const result = test->result;
    summarize(result);
    if (!test->plan->no_probe && !result->error[0] && !interrupted() && result->trial_count > 0) {
        const struct test_time time = { .began_ns = test->began_ns,
                                        .opening_ns = test->opening_ns,
                                        .aside_ns = test->aside_ns,
                                        .ends_by_ns = u64_or(test->plan->ends_by_ns, NO_DEADLINE),
                                        .set_by_user = plan_is_timed_by_user(test->plan) };
        experiments_run(test->connection.session, test->sink, &time, result);
        locating_run(test->connection.session, test->sink, &time, result);
    }
    marks_check(test->connection.session, !test->plan->no_probe, result);
    result->partial |= interrupted();
    if (!result->error[0] && !result->partial && delivered_nothing(result))
        explain_emptiness(result);
    diagnose(result);
    const struct finding *const cause = findings_diagnosis(result->findings, result->finding_count);
    if (cause && cause->cause != CAUSE_UNDETERMINED && result->error[0] &&
        delivered_nothing(result))
        TEXT_APPEND(result->error, ". %s", cause->headline);
    if (!test->plan->session)
        connection_close(&test->connection);
    free(test);
    return result->error[0] ? -1 : 0;
}

int plan_run(const struct plan *plan, const struct progress_sink *sink, struct result *result)
{
    struct test_run *const test = test_run_open(plan, sink, result);
    while (test && !test_run_done(test))
        test_run_step(test);
    return test_run_finish(test);
}
