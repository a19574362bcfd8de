/* Packets overtake one another. */
#include "diagnose/rule.h"

#define REORDERED_SHARE 0.005 /* any multi-queue host reorders a few when a thread changes core */
#define MIN_REORDERINGS 10

static bool describe(const struct facts *facts, struct finding *finding)
{
    const double share = f64_or(facts->test.reordered_share, 0);
    const bool seen_by_udp = facts->ramp.reordered_share >= REORDERED_SHARE;
    if ((share < REORDERED_SHARE || share * facts->test.packets < MIN_REORDERINGS) && !seen_by_udp)
        return false;
    if (finding->role == ROLE_LIMIT &&
        (!seen_by_udp || facts_path_bits_per_second(facts) <= 0 || shows_buffer_proven(facts)))
        return false;
    HEADLINE(finding, "Packets arrive out of order");
    add_evidence(finding, "%s of them were overtaken on the way, which TCP can mistake for loss.",
                 PERCENT(seen_by_udp ? facts->ramp.reordered_share : share));
    add_advice(finding,
               "Look for a bond or a multipath route that balances by packet, not by flow.");
    return true;
}

const struct cause_rules reordering_rules = { .limit = describe, .warning = describe };
