#include "diagnose/bottleneck.h"

#include "diagnose/loss_split.h"
#include "diagnose/symptoms.h"
#include "diagnose/timeline.h"
#include "stats/moments.h"

#define SAME_RATE_SPREAD 1.04 /* two ways of filling one hop agree this well on the wire */
#define UDP_ALONE_SHARE 0.85  /* of TCP's rate: a lower plateau is a limit on UDP alone */
/* A TCP that loses this much was clipped by a policer, and lives on its bursts. */
#define POLICER_BURST_LOSS 0.01
#define CLIPPED_FLOWS_LOSS 0.02 /* of a few flows: more than a managed queue drops */
#define BURSTING_SHARE 0.65     /* of TCP's rate: a bucket lifts a short trial by less */
#define REPAIRS_DELAY_NS 10e6
#define BELOW_LINK_SHARE 0.7 /* above it, a full link could be what drops */
#define PLATEAU_SPREAD 0.1   /* a short experiment finds a known plateau again to within this */
/* Of the rate offered above the plateau: a shared hop yields less to a sender that pushes. */
#define WON_SHARE 0.6
#define TIMER_NOISE_NS 100e3 /* of a mean delay on a path with no jitter */
#define MIN_VISIBLE_QUEUE_NS 2e6
#define VISIBLE_JITTERS 3 /* jitter grows with the rate, but not by this factor */
/* A queue shows at least this much of the delay that the burst it took in would need. */
#define SHOWN_DELAY_SHARE 0.33
/* Of the round trip: a probe adds a quarter for a moment, which TCP's smoothing mostly hides. */
#define BBR_PROBE_DELAY_SHARE 0.04
#define FIRST_WINDOW_SEGMENTS 10 /* RFC 6928 */

enum { STEADY_BATCHES = 8, HELD_BATCHES = 5 };

/* Whether TCP twice ran into the same rate. */
static bool best_rate_repeats(const struct facts *facts)
{
    const double near = HEALTHY_SHARE * facts->best_bits_per_second;
    size_t count = facts->test.wire_bits_per_second >= near;
    for (size_t i = 0; i < VARY_BOTH_WAYS; i++)
        count += facts->with[i].wire_bits_per_second >= near;
    return count >= 2;
}

/* BBR keeps no queue standing. It sends faster now and then, and where that only delays it, it has
 * filled the hop. On a shorter path there is time to let several flows show that. */
static bool bbr_probes_only_delay(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    return facts->ramp.blocked && idle_ns >= LONG_RTT_NS &&
           is_bbr(test->last->ends[facts->sender].socket_end.congestion) &&
           f64_or(test->peak_queue_ns, 0) >= BBR_PROBE_DELAY_SHARE * idle_ns &&
           f64_or(test->return_queue_ns, 0) < BBR_PROBE_DELAY_SHARE * idle_ns &&
           f64_or(test->window_limited, 1) + f64_or(test->buffer_limited, 1) < LIMITED_TIME_SHARE &&
           facts->best_bits_per_second < CLEAR_GAIN * test->wire_bits_per_second;
}

/* Of a sender that reports nothing: at one time it had far more in flight, and that only delayed
 * it. So neither a buffer nor the sender's own pace is what holds its rate. */
static bool larger_window_only_delayed(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    return facts->ramp.blocked && idle_ns >= LONG_RTT_NS && !test->window_full.known &&
           idle_ns + f64_or(test->peak_queue_ns, 0) >= LARGE_GAIN * idle_ns &&
           facts->best_bits_per_second < CLEAR_GAIN * test->wire_bits_per_second;
}

/* On the wire: the rate that a lasting flow kept to for most of its time, apart from a back-off or
 * one of BBR's pauses. 0 if there is none. */
static double held_bits_per_second(const struct facts *facts)
{
    struct arrivals timeline;
    if (!facts->tcp_stream || !facts->test.known || !facts->test.last->lasting)
        return 0;
    if (facts->result->ending == ENDING_PRECISE)
        return facts->test.wire_bits_per_second;
    if (!timeline_of(facts->test.last, facts->receiver, &timeline))
        return 0;
    const struct batches batches = series_batches(&timeline.bits, timeline.window, STEADY_BATCHES);
    /* A receiver's count catches up after a repair, which lifts one batch above the rest. */
    double top = 0;
    for (size_t i = 0; i < batches.count; i++)
        if (!timeline.had_holes || batches.per_second[i] < batches.max)
            top = fmax(top, batches.per_second[i]);
    top = fmax(top, batches.max / CLEAR_GAIN);
    struct moments held = { 0 };
    for (size_t i = 0; i < batches.count; i++)
        if (batches.per_second[i] >= FULL_SHARE * top && batches.per_second[i] <= NO_GAIN * top)
            moments_add(&held, batches.per_second[i]);
    return held.count >= HELD_BATCHES ? held.mean / facts->test.efficiency : 0;
}

/* The flows that filled the narrowest hop, or NULL. On a long path an experiment's can end before
 * they have, or find no time to run. Then a lasting flow that held one rate at the hop's queue
 * stands in. */
static const struct flow_metrics *flows_that_filled_the_hop(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test, *flows = &facts->with[VARY_MORE_FLOWS];
    const bool flows_got_no_more =
        flows->known ? flows->bits_per_second < test->bits_per_second
                     : facts->ramp.blocked && u64_or(facts->idle_rtt_ns, 0) >= LONG_RTT_NS;
    if (held_bits_per_second(facts) > 0 &&
        (bbr_probes_only_delay(facts) || larger_window_only_delayed(facts) ||
         (flows_got_no_more && facts_queue_ahead(facts, test))))
        return test;
    return facts_queue_ahead(facts, flows) && best_rate_repeats(facts) ? flows : NULL;
}

/* Where UDP tells nothing, TCP may show the narrowest hop. */
static double capacity_from_flows(const struct facts *facts)
{
    const struct flow_metrics *flows = flows_that_filled_the_hop(facts);
    if (!flows)
        return 0;
    const bool hosts_keep_up = fmax(f64_or(flows->load[END_CLIENT].running, 0),
                                    f64_or(flows->load[END_SERVER].running, 0)) < SPARE_CPU &&
                               !metrics_throttled(flows, END_CLIENT) &&
                               !metrics_throttled(flows, END_SERVER) &&
                               f64_or(flows->window_closed, 0) < LIMITED_TIME_SHARE &&
                               f64_or(flows->sender_empty, 0) < LIMITED_TIME_SHARE;
    const bool udp_did_better =
        facts->ramp.top_bits_per_second > SAME_RATE_SPREAD * facts->best_bits_per_second;
    /* A hop that flows had filled cannot pass far more later. A path between two outages can. */
    const bool tcp_did_better = facts->with[VARY_SPREAD_LOAD].wire_bits_per_second >
                                LARGE_GAIN * facts->best_bits_per_second;
    const double with_lost = rate_before_loss(
        facts->best_bits_per_second, f64_or(metrics_loss(&facts->test), ramp_loss(&facts->ramp)));
    const bool only_loses = facts->link_source != CEILING_UNKNOWN &&
                            with_lost >= HEALTHY_SHARE * facts->link_bits_per_second;
    return hosts_keep_up && !udp_did_better && !tcp_did_better && !only_loses
               ? fmax(facts->best_bits_per_second, held_bits_per_second(facts))
               : 0;
}

/* Under random loss each flow gets as much as one alone. Under a policer they share one rate. */
static bool flows_share_one_rate(const struct facts *facts)
{
    const struct flow_metrics *const test = &facts->test;
    const struct flow_metrics *const flows = &facts->with[VARY_MORE_FLOWS];
    const double gain = flows->bits_per_second / test->bits_per_second;
    const bool loses_by_rate =
        f64_or(metrics_loss(flows), 0) >= 2 * f64_or(metrics_loss(test), 0) ||
        light_tcp_loses(facts) == ANSWER_NO;
    /* One evenly paced flow that was offered more ended where the several did. */
    const struct flow_metrics *const paced = &facts->with[VARY_PACED_TCP];
    const bool same_plateau =
        f64_or(metrics_loss(paced), 0) >= NOTABLE_LOSS &&
        fabs(paced->bits_per_second / flows->bits_per_second - 1) < NO_GAIN - 1;
    return gain > FILLED_SHARE && paced->bits_per_second < LARGE_GAIN * flows->bits_per_second &&
           (loses_by_rate ? gain < LARGE_GAIN || same_plateau : gain < CLEAR_GAIN);
}

/* Whether no queue, on the way out or back, accounts for the losses. */
static bool loses_without_queue(const struct facts *facts)
{
    const struct flow_metrics *const test = &facts->test;
    if (!test->queue_ns.known)
        return false;
    /* Heavy loss lengthens the round trip that TCP reports, but not by this much. */
    const double repairs_ns = REPAIRS_DELAY_NS + (double)u64_or(facts->idle_rtt_ns, 0) / 2;
    const bool only_repairs =
        f64_or(metrics_loss(test), 0) >= CLIPPED_LOSS && test->queue_ns.value < repairs_ns;
    const bool queued =
        facts_queue_stands(facts, test) || facts_queue_stands(facts, &facts->with[VARY_MORE_FLOWS]);
    const double least_return_queue_ns =
        fmax(2 * test->queue_ns.value, fmax(QUEUE_MIN_NS, facts_jitter_ns(facts)));
    return (!queued || only_repairs) && f64_or(test->return_queue_ns, 0) < least_return_queue_ns;
}

static bool flows_are_policed(const struct facts *facts)
{
    const struct flow_metrics *const flows = &facts->with[VARY_MORE_FLOWS];
    if (!facts->tcp_stream || facts->ramp.steps > 0 || !flows->known)
        return false;
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    /* A large bucket is seldom empty, so a flow loses little. Lighter ones then lose nothing. */
    const bool only_at_the_rate =
        shows_tcp_loses(facts) == ANSWER_YES && light_tcp_loses(facts) == ANSWER_NO &&
        flows->bits_per_second < CLEAR_GAIN * facts->test.bits_per_second &&
        fmax(f64_or(facts->test.queue_ns, INFINITY), f64_or(flows->queue_ns, INFINITY)) <
            QUEUE_MIN_NS;
    /* Gaps in what arrives show one loss for each run of them that a policer makes. */
    const bool clipped = loss >= NOTABLE_LOSS || only_at_the_rate ||
                         f64_or(metrics_loss(flows), 0) >= CLIPPED_FLOWS_LOSS ||
                         (facts->test.lost_is_inferred && shows_tcp_loses(facts) == ANSWER_YES);
    const bool below_link = facts->link_source == CEILING_UNKNOWN ||
                            rate_before_loss(facts->best_bits_per_second, loss) <
                                BELOW_LINK_SHARE * facts->link_bits_per_second;
    return clipped && below_link && flows_share_one_rate(facts) && loses_without_queue(facts);
}

/* With no delays from UDP, a TCP that fills the hop shows what it does with too much. */
static enum overflow overflow_seen_by_tcp(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    const bool fills =
        facts->best_bits_per_second >= FILLED_SHARE * facts->ramp.capacity_bits_per_second;
    const bool heavy = f64_or(metrics_loss(test), 0) > POLICER_BURST_LOSS;
    if (fills && !heavy &&
        (facts_queue_stands(facts, test) ||
         facts_queue_stands(facts, &facts->with[VARY_MORE_FLOWS])))
        return OVERFLOW_QUEUED;
    const bool clipped =
        f64_or(metrics_loss(test), 0) > NOTABLE_LOSS && !ramp_loses_at_random(&facts->ramp);
    if (clipped && f64_or(test->queue_ns, INFINITY) < QUEUE_MIN_NS / 2)
        return OVERFLOW_DROPPED;
    return fills && facts_queue_stands(facts, test) ? OVERFLOW_QUEUED : OVERFLOW_UNCLEAR;
}

bool spread_overloaded(const struct facts *facts)
{
    const struct flow_metrics *spread = &facts->with[VARY_SPREAD_LOAD];
    if (!spread->known)
        return false;
    const double offered = f64_or(spread->offered_bits_per_second, 0);
    return offered / spread->efficiency >= CLEAR_GAIN * facts->ramp.plateau_bits_per_second ||
           offered >= FULL_SHARE * (double)u64_or(spread->spec->rate_bits_per_second, 0) ||
           f64_or(spread->queue_ns, 0) >= visible_queue_ns(facts);
}

/* A plateau well below what TCP achieved is a limit on UDP alone, unless a stall lowered the one
 * or a policer's stored burst lifted the other. */
static bool udp_is_restricted(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const struct flow_metrics *test = &facts->test;
    const bool bursting =
        ramp->overflow == OVERFLOW_DROPPED && f64_or(metrics_loss(test), 0) > POLICER_BURST_LOSS;
    const double share = ramp->overload_disturbed ? DEGRADED_SHARE
                         : bursting               ? BURSTING_SHARE
                                                  : UDP_ALONE_SHARE;
    /* Several flows also get more where each has a limit of its own. */
    const bool flows_count = facts->with[VARY_MORE_FLOWS].known && spread_overloaded(facts) &&
                             facts->with[VARY_SPREAD_LOAD].wire_bits_per_second <
                                 CLEAR_GAIN * ramp->plateau_bits_per_second;
    const double tcp = flows_count ? facts->best_bits_per_second : test->wire_bits_per_second;
    /* One step alone may have met a bad path, or a bad moment. Only a bucket lets one step through
     * above its limit. */
    const bool matched_tcp = ramp->overflow == OVERFLOW_QUEUED && ramp->top_bits_per_second >= tcp;
    /* Steps that differ may show a changing path, but not if TCP kept up far more than any. */
    const bool may_vary = ramp->erratic && ramp->top_bits_per_second >= FAR_BELOW_SHARE * tcp;
    const bool repeats =
        ramp->overloads >= 2 || (ramp->overloads > 0 && ramp->steps >= 2 &&
                                 ramp->top_bits_per_second < FAR_BELOW_SHARE * tcp);
    return facts->tcp_stream && repeats && !may_vary && !matched_tcp &&
           ramp->capacity_bits_per_second < share * tcp;
}

/* A limit on bits or packets passes its rate however they are grouped. A short queue takes so many
 * of each batch, so two steps agree only by chance. */
static bool plateau_follows_batches(const struct udp_ramp *ramp)
{
    return ramp->overload_batch_datagrams > 2 &&
           (!ramp->plateau_repeats ||
            ramp->lowest_bits_per_second < (1 - PLATEAU_SPREAD) * ramp->plateau_bits_per_second);
}

/* A queue that keeps TCP far below the plateau takes so many of each batch, whatever their size. */
static bool smaller_packets_follow_batches(const struct facts *facts)
{
    const struct flow_metrics *const spread = &facts->with[VARY_SPREAD_LOAD];
    const double plateau = facts->ramp.plateau_bits_per_second;
    return facts->tcp_stream && spread->known &&
           metrics_batch_datagrams(spread, facts->sender) > 2 &&
           spread->wire_bits_per_second < FILLED_SHARE * plateau &&
           facts->best_bits_per_second < FAR_BELOW_SHARE * plateau;
}

/* Several flows also get more than a plateau that stalls lowered. But then they meet the hop's real
 * limit and lose there, or one flow of the test got as much. */
static bool plateau_holds_one_flow(const struct facts *facts)
{
    const struct udp_ramp *const ramp = &facts->ramp;
    const struct flow_metrics *const spread = &facts->with[VARY_SPREAD_LOAD];
    const double one_flow =
        facts->tcp_stream ? facts->test.wire_bits_per_second / (double)facts->spec->streams : 0;
    const bool met_the_hop = ramp->overload_disturbed &&
                             f64_or(metrics_loss(spread), 0) >= CLIPPED_LOSS + ramp_loss(ramp);
    return (ramp->plateau_repeats || ramp->overflow == OVERFLOW_QUEUED) && !met_the_hop &&
           spread->wire_bits_per_second >= (1 + PLATEAU_SPREAD) * one_flow;
}

static enum plateau_unit unit_of(const struct facts *facts, double plateau, double packet_bytes)
{
    const struct flow_metrics *spread = &facts->with[VARY_SPREAD_LOAD];
    if (!spread->known || plateau <= 0 || metrics_receiver_set_the_rate(spread))
        return PLATEAU_UNTESTED;
    const double gain = spread->wire_bits_per_second / plateau;
    const double shrink = (double)packet_cost_of(&spread->framing).wire_bytes / packet_bytes;
    const bool udp = transport_is_datagram(spread->spec->transport);
    const double offered = f64_or(spread->offered_bits_per_second, 0) / spread->efficiency /
                           plateau * (1 - ramp_loss(&facts->ramp));
    if (udp && !spread_overloaded(facts) && gain > FILLED_SHARE * offered)
        return PLATEAU_UNTESTED;
    if (udp && gain >= 1 + fmax(PLATEAU_SPREAD, WON_SHARE * (offered - 1)))
        return plateau_holds_one_flow(facts) ? PLATEAU_OF_EACH_FLOW : PLATEAU_UNTESTED;
    /* A TCP that is clipped stays below the limit, by the time that it waits for timeouts. */
    const bool clipped = !udp && f64_or(metrics_loss(spread), 0) >= CLIPPED_LOSS;
    const bool same_packets = shrink < FILLED_SHARE && gain / shrink < 1 + PLATEAU_SPREAD &&
                              gain / shrink > (clipped ? DEGRADED_SHARE : 1 - PLATEAU_SPREAD);
    if (same_packets && udp &&
        (plateau_follows_batches(&facts->ramp) || smaller_packets_follow_batches(facts)))
        return PLATEAU_UNTESTED;
    /* A sender that could not offer more than arrived has measured itself. */
    if (same_packets && (!udp || offered > (1 + PLATEAU_SPREAD) * gain))
        return PLATEAU_OF_PACKETS;
    return shrink < FILLED_SHARE && gain > 1 - PLATEAU_SPREAD && gain < CLEAR_GAIN
               ? PLATEAU_OF_BITS
               : PLATEAU_UNTESTED;
}

static double noise_ns(const struct facts *facts)
{
    return facts->ramp.overload_queue_ns.known ? fmax(facts->ramp.jitter_ns, TIMER_NOISE_NS)
                                               : QUEUE_MIN_NS;
}

double visible_queue_ns(const struct facts *facts)
{
    return fmax(MIN_VISIBLE_QUEUE_NS, VISIBLE_JITTERS * noise_ns(facts));
}

struct opt_f64 full_queue_ns(const struct facts *facts)
{
    return facts->ramp.overload_queue_ns.known ? facts->ramp.overload_queue_ns
                                               : facts->test.peak_queue_ns;
}

/* A sender that makes a call for each datagram is no faster in a burst than it was in the survey.
 */
static double burst_bits_per_second(const struct facts *facts, const struct flow_metrics *bursts)
{
    const struct udp_ramp *const ramp = &facts->ramp;
    const double planned =
        PACER_CATCH_UP * (double)u64_or(bursts->spec->rate_bits_per_second, 0) / bursts->efficiency;
    const bool at_its_limit =
        metrics_batch_datagrams(bursts, facts->sender) <= 2 &&
        ramp->top_offered_bits_per_second < FILLED_SHARE * ramp->top_asked_bits_per_second;
    return at_its_limit ? fmin(planned, ramp->top_offered_bits_per_second) : planned;
}

/* What got through of each burst, less what the hop sent on while the burst lasted. */
static struct opt_f64 burst_taken_bytes(const struct facts *facts, double capacity)
{
    const struct flow_metrics *bursts = &facts->with[VARY_BURSTS];
    if (!bursts->known || !bursts->lost.known || bursts->bits_per_second <= 0)
        return UNKNOWN_F64;
    /* A sender that was kept waiting breaks a burst up, and only each call's part is sure to be
     * whole. */
    const double batch = metrics_batch_datagrams(bursts, facts->sender);
    const double datagrams =
        f64_or(bursts->load[facts->sender].waiting, 0) >= LIMITED_TIME_SHARE && batch > 2
            ? batch
            : (double)bursts->spec->ends[facts->sender].burst_calls;
    const double sent_bytes = datagrams * (double)packet_cost_of(&bursts->framing).wire_bytes;
    const double lost = (bursts->lost.value - f64_or(bursts->receiver_drops, 0)) / bursts->packets;
    const double peak = burst_bits_per_second(facts, bursts);
    const double passed = fmin((1 - lost) / (1 - ramp_loss(&facts->ramp)), 1);
    return known_f64(sent_bytes * fmax(passed - (peak > 0 ? capacity / peak : 0), 0));
}

/* What cannot hold the survey's own batches, or a TCP's first window, need not be as slow as the
 * plateau. It then drains a burst sooner than the plateau predicts. */
static bool plateau_is_another_limit(const struct facts *facts)
{
    const bool tcp_stays_below =
        facts->tcp_stream &&
        facts->test.wire_bits_per_second < DEGRADED_SHARE * facts->ramp.capacity_bits_per_second;
    const double packets =
        fmax(2 * facts->ramp.overload_batch_datagrams, tcp_stays_below ? FIRST_WINDOW_SEGMENTS : 0);
    return f64_or(metrics_loss(&facts->with[VARY_BURSTS]), 0) >= BURST_LOSS &&
           facts->bottleneck.burst_bytes.value < packets * facts->ramp.packet_wire_bytes;
}

/* A queue takes in a burst only by delaying it. A policer lets one through at once. */
static void tell_queue_from_policer(struct facts *facts)
{
    struct udp_ramp *ramp = &facts->ramp;
    struct bottleneck *found = &facts->bottleneck;
    const double bytes_per_ns = ramp->capacity_bits_per_second / 8e9;
    const struct opt_f64 delay_ns = full_queue_ns(facts);
    found->burst_bytes = burst_taken_bytes(facts, ramp->capacity_bits_per_second);
    if (found->burst_bytes.known && delay_ns.known) {
        const double needed_ns = found->burst_bytes.value / bytes_per_ns;
        const bool would_show =
            !plateau_is_another_limit(facts) && needed_ns >= VISIBLE_JITTERS * noise_ns(facts);
        /* One stall in a light step passes for jitter. But jitter does not grow by half under
         * overload, so then all of the delay may be the queue's. */
        const bool grew = delay_ns.value >= fmax(ramp->jitter_ns / 2, MIN_VISIBLE_QUEUE_NS);
        const double most_ns = delay_ns.value + (grew ? ramp->jitter_ns : 0);
        const bool shows = most_ns >= SHOWN_DELAY_SHARE * needed_ns;
        found->queue_unseen = !would_show && !(shows && delay_ns.value >= 2 * noise_ns(facts));
        ramp->overflow = would_show && !shows ? OVERFLOW_DROPPED : OVERFLOW_QUEUED;
    }
    if (!found->burst_bytes.known && ramp->overflow == OVERFLOW_DROPPED &&
        (plateau_follows_batches(ramp) || smaller_packets_follow_batches(facts)) &&
        ramp->overloads >= SHARING_STEPS && facts->tcp_stream &&
        facts->best_bits_per_second < FAR_BELOW_SHARE * ramp->lowest_bits_per_second) {
        ramp->overflow = OVERFLOW_QUEUED;
        found->queue_unseen = true;
        found->queue_bytes = known_f64(ramp->overload_batch_datagrams * (1 - ramp->overload_loss) *
                                       ramp->packet_wire_bytes);
    }
    if (ramp->overflow != OVERFLOW_QUEUED)
        return;
    if (ramp->overload_queue_ns.known && !found->queue_unseen)
        found->queue_bytes = known_f64(delay_ns.value * bytes_per_ns);
    else if (f64_or(metrics_loss(&facts->with[VARY_BURSTS]), 0) >= BURST_LOSS + ramp_loss(ramp))
        found->queue_bytes = found->burst_bytes;
}

void find_bottleneck(struct facts *facts)
{
    struct udp_ramp *ramp = &facts->ramp;
    struct bottleneck *found = &facts->bottleneck;
    if (ramp->overflow == OVERFLOW_UNCLEAR)
        ramp->overflow = overflow_seen_by_tcp(facts);
    /* Where TCP alone got all that UDP could win, nobody else was there to yield. */
    if (ramp->shared_bits_per_second > 0 &&
        facts->test.wire_bits_per_second >= FULL_SHARE * ramp->top_bits_per_second) {
        ramp->shared_bits_per_second = 0;
        ramp->capacity_bits_per_second = ramp->plateau_bits_per_second = ramp->top_bits_per_second;
    }
    found->udp_restricted = udp_is_restricted(facts);
    if (found->udp_restricted)
        *ramp = (struct udp_ramp){ .attempts = ramp->attempts, .blocked = true };
    if (ramp->overloads == 0) {
        facts->capacity_bits_per_second = capacity_from_flows(facts);
        if (flows_are_policed(facts) &&
            (facts->capacity_bits_per_second <= 0 || !facts_queue_stands(facts, &facts->test))) {
            facts->capacity_bits_per_second =
                fmax(facts->test.wire_bits_per_second,
                     facts->with[VARY_MORE_FLOWS].wire_bits_per_second);
            ramp->overflow = OVERFLOW_DROPPED;
        }
        found->burst_bytes = burst_taken_bytes(facts, 0);
        found->unit = unit_of(facts, facts->capacity_bits_per_second,
                              (double)packet_cost_of(&facts->test.framing).wire_bytes);
    } else {
        facts->capacity_bits_per_second = ramp->capacity_bits_per_second;
        found->unit = unit_of(facts, ramp->plateau_bits_per_second, ramp->packet_wire_bytes);
        tell_queue_from_policer(facts);
    }
    if (facts->capacity_bits_per_second <= 0 || ramp->overflow == OVERFLOW_DROPPED ||
        found->unit == PLATEAU_OF_EACH_FLOW)
        return;
    /* Steps that agree on no plateau saw only some moments of a path that changes. */
    const double best_trial = facts->test.best_bits_per_second / facts->test.efficiency;
    if (ramp->overloads >= 2 && !ramp->plateau_repeats &&
        best_trial >= CLEAR_GAIN * facts->capacity_bits_per_second)
        facts->capacity_bits_per_second = best_trial;
    const double spread = facts->with[VARY_SPREAD_LOAD].wire_bits_per_second;
    if (spread >= CLEAR_GAIN * facts->capacity_bits_per_second)
        facts->capacity_bits_per_second = spread;
    /* Other traffic that leaves one host and reaches the other has crossed the same hop. */
    const struct opt_f64 *other = facts->test.other_bits_per_second;
    const double beside = fmin(f64_or(other[END_CLIENT], 0), f64_or(other[END_SERVER], 0));
    facts->capacity_bits_per_second =
        fmax(fmax(facts->capacity_bits_per_second, facts->best_bits_per_second),
             facts->test.wire_bits_per_second + beside);
}
