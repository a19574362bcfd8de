#include "diagnose/transfer_range.h"

#include "diagnose/figure.h"
#include "diagnose/loss_split.h"
#include "diagnose/symptoms.h"
#include "diagnose/thresholds.h"
#include "diagnose/timeline.h"

#define CLEAR_ROOM_FACTOR 1.1
#define RAMP_ERROR 0.97    /* a step of UDP that arrives in lumps can read that much too high */
#define STILL_GROWING 1.15 /* of the window, over the second half of the flow */
#define BACKED_OFF 0.9     /* from one sample of the window to the next */
#define NORMAL_95 1.96
/* The rate falls with the root of the loss rate for Reno, and with its 0.75th power for CUBIC on
 * a long path (RFC 9438, section 5.1). */
#define LOSS_EXPONENT 0.6
#define BACK_OFF_SHARE 0.3 /* of its rate, which a CUBIC flow gives up at a loss */

#define COLLISION_SPREAD 3 /* two flows on one half-duplex link commonly differ by this factor */

#define HEARTBEAT_PACKETS_PER_SECOND 30.0 /* up to 25, and those that acknowledge the answers */
#define ANSWER_BITS_PER_SECOND 40e3
#define USUAL_WRITE_BYTES (16.0 * KIB)
#define MOST_WRITE_SHARE 0.1
#define MOST_SEGMENT_SHARE 0.25

enum { SETTLED_BACK_OFFS = 8 }; /* competing flows reach their shares over several of them */

/* The sender's congestion window in the steady part of the lasting flow. */
struct window_history {
    size_t back_offs;
    double late_growth; /* from the middle to the end; 0 if it fell in that time, or is unknown */
    double seconds;
};

static const struct trial *one_way_flow(const struct facts *facts)
{
    return facts->tcp_stream && facts->test.known && facts->spec->direction != DIRECTION_BOTH
               ? lasting_trial_of(facts->result)
               : NULL;
}

static struct window_history window_history_of(const struct observation *from)
{
    struct window_history history = { .seconds = seconds_of(observed_ns(from)) };
    const uint64_t middle_ns = from->steady.from_ns + from->steady.length_ns / 2;
    double middle_bytes = 0, last_bytes = 0;
    bool fell_late = false;
    for (size_t i = 0; i < from->sample_count; i++) {
        const struct sample *const sample = &from->samples[i];
        if (!sample_is_steady(from, sample) || !sample->cwnd_bytes.known)
            continue;
        const double bytes = (double)sample->cwnd_bytes.value;
        const bool fell = bytes < BACKED_OFF * last_bytes;
        history.back_offs += fell;
        fell_late |= fell && sample->at_ns > middle_ns;
        middle_bytes = sample->at_ns <= middle_ns ? bytes : middle_bytes;
        last_bytes = bytes;
    }
    history.late_growth = middle_bytes > 0 && !fell_late ? last_bytes / middle_bytes : 0;
    return history;
}

double proven_room_bits_per_second(const struct facts *facts)
{
    const double carried = RAMP_ERROR * facts->ramp.top_bits_per_second * facts->test.efficiency;
    return carried >= CLEAR_ROOM_FACTOR * facts->test.best_bits_per_second ? carried : 0;
}

/* The most that the flow could come to take. A hop that it has filled gives it no more. */
static double room_bits_per_second(const struct facts *facts)
{
    if (facts_queue_stands(facts, &facts->test) && !shows_return_queue(facts))
        return proven_room_bits_per_second(facts);
    const double path = facts_only_cards_tell(facts) ? facts->best_bits_per_second
                                                     : facts_path_bits_per_second(facts);
    return fmax(proven_room_bits_per_second(facts), path * facts->test.efficiency);
}

bool window_still_grew(const struct facts *facts)
{
    const struct trial *const lasting = one_way_flow(facts);
    if (!lasting || !backs_off_on_loss(facts) || shows_window_may_bind(facts) ||
        shows_random_loss(facts) || facts->asked_bits_per_second > 0)
        return false;
    return window_history_of(&lasting->ends[facts->sender]).late_growth >= STILL_GROWING &&
           room_bits_per_second(facts) >= CLEAR_ROOM_FACTOR * facts->test.best_bits_per_second;
}

static void reach(struct estimate *estimate, double low, double high)
{
    estimate->low.value = fmax(fmin(estimate->low.value, low), 0);
    estimate->high.value = fmax(estimate->high.value, high);
}

/* Whether TCP backs off from its own bursts, far below what the path carries when sent smoothly. */
static bool loses_to_bursts(const struct facts *facts)
{
    const bool smooth_flows_pass =
        DEGRADED_SHARE * proven_room_bits_per_second(facts) > facts->test.best_bits_per_second ||
        (light_tcp_loses(facts) == ANSWER_NO && !shows_pinned_rate(facts));
    return smooth_flows_pass && !shows_random_loss(facts) && !shows_policed(facts) &&
           !shows_window_may_bind(facts) && !facts_queue_stands(facts, &facts->test) &&
           !shows_return_queue(facts) && !shows_fills(facts, facts_path_bits_per_second(facts));
}

/* Losses come by chance, so a flow that met few says little of how often they come. Bursts come
 * from the sender's late timers, and so also more or less often as its load changes. */
static double chance_share(const struct facts *facts, const struct window_history *history)
{
    /* A window of twice what the path needs still fills it after two back-offs. */
    const bool has_reserve = facts_queue_stands(facts, &facts->test) &&
                             facts->test.queue_ns.value >= (double)u64_or(facts->idle_rtt_ns, 0);
    const bool bursts = loses_to_bursts(facts);
    if (!backs_off_on_loss(facts) || !(bursts || shows_random_loss(facts)) ||
        history->back_offs == 0 || has_reserve)
        return 0;
    const double luck = 1 + fmin(history->seconds / TRANSFER_S, 1);
    return LOSS_EXPONENT * hypot(NORMAL_95 * sqrt(luck / (double)history->back_offs),
                                 bursts ? log(LOSS_SPREAD) : 0);
}

/* A full send buffer is refilled a write at a time, and programs differ in their writes. */
static double write_share(const struct facts *facts)
{
    return shows_buffer_full(facts, BUFFER_SEND) == ANSWER_YES
               ? fmin(USUAL_WRITE_BYTES / facts_flight_bytes(facts), MOST_WRITE_SHARE)
               : 0;
}

/* A window holds whole segments, and the next connection's may hold one more or one less. */
static double segment_share(const struct facts *facts)
{
    const double segment_bytes = (double)packet_cost_of(&facts->test.framing).payload_bytes;
    return shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_YES
               ? fmin(segment_bytes / facts_flight_bytes(facts), MOST_SEGMENT_SHARE)
               : 0;
}

/* The test's heartbeats are small, but count in full where packets or the way back are short. A
 * freer way back does not make the way out any wider. */
static double without_heartbeats(const struct facts *facts, const struct trial *lasting,
                                 double bits_per_second)
{
    if (!lasting->delays.loaded_rtt_ns.known)
        return bits_per_second;
    if (shows_return_too_narrow(facts)) {
        const double back = facts->return_ramp.capacity_bits_per_second;
        const double freed = facts->test.bits_per_second * fmin(ANSWER_BITS_PER_SECOND / back, 1);
        const double room = room_bits_per_second(facts);
        return bits_per_second + (room > 0 ? fmin(freed, fmax(room - bits_per_second, 0)) : freed);
    }
    if (facts->bottleneck.unit != PLATEAU_OF_PACKETS)
        return bits_per_second;
    return bits_per_second + HEARTBEAT_PACKETS_PER_SECOND * 8 *
                                 (double)packet_cost_of(&facts->test.framing).payload_bytes;
}

void widen_for_transfer(struct estimate *estimate, const struct facts *facts)
{
    const struct trial *const lasting = one_way_flow(facts);
    if (!lasting || !estimate->high.known || estimate->mean.value <= 0)
        return;
    const struct window_history history = window_history_of(&lasting->ends[facts->sender]);
    const double mean = estimate->mean.value;
    const double most = fmax(room_bits_per_second(facts), mean);
    const double factor =
        exp(fmax(chance_share(facts, &history), fmax(write_share(facts), segment_share(facts))));
    reach(estimate, mean / factor, fmin(mean * factor, most));
    /* Collisions take acknowledgements for as long as the timing of the two ends stays in step, so
     * one flow runs freely for seconds and the next waits out timeout after timeout. */
    if (shows_half_duplex(facts) && shows_tcp_backed_off(facts))
        reach(estimate, mean / COLLISION_SPREAD, fmin(mean * COLLISION_SPREAD, most));
    estimate->high.value = without_heartbeats(facts, lasting, estimate->high.value);
    if (window_still_grew(facts)) {
        const double seen = fmin(history.seconds / TRANSFER_S, 1);
        reach(estimate, mean, seen * mean + (1 - seen) * most);
    }
    if (shows_shares_the_link(facts) && history.back_offs < SETTLED_BACK_OFFS) {
        const double other = facts_other_bits_per_second(facts, NULL) * facts->test.efficiency;
        reach(estimate, mean - BACK_OFF_SHARE * fmin(mean, other), mean + BACK_OFF_SHARE * other);
    }
}
