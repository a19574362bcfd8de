/* A message does not fit the buffers that were asked for, so it crosses in several round trips.
 * Where the window is below one segment, each part even waits 200 ms for a window probe. */
#include "diagnose/transaction_rules.h"

#define LEAST_EXTRA_NS 10e6 /* a busy host can add less by itself */

static uint64_t asked_bytes(const struct facts *facts)
{
    return u64_or(facts->spec->ends[facts->receiver].receive_buffer_bytes, 0);
}

static uint64_t message_bytes(const struct facts *facts)
{
    return max_u64(facts->spec->request_bytes, facts->spec->response_bytes);
}

static bool is_suspected(const struct facts *facts, const struct transaction_facts *known)
{
    return transport_is_stream(facts->spec->transport) && asked_bytes(facts) > 0 &&
           asked_bytes(facts) < message_bytes(facts) &&
           known->typical_ns > LARGE_GAIN * known->floor_ns + LEAST_EXTRA_NS;
}

double small_buffer_cost(const struct facts *facts, const struct transaction_facts *known)
{
    const double gain = transactions_gain(facts, known, CHANGE_LARGER_BUFFER);
    return is_suspected(facts, known) && gain >= LARGE_GAIN ? 1 - 1 / gain : 0;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    const struct transaction_metrics with =
        transaction_metrics_with(facts->result, CHANGE_LARGER_BUFFER);
    const bool helped = small_buffer_cost(facts, &known) > 0;
    const bool tested = with.known && known.test.latency.count > 0;
    if (!is_suspected(facts, &known) || !(tested ? helped : transactions_are_slow(&known)))
        return false;
    finding->end = facts->receiver;
    HEADLINE(finding, "Buffers of %s are too small for messages of %s", BYTES(asked_bytes(facts)),
             BYTES(message_bytes(facts)));
    describe_typical(facts, &known, finding);
    if (helped) {
        finding->confidence = known.lost_packets > 0 ? CONFIDENCE_LIKELY : CONFIDENCE_CONFIRMED;
        add_evidence(finding, "With the system's own buffers it took %s.",
                     TIME(histogram_quantile_ns(&with.latency, 0.5)));
    }
    add_advice(finding,
               "Leave out `--buffer`. An application should leave the size to the system.");
    return true;
}

static enum choice choose_own_buffers(const struct facts *facts, struct experiment_plan *plan)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    if (!is_suspected(facts, &known) || latest_experiment(facts->result, CHANGE_LARGER_BUFFER))
        return CHOICE_PASS;
    *plan = short_trial(facts, CHANGE_LARGER_BUFFER, "trying the system's own buffers");
    for (size_t end = 0; end < END_COUNT; end++) {
        plan->spec.ends[end].send_buffer_bytes = UNKNOWN_U64;
        plan->spec.ends[end].receive_buffer_bytes = UNKNOWN_U64;
    }
    return CHOICE_RUN;
}

const struct cause_rules receive_window_in_transactions = {
    .limit = limit,
    .experiments[TURN_RIVALS] = choose_own_buffers,
};
