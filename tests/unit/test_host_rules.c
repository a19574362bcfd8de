/* The causes that lie in the hosts, paced streams, and the safety of advice. */
#include "diagnose/advice.h"
#include "made_up.h"
#include "plan/write_size.h"

static const struct finding *found(struct result *result, enum cause cause)
{
    diagnose(result);
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].cause == cause)
            return &result->findings[i];
    return NULL;
}

static const struct finding *diagnosed(struct result *result, enum cause cause)
{
    diagnose(result);
    const struct finding *finding = findings_diagnosis(result->findings, result->finding_count);
    assert_non_null(finding);
    assert_string_equal(name_of(&cause_names, finding->cause), name_of(&cause_names, cause));
    return finding;
}

static struct trial *run_next(struct result *result, enum change expected, double mbit)
{
    struct experiment_plan plan;
    summarize(result);
    assert_true(experiment_choose(result, &plan));
    assert_int_equal(plan.change, expected);
    return add_experiment(result, plan.change, &plan.spec, mbit);
}

/* The receiver has the rate that the trial was made with. No host drops any. */
static void send_datagrams(struct trial *trial, enum end sender, double mbit)
{
    struct observation *from = &trial->ends[sender], *to = &trial->ends[other_end(sender)];
    from->totals.sent_bytes = from->steady.totals.sent_bytes = round_u64(mbit * 1e6 / 8);
    from->totals.sent_datagrams = from->totals.sent_bytes / 1472;
    from->interface.queue_drops = known_u64(0);
    to->totals.received_datagrams = to->totals.received_bytes / 1472;
    to->datagrams.missing = known_u64(from->totals.sent_datagrams - to->totals.received_datagrams);
    to->datagrams.socket_drops = known_u64(0);
}

static struct result paced_udp(uint64_t card_mbit, uint64_t asked_mbit, double mbit)
{
    struct result result = two_hosts(card_mbit);
    result.spec.transport = TRANSPORT_UDP;
    result.spec.rate_bits_per_second = known_u64(asked_mbit * MBIT);
    send_datagrams(add_trial(&result, mbit), END_CLIENT, (double)asked_mbit);
    return result;
}

TEST(a_rate_that_arrives_is_healthy_and_keeps_its_share_of_the_ceiling)
{
    struct result result = paced_udp(100, 5, 5);
    assert_int_equal(found(&result, CAUSE_RATE_LIMIT)->role, ROLE_WARNING);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_near(result.summary.share.value, 0.052, 0.001);
    result.trials[0].ends[END_SERVER].datagrams.jitter_ns = known_u64(45 * NS_PER_MS);
    assert_contains(diagnosed(&result, CAUSE_RATE_LIMIT)->headline, "jitter");
    assert_int_equal(result.summary.verdict, VERDICT_DEGRADED);
    result_free(&result);
}

TEST(a_paced_stream_that_loses_is_not_healthy)
{
    struct result result = paced_udp(100, 50, 48.5);
    assert_int_equal(found(&result, CAUSE_RATE_LIMIT)->role, ROLE_WARNING);
    assert_int_equal(result.summary.verdict, VERDICT_DEGRADED);
    result_free(&result);

    result = paced_udp(20, 100, 19.1);
    assert_contains(diagnosed(&result, CAUSE_RATE_LIMIT)->headline, "More was offered");
    assert_int_equal(result.summary.verdict, VERDICT_RED_FLAG);
    assert_near(result.summary.share.value, 1, 0.01);
    result_free(&result);
}

/* Paced UDP beside two other tests finds a third of the link. */
TEST(tests_into_one_host_come_to_no_more_than_all_of_it)
{
    static const struct {
        uint64_t card_mbit;
        const char *sum;
    } cases[] = { { 100, "% of the link's 100 Mbit/s." }, { 0, "Together they come to 9" } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result result = two_hosts(cases[i].card_mbit);
        struct observation *const to = &add_trial(&result, 20)->ends[END_SERVER];
        to->interface.received_bytes =
            known_u64(round_u64(98e6 / 8 * seconds_of(to->steady.length_ns)));
        add_udp_step(&result, 20, 20, 0);
        add_udp_step(&result, 60, 33, 20 * NS_PER_MS);
        add_udp_step(&result, 90, 33, 20 * NS_PER_MS);
        assert_contains(found(&result, CAUSE_CROSS_TRAFFIC)->evidence, cases[i].sum);
        result_free(&result);
    }
}

TEST(a_figure_just_above_the_ceiling_is_all_of_it)
{
    struct result result = two_hosts(100);
    add_trial(&result, 95);
    diagnose(&result);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_near(result.summary.share.value, 1, 0);
    result_free(&result);
}

TEST(loss_is_placed_and_given_for_each_direction)
{
    struct result result = two_hosts(100);
    result.spec.transport = TRANSPORT_UDP;
    result.spec.direction = DIRECTION_BOTH;
    result.spec.rate_bits_per_second = known_u64(50 * MBIT);
    struct trial *trial = add_trial(&result, 45);
    send_datagrams(trial, END_CLIENT, 45);
    send_datagrams(trial, END_SERVER, 50);
    trial->ends[END_SERVER].interface.queue_drops = known_u64(100);
    trial->ends[END_CLIENT].datagrams.socket_drops = known_u64(24);
    assert_contains(found(&result, CAUSE_RATE_LIMIT)->evidence,
                    "100 in the sender's own queue, 300 on the path, 24 in the receiving host");
    const struct datagram_summary *datagrams = &result.summary.datagrams;
    assert_near(datagrams->forward_loss_share.value, 0, 0.001);
    assert_near(datagrams->reverse_loss_share.value, 0.1, 0.001);
    assert_int_equal(datagrams->lost_on_path.value, 300);
    result_free(&result);
}

/* The receiver drops 5% of 300 Mbit/s. */
static struct result overflowing_socket(uint64_t buffer_bytes)
{
    struct result result = paced_udp(1000, 300, 285);
    struct observation *to = &result.trials[0].ends[END_SERVER];
    result.hosts[END_SERVER].limits.receive_max_bytes = known_u64(212992);
    to->datagrams.socket_drops = to->datagrams.missing;
    to->socket_end.receive_buffer_bytes = known_u64(2 * buffer_bytes);
    return result;
}

TEST(a_larger_buffer_confirms_that_the_socket_drops)
{
    struct result result = overflowing_socket(8 * KIB);
    result.spec.ends[END_SERVER].receive_buffer_bytes = known_u64(8 * KIB);
    assert_int_equal(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->confidence, CONFIDENCE_LIKELY);
    struct trial *larger = run_next(&result, CHANGE_LARGER_BUFFER, 300);
    assert_int_equal(result.experiments[0].spec.ends[END_SERVER].receive_buffer_bytes.value,
                     212992);
    send_datagrams(larger, END_CLIENT, 300);
    larger->ends[END_SERVER].socket_end.receive_buffer_bytes = known_u64(425984);
    assert_int_equal(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->confidence, CONFIDENCE_CONFIRMED);
    result_free(&result);
}

TEST(a_buffer_is_ample_by_its_size_whatever_the_limit)
{
    struct result result = overflowing_socket(16 * MIB);
    assert_contains(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->advice, "is ample");
    result.trials[0].ends[END_SERVER].socket_end.receive_buffer_bytes = known_u64(64 * KIB);
    result.hosts[END_SERVER].limits.receive_max_bytes = known_u64(64 * MIB);
    assert_string_equal(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->advice,
                        "Ask for a larger one with `--buffer 4096K`.");
    result_free(&result);
}

TEST(a_buffer_that_a_larger_one_cured_was_not_ample)
{
    struct result result = overflowing_socket(8 * MIB);
    result.spec.ends[END_SERVER].receive_buffer_bytes = known_u64(8 * MIB);
    result.hosts[END_SERVER].limits.receive_max_bytes = known_u64(64 * MIB);
    struct trial *const larger = run_next(&result, CHANGE_LARGER_BUFFER, 300);
    send_datagrams(larger, END_CLIENT, 300);
    larger->ends[END_SERVER].socket_end.receive_buffer_bytes = known_u64(64 * MIB);
    assert_contains(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->advice, "`--buffer 32768K`");
    result_free(&result);
}

TEST(the_hypervisor_is_blamed_only_if_it_took_more_than_the_wait_for_a_core)
{
    struct result result = two_hosts(1000);
    struct cpu_usage *const cpu = &add_trial(&result, 300)->ends[END_CLIENT].cpu;
    cpu->worker_ns = known_u64(20 * NS_PER_MS);
    cpu->worker_wait_ns = known_u64(900 * NS_PER_MS);
    cpu->steal_share = known_f64(0.07);
    assert_contains(diagnosed(&result, CAUSE_SENDER_CPU)->advice, "Free a core");
    cpu->worker_ns = known_u64(400 * NS_PER_MS);
    cpu->worker_wait_ns = known_u64(50 * NS_PER_MS);
    cpu->steal_share = known_f64(0.55);
    assert_contains(diagnosed(&result, CAUSE_SENDER_CPU)->advice, "cores of its own");
    result_free(&result);
}

TEST(the_socket_the_backlog_the_ring_and_a_busy_reader_are_told_apart)
{
    struct result result = overflowing_socket(212992);
    struct observation *to = &result.trials[0].ends[END_SERVER];
    struct experiment_plan plan;
    assert_contains(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->advice, "rmem_max=4194304");
    assert_false(experiment_choose(&result, &plan));
    to->cpu.worker_ns = known_u64(NS_PER_S);
    diagnosed(&result, CAUSE_RECEIVER_CPU);
    to->cpu.worker_ns = to->datagrams.socket_drops = known_u64(0);
    to->stack.backlog_drops = to->interface.receive_drops = to->datagrams.missing;
    assert_contains(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->headline, "backlog");
    to->stack.backlog_drops = known_u64(0);
    to->interface.ring_drops = to->interface.receive_errors = to->datagrams.missing;
    assert_contains(diagnosed(&result, CAUSE_RECEIVE_BUFFER)->advice, "`ethtool -g eth0`");
    assert_null(found(&result, CAUSE_LINK_ERRORS));
    result_free(&result);
}

static struct result unscaled(uint64_t card_mbit, double mbit, enum answer at_server)
{
    struct result result = two_hosts(card_mbit);
    struct tcp_state *tcp = &add_trial(&result, mbit)->ends[END_CLIENT].tcp;
    tcp->window_scaling = ANSWER_NO;
    tcp->busy_ns = tcp->window_limited_ns = known_u64(NS_PER_S);
    result.hosts[END_CLIENT].limits.window_scaling = ANSWER_YES;
    result.hosts[END_SERVER].limits.window_scaling = at_server;
    return result;
}

TEST(missing_window_scaling_is_traced_to_an_end_or_a_box)
{
    struct result result = unscaled(1000, 80, ANSWER_NO);
    const struct finding *finding = diagnosed(&result, CAUSE_TCP_OPTIONS);
    assert_int_equal(finding->end, END_SERVER);
    assert_string_equal(finding->advice, "On db2: `sysctl -w net.ipv4.tcp_window_scaling=1`");
    run_next(&result, CHANGE_MORE_FLOWS, 320);
    assert_int_equal(diagnosed(&result, CAUSE_TCP_OPTIONS)->confidence, CONFIDENCE_CONFIRMED);
    result_free(&result);

    result = unscaled(1000, 80, ANSWER_YES);
    finding = diagnosed(&result, CAUSE_TCP_OPTIONS);
    assert_int_equal(finding->end, END_PATH);
    assert_null(strstr(finding->advice, "sysctl"));
    result_free(&result);
}

TEST(a_missing_option_that_holds_nothing_back_is_a_warning)
{
    struct result result = unscaled(1000, 20, ANSWER_NO);
    assert_int_equal(found(&result, CAUSE_TCP_OPTIONS)->role, ROLE_WARNING);
    result_free(&result);
    result = unscaled(1000, 80, ANSWER_NO);
    run_next(&result, CHANGE_MORE_FLOWS, 80);
    assert_int_equal(found(&result, CAUSE_TCP_OPTIONS)->role, ROLE_WARNING);
    result_free(&result);
}

TEST(a_fast_card_on_a_gigabit_port_is_not_told_to_check_its_cable)
{
    struct result result = two_hosts(1000);
    struct link *link = &result.hosts[END_CLIENT].link;
    add_trial(&result, 940);
    link->supported_bits_per_second = known_u64(2500 * MBIT);
    assert_null(found(&result, CAUSE_LINK_SPEED));
    link->partner_bits_per_second = known_u64(1000 * MBIT);
    result.criteria.link_bits_per_second = known_u64(2500 * MBIT);
    assert_null(strstr(diagnosed(&result, CAUSE_LINK_SPEED)->advice, "cable"));
    link->partner_bits_per_second = known_u64(2500 * MBIT);
    assert_contains(diagnosed(&result, CAUSE_LINK_SPEED)->advice, "cable");
    result_free(&result);
}

TEST(loss_both_ways_is_no_duplex_mismatch_on_a_radio_or_above_fast_ethernet)
{
    static const struct {
        double mbit;
        enum link_kind kind;
        bool mismatch;
    } cases[] = { { 90, LINK_ETHERNET, true },
                  { 90, LINK_WIRELESS, false },
                  { 900, LINK_ETHERNET, false } };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const double mbit = cases[i].mbit;
        struct result result = two_hosts(round_u64(mbit / 0.9));
        result.hosts[END_CLIENT].link.kind = cases[i].kind;
        add_trial(&result, mbit / 3);
        add_udp_step(&result, mbit / 2, mbit / 2, 0);
        add_udp_step(&result, mbit, mbit, 0);
        struct spec both = result.experiments[0].spec;
        both.direction = DIRECTION_BOTH;
        struct trial *trial = add_experiment(&result, CHANGE_BOTH_WAYS, &both, mbit / 4);
        send_datagrams(trial, END_CLIENT, mbit / 2);
        send_datagrams(trial, END_SERVER, mbit / 2);
        assert_int_equal(found(&result, CAUSE_DUPLEX_MISMATCH) != NULL, cases[i].mismatch);
        result_free(&result);
    }
}

/* Answers the search for the MTU as a path that passes datagrams up to that size. */
static struct result large_datagrams(uint64_t most_bytes)
{
    struct result result = paced_udp(100, 5, 0);
    struct experiment_plan plan;
    result.spec.ends[END_CLIENT].send_bytes = known_u64(63 * KIB);
    for (summarize(&result); experiment_choose(&result, &plan); summarize(&result))
        add_experiment(&result, plan.change, &plan.spec,
                       plan.spec.ends[END_CLIENT].send_bytes.value <= most_bytes);
    return result;
}

TEST(a_datagram_that_overflows_a_queue_is_no_black_hole)
{
    struct result result = large_datagrams(58000);
    assert_contains(diagnosed(&result, CAUSE_SHALLOW_QUEUE)->headline,
                    "larger than the path's queue");
    assert_non_null(found(&result, CAUSE_FRAGMENTATION));
    assert_null(found(&result, CAUSE_MTU_BLACK_HOLE));
    result_free(&result);
    result = large_datagrams(1472);
    assert_contains(diagnosed(&result, CAUSE_FRAGMENTATION)->headline, "drops fragments");
    result_free(&result);
    result = large_datagrams(1372);
    assert_contains(diagnosed(&result, CAUSE_MTU_BLACK_HOLE)->advice, "mtu 1400");
    result_free(&result);
}

static struct finding advised(const struct result *result, enum remedy remedy, uint64_t value)
{
    struct finding finding = { 0 };
    advise(&finding, result, END_CLIENT, remedy, value);
    return finding;
}

#define assert_advice(result, remedy, value, words)                                                \
    do {                                                                                           \
        const struct finding finding_ = advised(result, remedy, value);                            \
        assert_contains(finding_.advice, words);                                                   \
    } while (0)

static struct opt_u64 write_size_with(uint64_t limit_bytes, uint64_t rtt_ns, struct opt_u64 asked)
{
    struct result result = two_hosts(1000);
    result.hosts[END_CLIENT].limits.send_auto_bytes = known_u64(limit_bytes);
    result.spec.ends[END_CLIENT].send_bytes = asked;
    choose_write_sizes(&result, rtt_ns);
    return result.spec.ends[END_CLIENT].send_bytes;
}

TEST(only_a_small_send_buffer_that_can_bind_gets_ordinary_writes)
{
    assert_int_equal(write_size_with(80 * KIB, 16 * NS_PER_MS, UNKNOWN_U64).value, 16 * KIB);
    assert_int_equal(write_size_with(80 * KIB, 16 * NS_PER_MS, known_u64(MIB)).value, MIB);
    assert_false(write_size_with(4 * MIB, 100 * NS_PER_MS, UNKNOWN_U64).known);
    assert_false(write_size_with(MIB, 50 * NS_PER_US, UNKNOWN_U64).known);
}

TEST(advice_keeps_other_fields_and_lowers_no_limit)
{
    struct result result = two_hosts(1000);
    struct host *host = &result.hosts[END_CLIENT];
    assert_advice(&result, REMEDY_RECEIVE_BUFFER, MIB,
                  "\"$(cut -f1,2 /proc/sys/net/ipv4/tcp_rmem) 1048576\"` (unless it is higher");
    host->limits.receive_setting =
        (struct buffer_setting){ known_u64(8192), known_u64(87380), known_u64(6 * MIB) };
    host->limits.receive_auto_bytes = known_u64(87380);
    assert_advice(&result, REMEDY_RECEIVE_BUFFER, 8 * MIB, "tcp_rmem='8192 87380 8388608'`");
    assert_advice(&result, REMEDY_RECEIVE_BUFFER, MIB, "high enough");
    TEXT_COPY(host->system, "FreeBSD");
    host->limits.send_max_bytes = known_u64(64 * MIB);
    assert_advice(&result, REMEDY_SEND_BUFFER, MIB, "`sysctl net.inet.tcp.sendbuf_max=1048576`");
    assert_advice(&result, REMEDY_LOSS_TOLERANT_TCP, 0, "until it is restarted");
}

TEST(advice_warns_of_what_else_a_command_does)
{
    struct result result = two_hosts(1000);
    struct host *host = &result.hosts[END_CLIENT];
    assert_advice(&result, REMEDY_SHAPE, 95 * MBIT,
                  "rate 95000000bit burst 11875 latency 20ms` (replaces");
    assert_advice(&result, REMEDY_NEGOTIATE, 0, "takes the link down");
    TEXT_COPY(host->link.queue, "htb");
    host->limits.has_bbr = ANSWER_NO;
    assert_null(strchr(advised(&result, REMEDY_SHAPE, 95 * MBIT).advice, '`'));
    assert_null(strchr(advised(&result, REMEDY_LOSS_TOLERANT_TCP, 0).advice, '`'));
    assert_null(strchr(advised(&result, REMEDY_SET_MTU, 576).advice, '`'));
    host->link.kind = LINK_VIRTUAL;
    assert_advice(&result, REMEDY_SET_MTU, 1400, "`ip link set eth0 mtu 1400`");
    assert_null(strchr(advised(&result, REMEDY_SET_MTU, 9000).advice, '`'));
}

TEST(a_command_is_never_cut_short)
{
    const struct result result = two_hosts(1000);
    for (size_t used = 0; used < sizeof((struct finding *)0)->advice; used++) {
        struct finding finding = { 0 };
        memset(finding.advice, 'x', used);
        advise(&finding, &result, END_CLIENT, REMEDY_SEND_MAX, MIB);
        assert_true(!strchr(finding.advice, '`') || strstr(finding.advice, "=1048576`"));
    }
}

TEST(a_core_that_holds_back_a_fast_card_is_tried_with_enough_flows_to_fill_it)
{
    struct result result = two_hosts(100000);
    result.hosts[END_CLIENT].cpu_count = result.hosts[END_SERVER].cpu_count = known_u64(32);
    struct observation *ends = add_trial(&result, 12000)->ends;
    ends[END_CLIENT].cpu.worker_ns = known_u64(NS_PER_S);
    ends[END_SERVER].cpu.worker_ns = known_u64(NS_PER_S / 10);
    ends[END_CLIENT].steady.sent_segments = known_u64(1000000);
    ends[END_CLIENT].steady.retransmitted_segments = known_u64(0);
    run_next(&result, CHANGE_MORE_FLOWS, 94000);
    assert_int_equal(result.experiments[0].spec.streams, 10);
    const struct finding *finding = diagnosed(&result, CAUSE_SENDER_CPU);
    assert_contains(finding->evidence, "ran at 94 Gbit/s. That fills the link");
    assert_contains(finding->advice, "--streams 10");
    result_free(&result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_that_arrives_is_healthy_and_keeps_its_share_of_the_ceiling),
        cmocka_unit_test(a_paced_stream_that_loses_is_not_healthy),
        cmocka_unit_test(tests_into_one_host_come_to_no_more_than_all_of_it),
        cmocka_unit_test(a_figure_just_above_the_ceiling_is_all_of_it),
        cmocka_unit_test(loss_is_placed_and_given_for_each_direction),
        cmocka_unit_test(a_larger_buffer_confirms_that_the_socket_drops),
        cmocka_unit_test(a_buffer_is_ample_by_its_size_whatever_the_limit),
        cmocka_unit_test(a_buffer_that_a_larger_one_cured_was_not_ample),
        cmocka_unit_test(the_hypervisor_is_blamed_only_if_it_took_more_than_the_wait_for_a_core),
        cmocka_unit_test(the_socket_the_backlog_the_ring_and_a_busy_reader_are_told_apart),
        cmocka_unit_test(missing_window_scaling_is_traced_to_an_end_or_a_box),
        cmocka_unit_test(a_missing_option_that_holds_nothing_back_is_a_warning),
        cmocka_unit_test(a_fast_card_on_a_gigabit_port_is_not_told_to_check_its_cable),
        cmocka_unit_test(loss_both_ways_is_no_duplex_mismatch_on_a_radio_or_above_fast_ethernet),
        cmocka_unit_test(a_datagram_that_overflows_a_queue_is_no_black_hole),
        cmocka_unit_test(only_a_small_send_buffer_that_can_bind_gets_ordinary_writes),
        cmocka_unit_test(advice_keeps_other_fields_and_lowers_no_limit),
        cmocka_unit_test(advice_warns_of_what_else_a_command_does),
        cmocka_unit_test(a_command_is_never_cut_short),
        cmocka_unit_test(a_core_that_holds_back_a_fast_card_is_tried_with_enough_flows_to_fill_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
