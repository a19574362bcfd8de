/* Nothing arrived for a while. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    uint64_t longest_ns = 0;
    for (size_t t = 0; t < facts->result->trial_count; t++) {
        const struct observation *seen = counting_end(facts, &facts->result->trials[t]);
        for (size_t i = 1, since = 0; i < seen->sample_count; i++) {
            const struct sample *start = &seen->samples[since], *end = &seen->samples[i];
            if (progress_of(facts, end) != progress_of(facts, start) ||
                !sample_is_steady(seen, start))
                since = i;
            else if (sample_is_steady(seen, end))
                longest_ns = max_u64(longest_ns, excess_u64(end->at_ns, start->at_ns));
        }
    }
    const bool paced =
        facts->asked_bits_per_second > 0 || facts->spec->rate_transactions_per_second.known;
    if (longest_ns < STALL_NS + TIMEOUT_ROUND_TRIPS * u64_or(facts->idle_rtt_ns, 0) ||
        facts->nothing_arrived || paced)
        return false;
    HEADLINE(finding, "Nothing arrived for %s", TIME(longest_ns));
    add_evidence(finding, "The mean includes that pause.");
    add_advice(finding, "Look for a link that went down, a host that froze, or heavy loss.");
    return true;
}

const struct cause_rules stall_rules = { .warning = warning };
