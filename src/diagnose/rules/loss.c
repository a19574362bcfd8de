/* Packets are lost although the path has room for them. */
#include "diagnose/interruptions.h"
#include "diagnose/loss_split.h"
#include "diagnose/paced.h"
#include "diagnose/rule.h"

#define LIMITING_UDP_LOSS 0.05 /* half of the way from the ceiling to a degraded verdict */
#define WANTED_LOSSES 12       /* a count of 12 is good to about 30% */
#define FIRST_COUNT_LOSSES 2.0 /* with its warm-up, a step then sees none once in twenty runs */
#define SECOND_COUNT_SHARE 0.6 /* of TCP's rate: a queue that loses at one rate spares a lower */
#define RAREST_LOSS 1e-6
#define LATE_TIMER_SECONDS 0.001 /* a paced sender then sends that much at once */
#define DISTANT_RTT_NS 50e6      /* across a continent */
#define COSTLY_LOSS 0.0004       /* holds such a flow below 15 Mbit/s */
#define SAWTOOTH_RANGE 0.67      /* a full queue keeps a window between its peak and 0.7 of that */
#define MIN_SUSPECT_LOSSES 10
#define MIN_LOSSES 20 /* for a share that the test itself saw */
/* The variance over the mean of counts in intervals is 1 for random loss. Light loss is mixed with
 * the odd overflow, which heavy loss drowns. */
#define MIN_DISPERSION 0.4
#define MAX_LIGHT_DISPERSION 3
#define MAX_HEAVY_DISPERSION 1.7
#define HEAVY_LOSS_SHARE 0.02
#define MIN_INTERVALS 10
#define SAWTOOTH_MARGIN 2       /* on the window that its own loss would give a sender */
#define ONE_GO_MARGIN 5         /* likewise, beyond what CUBIC and loss in bursts add */
#define OVERTAKERS_PER_LOSS 5.5 /* segments that follow a lone loss before it is repaired */
enum { CLEAN_STEPS = 4, LOSSY_STEPS = 6 }; /* after so many light steps, counting ends */

static void describe_own_loss(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    if (transport_is_datagram(facts->spec->transport))
        describe_lost_datagrams(facts, finding);
    if (transport_is_datagram(facts->spec->transport) || f64_or(test->lost, 0) < 1)
        return;
    describe_tcp_loss(facts, finding);
    if (f64_or(test->sender_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "The queue on %s itself dropped %s packets.",
                     host_name(facts, facts->sender), COUNT(test->sender_drops.value));
    else if (f64_or(test->receiver_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "%s dropped %s packets after they had arrived.",
                     host_name(facts, facts->receiver), COUNT(test->receiver_drops.value));
}

static void advise_on_loss(const struct facts *facts, bool shown, struct finding *finding)
{
    add_advice(finding,
               "Look for a bad cable, optic or port: compare the error counters along the path.");
    advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    if (shown && facts->tcp_stream && backs_off_on_loss(facts)) {
        add_advice(finding, "Meanwhile BBR suffers less.");
        advise(finding, facts->result, facts->sender, REMEDY_LOSS_TOLERANT_TCP, 0);
    }
}

/* Any TCP that fills a queue loses packets. Without UDP's word, loss is suspect only where no queue
 * stands, and more flows each get as much as one. */
static bool test_alone_suggests_loss(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    if (!facts->tcp_stream)
        return loss >= (facts->asked_bits_per_second > 0 ? PACED_LOSS : LIMITING_UDP_LOSS) &&
               !facts_hop_is_narrow(facts);
    const bool udp_is_clean = ramp->light_steps > 0 && LOSS_SPREAD * ramp->least_loss < loss;
    /* Light loss costs no timeouts, and so matters only if the path needs a larger window than it
     * leaves. */
    const double needed_segments = UNKNOWN_PATH_FACTOR * facts->test.bits_per_second / 8 *
                                   seconds_of(u64_or(facts->idle_rtt_ns, NS_PER_S)) /
                                   (double)packet_cost_of(&facts->test.framing).payload_bytes;
    const bool harmless = loss < PACED_LOSS && (!backs_off_on_loss(facts) ||
                                                window_segments_at_loss(loss) > needed_segments);
    /* A window far above what steady loss leaves met its losses in one go, and is held by a buffer.
     */
    const double segments =
        facts_flight_bytes(facts) / (double)packet_cost_of(&facts->test.framing).payload_bytes;
    if (backs_off_on_loss(facts) && shows_window_may_bind(facts) &&
        segments > ONE_GO_MARGIN * window_segments_at_loss(loss))
        return false;
    const bool may_queue = facts_queue_stands(facts, &facts->test) ||
                           (!facts->test.queue_ns.known && facts->with[VARY_MORE_FLOWS].known);
    const bool queue_drops = may_queue && facts_gain(facts, VARY_MORE_FLOWS) < LARGE_GAIN;
    return shows_tcp_loses(facts) == ANSWER_YES && !udp_is_clean && !shows_pacing_helped(facts) &&
           !queue_drops && !harmless && !shows_fills(facts, facts->capacity_bits_per_second);
}

/* Paced UDP is not perfectly smooth, so it too overflows a queue of a few packets. */
static bool queue_may_drop_paced_udp(const struct facts *facts)
{
    return f64_or(facts->bottleneck.queue_bytes, INFINITY) <
           f64_or(facts->ramp.lossy_low_bits_per_second, 0) / 8 * LATE_TIMER_SECONDS;
}

static void describe_short_queue(const struct facts *facts, struct finding *finding)
{
    add_evidence(
        finding,
        "No loss showed below %s, and the narrowest hop queues only about %s, so that queue "
        "may be what drops them. That hop's count of queue drops would tell.",
        RATE(facts->ramp.lossy_low_bits_per_second.value),
        BYTES(facts->bottleneck.queue_bytes.value));
    add_advice(finding, "First check the buffer of the port or the shaper where the rate drops.");
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double path = facts_path_bits_per_second(facts);
    const bool random = shows_random_loss(facts);
    const bool fills = path > 0 && facts->test.wire_bits_per_second >= HEALTHY_SHARE * path;
    if (fills || !(random || test_alone_suggests_loss(facts)))
        return false;
    HEADLINE(finding, "Packet loss on the path limits this test");
    describe_own_loss(facts, finding);
    if (random) {
        /* Frames that collide, and those on a bad one of several paths, are lost at any rate too.
         */
        const bool sole = !shows_policed(facts) && !shows_half_duplex(facts) &&
                          !shows_return_jammed(facts) && !queue_may_drop_paced_udp(facts) &&
                          facts->with[VARY_MANY_PATHS].known;
        const bool may_be_stalls =
            path > 0 && holdup_explains(facts->test.last, facts->test.wire_bits_per_second / path);
        finding->confidence = sole && !may_be_stalls ? CONFIDENCE_CONFIRMED : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP lost %s at rates from %s to %s, where the path had room.",
                     PERCENT(ramp_loss(ramp)), RATE(ramp->light_low_bits_per_second),
                     RATE(ramp->light_high_bits_per_second));
        if (queue_may_drop_paced_udp(facts))
            describe_short_queue(facts, finding);
        if (may_be_stalls)
            describe_holdup(facts, finding);
    } else if (ramp->light_steps > 0) {
        finding->confidence = ramp->light_lost > 0 ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE;
        add_evidence(finding, "Paced UDP lost %s of %s datagrams, too few to tell.",
                     COUNT(ramp->light_lost), COUNT(ramp->light_packets));
    } else if (light_tcp_loses(facts) == ANSWER_YES) {
        add_evidence(finding, "Slow, evenly paced TCP flows lost %s too.",
                     PERCENT(metrics_loss(&facts->with[VARY_MANY_TCP_PATHS]).value));
    } else if (light_tcp_loses(facts) == ANSWER_NO) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(finding,
                     "Slow, evenly paced TCP flows lost next to nothing, which points to a "
                     "shallow queue or a policer; paced UDP would tell them apart.");
        add_advice(finding, "Look for a short queue or a rate limit on the way, before any cable.");
        return true;
    } else if (facts->tcp_stream) {
        if (shows_buffer_proven(facts))
            finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(finding, "A shallow queue, a policer or a duplex mismatch looks the same to "
                              "TCP; paced UDP would tell them apart.");
    }
    advise_on_loss(facts, random, finding);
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

static void describe_cost(const struct facts *facts, double loss, struct finding *finding)
{
    const double rtt_ns = fmax(DISTANT_RTT_NS, (double)u64_or(facts->idle_rtt_ns, 0));
    const double segment_bits = 8 * (double)packet_cost_of(&facts->test.framing).payload_bytes;
    add_evidence(finding,
                 "At a round trip of %s that holds a TCP that backs off on loss to about %s.",
                 TIME(rtt_ns), RATE(window_segments_at_loss(loss) * segment_bits * 1e9 / rtt_ns));
}

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const double in_hosts = f64_or(test->sender_drops, 0) + f64_or(test->receiver_drops, 0);
    const double on_path = fmax(f64_or(test->lost, 0) - in_hosts, 0);
    const bool udp = transport_is_datagram(facts->spec->transport);
    const bool had_room = f64_or(test->offered_bits_per_second, 0) / test->efficiency <
                          FULL_SHARE * facts_path_bits_per_second(facts);
    const bool light_load_is_clean =
        (facts->ramp.light_steps > 0 && facts->ramp.least_loss < on_path / test->packets) ||
        light_tcp_loses(facts) == ANSWER_NO || shows_pacing_helped(facts);

    if (ramp_loses_at_random(&facts->ramp) && ramp_loss(&facts->ramp) >= COSTLY_LOSS) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(ramp_loss(&facts->ramp)));
        add_evidence(finding, "Paced UDP lost them at rates that the path had room for.");
        describe_cost(facts, ramp_loss(&facts->ramp), finding);
    } else if (on_path >= MIN_LOSSES && on_path >= NOTABLE_LOSS * test->packets &&
               (udp ? had_room
                    : resends_evenly(facts) && loses_singly(facts) && !is_a_sawtooth(facts) &&
                          !light_load_is_clean)) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(on_path / test->packets));
        add_evidence(finding, "%s of %s were lost between the hosts, %s.", COUNT(on_path),
                     COUNT(test->packets),
                     udp ? "at a rate that the link has room for"
                         : "evenly, and not in the bursts of a full queue");
        describe_cost(facts, on_path / test->packets, finding);
    } else {
        return false;
    }
    add_advice(finding, "Compare the error counters along the path.");
    advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    return true;
}

/* Rare loss slows a long path, and takes many datagrams to count. */
static enum choice choose_loss_count(const struct facts *facts, struct experiment_plan *plan)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (ramp_loses_at_random(&facts->ramp))
        return shows_tcp_loses(facts) == ANSWER_YES && shows_random_loss(facts) ? CHOICE_SETTLED
                                                                                : CHOICE_PASS;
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

/* A healthy test's retransmissions are worth a count by UDP if they are not a full queue's. */
static enum choice choose_if_healthy(const struct facts *facts, struct experiment_plan *plan)
{
    const struct flow_metrics *test = &facts->test;
    const struct udp_ramp *ramp = &facts->ramp;
    const double loss = f64_or(metrics_loss(test), 0);
    const bool irregular = backs_off_on_loss(facts) ? f64_or(test->cwnd_range, 1) < SAWTOOTH_RANGE
                                                    : resends_evenly(facts) && loses_singly(facts);
    const bool answered = ramp->light_steps >= (ramp->light_lost > 0 ? CLEAN_STEPS : 1) ||
                          ramp_loses_at_random(ramp) || ramp->blocked ||
                          ramp->overloads > ramp->light_steps || ramp->attempts >= LOSSY_STEPS;
    if (!facts->tcp_stream || loss < COSTLY_LOSS || test->lost.value < MIN_SUSPECT_LOSSES ||
        !irregular || answered)
        return CHOICE_PASS;
    /* The first step is brief, because it is the only one on a clean path. */
    const double share = ramp->attempts % 2 ? SECOND_COUNT_SHARE : FILLED_SHARE;
    const double rate = fmin(share * test->wire_bits_per_second, udp_limit_bits_per_second(facts));
    const double losses = ramp->attempts == 0 ? FIRST_COUNT_LOSSES : WANTED_LOSSES / 2.0;
    return choose(plan, plan_paced_udp(facts, facts->sender, rate, losses / loss));
}

const struct cause_rules loss_rules = {
    .limit = limit,
    .warning = warning,
    .experiments = { [TURN_RIVALS] = choose_loss_count, [TURN_HEALTHY] = choose_if_healthy },
    .transactions = &loss_in_transactions,
};
