/* The figure of a lasting flow, and the causes that lie in time, on simulated paths. */
#include "base/random.h"
#include "diagnose/interruptions.h"
#include "made_up.h"
#include "stats/stop_rule.h"

#define STEP_S 0.05
#define WIRE_MBIT 94.1
#define RTT_NS UINT64_C(6400000)

/* Members that are left 0 play no part. */
struct path {
    double mbit;
    double wander_share; /* by how much the rate falls at most, towards a new value each period */
    double wander_s;
    double outage_s;
    double outage_period_s;
    double climb_s;  /* each flow takes this long to get from half the rate to all of it */
    double credit_s; /* at the wire's rate */
    bool no_queue;
    bool heartbeats_pass;
    double pause_from_s; /* the client stops for two seconds */
    uint64_t seed;
    double now_s;
};

static double draw(uint64_t seed, double period)
{
    struct random random = { seed * 1000003 + (uint64_t)period };
    return (double)random_below(&random, 1000000) / 1e6;
}

static bool is_dead(const struct path *path)
{
    if (path->outage_s <= 0)
        return false;
    const double period = floor(path->now_s / path->outage_period_s);
    const double start_s = period * path->outage_period_s +
                           draw(path->seed, period) * (path->outage_period_s - path->outage_s);
    return path->now_s >= start_s && path->now_s < start_s + path->outage_s;
}

static bool is_paused(const struct path *path)
{
    return path->pause_from_s > 0 && fabs(path->now_s - path->pause_from_s - 1) < 1;
}

static double next_mbit(struct path *path, double age_s)
{
    path->now_s += STEP_S;
    double mbit = path->now_s < path->credit_s ? WIRE_MBIT : path->mbit;
    if (path->wander_s > 0) {
        const double period = floor(path->now_s / path->wander_s);
        const double part = path->now_s / path->wander_s - period;
        mbit *= 1 - path->wander_share * ((1 - part) * draw(path->seed, period) +
                                          part * draw(path->seed, period + 1));
    }
    if (age_s < path->climb_s)
        mbit *= 0.5 + 0.5 * age_s / path->climb_s;
    return is_dead(path) || is_paused(path) ? 0 : mbit;
}

static void add_sample(struct observation *seen, struct sample sample)
{
    struct sample *added = LIST_GROW(seen->samples, seen->sample_count);
    assert_non_null(added);
    *added = sample;
}

static void add_late_beat(struct trial *trial, uint64_t at_ns, double seconds)
{
    struct late_beat *beat = LIST_GROW(trial->late_beats, trial->late_beat_count);
    assert_non_null(beat);
    *beat = (struct late_beat){ at_ns, round_u64(seconds * 1e9), known_u64(0) };
}

/* A forward flow with a warm-up of five samples. It ends early if `rule` is given, and met. */
static void run_flow(struct trial *trial, struct path *path, double seconds, struct stop_rule *rule)
{
    struct observation *from = &trial->ends[END_CLIENT], *to = &trial->ends[END_SERVER];
    const uint64_t warm_up_ns = 250 * NS_PER_MS;
    uint64_t bytes = 0, before_bytes = 0, at_ns = 0;
    do {
        const bool was_dead = is_dead(path);
        const double mbit = next_mbit(path, seconds_of(at_ns));
        if (is_dead(path) && !was_dead && !path->heartbeats_pass)
            add_late_beat(trial, at_ns, path->outage_s);
        at_ns += round_u64(STEP_S * 1e9);
        bytes += round_u64(mbit * 1e6 / 8 * STEP_S);
        before_bytes = at_ns <= warm_up_ns ? bytes : before_bytes;
        const double queue_ns =
            path->no_queue || seconds_of(at_ns) < path->climb_s ? 0 : 8e8 / fmax(mbit, 5);
        add_sample(to, (struct sample){ .at_ns = at_ns,
                                        .received_bytes = bytes,
                                        .out_of_order_segments = known_u64(0) });
        if (!is_paused(path))
            add_sample(from, (struct sample){ .at_ns = at_ns,
                                              .sent_bytes = at_ns,
                                              .in_flight_bytes = known_u64(100 * KIB),
                                              .rtt_ns = known_u64(RTT_NS + round_u64(queue_ns)) });
    } while (seconds_of(at_ns) < seconds &&
             !(rule && stop_rule_met(rule, at_ns >= warm_up_ns, at_ns, 8 * bytes)));
    from->tcp.mss_bytes = known_u64(1448);
    from->elapsed_ns = to->elapsed_ns = at_ns;
    from->steady = to->steady =
        (struct window){ .from_ns = warm_up_ns, .length_ns = at_ns - warm_up_ns };
    to->totals.received_bytes = bytes;
    to->totals.received_datagrams = at_ns / NS_PER_MS;
    from->steady.totals.sent_bytes = to->steady.totals.received_bytes = bytes - before_bytes;
}

static struct result measure(struct path *path, uint64_t card_mbit)
{
    struct result result = two_hosts(card_mbit);
    struct stop_rule rule = { .least_ns = 3 * NS_PER_S,
                              .least_when_full_ns = 3 * NS_PER_S,
                              .rtt_ns = RTT_NS };
    for (int i = 0; i < 3; i++)
        run_flow(add_trial(&result, 0), path, 0.6, NULL);
    struct trial *lasting = add_trial(&result, 0);
    lasting->lasting = true;
    run_flow(lasting, path, 8, &rule);
    diagnose(&result);
    return result;
}

static double transfer_mbit(struct path path)
{
    double sum = 0;
    for (int step = 0; step < 600; step++)
        sum += next_mbit(&path, step * STEP_S);
    return sum / 600;
}

static const struct finding *diagnosis_of(const struct result *result, enum cause cause)
{
    const struct finding *found = findings_diagnosis(result->findings, result->finding_count);
    assert_non_null(found);
    assert_int_equal(found->cause, cause);
    return found;
}

static void assert_not_found(const struct result *result, enum cause cause)
{
    for (size_t i = 0; i < result->finding_count; i++)
        assert_int_not_equal(result->findings[i].cause, cause);
}

TEST(the_interval_covers_a_30_s_transfer_nine_times_in_ten)
{
    enum { RUNS = 100 };
    static const struct path paths[] = {
        { .mbit = WIRE_MBIT, .wander_share = 0.05, .wander_s = 0.5 },
        { .mbit = WIRE_MBIT, .wander_share = 0.8, .wander_s = 0.3 },
        { .mbit = WIRE_MBIT, .wander_share = 0.8, .wander_s = 1.5 },
        { .mbit = WIRE_MBIT, .outage_s = 0.35, .outage_period_s = 1.7 },
        { .mbit = WIRE_MBIT, .climb_s = 3 },
        { .mbit = WIRE_MBIT, .climb_s = 6, .wander_share = 0.1, .wander_s = 0.3 },
    };
    for (size_t p = 0; p < COUNT_OF(paths); p++) {
        unsigned covered = 0;
        for (uint64_t seed = 1; seed <= RUNS; seed++) {
            struct path path = paths[p];
            path.seed = seed;
            struct result result = measure(&path, 100);
            const struct estimate figure = result.summary.bits_per_second;
            const double transfer = 1e6 * transfer_mbit(path);
            assert_true(figure.low.known && figure.low.value >= 0 && figure.high.value <= 94.15e6);
            covered += figure.low.value <= transfer && transfer <= figure.high.value;
            result_free(&result);
        }
        if (covered < RUNS * 9 / 10)
            fail_msg("path %zu: %u of %d covered", p, covered, RUNS);
    }
}

TEST(a_steady_flow_ends_early_with_a_narrow_interval_and_no_finding)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    assert_in_range(result.trials[3].ends[END_SERVER].elapsed_ns, 3 * NS_PER_S, 4 * NS_PER_S);
    assert_near(result.summary.bits_per_second.low.value, WIRE_MBIT * 1e6, 0.01 * WIRE_MBIT * 1e6);
    assert_int_equal(result.finding_count, 0);
    result_free(&result);
}

TEST(a_slow_climb_is_left_out_of_the_figure)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT, .climb_s = 3 }, 100);
    assert_near(result.summary.bits_per_second.mean.value, WIRE_MBIT * 1e6, 1e6);
    assert_false(connection_spread_of(&result, END_SERVER).disagree);
    result_free(&result);
}

/* A flow of 20 Mbit/s with no queue, whose window grows by a segment with each sample. */
static struct result measure_growing_window(size_t samples_between_losses)
{
    struct result result = measure(&(struct path){ .mbit = 20, .no_queue = true }, 100);
    struct observation *from = &result.trials[3].ends[END_CLIENT];
    for (size_t i = 0; i < from->sample_count; i++)
        from->samples[i].cwnd_bytes = known_u64(1448 * (10 + i % samples_between_losses));
    diagnose(&result);
    return result;
}

TEST(a_window_that_still_grows_opens_the_interval_towards_the_ceiling)
{
    struct result result = measure_growing_window(SIZE_MAX);
    assert_near(result.summary.bits_per_second.mean.value, 20e6, 0.1e6);
    assert_in_range(result.summary.bits_per_second.high.value, 80e6, WIRE_MBIT * 1e6);
    assert_int_equal(result.findings[result.finding_count - 1].cause, CAUSE_UNSTABLE);
    result_free(&result);
    result = measure_growing_window(10);
    assert_near(result.summary.bits_per_second.high.value, 20e6, 0.2e6);
    assert_not_found(&result, CAUSE_UNSTABLE);
    result_free(&result);
}

TEST(a_flow_that_backs_off_far_below_smooth_udp_may_get_half_or_double)
{
    struct result result = measure_growing_window(10);
    add_udp_step(&result, 12, 12, 0);
    add_udp_step(&result, 90, 90, 0);
    diagnose(&result);
    assert_in_range(result.summary.bits_per_second.low.value, 8e6, 11e6);
    assert_in_range(result.summary.bits_per_second.high.value, 38e6, 50e6);
    result_free(&result);
}

TEST(the_interval_ends_at_a_card_that_is_slower_than_the_stated_link)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    struct observation *to = &result.trials[3].ends[END_SERVER];
    for (size_t i = 0; i < to->sample_count; i++) /* the reader falls behind, and catches up */
        to->samples[i].received_bytes -= i >= 20 && i < 40 ? 20000 * (i - 20) : 0;
    result.criteria.link_bits_per_second = known_u64(1000 * MBIT);
    diagnose(&result);
    assert_in_range(result.summary.bits_per_second.high.value, 94e6, 94.15e6);
    result_free(&result);
}

TEST(a_transfer_pays_for_its_handshake_and_its_last_round_trip)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    result.trials[3].delays.idle_rtt_ns = known_u64(600 * NS_PER_MS);
    diagnose(&result);
    assert_in_range(result.summary.bits_per_second.low.value, 0.94 * WIRE_MBIT * 1e6,
                    (1 - 1.2 / 30) * WIRE_MBIT * 1e6);
    result_free(&result);
}

TEST(data_behind_a_hole_counts_when_it_arrives)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    struct observation *to = &result.trials[3].ends[END_SERVER];
    const uint64_t held_from = to->samples[0].received_bytes;
    for (size_t i = 1; i < to->sample_count; i++) {
        const uint64_t held_bytes = (uint64_t)min_u64(i, 15) * held_from;
        to->samples[i].out_of_order_segments = known_u64(held_bytes / 1448);
        to->samples[i].received_bytes -= i <= 15 ? held_bytes : 0;
    }
    to->steady.totals.received_bytes = to->totals.received_bytes - held_from;
    diagnose(&result);
    assert_near(result.summary.bits_per_second.mean.value, WIRE_MBIT * 1e6, 0.1e6);
    assert_int_equal(result.finding_count, 0);
    result_free(&result);
}

TEST(a_connection_on_a_slower_path_disagrees)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    trial_free(&result.trials[1]);
    result.trials[1] = (struct trial){ .delays = result.trials[0].delays };
    run_flow(&result.trials[1], &(struct path){ .mbit = 30 }, 0.6, NULL);
    diagnose(&result);
    const struct connection_spread spread = connection_spread_of(&result, END_SERVER);
    assert_true(spread.disagree && spread.slowest_trial == 1);
    assert_near(result.summary.bits_per_second.low.value, 30e6, 0.1e6);
    result_free(&result);
}

TEST(a_connection_that_a_hypervisor_slowed_took_no_other_path)
{
    for (int stolen_percent = 0; stolen_percent <= 20; stolen_percent += 20) {
        struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
        trial_free(&result.trials[1]);
        result.trials[1] = (struct trial){ .delays = result.trials[0].delays };
        run_flow(&result.trials[1], &(struct path){ .mbit = 70 }, 0.6, NULL);
        result.trials[1].ends[END_SERVER].cpu.steal_share = known_f64(stolen_percent / 100.0);
        assert_int_equal(connection_spread_of(&result, END_SERVER).disagree, stolen_percent == 0);
        result_free(&result);
    }
}

/* Every sample is delayed by `timer_ms`, and each `every`th by `late_ms` more. */
static struct opt_f64 late_share_of(size_t count, uint64_t timer_ms, size_t every, uint64_t late_ms)
{
    struct sample samples[101] = { 0 };
    for (size_t i = 0; i < count; i++)
        samples[i].at_ns =
            (i + 1) * SAMPLE_INTERVAL_NS + (timer_ms + (i % every == 0 ? late_ms : 0)) * NS_PER_MS;
    return late_sample_share(&(struct observation){ .samples = samples, .sample_count = count });
}

TEST(late_samples_count_and_a_coarse_timer_or_one_hiccup_does_not)
{
    assert_near(late_share_of(101, 0, 4, 6).value, 0.25, 1e-9);
    assert_near(late_share_of(101, 0, 1, 30).value, 1, 1e-9);
    assert_near(late_share_of(101, 9, 5, 10).value, 0.2, 1e-9);
    assert_near(late_share_of(101, 10, 2, 1).value, 0, 1e-9);
    assert_near(late_share_of(12, 0, 100, 30).value, 0, 1e-9);
    assert_false(late_share_of(5, 0, 1, 30).known);
}

TEST(the_smoother_of_the_two_ends_counts_is_the_timeline)
{
    for (int lumpy_end = END_CLIENT; lumpy_end <= END_SERVER; lumpy_end++) {
        struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
        struct observation *from = &result.trials[3].ends[END_CLIENT],
                           *to = &result.trials[3].ends[END_SERVER];
        for (size_t i = 0; i < to->sample_count; i++)
            from->samples[i].acked_bytes = known_u64(to->samples[i].received_bytes);
        for (size_t i = 10; i + 1 < to->sample_count; i += 10) {
            if (lumpy_end == END_SERVER)
                to->samples[i].received_bytes = to->samples[i - 1].received_bytes;
            else
                from->samples[i].acked_bytes = from->samples[i - 1].acked_bytes;
        }
        to->samples[to->sample_count - 1].out_of_order_segments = known_u64(1);
        from->tcp.sack = ANSWER_YES;
        struct arrivals timeline;
        assert_true(timeline_of(&result.trials[3], END_SERVER, &timeline));
        assert_int_equal(timeline.acknowledged, lumpy_end == END_SERVER);
        result_free(&result);
    }
}

static void run_experiment(struct result *result, enum change change, struct path *path)
{
    struct experiment_plan plan;
    assert_true(experiment_choose(result, &plan));
    assert_int_equal(plan.change, change);
    run_flow(add_experiment(result, change, &plan.spec, 0), path,
             0.25 + seconds_of(plan.spec.duration_ns), NULL);
    diagnose(result);
}

TEST(outages_are_confirmed_by_udp_with_or_without_a_ceiling)
{
    for (uint64_t card_mbit = 0; card_mbit <= 100; card_mbit += 100) {
        struct path path = { .mbit = WIRE_MBIT, .outage_s = 0.4, .outage_period_s = 1.7 };
        struct result result = measure(&path, card_mbit);
        assert_int_equal(diagnosis_of(&result, CAUSE_OUTAGES)->confidence, CONFIDENCE_LIKELY);
        assert_false(connection_spread_of(&result, END_SERVER).disagree);
        run_experiment(&result, CHANGE_OUTAGE_WATCH, &path);
        const struct finding *found = diagnosis_of(&result, CAUSE_OUTAGES);
        assert_int_equal(found->confidence, CONFIDENCE_CONFIRMED);
        assert_contains(found->evidence, "only from web1 to db2");
        assert_false(experiment_choose(&result, &(struct experiment_plan){ 0 }));
        result_free(&result);
    }
}

TEST(silences_that_spare_heartbeats_or_udp_are_tcps_own)
{
    struct path path = { .mbit = WIRE_MBIT, .outage_s = 0.3, .outage_period_s = 1.7 };
    struct result result = measure(&path, 100);
    run_experiment(&result, CHANGE_OUTAGE_WATCH, &(struct path){ .mbit = 1 });
    assert_not_found(&result, CAUSE_OUTAGES);
    result_free(&result);
    path.heartbeats_pass = true;
    result = measure(&path, 100);
    assert_not_found(&result, CAUSE_OUTAGES);
    result_free(&result);
}

TEST(the_silences_of_a_host_under_a_quota_are_no_outages)
{
    struct path path = { .mbit = WIRE_MBIT, .outage_s = 0.4, .outage_period_s = 1.7 };
    struct result result = measure(&path, 100);
    run_experiment(&result, CHANGE_OUTAGE_WATCH, &path);
    for (size_t i = 0; i < result.trial_count; i++) {
        struct observation *from = &result.trials[i].ends[END_CLIENT];
        from->cpu.throttled_ns = known_u64(from->steady.length_ns * 9 / 10);
    }
    diagnose(&result);
    assert_not_found(&result, CAUSE_OUTAGES);
    result_free(&result);
}

TEST(a_half_duplex_card_accounts_for_a_moving_rate)
{
    struct path path = { .mbit = WIRE_MBIT, .wander_share = 0.8, .wander_s = 0.7 };
    struct result result = measure(&path, 100);
    assert_int_equal(diagnosis_of(&result, CAUSE_VARYING_CAPACITY)->confidence, CONFIDENCE_LIKELY);
    result.hosts[END_SERVER].link.duplex = DUPLEX_MODE_HALF;
    diagnose(&result);
    assert_int_equal(diagnosis_of(&result, CAUSE_DUPLEX_MISMATCH)->confidence, CONFIDENCE_LIKELY);
    result_free(&result);
}

/* One flow and then four, each losing a tenth of its segments, with no UDP to tell why. */
static struct result losing_flows(struct path path)
{
    struct result result = measure(&path, 100);
    struct spec four = result.spec;
    four.streams = 4;
    add_experiment(&result, CHANGE_MORE_FLOWS, &four, 4 * path.mbit);
    for (size_t i = 0; i < result.trial_count; i++) {
        struct window *sent = &result.trials[i].ends[END_CLIENT].steady;
        sent->sent_segments = known_u64(sent->totals.sent_bytes / 1448);
        sent->retransmitted_segments = known_u64(sent->sent_segments.value / 10);
    }
    diagnose(&result);
    return result;
}

TEST(a_limit_on_each_flow_pins_the_rate_and_chance_losses_do_not)
{
    struct result result = losing_flows((struct path){ .mbit = 5, .no_queue = true });
    assert_int_equal(diagnosis_of(&result, CAUSE_PER_FLOW_LIMIT)->confidence, CONFIDENCE_LIKELY);
    result_free(&result);
    result = losing_flows(
        (struct path){ .mbit = 5, .no_queue = true, .wander_share = 0.3, .wander_s = 0.5 });
    assert_int_equal(diagnosis_of(&result, CAUSE_LOSS)->confidence, CONFIDENCE_LIKELY);
    result_free(&result);
}

TEST(a_credit_leaves_the_lasting_rate_and_is_confirmed_by_coming_back)
{
    for (int refills = 0; refills <= 1; refills++) {
        struct path path = { .mbit = 20, .credit_s = refills ? 1.0 : 3.5 };
        struct result result = measure(&path, 100);
        assert_near(result.summary.bits_per_second.mean.value, 20e6, 0.2e6);
        assert_contains(diagnosis_of(&result, CAUSE_BURST_CREDIT)->evidence, "94.1 Mbit/s");
        run_experiment(&result, CHANGE_NEW_CONNECTION, &path);
        run_experiment(&result, CHANGE_REST, &path);
        path.credit_s = refills ? path.now_s + 0.4 : 0;
        run_experiment(&result, CHANGE_NEW_CONNECTION, &path);
        assert_int_equal(diagnosis_of(&result, CAUSE_BURST_CREDIT)->confidence,
                         refills ? CONFIDENCE_CONFIRMED : CONFIDENCE_LIKELY);
        result_free(&result);
    }
}

TEST(a_fall_between_connections_is_a_credit_unless_another_is_fast)
{
    for (int another_is_fast = 0; another_is_fast <= 1; another_is_fast++) {
        struct path path = { .mbit = 20, .credit_s = 3 * 0.6 + STEP_S / 2 };
        struct result result = measure(&path, 100);
        assert_true(any_rate_fall_of(&result, END_SERVER).between_connections);
        assert_not_found(&result, CAUSE_BURST_CREDIT);
        for (int i = 0; i < 4; i++)
            run_experiment(&result, CHANGE_NEW_CONNECTION, &path);
        path.mbit = another_is_fast ? WIRE_MBIT : path.mbit;
        run_experiment(&result, CHANGE_NEW_CONNECTION, &path);
        const struct finding *found =
            diagnosis_of(&result, another_is_fast ? CAUSE_BAD_PATH : CAUSE_BURST_CREDIT);
        assert_int_equal(found->confidence, CONFIDENCE_LIKELY);
        assert_not_found(&result, another_is_fast ? CAUSE_BURST_CREDIT : CAUSE_BAD_PATH);
        result_free(&result);
    }
}

TEST(a_moving_rate_is_the_paths_only_while_a_queue_stands)
{
    struct path path = { .mbit = WIRE_MBIT, .wander_share = 0.8, .wander_s = 0.5 };
    struct result result = measure(&path, 0);
    assert_contains(diagnosis_of(&result, CAUSE_VARYING_CAPACITY)->headline, "varies between");
    result_free(&result);
    path.no_queue = true;
    result = measure(&path, 0);
    assert_not_found(&result, CAUSE_VARYING_CAPACITY);
    result_free(&result);
}

TEST(a_connection_that_a_pause_held_up_took_no_other_path)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT }, 100);
    trial_free(&result.trials[1]);
    result.trials[1] = (struct trial){ .delays = result.trials[0].delays };
    run_flow(&result.trials[1], &(struct path){ .mbit = 30 }, 1, NULL);
    result.trials[1].ends[END_CLIENT].samples[2] = result.trials[1].ends[END_CLIENT].samples[19];
    result.trials[1].ends[END_CLIENT].sample_count = 3;
    diagnose(&result);
    assert_false(connection_spread_of(&result, END_SERVER).disagree);
    assert_not_found(&result, CAUSE_BAD_PATH);
    result_free(&result);
}

TEST(a_paused_host_is_named_and_the_path_is_not_blamed)
{
    struct result result = measure(&(struct path){ .mbit = WIRE_MBIT, .pause_from_s = 3 }, 100);
    const struct finding *found = diagnosis_of(&result, CAUSE_STALL);
    assert_int_equal(found->end, END_CLIENT);
    assert_contains(found->headline, "web1 did not run for 2");
    assert_int_equal(result.finding_count, 1);
    assert_false(experiment_choose(&result, &(struct experiment_plan){ 0 }));
    result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_covers_a_30_s_transfer_nine_times_in_ten),
        cmocka_unit_test(a_steady_flow_ends_early_with_a_narrow_interval_and_no_finding),
        cmocka_unit_test(a_slow_climb_is_left_out_of_the_figure),
        cmocka_unit_test(a_window_that_still_grows_opens_the_interval_towards_the_ceiling),
        cmocka_unit_test(a_flow_that_backs_off_far_below_smooth_udp_may_get_half_or_double),
        cmocka_unit_test(the_interval_ends_at_a_card_that_is_slower_than_the_stated_link),
        cmocka_unit_test(a_transfer_pays_for_its_handshake_and_its_last_round_trip),
        cmocka_unit_test(data_behind_a_hole_counts_when_it_arrives),
        cmocka_unit_test(a_connection_on_a_slower_path_disagrees),
        cmocka_unit_test(a_connection_that_a_hypervisor_slowed_took_no_other_path),
        cmocka_unit_test(late_samples_count_and_a_coarse_timer_or_one_hiccup_does_not),
        cmocka_unit_test(the_smoother_of_the_two_ends_counts_is_the_timeline),
        cmocka_unit_test(a_fall_between_connections_is_a_credit_unless_another_is_fast),
        cmocka_unit_test(outages_are_confirmed_by_udp_with_or_without_a_ceiling),
        cmocka_unit_test(silences_that_spare_heartbeats_or_udp_are_tcps_own),
        cmocka_unit_test(the_silences_of_a_host_under_a_quota_are_no_outages),
        cmocka_unit_test(a_half_duplex_card_accounts_for_a_moving_rate),
        cmocka_unit_test(a_limit_on_each_flow_pins_the_rate_and_chance_losses_do_not),
        cmocka_unit_test(a_credit_leaves_the_lasting_rate_and_is_confirmed_by_coming_back),
        cmocka_unit_test(a_moving_rate_is_the_paths_only_while_a_queue_stands),
        cmocka_unit_test(a_connection_that_a_pause_held_up_took_no_other_path),
        cmocka_unit_test(a_paused_host_is_named_and_the_path_is_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
