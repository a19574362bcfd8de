/* An end is on Wi-Fi. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (link_at(facts, end)->kind != LINK_WIRELESS)
            continue;
        finding->end = end;
        HEADLINE(finding, "%s is on Wi-Fi", host_name(facts, end));
        add_evidence(finding,
                     "Its rate changes with the signal and the neighbours, and is no ceiling.");
        add_advice(finding, "Use a cable to judge the rest of the path.");
        return true;
    }
    return false;
}

const struct cause_rules wireless_rules = { .warning = warning };
