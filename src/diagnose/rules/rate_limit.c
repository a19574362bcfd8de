/* The rate was limited on purpose: by the user, or by a shaper on the sender. */
#include "diagnose/rule.h"

static bool reaches_asked_rate(const struct facts *facts)
{
    const struct end_spec *sender = &facts->spec->ends[facts->sender];
    const double paced =
        8 * (double)u64_or(sender->pacing_bytes_per_second, 0) * (double)facts->spec->streams;
    const double asked = facts->asked_bits_per_second > 0 ? facts->asked_bits_per_second : paced;
    return asked > 0 && facts->test.bits_per_second >= HEALTHY_SHARE * asked;
}

static bool describe_asked_rate(const struct facts *facts, struct finding *finding)
{
    if (!reaches_asked_rate(facts))
        return false;
    finding->end = facts->sender;
    HEADLINE(finding, "The test ran at the rate that was asked for");
    if (facts->asked_bits_per_second > 0)
        add_evidence(finding, "It was limited to %s.", RATE(facts->asked_bits_per_second));
    add_evidence(finding, "%s arrived, which says nothing of what else the link could carry.",
                 RATE(facts->test.bits_per_second));
    add_advice(finding, "Leave out `--rate` to measure the link.");
    return true;
}

static bool describe_shaper(const struct facts *facts, struct finding *finding)
{
    const struct link *link = link_at(facts, facts->sender);
    const bool is_ceiling = facts->result->summary.ceiling.source == CEILING_SHAPER;
    const bool below_link =
        facts->shaper_bits_per_second < HEALTHY_SHARE * facts->link_bits_per_second;
    if (!shows_fills(facts, facts->shaper_bits_per_second) ||
        !(finding->role == ROLE_LIMIT ? below_link : is_ceiling))
        return false;
    finding->end = facts->sender;
    HEADLINE(finding, "A shaper on %s holds this test to %s", host_name(facts, facts->sender),
             RATE(link->shaper_bits_per_second.value));
    add_evidence(finding, "The %s queue on %s is set to that rate, and the test reached %s of it.",
                 link->queue[0] ? link->queue : "outgoing", link->name,
                 PERCENT(facts->test.wire_bits_per_second / facts->shaper_bits_per_second));
    add_advice(finding, "If that is not meant, raise or remove it.");
    advise(finding, facts->result, facts->sender, REMEDY_SHOW_SHAPER, 0);
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    return describe_asked_rate(facts, finding) || describe_shaper(facts, finding);
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return reaches_asked_rate(facts) || shows_fills(facts, facts->shaper_bits_per_second)
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

const struct cause_rules rate_limit_rules = {
    .limit = limit,
    .warning = describe_shaper,
    .experiments[TURN_REPORTED] = settle,
};
