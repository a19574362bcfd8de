/* The symptoms of a way back that holds up the acknowledgements. */
#include "diagnose/symptoms.h"
#include "diagnose/timeline.h"

#define RETURN_QUEUE_MIN_NS 3e6 /* above what a delayed acknowledgement's bunching adds */
#define UNMANAGED_QUEUE_NS 20e6 /* one that marks packets in place of dropping them is shorter */
#define SAME_RTT_SPREAD 0.05    /* of round trips through one full queue */

enum { FULL_QUEUE_BATCHES = 4 };

bool shows_return_jammed(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    return f64_or(test->return_holdup_ns, 0) >
               fmax(MIN_RETRANSMISSION_TIMEOUT_NS,
                    (TIMEOUT_ROUND_TRIPS - 1) * f64_or(test->rtt_ns, 0)) &&
           fmax(metrics_demand(test, END_CLIENT), metrics_demand(test, END_SERVER)) < SPARE_CPU;
}

bool shows_return_queue(const struct facts *facts)
{
    /* Heartbeats that are lost on the way back look like a queue, until UDP finds room there. */
    const bool has_room =
        facts->return_ramp.top_bits_per_second >= 2 * acknowledgement_bits_per_second(facts);
    const double back_ns = f64_or(facts->test.return_queue_ns, 0) - facts_jitter_ns(facts);
    return facts->tcp_stream && facts->spec->direction != DIRECTION_BOTH &&
           back_ns >= RETURN_QUEUE_MIN_NS &&
           back_ns >= QUEUE_MIN_RTT_SHARE * (double)u64_or(facts->idle_rtt_ns, 0) &&
           back_ns >= 2 * f64_or(facts->test.queue_ns, 0) && !has_room;
}

double acknowledgement_bits_per_second(const struct facts *facts)
{
    const double path = facts_path_bits_per_second(facts);
    return acknowledgement_load(&facts->test.framing) *
           (path > 0 ? path : UNKNOWN_PATH_FACTOR * facts->test.wire_bits_per_second);
}

bool shows_return_too_narrow(const struct facts *facts)
{
    const struct udp_ramp *back = &facts->return_ramp;
    /* With selective acknowledgement or none delayed, they take up to twice the usual room. A host
     * that stalls spoils one step, and costs it a part of its rate. */
    const bool sure = back->overloads >= 2 || back->plateau_bits_per_second <
                                                  DEGRADED_SHARE * back->overload_bits_per_second;
    /* Acknowledgements that overload a queue wait in it, whichever way the heartbeats put that. */
    const bool never_waited = back->overflow == OVERFLOW_QUEUED &&
                              f64_or(facts->test.peak_queue_ns, INFINITY) < RETURN_QUEUE_MIN_NS;
    return facts->tcp_stream && back->overflow != OVERFLOW_NONE_SEEN && sure && !never_waited &&
           back->top_bits_per_second < 2 * acknowledgement_bits_per_second(facts) &&
           back->capacity_bits_per_second < 2 * acknowledgement_bits_per_second(facts) &&
           !shows_fills(facts, facts->capacity_bits_per_second);
}

/* As the sender counts them, or else as gaps in what arrived. */
static bool lost_nothing_during(const struct facts *facts, struct interval interval)
{
    const struct observation *const from = &facts->test.last->ends[facts->sender],
                                    *const to = &facts->test.last->ends[facts->receiver];
    const struct opt_u64 again =
        counter_delta(sample_at(from, interval.from_ns)->retransmitted_segments,
                      sample_at(from, interval.to_ns)->retransmitted_segments);
    const struct opt_u64 gaps =
        counter_delta(sample_at(to, interval.from_ns)->out_of_order_segments,
                      sample_at(to, interval.to_ns)->out_of_order_segments);
    return u64_or(again, u64_or(gaps, 1)) == 0;
}

/* A round trip stops growing with the window only where a queue is full, and a full queue drops. If
 * no data is lost, what it drops are acknowledgements. */
bool shows_full_queue_spares_data(const struct facts *facts)
{
    struct arrivals timeline;
    if (!facts->tcp_stream || !facts->test.known || facts->test.return_queue_ns.known ||
        facts->spec->direction == DIRECTION_BOTH ||
        !timeline_of(facts->test.last, facts->receiver, &timeline))
        return false;
    const struct batches batches =
        series_batches(&timeline.bits, timeline.window, SERIES_MAX_BATCHES);
    const double queued_ns =
        2 * (double)u64_or(facts->idle_rtt_ns, UINT64_MAX) + UNMANAGED_QUEUE_NS;
    double first_rtt_ns = 0;
    for (size_t first = 0, i = 0; i + 1 < batches.count; i++) {
        const struct interval batch = { batches.from_ns[i], batches.from_ns[i + 1] };
        const double rtt_ns =
            (double)u64_or(rtt_during(timing_end(facts->test.last, facts->sender), batch), 0);
        const bool fell = i > 0 && NO_GAIN * batches.per_second[i] < batches.per_second[i - 1];
        if (fell || rtt_ns < queued_ns || fabs(rtt_ns - first_rtt_ns) > SAME_RTT_SPREAD * rtt_ns ||
            !lost_nothing_during(facts, (struct interval){ batches.from_ns[first], batch.to_ns })) {
            first = i;
            first_rtt_ns = rtt_ns;
        }
        if (i + 1 - first >= FULL_QUEUE_BATCHES &&
            batches.per_second[i] >= LARGE_GAIN * batches.per_second[first])
            return true;
    }
    return false;
}
