/* Packets are lost although the path has room for them. */
#include "diagnose/rule.h"

#define LIMITING_UDP_LOSS 0.05 /* half of the way from the ceiling to a degraded verdict */
#define CLEAN_UDP_SHARE 0.25   /* of TCP's loss: UDP that loses less does not meet the same fault */
#define WANTED_LOSSES 12       /* a count of 12 is good to about 30% */
#define RAREST_LOSS 1e-6
#define MIN_QUEUE_BYTES (64.0 * KIB) /* one burst of segmentation offload */
#define MIN_LOSSES 20                /* for a share that the test itself saw */
/* The variance over the mean of counts in intervals is 1 for random loss. Light loss is mixed with
 * the odd overflow, which heavy loss drowns. */
#define MIN_DISPERSION 0.4
#define MAX_LIGHT_DISPERSION 3
#define MAX_HEAVY_DISPERSION 1.7
#define HEAVY_LOSS_SHARE 0.02
#define MIN_INTERVALS 10
#define SAWTOOTH_MARGIN 2       /* on the window that its own loss would give a sender */
#define OVERTAKERS_PER_LOSS 5.5 /* segments that follow a lone loss before it is repaired */
enum { CLEAN_STEPS = 4, LOSSY_STEPS = 6 }; /* after so many light steps, counting ends */

static void describe_resending(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    if (!test->lost.known || test->lost.value < 1)
        return;
    add_evidence(finding,
                 facts->tcp_stream ? "TCP sent %s of its segments again."
                                   : "The test lost %s of its datagrams.",
                 PERCENT(f64_or(metrics_loss(test), 0)));
    if (f64_or(test->sender_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "The queue on %s itself dropped %s packets.",
                     host_name(facts, facts->sender), COUNT(test->sender_drops.value));
    else if (f64_or(test->receiver_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "%s dropped %s packets after they had arrived.",
                     host_name(facts, facts->receiver), COUNT(test->receiver_drops.value));
}

static void advise_on_loss(const struct facts *facts, bool random, struct finding *finding)
{
    if (random) {
        add_advice(
            finding,
            "Look for a bad cable, optic or port: compare the error counters along the path.");
        advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    } else {
        add_advice(
            finding,
            "Look for drops in the queues along the path: one of %s would hold a round trip.",
            BYTES(fmax(facts_bdp_bytes(facts), MIN_QUEUE_BYTES)));
    }
    if (facts->tcp_stream && backs_off_on_loss(facts)) {
        add_advice(finding, "Meanwhile BBR suffers less.");
        advise(finding, facts->result, facts->sender, REMEDY_LOSS_TOLERANT_TCP, 0);
    }
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double path = facts_path_bits_per_second(facts);
    const enum answer tcp_loses = shows_tcp_loses(facts);
    const bool random = ramp_loses_at_random(&facts->ramp) && tcp_loses != ANSWER_NO;
    /* Whatever fills a hop loses packets at its queue. */
    const bool overflows = (!random && facts_hop_is_narrow(facts) &&
                            facts->result->summary.ceiling.source != CEILING_ESTIMATED) ||
                           (path > 0 && facts->test.wire_bits_per_second >= HEALTHY_SHARE * path);
    const bool test_loses = facts->tcp_stream
                                ? tcp_loses == ANSWER_YES
                                : f64_or(metrics_loss(&facts->test), 0) >= LIMITING_UDP_LOSS;
    if (overflows || !(random || test_loses))
        return false;
    HEADLINE(finding, "Packet loss on the path limits this test");
    describe_resending(facts, finding);
    if (random) {
        /* Bursts that a policer clips, and frames that collide, are lost at any rate too. */
        const bool sole = !shows_policed(facts) && !shows_half_duplex(facts) &&
                          !shows_return_jammed(facts) &&
                          (facts->with[VARY_BOTH_WAYS].known || !facts->tcp_stream);
        finding->confidence = sole ? CONFIDENCE_CONFIRMED : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP lost %s at rates from %s to %s, where the path had room.",
                     PERCENT(ramp_loss(ramp)), RATE(ramp->light_low_bits_per_second),
                     RATE(ramp->light_high_bits_per_second));
    } else if (ramp->light_steps > 0) {
        const bool udp_is_clean =
            ramp_loss(ramp) < CLEAN_UDP_SHARE * f64_or(metrics_loss(&facts->test), 0);
        finding->confidence = udp_is_clean ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP lost %s of %s datagrams%s.", COUNT(ramp->light_lost),
                     COUNT(ramp->light_packets),
                     udp_is_clean ? ", so bursts may be overflowing a shallow queue" : "");
    } else if (facts_queue_stands(facts, &facts->test) || shows_buffer_proven(facts)) {
        finding->confidence = CONFIDENCE_POSSIBLE;
    } else {
        add_evidence(
            finding,
            "No queue built up. Without paced UDP, a policer or a duplex mismatch looks the same.");
    }
    advise_on_loss(facts, random || ramp->light_steps == 0, finding);
    return true;
}

/* A full queue drops in bursts, when the sender probes for more. Random loss falls evenly, so the
 * counts in the sampled intervals vary no more than a Poisson process's. */
static bool resends_evenly(const struct facts *facts)
{
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    const double segment_bytes = (double)packet_cost_of(&facts->test.framing).payload_bytes;
    double intervals = 0, dispersion = 0;
    for (size_t t = 0; t < facts->result->trial_count; t++) {
        const struct observation *from = &facts->result->trials[t].ends[facts->sender];
        for (size_t i = 1; i < from->sample_count; i++) {
            const struct sample *start = &from->samples[i - 1], *end = &from->samples[i];
            const struct opt_u64 again =
                counter_delta(start->retransmitted_segments, end->retransmitted_segments);
            const double expected = loss * facts->test.bits_per_second / 8 / segment_bytes *
                                    seconds_of(excess_u64(end->at_ns, start->at_ns));
            if (!again.known || expected <= 0 || !sample_is_steady(from, start) ||
                !sample_is_steady(from, end))
                continue;
            intervals++;
            dispersion += pow((double)again.value - expected, 2) / expected;
        }
    }

    const double most = loss < HEAVY_LOSS_SHARE ? MAX_LIGHT_DISPERSION : MAX_HEAVY_DISPERSION;
    return intervals >= MIN_INTERVALS && dispersion / intervals > MIN_DISPERSION &&
           dispersion / intervals < most;
}

/* A sender that backs off on loss can keep a queue standing only if that queue is what drops. Any
 * sender with a small window overflows it every few round trips. */
static bool is_a_sawtooth(const struct facts *facts)
{
    const double window =
        facts_flight_bytes(facts) / (double)packet_cost_of(&facts->test.framing).payload_bytes;
    const bool rare =
        window < SAWTOOTH_MARGIN * window_segments_at_loss(f64_or(metrics_loss(&facts->test), 0));
    return (backs_off_on_loss(facts) || rare) && facts_queue_stands(facts, &facts->test);
}

/* Each lone loss leaves many segments to arrive out of order. A queue drops runs of them. */
static bool loses_singly(const struct facts *facts)
{
    struct opt_u64 out_of_order = UNKNOWN_U64, again = UNKNOWN_U64;
    for (size_t i = 0; i < facts->result->trial_count; i++) {
        const struct observation *ends = facts->result->trials[i].ends;
        out_of_order = opt_sum(out_of_order, ends[facts->receiver].tcp.out_of_order_segments);
        again = opt_sum(again, ends[facts->sender].tcp.retransmitted_segments);
    }
    const double per_loss = f64_or(opt_ratio(out_of_order, again), INFINITY);
    return per_loss >= fmin(OVERTAKERS_PER_LOSS, 1 / (2 * f64_or(metrics_loss(&facts->test), 1)));
}

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const double in_hosts = f64_or(test->sender_drops, 0) + f64_or(test->receiver_drops, 0);
    const double on_path = fmax(f64_or(test->lost, 0) - in_hosts, 0);
    const bool udp = transport_is_datagram(facts->spec->transport);
    const bool had_room = f64_or(test->offered_bits_per_second, 0) / test->efficiency <
                          FULL_SHARE * facts_path_bits_per_second(facts);
    const bool udp_is_clean =
        facts->ramp.light_steps > 0 && facts->ramp.least_loss < on_path / test->packets;

    if (ramp_loses_at_random(&facts->ramp) && ramp_loss(&facts->ramp) >= NOTABLE_LOSS) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(ramp_loss(&facts->ramp)));
        add_evidence(finding, "Paced UDP lost them at rates that the path had room for.");
    } else if (on_path >= MIN_LOSSES && on_path >= NOTABLE_LOSS * test->packets &&
               (udp ? had_room
                    : resends_evenly(facts) && loses_singly(facts) && !is_a_sawtooth(facts) &&
                          !udp_is_clean)) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(on_path / test->packets));
        add_evidence(finding, "%s of %s were lost between the hosts, %s.", COUNT(on_path),
                     COUNT(test->packets),
                     udp ? "at a rate that the link has room for"
                         : "evenly, and not in the bursts of a full queue");
    } else {
        return false;
    }
    add_advice(finding, "A TCP that backs off on loss will be slower here. Compare the error "
                        "counters along the path.");
    advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    return true;
}

/* Rare loss slows a long path, and takes many datagrams to count. */
static enum choice choose_loss_count(const struct facts *facts, struct experiment_plan *plan)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (ramp_loses_at_random(&facts->ramp))
        return shows_tcp_loses(facts) == ANSWER_YES ? CHOICE_SETTLED : CHOICE_PASS;
    const bool hinted = shows_tcp_loses(facts) == ANSWER_YES ||
                        (shows_tcp_loses(facts) == ANSWER_UNKNOWN && ramp->light_lost > 0);
    const double loss = fmax(f64_or(metrics_loss(&facts->test), ramp_loss(ramp)), RAREST_LOSS);
    const double wanted = WANTED_LOSSES / loss - ramp->light_packets;
    if (!hinted || ramp->steps == 0 || ramp->blocked || shows_policed(facts) ||
        (wanted < (double)STEP_DATAGRAMS && ramp->light_steps >= 2) ||
        ramp->light_steps >= (ramp->light_lost > 0 ? LOSSY_STEPS : CLEAN_STEPS) ||
        ramp->attempts > MAX_RAMP_STEPS)
        return CHOICE_PASS;
    return choose(plan, plan_paced_udp(facts, facts->sender,
                                       FILLED_SHARE * udp_room_bits_per_second(facts), wanted));
}

const struct cause_rules loss_rules = {
    .limit = limit,
    .warning = warning,
    .experiments[TURN_RIVALS] = choose_loss_count,
    .transactions = &loss_in_transactions,
};
