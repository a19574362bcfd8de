/* Both ends are on one host. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    if (link_at(facts, END_CLIENT)->kind != LINK_LOOPBACK)
        return false;
    HEADLINE(finding, "No wire was tested");
    add_evidence(finding, "Both ends are on one host, so the figure measures its CPU and memory.");
    add_advice(finding, "Run `netproof serve` on another host, and name that host.");
    return true;
}

const struct cause_rules loopback_rules = { .warning = warning };
