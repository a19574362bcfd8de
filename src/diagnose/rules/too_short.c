/* The trials were mostly slow start. */
#include "diagnose/rule.h"

#define MIN_ROUND_TRIPS 8 /* slow start needs about as many to reach a window of 2 MiB */
#define ADVISED_ROUND_TRIPS 100

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct result *result = facts->result;
    size_t rising = 0;
    for (size_t i = 0; i < result->trial_count; i++)
        rising += result->trials[i].still_rising;
    if (!facts->tcp_stream || !facts->test.known || facts->nothing_arrived)
        return false;
    const struct observation *from = &facts->test.last->ends[facts->sender];
    const uint64_t rtt_ns = u64_or(facts->idle_rtt_ns, 0);
    const uint64_t length_ns = observed_ns(from);
    const bool brief =
        length_ns > 0 && (length_ns + from->steady.from_ns < 2 * MIN_ROUND_TRIPS * rtt_ns ||
                          length_ns < MIN_ROUND_TRIPS / 2 * rtt_ns);
    /* A lasting flow leaves out its own climb, and its interval shows one that never ends. */
    if (!brief && (2 * rising <= result->trial_count || facts->test.last->lasting))
        return false;
    HEADLINE(finding, "The trials were too short for TCP to settle");
    if (brief)
        add_evidence(finding, "Each was measured for %s, on a path with a round trip of %s.",
                     TIME(length_ns), TIME(rtt_ns));
    else
        add_evidence(finding, "The rate was still rising when %zu of %zu began to count.", rising,
                     result->trial_count);
    add_advice(finding, "Measure for longer with `--time %.0f`.",
               ceil(fmax(ADVISED_ROUND_TRIPS * seconds_of(rtt_ns), 4 * seconds_of(length_ns))));
    return true;
}

const struct cause_rules too_short_rules = { .warning = warning };
