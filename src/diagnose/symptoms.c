#include "diagnose/symptoms.h"

#include "diagnose/loss_split.h"
#include "diagnose/timeline.h"
#include "stats/moments.h"

#define GAIN_TO_THE_CEILING 1.07 /* less gain counts when there was no more to be had */

#define MIN_OTHER_SHARE 0.07     /* of the path: above the error of the cards' counters */
#define SHARED_FULL_SHARE 0.75   /* of the path, together: our own part is counted generously */
#define LOSS_WINDOW_MARGIN 5     /* the model is for Reno; CUBIC and stretched ACKs do better */
#define LOSS_THAT_SLOWS_BBR 0.03 /* it loses what is dropped, and more in repairs */
#define SURELY_ONE_LOSS 4        /* where so many are expected, one run in fifty has none */
/* Of the spread that chance gives: eight batches fall below it once in a hundred runs. */
#define PINNED_SPREAD 0.42
#define PINNED_LOSSES 25 /* in a batch: with fewer, the even sawtooth of a queue would pass too */
enum { PINNED_BATCHES = 8 };

bool shows_fills(const struct facts *facts, double wire_bits_per_second)
{
    return wire_bits_per_second > 0 &&
           facts->test.wire_bits_per_second >= FILLED_SHARE * wire_bits_per_second;
}

bool shows_outruns(const struct facts *facts, double wire_bits_per_second)
{
    return DEGRADED_SHARE * facts->test.wire_bits_per_second > wire_bits_per_second;
}

static double card_speed(const struct facts *facts, enum end end)
{
    return (double)u64_or(facts->result->hosts[end].link.bits_per_second, UINT64_MAX);
}

enum end shows_card_below_link(const struct facts *facts)
{
    const enum end slower = card_speed(facts, facts->receiver) < card_speed(facts, facts->sender)
                                ? facts->receiver
                                : facts->sender;
    const bool below = facts->link_source == CEILING_STATED &&
                       card_speed(facts, slower) < HEALTHY_SHARE * facts->link_bits_per_second;
    return below ? slower : END_PATH;
}

bool shows_known_limit_at(const struct facts *facts, double wire_bits_per_second)
{
    const enum end card = shows_card_below_link(facts);
    const double shaper = facts->shaper_bits_per_second;
    return (card != END_PATH && wire_bits_per_second >= FILLED_SHARE * card_speed(facts, card)) ||
           (shaper > 0 && wire_bits_per_second >= FILLED_SHARE * shaper);
}

/* On a long path they may end before their slow start does. */
bool shows_more_flows_collapse(const struct facts *facts)
{
    const struct flow_metrics *const flows = &facts->with[VARY_MORE_FLOWS];
    return flows->known && u64_or(facts->idle_rtt_ns, UINT64_MAX) < LONG_RTT_NS &&
           flows->bits_per_second < DEGRADED_SHARE * facts->test.bits_per_second;
}

bool shows_shares_the_link(const struct facts *facts)
{
    const double own = facts->test.wire_bits_per_second;
    const double other = facts_other_bits_per_second(facts, NULL);
    const double path = facts_path_bits_per_second(facts);
    return path > 0 && other >= MIN_OTHER_SHARE * path && own + other >= SHARED_FULL_SHARE * path &&
           own < HEALTHY_SHARE * path;
}

bool shows_helped(const struct facts *facts, enum variation variation)
{
    const double gain = facts_gain(facts, variation);
    const double path = facts_path_bits_per_second(facts);
    const bool filled_the_path =
        path > 0 && facts->with[variation].wire_bits_per_second >= FULL_SHARE * path;
    return gain >= CLEAR_GAIN || (filled_the_path && gain >= GAIN_TO_THE_CEILING);
}

/* Loss matters once the window that it allows is near the flow's real one. */
enum answer shows_tcp_loses(const struct facts *facts)
{
    const struct opt_f64 loss = metrics_loss(&facts->test);
    if (!facts->tcp_stream || !loss.known)
        return ANSWER_UNKNOWN;
    const double segments =
        facts_flight_bytes(facts) / (double)packet_cost_of(&facts->test.framing).payload_bytes;
    return answer_of(loss.value >= NOTABLE_LOSS ||
                     (facts->test.lost.value >= 2 &&
                      window_segments_at_loss(loss.value) < LOSS_WINDOW_MARGIN * segments));
}

bool backs_off_on_loss(const struct facts *facts)
{
    return !is_bbr(facts->result->summary.congestion);
}

bool shows_random_loss(const struct facts *facts)
{
    /* The longest light step counts by itself too, lest one bad moment pass for a steady loss. Bit
     * errors strike its datagrams less often if they were smaller. */
    const struct flow_metrics *paths = &facts->with[VARY_MANY_PATHS];
    const double smaller = paths->known ? (double)facts_largest_packet_bytes(facts) /
                                              (double)packet_cost_of(&paths->framing).ip_bytes
                                        : 1;
    const double loss = fmin(ramp_loss(&facts->ramp), smaller * f64_or(metrics_loss(paths), 1));
    /* Where TCP's own losses are not counted: a rate that rare ones set would not be steady. */
    const bool too_steady = facts->tcp_stream && shows_tcp_loses(facts) == ANSWER_UNKNOWN &&
                            facts->result->ending == ENDING_PRECISE && loss < PACED_LOSS;
    return ramp_loses_at_random(&facts->ramp) && shows_tcp_loses(facts) != ANSWER_NO &&
           !too_steady && LOSS_SPREAD * loss >= f64_or(metrics_loss(&facts->test), 0) &&
           (backs_off_on_loss(facts) || loss >= LOSS_THAT_SLOWS_BBR);
}

bool shows_tcp_backed_off(const struct facts *facts)
{
    return facts->tcp_stream && facts->test.known &&
           (shows_tcp_loses(facts) != ANSWER_NO ||
            u64_or(facts->test.last->ends[facts->sender].tcp.retransmitted_segments, 0) > 0);
}

bool shows_loses_below_queue(const struct facts *facts)
{
    const double window_bytes = f64_or(
        facts->test.high_cwnd_bytes, 2 * facts_flight_bytes(facts) * (double)facts->spec->streams);
    return shows_tcp_loses(facts) == ANSWER_YES && facts->ramp.overflow == OVERFLOW_QUEUED &&
           !facts->bottleneck.queue_unseen &&
           window_bytes < f64_or(facts->bottleneck.queue_bytes, 0);
}

/* The rate goes with the inverse root of the losses, so n of them by chance vary it by 0.5/√n. */
bool shows_pinned_rate(const struct facts *facts)
{
    struct arrivals timeline;
    if (shows_tcp_loses(facts) != ANSWER_YES || shows_window_may_bind(facts) ||
        !timeline_of(facts->test.last, facts->receiver, &timeline))
        return false;
    const struct batches batches = series_batches(&timeline.bits, timeline.window, PINNED_BATCHES);
    if (batches.count < PINNED_BATCHES)
        return false;
    struct moments rates = { 0 };
    for (size_t i = 0; i < batches.count; i++)
        moments_add(&rates, batches.per_second[i]);
    const double segments = batches.mean / 8 * seconds_of(interval_ns(timeline.window)) /
                            (double)packet_cost_of(&facts->test.framing).payload_bytes;
    const double losses = metrics_loss(&facts->test).value * segments / PINNED_BATCHES;
    return sqrt(moments_variance(&rates)) <
           PINNED_SPREAD * rates.mean * 0.5 / sqrt(fmax(losses, PINNED_LOSSES));
}

bool shows_pacing_helped(const struct facts *facts)
{
    const struct flow_metrics *paced = &facts->with[VARY_PACED_TCP];
    const double expected = paced->packets * f64_or(metrics_loss(&facts->test), 0);
    /* It is a new connection, and others that did far better unspaced took another path. */
    const double fastest =
        fmax(metrics_fastest_flow(&facts->with[VARY_MORE_FLOWS], facts->receiver),
             facts->test.best_bits_per_second);
    const bool alike = fastest < GAIN_UNDER_LOSS * paced->bits_per_second;
    const bool beyond_luck =
        expected >= SURELY_ONE_LOSS && paced->bits_per_second >= LARGE_GAIN * fastest;
    return facts->ramp.steps == 0 && alike && !shows_connections_disagree(facts) &&
           paced->lost.known &&
           paced->bits_per_second >= CLEAR_GAIN * facts->test.bits_per_second &&
           (LOSS_SPREAD * (paced->lost.value + 2) <= expected ||
            (paced->lost.value < 1 && (light_tcp_loses(facts) == ANSWER_NO || beyond_luck)));
}

bool shows_connections_disagree(const struct facts *facts)
{
    return facts->tcp_stream && connection_spread_of(facts->result, facts->receiver).disagree;
}

/* A TCP stays below a plateau that it has met only because it lost packets there. */
bool shows_plateau_binds(const struct facts *facts)
{
    const double capacity = facts->capacity_bits_per_second;
    const bool backed_off =
        shows_tcp_backed_off(facts) && !shows_random_loss(facts) && !shows_loses_below_queue(facts);
    const bool in_doubt = facts->ramp.overload_disturbed && !facts->ramp.plateau_repeats &&
                          !shows_fills(facts, capacity);
    return capacity > 0 && !in_doubt &&
           !shows_outruns(facts, capacity * (double)facts->spec->streams) &&
           (facts->link_source == CEILING_UNKNOWN || facts_hop_is_narrow(facts)) &&
           !shows_known_limit_at(facts, capacity) && (shows_fills(facts, capacity) || backed_off);
}

bool shows_policed(const struct facts *facts)
{
    return facts->ramp.overflow == OVERFLOW_DROPPED &&
           (facts->link_source == CEILING_UNKNOWN || facts_hop_is_narrow(facts));
}

bool shows_half_duplex(const struct facts *facts)
{
    const struct host *hosts = facts->result->hosts;
    return hosts[END_CLIENT].link.duplex == DUPLEX_MODE_HALF ||
           hosts[END_SERVER].link.duplex == DUPLEX_MODE_HALF;
}
