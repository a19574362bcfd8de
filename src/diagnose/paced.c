#include "diagnose/paced.h"

#include "diagnose/rule.h"
#include "diagnose/verdict.h"

#define PACED_JITTER_NS (30 * NS_PER_MS) /* the usual limit for a call */

static bool is_datagram_stream(const struct spec *spec)
{
    return spec->pattern == PATTERN_STREAM && transport_is_datagram(spec->transport);
}

static struct flow_metrics metrics_from(const struct facts *facts, enum end sender)
{
    if (sender == facts->sender)
        return facts->test;
    if (!spec_sends(facts->spec, sender))
        return (struct flow_metrics){ 0 };
    return metrics_of(facts->result, facts->spec, facts->result->trials, facts->result->trial_count,
                      sender);
}

static double asked_rate_of(const struct facts *facts)
{
    const struct end_spec *sender = &facts->spec->ends[facts->sender];
    return facts->asked_bits_per_second > 0
               ? facts->asked_bits_per_second
               : 8 * (double)u64_or(sender->pacing_bytes_per_second, 0) *
                     (double)facts->spec->streams;
}

/* A window holds whole messages, so at a low rate it can lack one of each flow by chance. */
static double rounding_bits_per_second(const struct facts *facts)
{
    const struct observation *from = &facts->test.last->ends[facts->sender];
    const struct opt_f64 per_call =
        opt_ratio(known_u64(from->totals.sent_bytes), known_u64(from->totals.send_calls));
    return observed_ns(from) > 0 ? 8 * f64_or(per_call, 0) * (double)facts->spec->streams /
                                       seconds_of(observed_ns(from))
                                 : 0;
}

struct paced_outcome paced_outcome_of(const struct summary *summary, const struct facts *facts)
{
    const double asked = asked_rate_of(facts);
    if (asked <= 0 || facts->spec->pattern != PATTERN_STREAM || !facts->test.known)
        return (struct paced_outcome){ 0 };
    const double arrived = facts->test.bits_per_second;
    struct paced_outcome outcome = {
        .asked_bits_per_second = asked,
        .share = (arrived + fmin(rounding_bits_per_second(facts), arrived)) / asked,
        .jitters = u64_or(summary->datagrams.jitter_ns, 0) > PACED_JITTER_NS,
    };
    for (enum end end = END_CLIENT; end <= END_SERVER && is_datagram_stream(facts->spec); end++) {
        const struct flow_metrics way = metrics_from(facts, end);
        outcome.loses |= f64_or(way.lost, 0) >= fmax(MIN_LOST_DATAGRAMS, PACED_LOSS * way.packets);
    }
    return outcome;
}

static void place_losses(struct datagram_summary *summary, const struct facts *facts)
{
    struct opt_f64 *const shares[] = { &summary->forward_loss_share, &summary->reverse_loss_share };
    double at_sender = 0, at_receiver = 0;
    bool placed = summary->lost.known;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const struct flow_metrics way = metrics_from(facts, end);
        if (!spec_sends(facts->spec, end))
            continue;
        if (facts->spec->direction == DIRECTION_BOTH)
            *shares[end] = metrics_loss(&way);
        placed = placed && way.sender_drops.known && way.receiver_drops.known;
        at_sender += way.sender_drops.value;
        at_receiver += way.receiver_drops.value;
    }
    if (!placed)
        return;
    summary->lost_at_receiver = known_u64(min_u64(round_u64(at_receiver), summary->lost.value));
    const uint64_t rest = summary->lost.value - summary->lost_at_receiver.value;
    summary->lost_at_sender = known_u64(min_u64(round_u64(at_sender), rest));
    summary->lost_on_path = known_u64(rest - summary->lost_at_sender.value);
}

void judge_paced(struct summary *summary, const struct facts *facts)
{
    /* TCP hides loss and jitter, so a paced one tells too little to be called healthy. */
    if (!is_datagram_stream(facts->spec))
        return;
    place_losses(&summary->datagrams, facts);
    const struct paced_outcome outcome = paced_outcome_of(summary, facts);
    if (outcome.asked_bits_per_second <= 0 || summary->verdict == VERDICT_IMPLAUSIBLE)
        return;
    summary->verdict = verdict_of(known_f64(fmin(outcome.share, 1)));
    if (summary->verdict == VERDICT_HEALTHY && (outcome.loses || outcome.jitters))
        summary->verdict = VERDICT_DEGRADED;
}

void describe_lost_datagrams(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER && is_datagram_stream(facts->spec); end++) {
        const struct flow_metrics way = metrics_from(facts, end);
        if (!way.lost.known)
            continue;
        char places[sizeof finding->evidence] = "";
        const double unplaced = way.lost.value - way.sender_drops.value - way.receiver_drops.value;
        if (way.sender_drops.value >= 1)
            TEXT_APPEND(places, ", %s in the sender's own queue", COUNT(way.sender_drops.value));
        if (unplaced >= 1)
            TEXT_APPEND(places, ", %s on the path%s", COUNT(unplaced),
                        way.sender_drops.known && way.receiver_drops.known
                            ? ""
                            : " or in a host that does not report its drops");
        if (way.receiver_drops.value >= 1)
            TEXT_APPEND(places, ", %s in the receiving host", COUNT(way.receiver_drops.value));
        add_evidence(finding, "From %s to %s, %s of the datagrams were lost%s%s.",
                     host_name(facts, end), host_name(facts, other_end(end)),
                     PERCENT(f64_or(metrics_loss(&way), 0)), places[0] ? ":" : "",
                     places + (places[0] != '\0'));
    }
}
