/* The figure is more than the link can carry. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct summary *summary = &facts->result->summary;
    if (summary->verdict != VERDICT_IMPLAUSIBLE)
        return false;
    HEADLINE(finding, "This is more than a link of %s can carry",
             RATE(summary->ceiling.link_bits_per_second.value));
    add_evidence(finding, "%s arrived, and framing leaves room for %s.",
                 RATE(summary->bits_per_second.mean.value),
                 RATE(summary->ceiling.goodput_bits_per_second.value));
    add_advice(
        finding,
        summary->ceiling.source == CEILING_STATED
            ? "Check the speed given with `--link`, and the route that the traffic takes."
            : "A card reports a speed that it does not keep to. Give the real one with `--link`.");
    return true;
}

const struct cause_rules above_link_rules = { .warning = warning };
