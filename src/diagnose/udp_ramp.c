#include "diagnose/udp_ramp.h"

#include "diagnose/timeline.h"

enum { MAX_STEPS = 32 };

#define LIGHT_SHARE 0.92         /* of the most that arrived: below it, the path had room */
#define OVERLOAD_SHORTFALL 0.06  /* beyond what loss and chance account for */
#define CHANCE_DEVIATIONS 3      /* standard deviations: exceeded once in a thousand steps */
#define AGREEMENT 0.03           /* of two steps that found the same plateau */
#define KEPT_WAITING_SHARE 0.1   /* of the time: enough to miss a rate by more than a shortfall */
#define RECEIVER_DROP_SHARE 0.25 /* of the loss: more, and the receiving host is part of it */
/* A queue holds at least a few frames, and shows above the jitter of timers. */
#define QUEUE_MIN_FRAMES 3
#define UDP_QUEUE_MIN_NS 400e3
#define UDP_QUEUE_SURE_NS 2e6
#define BRIDGING_QUEUE_NS 10e6 /* longer than a scheduler keeps a thread waiting */
#define DISTINCT_OFFERS 1.15   /* closer offers would win the same part of a shared hop, too */
#define MIN_SHARED 0.15        /* of the hop: less moves the plateau by no more than AGREEMENT */
#define MOST_SHARED 0.9
#define USUAL_SEND_BUFFER_BYTES (208 * KIB)
#define BOOKKEEPING_BYTES 800 /* that Linux charges a socket for each datagram */
#define BLOCKING_SHARE 0.25   /* of its buffer: a blocked sender has twice that queued */
#define MOST_MAKEUP 2         /* a sender that is no longer kept waiting sends all that was asked */

struct step {
    struct flow_metrics metrics;
    double asked;   /* bits per second on the wire */
    double offered; /* what the sender got rid of */
    double lost;    /* datagrams, outside the receiving host */
    bool disturbed; /* the sender was kept from its core, and sent less than was asked */
};

static bool is_step(const struct experiment *experiment, enum end sender)
{
    return (experiment->change == CHANGE_PACED_UDP || experiment->change == CHANGE_RATE_SEARCH ||
            experiment->change == CHANGE_MANY_PATHS) &&
           transport_is_datagram(experiment->spec.transport) &&
           experiment->spec.direction != DIRECTION_BOTH && spec_sends(&experiment->spec, sender);
}

/* A queue holds a sender back only once it has taken much of the socket's buffer. */
static bool can_hold_sender_back(const struct flow_metrics *metrics, enum end sender,
                                 double queue_ns)
{
    const struct opt_u64 granted_bytes = metrics->last->ends[sender].socket_end.send_buffer_bytes;
    const uint64_t buffer_bytes =
        min_u64(u64_or(granted_bytes, UINT64_MAX), USUAL_SEND_BUFFER_BYTES);
    const double packet_bytes = (double)packet_cost_of(&metrics->framing).wire_bytes;
    const double datagrams = queue_ns * metrics->wire_bits_per_second / 8e9 / packet_bytes;
    return datagrams * (packet_bytes + BOOKKEEPING_BYTES) >= BLOCKING_SHARE * (double)buffer_bytes;
}

/* Where the system does not say, a sender that neither ran nor met such a queue was waiting. */
static bool was_kept_waiting(const struct flow_metrics *metrics, enum end sender)
{
    const struct thread_load *load = &metrics->load[sender];
    const double queue_ns = f64_or(metrics->queue_ns, 0);
    const bool held_back =
        queue_ns >= UDP_QUEUE_SURE_NS && can_hold_sender_back(metrics, sender, queue_ns);
    return f64_or(load->waiting, 0) >= KEPT_WAITING_SHARE ||
           (f64_or(load->running, 0) < SPARE_CPU && !held_back);
}

static bool receiver_dropped(const struct flow_metrics *metrics)
{
    return f64_or(metrics->receiver_drops, 0) >
               RECEIVER_DROP_SHARE * f64_or(metrics->lost, 0) + 1 ||
           metrics_receiver_set_the_rate(metrics);
}

/* An iperf3 server counts until it hears that the test is over. If it heard that only after the
 * last datagram, an unknown part of its time was idle. */
static bool receiver_timed_a_silence(const struct flow_metrics *metrics, enum end sender)
{
    const struct observation *const ends = metrics->last->ends;
    const double sent_bytes = (double)ends[sender].totals.sent_bytes;
    const double seen_bytes =
        metrics->packets * (double)packet_cost_of(&metrics->framing).payload_bytes;
    return ends[other_end(sender)].steady.length_ns > 0 && seen_bytes >= FULL_SHARE * sent_bytes &&
           f64_or(metrics->offered_bits_per_second, 0) / 8 *
                   seconds_of(observed_ns(&ends[other_end(sender)])) >
               CLEAR_GAIN * sent_bytes;
}

static size_t collect_steps(const struct result *result, enum end sender, uint64_t full_bytes,
                            struct udp_ramp *ramp, struct step steps[MAX_STEPS])
{
    for (size_t i = 0; i < result->experiment_count && ramp->steps < MAX_STEPS; i++) {
        const struct experiment *experiment = &result->experiments[i];
        if (!is_step(experiment, sender))
            continue;
        const struct flow_metrics metrics = metrics_of_experiment(result, experiment, sender);
        /* Bit errors strike smaller datagrams less often, so their losses do not add to these. */
        if (experiment->change == CHANGE_MANY_PATHS && metrics.bits_per_second > 0 &&
            2 * packet_cost_of(&metrics.framing).ip_bytes < full_bytes)
            continue;
        ramp->attempts++;
        ramp->blocked =
            !metrics.known || experiment->trial.ends[other_end(sender)].totals.received_bytes == 0;
        if (metrics.bits_per_second <= 0) {
            ramp->host_bound |= receiver_dropped(&metrics);
            continue;
        }
        if (result->stock_server && receiver_timed_a_silence(&metrics, sender))
            continue;
        const double offered = f64_or(metrics.offered_bits_per_second, metrics.bits_per_second);
        const double asked = (double)u64_or(experiment->spec.rate_bits_per_second, 0);
        steps[ramp->steps++] = (struct step){
            .metrics = metrics,
            .asked = (asked > 0 ? asked : offered) / metrics.efficiency,
            .offered = offered / metrics.efficiency,
            .disturbed = offered < FULL_SHARE * asked && was_kept_waiting(&metrics, sender),
            .lost = fmax(f64_or(metrics.lost, 0) - f64_or(metrics.receiver_drops, 0), 0),
        };
        const struct step *step = &steps[ramp->steps - 1];
        const bool fell_behind = step->disturbed && offered < FILLED_SHARE * asked &&
                                 metrics.bits_per_second > FILLED_SHARE * offered;
        ramp->sender_lagged |= offered < FULL_SHARE * asked;
        ramp->makeup_bits_per_second =
            fell_behind ? step->asked * fmin(asked / offered, MOST_MAKEUP) : 0;
        ramp->top_asked_bits_per_second = fmax(ramp->top_asked_bits_per_second, step->asked);
        ramp->top_offered_bits_per_second = fmax(ramp->top_offered_bits_per_second, step->offered);
        ramp->top_bits_per_second = fmax(ramp->top_bits_per_second, metrics.wire_bits_per_second);
    }
    return ramp->steps;
}

double ramp_loss(const struct udp_ramp *ramp)
{
    return ramp->light_packets > 0 ? ramp->light_lost / ramp->light_packets : 0;
}

bool ramp_loses_at_random(const struct udp_ramp *ramp)
{
    return ramp->light_lost >= MIN_LOST_DATAGRAMS && ramp->lossy_steps >= 2 &&
           ramp->least_loss >= ramp_loss(ramp) / LOSS_SPREAD;
}

static double possible_loss(double lost, double packets)
{
    return poisson_upper_bound(lost) / packets;
}

static void add_light_step(struct udp_ramp *ramp, const struct step *step)
{
    const bool first = ramp->light_steps++ == 0;
    ramp->lossy_steps += step->lost > 0;
    if (step->lost > 0 && step->asked < f64_or(ramp->lossy_low_bits_per_second, INFINITY))
        ramp->lossy_low_bits_per_second = known_f64(step->asked);
    ramp->light_packets += step->metrics.packets;
    ramp->light_lost += step->lost;
    ramp->reordered_share = fmax(ramp->reordered_share, f64_or(step->metrics.reordered_share, 0));
    ramp->least_loss =
        fmin(fmin(first ? 1 : ramp->least_loss, possible_loss(step->lost, step->metrics.packets)),
             possible_loss(ramp->light_lost, ramp->light_packets));
    ramp->light_low_bits_per_second =
        first ? step->asked : fmin(ramp->light_low_bits_per_second, step->asked);
    ramp->light_high_bits_per_second = fmax(ramp->light_high_bits_per_second, step->asked);
}

static double queue_threshold_ns(const struct step *step)
{
    const double frame_bits = 8 * (double)packet_cost_of(&step->metrics.framing).wire_bytes;
    return fmax(UDP_QUEUE_MIN_NS,
                fmin(QUEUE_MIN_FRAMES * frame_bits / step->metrics.wire_bits_per_second * 1e9,
                     UDP_QUEUE_SURE_NS));
}

static bool falls_short(const struct udp_ramp *ramp, const struct step *step)
{
    const double loss = ramp_loss(ramp);
    const double chance =
        CHANCE_DEVIATIONS * sqrt(loss / fmax(fmin(ramp->light_packets, step->metrics.packets), 1));
    return step->metrics.wire_bits_per_second < (step->disturbed ? step->offered : step->asked) *
                                                    (1 - loss) * (1 - OVERLOAD_SHORTFALL - chance);
}

/* A sender may also be held back by a full queue that is its own or next door, and that shows as
 * delay. */
static bool is_host_bound(const struct step *step, enum end sender, double light_queue_ns)
{
    const struct flow_metrics *metrics = &step->metrics;
    const bool queued = f64_or(metrics->queue_ns, 0) - light_queue_ns >= queue_threshold_ns(step);
    const bool all_sent_arrived = metrics->wire_bits_per_second > HEALTHY_SHARE * step->offered;
    if (step->offered < HEALTHY_SHARE * step->asked && all_sent_arrived &&
        (!queued || f64_or(metrics->load[sender].running, 0) > BUSY_CPU))
        return true;
    if (metrics->receiver_drops.known)
        return receiver_dropped(metrics);
    return metrics_demand(metrics, other_end(sender)) > BUSY_CPU;
}

static enum overflow overflow_of(const struct step *step, double light_queue_ns)
{
    if (!step->metrics.queue_ns.known)
        return OVERFLOW_UNCLEAR;
    return step->metrics.queue_ns.value - light_queue_ns >=
                   fmax(queue_threshold_ns(step), light_queue_ns)
               ? OVERFLOW_QUEUED
               : OVERFLOW_DROPPED;
}

/* What a hop does not pass, it drops or queues. A step that shows neither fell short because a host
 * was held up near a bound of its window. */
static bool met_no_limit(const struct step *step, double light_queue_ns)
{
    return f64_or(metrics_loss(&step->metrics), 1) < PACED_LOSS &&
           overflow_of(step, light_queue_ns) == OVERFLOW_DROPPED;
}

static bool was_carried(const struct udp_ramp *ramp, const struct step *step, double light_queue_ns)
{
    return !falls_short(ramp, step) ||
           (step->offered >= FULL_SHARE * step->asked && met_no_limit(step, light_queue_ns));
}

static double arrived(const struct step *step)
{
    return step->metrics.wire_bits_per_second;
}

/* Stalls and a policer's stored burst move single steps either way, so the plateau is where two
 * agree. Failing that it is the last, which met an empty bucket. A stall only ever adds delay, so
 * of the two the one with less tells whether there is a queue. */
static const struct step *find_plateau(struct udp_ramp *ramp, const struct step *const *overloads)
{
    const struct step *plateau = overloads[ramp->overloads - 1];
    ramp->plateau_bits_per_second = arrived(plateau);
    double closest = AGREEMENT;
    for (size_t i = 0; i < ramp->overloads; i++) {
        for (size_t j = 0; j < i; j++) {
            const struct step *a = overloads[i], *b = overloads[j];
            const double apart = fabs(arrived(a) / arrived(b) - 1);
            if (apart > closest ||
                fmax(a->asked, b->asked) < DISTINCT_OFFERS * fmin(a->asked, b->asked))
                continue;
            closest = apart;
            ramp->plateau_repeats = true;
            ramp->plateau_bits_per_second = fmax(arrived(a), arrived(b));
            const struct step *lower = a->asked < b->asked ? a : b, *higher = lower == a ? b : a;
            const bool both_filled = lower->asked >= CLEAR_GAIN * arrived(lower) &&
                                     lower->lost > OVERLOAD_SHORTFALL * lower->metrics.packets;
            plateau = both_filled && lower->metrics.queue_ns.value < higher->metrics.queue_ns.value
                          ? lower
                          : higher;
        }
    }
    return plateau;
}

/* A pause of the path or of a host lowers a step as other traffic would, but not all of it. */
static double arrived_in_better_half(const struct step *step, enum end sender)
{
    struct arrivals timeline;
    if (!timeline_of(step->metrics.last, other_end(sender), &timeline))
        return arrived(step);
    return fmax(series_batches(&timeline.bits, timeline.window, 2).max / step->metrics.efficiency,
                arrived(step));
}

/* A full first-in, first-out queue serves each sender in proportion to what it offers, so
 * 1 / arrived = (1 + others / offered) / capacity. Two steps give both, and the rest must fit. */
static void find_sharing(struct udp_ramp *ramp, const struct step *const *overloads,
                         enum end sender)
{
    const struct step *low = overloads[0], *high = overloads[0];
    for (size_t i = 1; i < ramp->overloads; i++) {
        low = overloads[i]->offered < low->offered ? overloads[i] : low;
        high = overloads[i]->offered > high->offered ? overloads[i] : high;
    }
    if (ramp->overloads < SHARING_STEPS || ramp->plateau_repeats ||
        ramp->overflow == OVERFLOW_DROPPED || high->offered < DISTINCT_OFFERS * low->offered)
        return;
    const double shared =
        (1 / arrived(low) - 1 / arrived(high)) / (1 / low->offered - 1 / high->offered);
    const double capacity = 1 / (1 / arrived(high) - shared / high->offered);
    bool fits = shared >= MIN_SHARED && shared <= MOST_SHARED && capacity > 0 &&
                arrived(high) > (1 + AGREEMENT) * arrived_in_better_half(low, sender);
    for (size_t i = 0; i < ramp->overloads; i++) {
        const double offered = overloads[i]->offered;
        for (size_t j = 0; j < ramp->overloads; j++)
            fits = fits && (overloads[j]->offered < DISTINCT_OFFERS * offered ||
                            arrived(overloads[j]) > arrived(overloads[i]));
        fits = fits && !overloads[i]->disturbed && offered >= HEALTHY_SHARE * overloads[i]->asked &&
               fabs(capacity * offered / (offered + shared * capacity) / arrived(overloads[i]) -
                    1) <= AGREEMENT;
    }
    if (!fits)
        return;
    ramp->shared_bits_per_second = shared * capacity;
    ramp->capacity_bits_per_second = capacity;
}

static void add_overloads(struct udp_ramp *ramp, const struct step *steps, size_t count,
                          enum end sender, double light_queue_ns, bool reader_throttled)
{
    const struct step *overloads[MAX_STEPS];
    double kept_up = 0;
    for (size_t i = 0; i < count; i++)
        if (was_carried(ramp, &steps[i], light_queue_ns))
            kept_up = fmax(kept_up, arrived(&steps[i]));
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        /* Below a rate that was kept up, only a policer with an empty bucket overflows. */
        const bool drops =
            overflow_of(step, light_queue_ns) == OVERFLOW_DROPPED &&
            f64_or(metrics_loss(&step->metrics), 0) > ramp_loss(ramp) + OVERLOAD_SHORTFALL;
        /* Its pauses leave the hop idle, unless it offered far more or a queue bridged them. */
        const bool had_gaps =
            step->disturbed && step->offered < CLEAR_GAIN * arrived(step) &&
            f64_or(step->metrics.queue_ns, 0) - light_queue_ns < BRIDGING_QUEUE_NS;
        if (was_carried(ramp, step, light_queue_ns) || had_gaps)
            continue;
        ramp->erratic |= CLEAR_GAIN * arrived(step) < kept_up && !step->disturbed &&
                         !met_no_limit(step, light_queue_ns);
        if (arrived(step) < LIGHT_SHARE * kept_up && !drops)
            continue;
        /* What waits for a stopped reader looks like a queue, and is read after the window. */
        if (reader_throttled || is_host_bound(step, sender, light_queue_ns))
            ramp->host_bound = true;
        else
            overloads[ramp->overloads++] = step;
    }
    if (ramp->overloads == 0)
        return;
    const struct step *plateau = find_plateau(ramp, overloads);
    ramp->lowest_bits_per_second = ramp->top_bits_per_second;
    for (size_t i = 0; i < ramp->overloads; i++)
        if (!overloads[i]->disturbed)
            ramp->lowest_bits_per_second =
                fmin(ramp->lowest_bits_per_second, arrived(overloads[i]));
    ramp->overflow = overflow_of(plateau, light_queue_ns);
    ramp->overload_bits_per_second = plateau->asked;
    ramp->overload_disturbed = plateau->disturbed;
    ramp->overload_batch_datagrams = metrics_batch_datagrams(&plateau->metrics, sender);
    ramp->overload_loss = f64_or(metrics_loss(&plateau->metrics), 0);
    if (plateau->metrics.queue_ns.known)
        ramp->overload_queue_ns =
            known_f64(fmax(plateau->metrics.queue_ns.value - light_queue_ns, 0));
    ramp->packet_wire_bytes = (double)packet_cost_of(&plateau->metrics.framing).wire_bytes;
    find_sharing(ramp, overloads, sender);
}

/* Returns the delay that the light steps met. The lowest step tells how much of any rate is lost.
 */
static double add_light_steps(struct udp_ramp *ramp, const struct step *steps, size_t count,
                              double most_bits_per_second, double tested_bits_per_second)
{
    const double room = LIGHT_SHARE * most_bits_per_second;
    const struct step *lowest = &steps[0];
    for (size_t i = 0; i < count; i++)
        lowest = steps[i].asked < lowest->asked ? &steps[i] : lowest;
    const double surely_lost =
        lowest->asked <= room ? fmax(lowest->lost - 2 * sqrt(lowest->lost), 0) : 0;
    const double loss = surely_lost / fmax(lowest->metrics.packets, 1);
    double queue_ns = INFINITY;
    for (size_t i = 0; i < count; i++) {
        /* What the test itself carried shows room too, unless UDP has a lower limit of its own. */
        const bool below_test = steps[i].asked <= LIGHT_SHARE * tested_bits_per_second &&
                                steps[i].lost <= PACED_LOSS * steps[i].metrics.packets &&
                                arrived(&steps[i]) >= FULL_SHARE * steps[i].asked;
        if (steps[i].asked * (1 - loss) > room && !below_test)
            continue;
        add_light_step(ramp, &steps[i]);
        queue_ns = fmin(queue_ns, f64_or(steps[i].metrics.queue_ns, 0));
    }
    return ramp->light_steps > 0 ? queue_ns : 0;
}

struct udp_ramp ramp_of(const struct result *result, enum end sender,
                        const struct flow_metrics *test)
{
    struct udp_ramp climbed = { 0 };
    struct step steps[MAX_STEPS];
    const size_t count =
        collect_steps(result, sender, packet_cost_of(&test->framing).ip_bytes, &climbed, steps);
    if (count == 0)
        return climbed;
    /* Which steps had room depends on the plateau, and the plateau on what those steps lost. */
    struct udp_ramp ramp = climbed;
    for (int pass = 0; pass < 2; pass++) {
        const double most =
            ramp.overloads > 0 ? ramp.plateau_bits_per_second : climbed.top_bits_per_second;
        ramp = climbed;
        ramp.jitter_ns = add_light_steps(&ramp, steps, count, most, test->wire_bits_per_second);
        add_overloads(&ramp, steps, count, sender, ramp.jitter_ns,
                      metrics_throttled(test, other_end(sender)));
    }
    /* Random loss lowers the plateau if it strikes behind the hop and not if before it. The two
     * look alike from the ends, so the estimate lies between. */
    const double loss =
        ramp_loses_at_random(&ramp) ? fmin(ramp_loss(&ramp), MOST_CORRECTED_LOSS) : 0;
    if (ramp.shared_bits_per_second <= 0)
        ramp.capacity_bits_per_second = ramp.plateau_bits_per_second / (1 - loss / 2);
    return ramp;
}
