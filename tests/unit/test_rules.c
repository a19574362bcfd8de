
#include "diagnose/flow_levels.h"
#include "made_up.h"

static const struct finding *finding_of(struct result *result, enum cause cause)
{
    diagnose(result);
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].cause == cause)
            return &result->findings[i];
    return NULL;
}

static const struct finding *expect_limit(struct result *result, enum cause cause,
                                          enum confidence confidence)
{
    diagnose(result);
    const struct finding *finding = findings_diagnosis(result->findings, result->finding_count);
    assert_non_null(finding);
    assert_string_equal(name_of(&cause_names, finding->cause), name_of(&cause_names, cause));
    assert_int_equal(finding->confidence, confidence);
    return finding;
}

/* Frees the result. */
static void expect_warning(struct result *result, enum cause cause, const char *words)
{
    const struct finding *finding = finding_of(result, cause);
    assert_non_null(finding);
    assert_int_equal(finding->role, ROLE_WARNING);
    if (!strstr(finding->headline, words) && !strstr(finding->advice, words))
        assert_contains(finding->evidence, words);
    result_free(result);
}

static struct result healthy(void)
{
    struct result result = two_hosts(100);
    add_trial(&result, 94);
    return result;
}

/* 32 KiB in flight per 6.4 ms, on gigabit. */
static struct result small_send_buffer(void)
{
    struct result result = two_hosts(1000);
    result.hosts[END_CLIENT].limits.send_auto_bytes = known_u64(32 * KIB);
    add_trial(&result, 40.96)->ends[END_CLIENT].socket_end.send_buffer_bytes = known_u64(32 * KIB);
    return result;
}

/* Runs the experiment that the facts call for, with this outcome. */
static struct trial *try_next(struct result *result, enum change expected, double mbit)
{
    struct experiment_plan plan;
    struct error err;
    summarize(result);
    assert_true(experiment_choose(result, &plan));
    assert_int_equal(plan.change, expected);
    assert_int_equal(spec_validate(&plan.spec, &err), 0);
    return add_experiment(result, plan.change, &plan.spec, mbit);
}

TEST(a_healthy_link_gets_no_finding_and_on_a_lan_no_experiment)
{
    struct result result = healthy();
    struct experiment_plan plan;
    diagnose(&result);
    assert_int_equal(result.finding_count, 0);
    assert_true(experiment_choose(&result, &plan));
    assert_int_equal(plan.change, CHANGE_MANY_PATHS);
    result.trials[0].delays.idle_rtt_ns = known_u64(NS_PER_MS);
    diagnose(&result);
    assert_false(experiment_choose(&result, &plan));
    result_free(&result);
}

TEST(only_an_experiment_confirms)
{
    struct result result = small_send_buffer();
    assert_contains(expect_limit(&result, CAUSE_SEND_BUFFER, CONFIDENCE_LIKELY)->evidence,
                    "736 KiB");
    try_next(&result, CHANGE_LARGER_BUFFER, 927)->ends[END_CLIENT].socket_end.send_buffer_bytes =
        known_u64(2 * MIB);
    assert_contains(expect_limit(&result, CAUSE_SEND_BUFFER, CONFIDENCE_CONFIRMED)->evidence,
                    "927 Mbit/s");
    assert_near(result.summary.bits_per_second.mean.value, 40.96e6, 1);
    result_free(&result);
}

TEST(a_larger_buffer_that_does_not_help_clears_the_buffer)
{
    struct result result = small_send_buffer();
    try_next(&result, CHANGE_LARGER_BUFFER, 41)->ends[END_CLIENT].socket_end.send_buffer_bytes =
        known_u64(2 * MIB);
    assert_contains(expect_limit(&result, CAUSE_UNDETERMINED, CONFIDENCE_POSSIBLE)->evidence,
                    "a larger send buffer");
    result_free(&result);
}

TEST(more_flows_stand_in_where_no_larger_buffer_is_granted)
{
    struct result result = small_send_buffer();
    result.hosts[END_CLIENT].limits.send_max_bytes = known_u64(16 * KIB);
    try_next(&result, CHANGE_LARGER_BUFFER, 41)->ends[END_CLIENT].socket_end.send_buffer_bytes =
        known_u64(32 * KIB);
    assert_int_equal(result.experiments[0].spec.ends[END_CLIENT].send_buffer_bytes.value, 16 * KIB);
    try_next(&result, CHANGE_PACED_UDP, 0)->status = TRIAL_FAILED;
    try_next(&result, CHANGE_LARGER_BUFFER, 41);
    try_next(&result, CHANGE_LARGER_BUFFER, 41)->ends[END_CLIENT].socket_end.send_buffer_bytes =
        known_u64(32 * KIB);
    try_next(&result, CHANGE_MORE_FLOWS, 163);
    assert_contains(expect_limit(&result, CAUSE_SEND_BUFFER, CONFIDENCE_CONFIRMED)->evidence,
                    "4 flows");
    result_free(&result);
}

TEST(advice_speaks_the_language_of_that_host)
{
    static const char *const expected[][2] = {
        { "Linux", "`sysctl -w net.ipv4.tcp_wmem='4096 131072 4194304'`" },
        { "FreeBSD", "kern.ipc.maxsockbuf=8388608 net.inet.tcp.sendbuf_max=4194304`" },
        { "SunOS", "ipadm set-prop -p send_buf=4194304 tcp`" },
        { "Darwin", "let TCP send buffers grow to 4194304 bytes" },
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        struct result result = small_send_buffer();
        TEXT_COPY(result.hosts[END_CLIENT].system, expected[i][0]);
        result.hosts[END_CLIENT].limits.send_setting =
            (struct buffer_setting){ known_u64(4096), known_u64(131072), known_u64(32 * KIB) };
        assert_contains(finding_of(&result, CAUSE_SEND_BUFFER)->advice, expected[i][1]);
        result_free(&result);
    }
}

TEST(a_peers_interface_name_cannot_add_to_a_command)
{
    struct result result = healthy();
    TEXT_COPY(result.hosts[END_SERVER].link.device, "eth0; reboot");
    result.hosts[END_SERVER].link.supported_bits_per_second = known_u64(1000 * MBIT);
    expect_warning(&result, CAUSE_LINK_SPEED, "`ethtool -s INTERFACE autoneg on`");
}

/* Ten, over the second that a made-up trial lasts. */
static void add_samples(struct observation *from, struct sample sample)
{
    for (uint64_t i = 1; i <= 10; i++) {
        struct sample *added = LIST_GROW(from->samples, from->sample_count);
        *added = sample;
        added->at_ns = i * 100 * NS_PER_MS;
    }
}

TEST(without_limit_timers_the_window_is_inferred_from_samples)
{
    struct result result = two_hosts(1000);
    add_samples(
        &add_trial(&result, 80)->ends[END_CLIENT],
        (struct sample){ .rtt_ns = known_u64(6400000), .peer_window_bytes = known_u64(65535) });
    const struct finding *finding = expect_limit(&result, CAUSE_RECEIVE_WINDOW, CONFIDENCE_LIKELY);
    assert_int_equal(finding->end, END_SERVER);
    assert_contains(finding->evidence, "inferred");
    result_free(&result);
}

/* Of five connections, every other gets half as much, and has its round trip peak by so much. */
static bool blames_a_slow_path(double loss_share, uint64_t peak_ms)
{
    struct result result = two_hosts(100);
    for (size_t i = 0; i < 5; i++) {
        struct observation *from = &add_trial(&result, i % 2 ? 4 : 2)->ends[END_CLIENT];
        from->tcp.mss_bytes = known_u64(1448);
        from->steady.sent_segments = known_u64(1000);
        from->steady.retransmitted_segments = known_u64(round_u64(1000 * loss_share));
        add_samples(from, (struct sample){ .rtt_ns = known_u64(6400000) });
        for (size_t late = 2; late < 5; late++)
            from->samples[late].rtt_ns.value += peak_ms * NS_PER_MS;
    }
    const struct facts facts = facts_of(&result);
    const bool differ = flow_levels_of(&facts).differ;
    result_free(&result);
    return differ;
}

TEST(flows_that_loss_slows_by_chance_are_held_by_no_queue)
{
    assert_true(blames_a_slow_path(0.005, 30));
    assert_false(blames_a_slow_path(0.005, 5));
    assert_false(blames_a_slow_path(0.036, 30));
}

/* A steady lasting flow of 40 Mbit/s over 200 ms, where UDP is blocked. */
static struct result long_path(const char *congestion, uint64_t queue_ms, uint64_t peak_ms)
{
    struct result result = two_hosts(1000);
    result.hosts[END_CLIENT].link.peer_on_link = ANSWER_NO;
    result.ending = ENDING_PRECISE;
    struct trial *trial = add_trial(&result, 40);
    struct observation *from = &trial->ends[END_CLIENT];
    trial->lasting = true;
    trial->delays =
        (struct delays){ known_u64(200 * NS_PER_MS), known_u64((200 + queue_ms) * NS_PER_MS),
                         known_u64(queue_ms * NS_PER_MS), known_u64(0) };
    add_samples(from, (struct sample){ .rtt_ns = known_u64((200 + peak_ms) * NS_PER_MS) });
    TEXT_COPY(from->socket_end.congestion, congestion);
    from->tcp.min_rtt_ns = known_u64(200 * NS_PER_MS);
    from->tcp.busy_ns = known_u64(NS_PER_S);
    from->tcp.window_limited_ns = from->tcp.buffer_limited_ns = known_u64(0);
    add_udp_step(&result, 20, 0, 0);
    result.experiments[0].trial.status = TRIAL_FAILED;
    return result;
}

/* Frees the result. */
static bool finds_the_hop(struct result result, double more_flows_mbit)
{
    struct spec more = result.spec;
    more.streams = 4;
    if (more_flows_mbit > 0)
        add_experiment(&result, CHANGE_MORE_FLOWS, &more, more_flows_mbit);
    diagnose(&result);
    const struct opt_f64 capacity = result.summary.capacity_bits_per_second;
    if (capacity.known)
        assert_near(capacity.value, 42.5e6, 1e6);
    result_free(&result);
    return capacity.known;
}

TEST(on_a_long_path_the_lasting_flow_may_be_what_fills_the_hop)
{
    assert_true(finds_the_hop(long_path("cubic", 100, 100), 25));
    assert_false(finds_the_hop(long_path("cubic", 0, 0), 25));
    assert_false(finds_the_hop(long_path("cubic", 100, 100), 90));
    assert_true(finds_the_hop(long_path("bbr", 2, 15), 0));
    assert_false(finds_the_hop(long_path("bbr", 0, 1), 0));
    assert_false(finds_the_hop(long_path("cubic", 2, 15), 0));
}

TEST(a_quota_or_a_hypervisor_is_named_and_a_spinning_thread_is_not)
{
    struct result result = two_hosts(1000);
    struct cpu_usage *cpu = &add_trial(&result, 300)->ends[END_SERVER].cpu;
    *cpu = (struct cpu_usage){ .worker_ns = known_u64(NS_PER_S / 10),
                               .throttled_ns = known_u64(NS_PER_S / 10 * 9) };
    assert_contains(expect_limit(&result, CAUSE_RECEIVER_CPU, CONFIDENCE_LIKELY)->advice, "quota");
    *cpu = (struct cpu_usage){ .worker_ns = known_u64(NS_PER_S / 10 * 3),
                               .steal_share = known_f64(0.6) };
    assert_contains(expect_limit(&result, CAUSE_RECEIVER_CPU, CONFIDENCE_LIKELY)->evidence,
                    "hypervisor");
    *cpu = (struct cpu_usage){ .worker_ns = known_u64(NS_PER_S), .spinning = true };
    expect_limit(&result, CAUSE_UNDETERMINED, CONFIDENCE_POSSIBLE);
    result_free(&result);
}

TEST(a_queue_suggests_a_narrow_link_and_its_absence_a_policer)
{
    for (uint64_t queue_ms = 0; queue_ms <= 5; queue_ms += 5) {
        struct result result = two_hosts(1000);
        add_trial(&result, 93);
        add_udp_step(&result, 60, 60, 0);
        add_udp_step(&result, 140, 95.7, queue_ms * NS_PER_MS);
        add_udp_step(&result, 190, 95.7, queue_ms * NS_PER_MS);
        expect_limit(&result, queue_ms ? CAUSE_NARROW_LINK : CAUSE_POLICER, CONFIDENCE_LIKELY);
        result_free(&result);
    }
}

TEST(a_limit_on_udp_alone_is_not_blamed_for_tcp)
{
    struct result result = two_hosts(1000);
    add_trial(&result, 500);
    add_udp_step(&result, 300, 10, 0);
    add_udp_step(&result, 20, 10, 0);
    expect_limit(&result, CAUSE_UNDETERMINED, CONFIDENCE_POSSIBLE);
    assert_false(result.summary.capacity_bits_per_second.known);
    result_free(&result);
}

TEST(counters_and_cards_give_their_warnings)
{
    struct result result = healthy();
    result.trials[0].ends[END_SERVER].interface.crc_errors = known_u64(17);
    expect_warning(&result, CAUSE_LINK_ERRORS, "eth0 on db2 counted 17");
    result = healthy();
    result.hosts[END_CLIENT].link.duplex = DUPLEX_MODE_HALF;
    expect_warning(&result, CAUSE_DUPLEX_MISMATCH, "web1 runs half duplex");
    result = healthy();
    result.hosts[END_CLIENT].link.kind = LINK_WIRELESS;
    expect_warning(&result, CAUSE_WIRELESS, "web1 is on Wi-Fi");
    result = healthy();
    result.trials[0].overlapping_tests = known_u64(2);
    expect_warning(&result, CAUSE_OVERLAPPING_TEST, "2 other tests");
    result = healthy();
    result.trials[0].still_rising = true;
    expect_warning(&result, CAUSE_TOO_SHORT, "still rising");
}

TEST(a_doubled_buffer_can_still_be_a_clamped_one)
{
    struct result result = healthy();
    result.spec.ends[END_CLIENT].send_buffer_bytes = known_u64(300 * KIB);
    result.hosts[END_CLIENT].limits.send_max_bytes = known_u64(208 * KIB);
    result.trials[0].ends[END_CLIENT].socket_end.send_buffer_bytes = known_u64(416 * KIB);
    expect_warning(&result, CAUSE_BUFFER_CLAMPED, "net.core.wmem_max=307200");
}

TEST(a_step_and_two_clusters_are_told_apart)
{
    static const double rates[][6] = { { 94, 93, 94, 30, 31, 30 }, { 94, 30, 93, 94, 31, 30 } };
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        struct result result = two_hosts(100);
        for (size_t t = 0; t < COUNT_OF(rates[i]); t++)
            add_trial(&result, rates[i][t]);
        expect_warning(&result, CAUSE_UNSTABLE, i == 0 ? "burst credit" : "two groups");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_link_gets_no_finding_and_on_a_lan_no_experiment),
        cmocka_unit_test(only_an_experiment_confirms),
        cmocka_unit_test(a_larger_buffer_that_does_not_help_clears_the_buffer),
        cmocka_unit_test(more_flows_stand_in_where_no_larger_buffer_is_granted),
        cmocka_unit_test(advice_speaks_the_language_of_that_host),
        cmocka_unit_test(a_peers_interface_name_cannot_add_to_a_command),
        cmocka_unit_test(without_limit_timers_the_window_is_inferred_from_samples),
        cmocka_unit_test(flows_that_loss_slows_by_chance_are_held_by_no_queue),
        cmocka_unit_test(on_a_long_path_the_lasting_flow_may_be_what_fills_the_hop),
        cmocka_unit_test(a_quota_or_a_hypervisor_is_named_and_a_spinning_thread_is_not),
        cmocka_unit_test(a_queue_suggests_a_narrow_link_and_its_absence_a_policer),
        cmocka_unit_test(a_limit_on_udp_alone_is_not_blamed_for_tcp),
        cmocka_unit_test(counters_and_cards_give_their_warnings),
        cmocka_unit_test(a_doubled_buffer_can_still_be_a_clamped_one),
        cmocka_unit_test(a_step_and_two_clusters_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
