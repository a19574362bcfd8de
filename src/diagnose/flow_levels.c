#include "diagnose/flow_levels.h"

#include "diagnose/symptoms.h"
#include "diagnose/thresholds.h"
#include "diagnose/timeline.h"

#define SAME_LEVEL 1.1       /* between flows that one limit holds */
#define HIGHER_LEVEL 1.6     /* more than a queue or a bucket adds to a short window */
#define MOST_QUEUE_LOSS 0.02 /* leaves a window of nine segments */

enum { MOST_FLOWS = 64 };

struct flow_rate {
    double bits_per_second;
    bool udp;
    bool held; /* it wanted more, and waited in a queue */
    bool lasting;
    bool helped; /* by a larger buffer, which is a second reason to be faster */
};

/* In order of time. */
struct flow_rates {
    struct flow_rate items[MOST_FLOWS];
    size_t count;
};

/* A queue that TCP fills now and then holds some packets. A flow that keeps losing is slow without
 * one, and has so few round trips to time that one late acknowledgement makes a peak. */
static bool queue_peaked(const struct facts *facts, const struct flow_metrics *run)
{
    const double least_ns = facts->ramp.jitter_ns + fmax(QUEUE_MIN_NS, metrics_packet_ns(run));
    return f64_or(metrics_loss(run), 0) < MOST_QUEUE_LOSS &&
           f64_or(run->peak_queue_ns, 0) >= 2 * least_ns;
}

static void add_flow(struct flow_rates *rates, const struct facts *facts,
                     const struct flow_metrics *run, bool helped)
{
    if (!run->known || run->bits_per_second <= 0 ||
        run->spec->direction != facts->spec->direction || rates->count == MOST_FLOWS)
        return;
    const bool udp = transport_is_datagram(run->spec->transport), alone = run->spec->streams == 1;
    const bool queued = facts_queue_stands(facts, run) || (!udp && queue_peaked(facts, run));
    rates->items[rates->count++] = (struct flow_rate){
        .bits_per_second =
            alone ? run->wire_bits_per_second : metrics_fastest_flow(run, facts->receiver),
        .udp = udp,
        .lasting = run->last->lasting,
        .helped = helped,
        .held =
            alone && queued &&
            (!udp || f64_or(run->offered_bits_per_second, 0) >= CLEAR_GAIN * run->bits_per_second),
    };
}

static void gather(const struct facts *facts, struct flow_rates *rates)
{
    const struct result *const result = facts->result;
    const bool buffers_had_room = shows_buffer_full(facts, BUFFER_SEND) == ANSWER_NO &&
                                  shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_NO;
    rates->count = 0;
    for (size_t i = 0; i < result->trial_count; i++) {
        const struct flow_metrics run =
            metrics_of(result, facts->spec, &result->trials[i], 1, facts->sender);
        add_flow(rates, facts, &run, false);
    }
    for (size_t i = 0; i < result->experiment_count; i++) {
        const struct experiment *const experiment = &result->experiments[i];
        const struct flow_metrics run = metrics_of_experiment(result, experiment, facts->sender);
        if (experiment->change == CHANGE_PACED_UDP || experiment->change == CHANGE_NEW_CONNECTION ||
            experiment->change == CHANGE_MORE_FLOWS || experiment->change == CHANGE_LARGER_BUFFER)
            add_flow(rates, facts, &run,
                     experiment->change == CHANGE_LARGER_BUFFER && !buffers_had_room);
    }
}

static bool is_held_at(const struct flow_rate *flow, double bits_per_second)
{
    return flow->held && flow->bits_per_second >= bits_per_second &&
           flow->bits_per_second <= SAME_LEVEL * bits_per_second;
}

static struct flow_levels levels_from(const struct flow_rates *rates, double low)
{
    struct flow_levels levels = { .low_bits_per_second = low };
    bool slow[2] = { false }, fast[2] = { false }, was_fast = false;
    size_t changes = 0;
    for (const struct flow_rate *flow = rates->items; flow < rates->items + rates->count; flow++) {
        const bool is_fast = !flow->helped && flow->bits_per_second >= HIGHER_LEVEL * low;
        if (!is_fast && !is_held_at(flow, low))
            continue;
        changes += levels.slow_flows + levels.fast_flows > 0 && is_fast != was_fast;
        was_fast = is_fast;
        (is_fast ? fast : slow)[flow->udp] = true;
        ++*(is_fast ? &levels.fast_flows : &levels.slow_flows);
        levels.high_bits_per_second = fmax(levels.high_bits_per_second, flow->bits_per_second);
    }
    /* A limit on UDP alone, or on a window, sets the two transports apart and no flow of either. */
    levels.differ = (slow[0] && fast[0]) || (slow[1] && fast[1]);
    levels.only_udp_is_fast = slow[0] && fast[1] && !slow[1] && !fast[0];
    levels.alternate = levels.differ && changes >= 2 && levels.slow_flows >= 2;
    return levels;
}

struct flow_levels flow_levels_of(const struct facts *facts)
{
    struct flow_rates rates;
    struct flow_levels best = { 0 };
    if (!facts->tcp_stream || facts->spec->streams > 1 ||
        facts->spec->direction == DIRECTION_BOTH || facts->ramp.shared_bits_per_second > 0 ||
        rate_fall_of(facts->result, facts->receiver).found)
        return best;
    gather(facts, &rates);
    for (size_t i = 0; i < rates.count; i++) {
        const struct flow_levels levels = levels_from(&rates, rates.items[i].bits_per_second);
        /* One brief flow may have met a bad moment. */
        const bool sure = levels.slow_flows >= 2 || rates.items[i].lasting;
        if (rates.items[i].held && sure && (levels.differ || levels.only_udp_is_fast) &&
            (levels.differ == best.differ ? levels.slow_flows > best.slow_flows : levels.differ))
            best = levels;
    }
    return best;
}
