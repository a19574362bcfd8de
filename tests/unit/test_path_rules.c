/* The rules for faults of the path, each with the experiments that it asks for, on a path that is
 * worked out by arithmetic. */
#include "diagnose/udp_ramp.h"
#include "made_up.h"

#define UDP_EFFICIENCY (1472.0 / 1538)
#define TCP_EFFICIENCY (1448.0 / 1538)

/* Rates are in Mbit/s on the wire, and 0 is no such limit. */
struct model {
    double hop;
    double queue_bytes; /* of the hop; without one it is a policer */
    double bucket_bytes;
    double packets_per_second;
    double each_flow;
    double udp_only;
    double others;
    double loss;
    double bit_error_loss; /* of full TCP segments, and less of smaller ones */
    double odd_flow_loss;  /* of every second flow */
    double jitter_ms;
    double tcp; /* what one TCP flow gets */
    double tcp_loss;
    uint64_t timeout_segments; /* that one light TCP flow sends again */
};

static double or_unlimited(double limit)
{
    return limit > 0 ? limit : INFINITY;
}

static double arriving(const struct model *path, const struct spec *spec, double offered,
                       double frame_bytes)
{
    const struct end_spec *sender = &spec->ends[END_CLIENT];
    if (sender->burst_calls > 0) {
        const double bytes = (double)sender->burst_calls * frame_bytes;
        const double peak = PACER_CATCH_UP * or_unlimited((double)spec->rate_bits_per_second.value /
                                                          1e6 / UDP_EFFICIENCY);
        return offered * fmin((path->queue_bytes + path->bucket_bytes) / bytes +
                                  or_unlimited(path->hop) / fmin(peak, 1000),
                              1);
    }
    double rate = fmin(offered, or_unlimited(path->udp_only));
    rate = fmin(rate, or_unlimited(path->each_flow) * (double)spec->streams);
    rate = fmin(rate, or_unlimited(path->packets_per_second) * frame_bytes * 8 / 1e6);
    return fmin(rate, or_unlimited(path->hop) * rate / (rate + path->others));
}

static void add_flow(struct observation *seen, double bytes, uint64_t port)
{
    struct flow_figures *flow = LIST_GROW(seen->flows, seen->flow_count);
    assert_non_null(flow);
    *flow = (struct flow_figures){ .local_port = known_u64(port),
                                   .bytes = round_u64(bytes),
                                   .steady_bytes = round_u64(bytes) };
}

static void run_udp(const struct model *path, const struct spec *spec, struct trial *trial)
{
    const struct end_spec *sender = &spec->ends[END_CLIENT];
    const double payload = (double)sender->send_bytes.value, frame = payload + 66;
    const double seconds = seconds_of(spec->duration_ns);
    const double per_second =
        sender->burst_calls > 0
            ? (double)sender->burst_calls / seconds_of(sender->burst_interval_ns)
            : (double)spec->rate_bits_per_second.value / 8 / payload;
    const double offered = per_second * frame * 8 / 1e6,
                 passed = arriving(path, spec, offered, frame);
    const bool queued =
        path->queue_bytes > 0 && offered + path->others > path->hop && passed < offered;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        struct observation *from = &trial->ends[end], *to = &trial->ends[other_end(end)];
        if (!spec_sends(spec, end))
            continue;
        double arrived = 0;
        for (uint64_t i = 0; i < spec->streams; i++) {
            const double sent = per_second * seconds / (double)spec->streams;
            const double kept = sent * passed / offered * (1 - path->loss) *
                                (1 - (i % 2 ? path->odd_flow_loss : 0));
            add_flow(from, sent * payload, 40000 + i);
            add_flow(to, kept * payload, 12865);
            arrived += kept;
        }
        from->totals.sent_datagrams = round_u64(per_second * seconds);
        from->totals.sent_bytes = round_u64(per_second * seconds * payload);
        to->totals.received_datagrams = round_u64(arrived);
        to->totals.received_bytes = round_u64(arrived * payload);
        to->stack.udp_buffer_drops = known_u64(0);
        to->datagrams.missing = known_u64(round_u64(per_second * seconds - arrived));
        to->datagrams.queue_delay_ns = known_u64(
            round_u64(path->jitter_ms * 1e6 + (queued ? path->queue_bytes * 8e3 / path->hop : 0)));
    }
    for (size_t end = 0; end < END_COUNT; end++) {
        trial->ends[end].elapsed_ns = trial->ends[end].steady.length_ns = spec->duration_ns;
        trial->ends[end].steady.totals = trial->ends[end].totals;
    }
}

/* Paced flows, which overflow nothing. */
static void run_light_tcp(const struct model *path, const struct spec *spec, struct trial *trial)
{
    const double bytes = (double)spec->rate_bits_per_second.value / 8;
    const double segments = bytes * seconds_of(spec->duration_ns) /
                            (double)spec->ends[END_CLIENT].send_bytes.value / (double)spec->streams;
    struct observation *from = &trial->ends[END_CLIENT];
    fill_trial(trial, spec, bytes * 8 / 1e6);
    for (uint64_t i = 0; i < spec->streams; i++) {
        add_flow(from, bytes / (double)spec->streams, 40000 + i);
        struct flow_figures *flow = &from->flows[i];
        const double size_share = ((double)spec->ends[END_CLIENT].send_bytes.value + 52) / 1500;
        const double lost = segments * (path->loss + size_share * path->bit_error_loss +
                                        (i % 2 ? path->odd_flow_loss : 0));
        flow->sent_segments = known_u64(round_u64(segments));
        flow->retransmitted_segments =
            known_u64(round_u64(lost) + (i == 0 ? path->timeout_segments : 0));
        from->steady.sent_segments = opt_sum(from->steady.sent_segments, flow->sent_segments);
        from->steady.retransmitted_segments =
            opt_sum(from->steady.retransmitted_segments, flow->retransmitted_segments);
    }
}

static void run_tcp(const struct model *path, const struct spec *spec, struct trial *trial)
{
    const double frame = (double)u64_or(spec->ends[END_CLIENT].mss_bytes, 1448) + 90;
    const double most = fmin(fmin(or_unlimited(path->hop) - path->others, 1000),
                             or_unlimited(path->packets_per_second) * frame * 8 / 1e6);
    const struct opt_u64 pace = spec->ends[END_CLIENT].pacing_bytes_per_second;
    const bool smooth = pace.known && path->loss + path->bit_error_loss <= 0;
    const double wanted = smooth ? (double)pace.value * 8 / 1e6 : path->tcp * (double)spec->streams;
    const double wire = fmin(wanted, most), packets = wire * 1e6 / 8 / frame;
    fill_trial(trial, spec, wire * (frame - 90) / frame);
    struct observation *from = &trial->ends[END_CLIENT];
    from->tcp.mss_bytes = known_u64(round_u64(frame - 90));
    from->steady.sent_segments = known_u64(round_u64(packets));
    from->steady.retransmitted_segments =
        known_u64(smooth ? 0 : round_u64(packets * path->tcp_loss));
    const double queue_ns =
        wire >= 0.95 * most && path->hop > 0 ? path->queue_bytes * 6e3 / path->hop : 0;
    trial->delays.forward_growth_ns = known_u64(round_u64(queue_ns + path->jitter_ms * 1e6));
    for (uint64_t i = 0; i < spec->streams; i++)
        add_flow(&trial->ends[END_SERVER], wire * TCP_EFFICIENCY * 1e6 / 8 / (double)spec->streams,
                 12865);
}

static struct result diagnosed(struct model path, bool routed)
{
    struct result result = two_hosts(1000);
    struct experiment_plan plan;
    struct error err;
    result.hosts[END_CLIENT].link.peer_on_link = answer_of(!routed);
    run_tcp(&path, &result.spec, add_trial(&result, 0));
    for (summarize(&result); experiment_choose(&result, &plan); summarize(&result)) {
        assert_in_range(result.experiment_count, 0, 16);
        assert_int_equal(spec_validate(&plan.spec, &err), 0);
        struct trial *trial = add_experiment(&result, plan.change, &plan.spec, 0);
        (transport_is_datagram(plan.spec.transport) ? run_udp
         : plan.change == CHANGE_MANY_PATHS         ? run_light_tcp
                                                    : run_tcp)(&path, &plan.spec, trial);
    }
    diagnose(&result);
    return result;
}

static void expect(struct model path, const char *diagnosis, const char *words)
{
    struct result result = diagnosed(path, false);
    const struct finding *found = findings_diagnosis(result.findings, result.finding_count);
    char text[sizeof found->headline + sizeof found->evidence + sizeof found->advice];
    assert_non_null(found);
    TEXT_FORMAT(text, "%s, %s", name_of(&cause_names, found->cause),
                name_of(&confidence_names, found->confidence));
    assert_string_equal(text, diagnosis);
    TEXT_FORMAT(text, "%s %s %s", found->headline, found->evidence, found->advice);
    assert_contains(text, words);
    result_free(&result);
}

static const struct model narrow = {
    .hop = 100, .queue_bytes = 200e3, .tcp = 100, .tcp_loss = 0.001
};
static const struct model policed = {
    .hop = 30, .bucket_bytes = 100e3, .tcp = 20, .tcp_loss = 0.03
};
static const struct model shallow = {
    .hop = 170, .queue_bytes = 14e3, .tcp = 90, .tcp_loss = 0.003
};
static const struct model few_packets = { .packets_per_second = 17000,
                                          .tcp = 1000,
                                          .tcp_loss = 0.003 };

TEST(a_narrow_hop_is_confirmed_once_packets_and_flows_are_ruled_out)
{
    expect(narrow, "narrow-link, confirmed", "about 100 Mbit/s");
}

TEST(a_policer_lets_a_burst_through_and_a_shallow_queue_does_not)
{
    expect(policed, "policer, confirmed", "exceeds 30 Mbit/s");
    expect(shallow, "shallow-queue, confirmed", "holds about 13.7 KiB");
}

TEST(jitter_that_hides_a_shallow_queue_leaves_both_causes_named)
{
    struct model path = shallow;
    path.jitter_ms = 3;
    expect(path, "shallow-queue, likely", "a policer with a bucket that small");
    path = policed;
    path.jitter_ms = 3;
    expect(path, "policer, confirmed", "exceeds 30 Mbit/s");
}

TEST(a_plateau_may_count_packets_or_flows)
{
    expect(few_packets, "packet-rate, confirmed", "17,000 packets a second");
    expect((struct model){ .each_flow = 60, .bucket_bytes = 200e3, .tcp = 57, .tcp_loss = 0.02 },
           "per-flow-limit, confirmed", "--streams 4");
}

TEST(a_limit_on_udp_leaves_tcp_to_show_the_hop)
{
    struct model path = narrow;
    path.udp_only = 9;
    expect(path, "narrow-link, likely", "only TCP could tell");
}

TEST(without_udp_even_spacing_tells_a_shallow_queue_from_loss)
{
    struct model path = {
        .hop = 300, .queue_bytes = 10e3, .udp_only = 2, .tcp = 15, .tcp_loss = 0.01
    };
    expect(path, "shallow-queue, likely", "spaced evenly");
    path.loss = path.tcp_loss;
    expect(path, "loss, likely", "paced TCP flows lost 0.96% too");
}

TEST(without_udp_light_tcp_flows_find_a_bad_path)
{
    expect((struct model){ .odd_flow_loss = 0.015, .udp_only = 1, .tcp = 18, .tcp_loss = 0.015 },
           "bad-path, likely", "TCP ports on web1");
}

TEST(bit_errors_that_spare_small_packets_are_still_loss)
{
    expect((struct model){ .bit_error_loss = 0.015, .udp_only = 0.2, .tcp = 2, .tcp_loss = 0.015 },
           "loss, likely", "TCP sent 1.");
}

TEST(one_flows_timeout_makes_no_bad_path)
{
    struct model path = narrow;
    path.udp_only = 2;
    path.timeout_segments = 60;
    struct result result = diagnosed(path, true);
    const struct experiment *last = &result.experiments[result.experiment_count - 1];
    assert_true(last->change == CHANGE_MANY_PATHS && last->spec.transport == TRANSPORT_TCP);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_int_equal(result.finding_count, 0);
    result_free(&result);
}

TEST(loss_on_every_flow_is_loss_and_on_some_a_bad_path)
{
    expect((struct model){ .loss = 0.015, .tcp = 18, .tcp_loss = 0.015 }, "loss, confirmed",
           "1.5%");
    expect((struct model){ .odd_flow_loss = 0.015, .tcp = 18, .tcp_loss = 0.015 },
           "bad-path, confirmed", "6 of 12");
}

TEST(a_window_that_the_queue_could_hold_did_not_overflow_it)
{
    const struct model path = {
        .hop = 9, .queue_bytes = 50e3, .odd_flow_loss = 0.01, .tcp = 3, .tcp_loss = 0.01
    };
    struct result result = diagnosed(path, true);
    const struct finding *found = findings_diagnosis(result.findings, result.finding_count);
    assert_non_null(found);
    assert_int_equal(found->cause, CAUSE_BAD_PATH);
    result_free(&result);
}

TEST(a_hop_that_yields_more_to_a_larger_offer_is_shared)
{
    struct model path = narrow;
    path.others = 40;
    expect(path, "cross-traffic, likely", "about 40 Mbit/s of a hop of 100 Mbit/s");
}

TEST(one_spoilt_step_does_not_make_a_hop_shared)
{
    struct result result = two_hosts(0);
    add_trial(&result, 14.3);
    add_udp_step(&result, 9, 9, 0);
    add_udp_step(&result, 22, 14.1, 20 * NS_PER_MS);
    add_udp_step(&result, 28, 14.6, 20 * NS_PER_MS);
    add_udp_step(&result, 35, 14.6, 20 * NS_PER_MS);
    diagnose(&result);
    assert_near(result.summary.capacity_bits_per_second.value, 14.6e6 / UDP_EFFICIENCY, 1e4);
    result_free(&result);
}

TEST(a_step_that_neither_lost_nor_queued_met_no_limit)
{
    struct result result = two_hosts(100);
    add_trial(&result, 18);
    add_udp_step(&result, 9, 9, 0);
    add_udp_step(&result, 16, 14.5, 0);
    const struct flow_metrics test =
        metrics_of(&result, &result.spec, result.trials, 1, END_CLIENT);
    assert_int_equal(ramp_of(&result, END_CLIENT, &test).overflow, OVERFLOW_DROPPED);
    result.experiments[1].trial.ends[END_SERVER].datagrams.missing = known_u64(0);
    assert_int_equal(ramp_of(&result, END_CLIENT, &test).overloads, 0);
    result_free(&result);
}

static size_t overloads_with_sender_behind(uint64_t queue_ns, uint64_t buffer_bytes)
{
    struct result result = two_hosts(100);
    add_trial(&result, 18);
    add_udp_step(&result, 11, 11, NS_PER_MS);
    add_udp_step(&result, 65, 65, queue_ns);
    result.experiments[1].spec.rate_bits_per_second = known_u64(94 * MBIT);
    result.experiments[1].trial.ends[END_CLIENT].socket_end.send_buffer_bytes =
        known_u64(buffer_bytes);
    const struct flow_metrics test =
        metrics_of(&result, &result.spec, result.trials, 1, END_CLIENT);
    const size_t overloads = ramp_of(&result, END_CLIENT, &test).overloads;
    result_free(&result);
    return overloads;
}

TEST(only_a_queue_that_could_block_the_sender_explains_its_falling_behind)
{
    assert_int_equal(overloads_with_sender_behind(3 * NS_PER_MS, 208 * KIB), 0);
    assert_int_equal(overloads_with_sender_behind(3 * NS_PER_MS, 32 * KIB), 1);
    assert_int_equal(overloads_with_sender_behind(15 * NS_PER_MS, 208 * KIB), 1);
}

TEST(a_stall_in_the_light_step_does_not_turn_a_queue_into_a_policer)
{
    struct result result = two_hosts(100);
    add_trial(&result, 18.4);
    add_udp_step(&result, 11, 11, 10 * NS_PER_MS);
    add_udp_step(&result, 27, 19.1, 20 * NS_PER_MS);
    add_udp_step(&result, 38, 19.1, 20 * NS_PER_MS);
    add_udp_step(&result, 10, 6.5, 10 * NS_PER_MS);
    struct experiment *const bursts = &result.experiments[3];
    bursts->change = CHANGE_BURSTS;
    bursts->spec.rate_bits_per_second = known_u64(76 * MBIT);
    bursts->spec.ends[END_CLIENT].burst_calls = 150;
    diagnose(&result);
    assert_int_equal(findings_diagnosis(result.findings, result.finding_count)->cause,
                     CAUSE_NARROW_LINK);
    result_free(&result);
}

TEST(steps_below_what_the_test_carried_had_room_so_their_losses_count)
{
    struct result result = two_hosts(100);
    add_trial(&result, 94);
    add_udp_step(&result, 75, 74.92, 0);
    add_udp_step(&result, 75, 74.92, 0);
    diagnose(&result);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_int_equal(result.finding_count, 1);
    assert_contains(result.findings[0].headline, "loses 0.11%");
    result_free(&result);
}

TEST(beyond_a_router_only_a_plain_hop_becomes_the_ceiling)
{
    struct result result = diagnosed(narrow, true);
    assert_int_equal(result.summary.verdict, VERDICT_HEALTHY);
    assert_near(result.summary.ceiling.link_bits_per_second.value, 100e6, 1e5);
    result_free(&result);
    result = diagnosed(few_packets, true);
    assert_int_equal(result.summary.verdict, VERDICT_RED_FLAG);
    assert_int_equal(result.summary.ceiling.source, CEILING_INTERFACE);
    result_free(&result);
}

/* Three overloads that fit a hop of 18 Mbit/s beside 7 of others. `first_half` is the share of the
 * lowest one's data that arrived in the first half of its time. */
static double others_found(double first_half)
{
    struct result result = two_hosts(100);
    add_trial(&result, 11);
    static const double offered[] = { 20, 30, 45 };
    for (size_t i = 0; i < COUNT_OF(offered); i++)
        add_udp_step(&result, offered[i], 18 * offered[i] / (offered[i] + 7), 20 * NS_PER_MS);
    struct observation *const to = &result.experiments[0].trial.ends[END_SERVER];
    for (uint64_t tenth = 1; tenth <= 10; tenth++) {
        struct sample *const sample = LIST_GROW(to->samples, to->sample_count);
        const double share = tenth <= 5 ? first_half * (double)tenth / 5
                                        : 1 - (1 - first_half) * (double)(10 - tenth) / 5;
        assert_non_null(sample);
        sample->at_ns = tenth * NS_PER_S / 10;
        sample->received_bytes = round_u64(share * (double)to->totals.received_bytes);
    }
    const struct flow_metrics test =
        metrics_of(&result, &result.spec, result.trials, 1, END_CLIENT);
    const double others = ramp_of(&result, END_CLIENT, &test).shared_bits_per_second;
    result_free(&result);
    return others * UDP_EFFICIENCY;
}

TEST(a_step_that_a_pause_lowered_is_no_sign_of_other_traffic)
{
    assert_near(others_found(0.5), 7e6, 1e5);
    assert_near(others_found(0.42), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_that_a_pause_lowered_is_no_sign_of_other_traffic),
        cmocka_unit_test(a_narrow_hop_is_confirmed_once_packets_and_flows_are_ruled_out),
        cmocka_unit_test(a_policer_lets_a_burst_through_and_a_shallow_queue_does_not),
        cmocka_unit_test(jitter_that_hides_a_shallow_queue_leaves_both_causes_named),
        cmocka_unit_test(a_plateau_may_count_packets_or_flows),
        cmocka_unit_test(a_limit_on_udp_leaves_tcp_to_show_the_hop),
        cmocka_unit_test(without_udp_even_spacing_tells_a_shallow_queue_from_loss),
        cmocka_unit_test(without_udp_light_tcp_flows_find_a_bad_path),
        cmocka_unit_test(bit_errors_that_spare_small_packets_are_still_loss),
        cmocka_unit_test(one_flows_timeout_makes_no_bad_path),
        cmocka_unit_test(loss_on_every_flow_is_loss_and_on_some_a_bad_path),
        cmocka_unit_test(a_window_that_the_queue_could_hold_did_not_overflow_it),
        cmocka_unit_test(a_hop_that_yields_more_to_a_larger_offer_is_shared),
        cmocka_unit_test(a_step_that_neither_lost_nor_queued_met_no_limit),
        cmocka_unit_test(only_a_queue_that_could_block_the_sender_explains_its_falling_behind),
        cmocka_unit_test(a_stall_in_the_light_step_does_not_turn_a_queue_into_a_policer),
        cmocka_unit_test(one_spoilt_step_does_not_make_a_hop_shared),
        cmocka_unit_test(steps_below_what_the_test_carried_had_room_so_their_losses_count),
        cmocka_unit_test(beyond_a_router_only_a_plain_hop_becomes_the_ceiling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
