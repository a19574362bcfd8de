/* The verdict and the causes of requests and connections, on made-up results. */
#include "made_up.h"

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

static struct result transactions(enum pattern pattern)
{
    struct result result = two_hosts(1000);
    result.spec.pattern = pattern;
    result.spec.request_bytes = result.spec.response_bytes = 1;
    for (size_t end = 0; end < END_COUNT; end++)
        result.hosts[end].cpu_count = known_u64(8);
    return result;
}

/* Adds transactions that follow each other without a pause. */
static void take(struct trial *trial, uint64_t count, uint64_t each_ns)
{
    struct observation *client = &trial->ends[END_CLIENT];
    for (uint64_t i = 0; i < count; i++)
        histogram_add(client->latency, each_ns);
    client->steady.totals.transactions += count;
    for (size_t end = 0; end < END_COUNT; end++)
        trial->ends[end].elapsed_ns = trial->ends[end].steady.length_ns += count * each_ns;
}

static struct trial *begin(struct trial *trial, uint64_t rtt_ns)
{
    trial->delays =
        (struct delays){ .idle_rtt_ns = known_u64(rtt_ns), .loaded_rtt_ns = known_u64(rtt_ns) };
    for (size_t end = 0; end < END_COUNT; end++) {
        trial->ends[end].steady = (struct window){ .retransmitted_segments = known_u64(0) };
        trial->ends[end].stack.syn_retransmissions = known_u64(0);
    }
    trial->ends[END_CLIENT].latency = calloc(1, sizeof(struct histogram));
    assert_non_null(trial->ends[END_CLIENT].latency);
    return trial;
}

static struct trial *trial_of(struct result *result, uint64_t rtt_ns, uint64_t count,
                              uint64_t each_ns)
{
    struct trial *trial = begin(add_trial(result, 0), rtt_ns);
    take(trial, count, each_ns);
    return trial;
}

static void experiment_of(struct result *result, enum change change, uint64_t count,
                          uint64_t each_ns)
{
    take(begin(add_experiment(result, change, &result->spec, 0), each_ns), count, each_ns);
}

/* A thousand datagrams each way, of which some are lost on the way to the server. */
static void light_udp(struct result *result, uint64_t lost)
{
    struct spec spec = spec_default();
    spec.transport = TRANSPORT_UDP;
    spec.direction = DIRECTION_BOTH;
    struct trial *trial = add_experiment(result, CHANGE_LIGHT_UDP, &spec, 0.5);
    for (size_t end = 0; end < END_COUNT; end++) {
        trial->ends[end].datagrams.missing = known_u64(end == END_SERVER ? lost : 0);
        trial->ends[end].totals.received_datagrams = 1000 - (end == END_SERVER ? lost : 0);
    }
}

static const struct finding *expect(struct result *result, enum verdict verdict, enum cause cause,
                                    enum confidence confidence)
{
    diagnose(result);
    const struct finding *found = findings_diagnosis(result->findings, result->finding_count);
    assert_int_equal(result->summary.verdict, verdict);
    assert_false(result->summary.share.known);
    assert_non_null(found);
    assert_string_equal(name_of(&cause_names, found->cause), name_of(&cause_names, cause));
    assert_int_equal(found->confidence, confidence);
    return found;
}

static void expect_no_finding(struct result *result, enum verdict verdict)
{
    diagnose(result);
    assert_int_equal(result->summary.verdict, verdict);
    assert_int_equal(result->finding_count, 0);
    result_free(result);
}

static void expect_experiment(const struct result *result, enum change change)
{
    struct experiment_plan plan;
    assert_true(experiment_choose(result, &plan));
    assert_int_equal(plan.change, change);
}

TEST(the_hosts_own_time_jitter_and_a_busy_machine_are_no_fault)
{
    struct result result = transactions(PATTERN_RR);
    trial_of(&result, 10 * US, 10000, 70 * US);
    expect_no_finding(&result, VERDICT_HEALTHY);

    result = transactions(PATTERN_RR);
    trial_of(&result, 3 * MS, 100, 33 * MS)->delays.loaded_rtt_ns = known_u64(28 * MS);
    expect_no_finding(&result, VERDICT_HEALTHY);

    result = transactions(PATTERN_RR);
    struct trial *trial = trial_of(&result, 10 * US, 1000, MS);
    trial->ends[END_SERVER].cpu.worker_wait_ns = known_u64(700 * MS);
    take(trial, 1, 300 * MS);
    expect_no_finding(&result, VERDICT_HEALTHY);
}

TEST(the_floor_counts_round_trips_and_bytes)
{
    struct result result = transactions(PATTERN_CONNECT);
    result.spec.response_bytes = 117700; /* a millisecond of gigabit */
    trial_of(&result, 20 * MS, 10, 100 * MS);
    summarize(&result);
    assert_near(result.summary.latency_floor_ns.value, 41e6, 1e4);
    expect_no_finding(&result, VERDICT_HEALTHY);
}

TEST(slow_messages_are_judged_only_where_the_speed_of_the_path_is_known)
{
    struct result result = transactions(PATTERN_RR);
    result.spec.response_bytes = 20000;
    trial_of(&result, MS, 10, 160 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_UNDETERMINED, CONFIDENCE_POSSIBLE);
    result.hosts[END_CLIENT].link.peer_on_link = ANSWER_NO;
    expect_no_finding(&result, VERDICT_UNKNOWN);
}

TEST(a_tail_of_timeouts_is_loss_and_like_loss_of_datagrams_confirms_it)
{
    struct result result = transactions(PATTERN_RR);
    struct trial *trial = trial_of(&result, MS, 980, 1300 * US);
    take(trial, 20, 207 * MS);
    trial->ends[END_CLIENT].steady.retransmitted_segments = known_u64(20);
    expect(&result, VERDICT_RED_FLAG, CAUSE_LOSS, CONFIDENCE_LIKELY);
    expect_experiment(&result, CHANGE_LIGHT_UDP);
    light_udp(&result, 600); /* a firewall's limit on UDP */
    expect(&result, VERDICT_RED_FLAG, CAUSE_LOSS, CONFIDENCE_LIKELY);
    light_udp(&result, 17);
    expect(&result, VERDICT_RED_FLAG, CAUSE_LOSS, CONFIDENCE_CONFIRMED);
    result_free(&result);
}

TEST(a_lone_timeout_is_a_warning)
{
    struct result result = transactions(PATTERN_RR);
    struct trial *trial = trial_of(&result, 100 * US, 10000, 100 * US);
    take(trial, 1, 204 * MS);
    trial->ends[END_CLIENT].steady.retransmitted_segments = known_u64(1);
    diagnose(&result);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_int_equal(result.finding_count, 1);
    assert_int_equal(result.findings[0].cause, CAUSE_LOSS);
    result_free(&result);
}

static struct trial *with_late_syns(struct result *result)
{
    struct trial *trial = trial_of(result, MS, 150, 2 * MS);
    take(trial, 9, 1020 * MS);
    trial->ends[END_CLIENT].stack.syn_retransmissions = known_u64(9);
    return trial;
}

TEST(dropped_syns_are_told_from_plain_loss)
{
    struct result result = transactions(PATTERN_CONNECT);
    with_late_syns(&result);
    expect(&result, VERDICT_RED_FLAG, CAUSE_SYN_DROPS, CONFIDENCE_LIKELY);
    light_udp(&result, 0);
    expect_experiment(&result, CHANGE_LOWER_RATE);
    experiment_of(&result, CHANGE_LOWER_RATE, 40, 2 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_SYN_DROPS, CONFIDENCE_CONFIRMED);
    light_udp(&result, 40);
    expect(&result, VERDICT_RED_FLAG, CAUSE_LOSS, CONFIDENCE_CONFIRMED);
    result_free(&result);

    result = transactions(PATTERN_CONNECT);
    take(with_late_syns(&result), 8, 210 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_LOSS, CONFIDENCE_LIKELY);
    result_free(&result);
}

TEST(the_clients_view_alone_shows_dropped_syns)
{
    struct result result = transactions(PATTERN_CONNECT);
    with_late_syns(&result)->ends[END_SERVER] = (struct observation){ 0 };
    expect(&result, VERDICT_RED_FLAG, CAUSE_SYN_DROPS, CONFIDENCE_LIKELY);
    expect_experiment(&result, CHANGE_LIGHT_UDP);
    result_free(&result);
}

TEST(a_window_that_closes_in_a_long_wait_is_not_healthy)
{
    struct result result = transactions(PATTERN_CONNECT);
    trial_of(&result, MS, 5, 2 * MS)->ends[END_CLIENT].steady.length_ns = 500 * MS;
    expect_no_finding(&result, VERDICT_UNKNOWN);
}

TEST(the_hosts_counters_say_what_drops_syns)
{
    static const char *const named[] = { "accept queue", "tracks connections", "local ports" };
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        struct result result = transactions(PATTERN_CONNECT);
        struct trial *trial = i < 2 ? with_late_syns(&result) : trial_of(&result, MS, 100, 3 * MS);
        trial->ends[END_SERVER].stack.listen_overflows = known_u64(i == 0 ? 9 : 0);
        trial->ends[END_CLIENT].stack.conntrack_drops = known_u64(i == 1 ? 9 : 0);
        trial->ends[END_CLIENT].steady.totals.port_shortages = i == 2 ? 60 : 0;
        const struct finding *found =
            expect(&result, VERDICT_RED_FLAG, CAUSE_SYN_DROPS, CONFIDENCE_LIKELY);
        assert_contains(found->headline, named[i]);
        assert_int_equal(found->end, i == 0 ? END_SERVER : END_CLIENT);
        result_free(&result);
    }
}

TEST(another_programs_syns_are_no_finding)
{
    struct result result = transactions(PATTERN_CONNECT);
    struct trial *trial = trial_of(&result, MS, 500, 2 * MS);
    trial->ends[END_CLIENT].stack.syn_retransmissions = known_u64(50);
    trial->ends[END_SERVER].stack.listen_overflows = known_u64(50);
    expect_no_finding(&result, VERDICT_HEALTHY);
}

TEST(a_step_without_loss_is_nagles_only_if_no_delay_cures_it)
{
    struct result result = transactions(PATTERN_RR);
    result.spec.request_bytes = 700;
    trial_of(&result, MS, 50, 44 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_NAGLE_DELAY, CONFIDENCE_POSSIBLE);
    expect_experiment(&result, CHANGE_NO_DELAY);
    experiment_of(&result, CHANGE_NO_DELAY, 20, 44 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_UNDETERMINED, CONFIDENCE_POSSIBLE);
    experiment_of(&result, CHANGE_NO_DELAY, 500, MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_NAGLE_DELAY, CONFIDENCE_CONFIRMED);
    result_free(&result);
}

TEST(a_buffer_below_the_message_is_confirmed_by_the_systems_own)
{
    struct result result = transactions(PATTERN_RR);
    result.spec.request_bytes = 17000;
    result.spec.ends[END_SERVER].receive_buffer_bytes = known_u64(4096);
    trial_of(&result, MS, 10, 205 * MS);
    experiment_of(&result, CHANGE_NO_DELAY, 3, 205 * MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_RECEIVE_WINDOW, CONFIDENCE_LIKELY);
    expect_experiment(&result, CHANGE_LARGER_BUFFER);
    experiment_of(&result, CHANGE_LARGER_BUFFER, 500, MS);
    expect(&result, VERDICT_RED_FLAG, CAUSE_RECEIVE_WINDOW, CONFIDENCE_CONFIRMED);
    result_free(&result);
}

TEST(coalescing_counts_where_round_trips_are_held_at_the_cards_setting)
{
    struct result result = transactions(PATTERN_RR);
    trial_of(&result, 260 * US, 1000, 270 * US);
    result.hosts[END_SERVER].link.receive_coalescing_ns = known_u64(250 * US);
    const struct finding *found =
        expect(&result, VERDICT_DEGRADED, CAUSE_LATENCY_FLOOR, CONFIDENCE_LIKELY);
    assert_contains(found->advice, "On db2: `ethtool -C eth0 rx-usecs 0`");
    result.hosts[END_SERVER].link.receive_coalescing_ns = known_u64(1000 * US);
    expect_no_finding(&result, VERDICT_HEALTHY);
}

TEST(sleep_counts_where_spinning_helps_on_quiet_hosts)
{
    struct result result = transactions(PATTERN_RR);
    struct cpu_usage *cpu = &trial_of(&result, 40 * US, 1000, 300 * US)->ends[END_SERVER].cpu;
    result.hosts[END_SERVER].wake_latency_ns = known_u64(290 * US);
    summarize(&result);
    expect_experiment(&result, CHANGE_BUSY_POLL);
    experiment_of(&result, CHANGE_BUSY_POLL, 1000, 30 * US);
    expect(&result, VERDICT_DEGRADED, CAUSE_LATENCY_FLOOR, CONFIDENCE_CONFIRMED);
    *cpu = (struct cpu_usage){ .cores = known_u64(8), .busy_share = known_f64(0.9) };
    expect_no_finding(&result, VERDICT_HEALTHY);
}

TEST(a_starved_host_is_named)
{
    struct result result = transactions(PATTERN_RR);
    trial_of(&result, MS, 100, 6 * MS)->ends[END_SERVER].cpu =
        (struct cpu_usage){ .worker_ns = known_u64(4 * MS), .worker_wait_ns = known_u64(490 * MS) };
    assert_int_equal(expect(&result, VERDICT_RED_FLAG, CAUSE_RECEIVER_CPU, CONFIDENCE_LIKELY)->end,
                     END_SERVER);
    result_free(&result);
}

TEST(a_rate_out_of_reach_is_a_finding_and_one_that_is_met_is_none)
{
    struct result result = transactions(PATTERN_RR);
    result.spec.rate_transactions_per_second = known_u64(500);
    trial_of(&result, 10 * MS, 100, 10 * MS);
    assert_contains(expect(&result, VERDICT_RED_FLAG, CAUSE_RATE_MISSED, CONFIDENCE_LIKELY)->advice,
                    "--streams 10");
    result.spec.rate_transactions_per_second = known_u64(100);
    expect_no_finding(&result, VERDICT_HEALTHY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_own_time_jitter_and_a_busy_machine_are_no_fault),
        cmocka_unit_test(the_floor_counts_round_trips_and_bytes),
        cmocka_unit_test(slow_messages_are_judged_only_where_the_speed_of_the_path_is_known),
        cmocka_unit_test(a_tail_of_timeouts_is_loss_and_like_loss_of_datagrams_confirms_it),
        cmocka_unit_test(a_lone_timeout_is_a_warning),
        cmocka_unit_test(dropped_syns_are_told_from_plain_loss),
        cmocka_unit_test(the_clients_view_alone_shows_dropped_syns),
        cmocka_unit_test(a_window_that_closes_in_a_long_wait_is_not_healthy),
        cmocka_unit_test(the_hosts_counters_say_what_drops_syns),
        cmocka_unit_test(another_programs_syns_are_no_finding),
        cmocka_unit_test(a_step_without_loss_is_nagles_only_if_no_delay_cures_it),
        cmocka_unit_test(a_buffer_below_the_message_is_confirmed_by_the_systems_own),
        cmocka_unit_test(coalescing_counts_where_round_trips_are_held_at_the_cards_setting),
        cmocka_unit_test(sleep_counts_where_spinning_helps_on_quiet_hosts),
        cmocka_unit_test(a_starved_host_is_named),
        cmocka_unit_test(a_rate_out_of_reach_is_a_finding_and_one_that_is_met_is_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
