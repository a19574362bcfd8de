#include "diagnose/diagnose.h"

#include <stdlib.h>

#include "base/list.h"
#include "diagnose/rule.h"
#include "diagnose/summarize.h"

struct entry {
    enum cause cause;
    rule *applies;
};

/* In order of rank: a cause comes before those whose signs it can produce. */
static const struct entry limits[] = {
    { CAUSE_RATE_LIMIT, rule_asked_rate },
    { CAUSE_RATE_LIMIT, rule_shaper },
    { CAUSE_LINK_SPEED, rule_slow_card },
    { CAUSE_SMALL_WRITES, rule_small_writes },
    { CAUSE_SENDER_CPU, rule_sender_cpu },
    { CAUSE_RECEIVER_CPU, rule_receiver_cpu },
    { CAUSE_DUPLEX_MISMATCH, rule_duplex_mismatch },
    { CAUSE_REVERSE_PATH, rule_reverse_path },
    { CAUSE_CROSS_TRAFFIC, rule_cross_traffic },
    { CAUSE_SEND_BUFFER, rule_send_buffer },
    { CAUSE_RECEIVE_WINDOW, rule_receive_window },
    { CAUSE_POLICER, rule_policer },
    { CAUSE_POLICER, rule_policer_without_udp },
    { CAUSE_NARROW_LINK, rule_narrow_link },
    { CAUSE_LOSS, rule_loss },
    { CAUSE_NARROW_LINK, rule_narrow_link_ahead },
    { CAUSE_REORDERING, rule_reordering },
};

/* The first of these that applies stands in when no limit does. */
static const struct entry last_resorts[] = {
    { CAUSE_MTU_BLACK_HOLE, rule_black_hole },

    { CAUSE_UNDETERMINED, rule_undetermined },
};

static const struct entry warnings[] = {
    { CAUSE_ABOVE_LINK, warn_above_link },
    { CAUSE_LOOPBACK, warn_loopback },
    { CAUSE_OVERLAPPING_TEST, warn_overlapping_test },
    { CAUSE_LINK_SPEED, warn_link_speed },
    { CAUSE_DUPLEX_MISMATCH, warn_half_duplex },
    { CAUSE_LINK_ERRORS, warn_link_errors },
    { CAUSE_RATE_LIMIT, rule_shaper },
    { CAUSE_LOSS, warn_loss },
    { CAUSE_STALL, warn_stall },
    { CAUSE_BUFFERBLOAT, warn_bufferbloat },
    { CAUSE_REORDERING, rule_reordering },
    { CAUSE_BUFFER_CLAMPED, warn_buffer_clamped },
    { CAUSE_SMALL_MTU, warn_small_mtu },
    { CAUSE_FRAGMENTATION, warn_fragmentation },
    { CAUSE_WIRELESS, warn_wireless },
    { CAUSE_TOO_SHORT, warn_too_short },
    { CAUSE_UNSTABLE, warn_unstable },
};

/* Adds the rule's finding if it applies and its cause has none yet. */
static void apply(struct result *result, const struct facts *facts, const struct entry *entry,
                  enum role role)
{
    for (size_t i = 0; i < result->finding_count; i++)
        if (result->findings[i].cause == entry->cause)
            return;
    struct finding finding = {
        .cause = entry->cause, .role = role, .end = END_PATH, .confidence = CONFIDENCE_LIKELY
    };
    if (!entry->applies(facts, &finding))
        return;
    struct finding *added = LIST_GROW(result->findings, result->finding_count);
    if (added)
        *added = finding;
}

/* The surer come first, else the table's order holds. Once a cause is confirmed, mere possibilities
 * are dropped. */
static void rank(struct result *result)
{
    struct finding *findings = result->findings;
    for (size_t i = 1; i < result->finding_count; i++) {
        const struct finding moved = findings[i];
        size_t place = i;
        for (; place > 0 && findings[place - 1].confidence < moved.confidence; place--)
            findings[place] = findings[place - 1];
        findings[place] = moved;
    }
    while (result->finding_count > 1 && findings[0].confidence == CONFIDENCE_CONFIRMED &&
           findings[result->finding_count - 1].confidence == CONFIDENCE_POSSIBLE)
        result->finding_count--;
}

static void find_limits(struct result *result, const struct facts *facts)
{
    const enum verdict verdict = result->summary.verdict;
    const bool falls_short = verdict == VERDICT_DEGRADED || verdict == VERDICT_RED_FLAG;
    const bool open = verdict == VERDICT_UNKNOWN && result->spec.pattern == PATTERN_STREAM;
    if (!facts->test.known || !(falls_short || open))
        return;
    for (size_t i = 0; i < COUNT_OF(limits) && !facts->nothing_arrived; i++)
        apply(result, facts, &limits[i], ROLE_LIMIT);
    rank(result);
    for (size_t i = 0; i < COUNT_OF(last_resorts); i++)
        if (result->finding_count == 0 && (falls_short || facts->nothing_arrived))
            apply(result, facts, &last_resorts[i], ROLE_LIMIT);
}

void diagnose(struct result *result)
{
    const struct facts facts = facts_of(result);
    result->summary = summary_of(&facts);
    free(result->findings);
    result->findings = NULL;
    result->finding_count = 0;
    find_limits(result, &facts);
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        apply(result, &facts, &warnings[i], ROLE_WARNING);
}
