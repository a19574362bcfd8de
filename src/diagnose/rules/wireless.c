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
        if (link_at(facts, end)->signal_dbm.known)
            add_evidence(finding, "The signal is %.0f dBm.", link_at(facts, end)->signal_dbm.value);
        if (COUNTED(facts, end, wireless_retries) > 0)
            add_evidence(finding, "It sent %s frames again.",
                         COUNT(COUNTED(facts, end, wireless_retries)));
        add_advice(finding, "Use a cable to judge the rest of the path.");
        return true;
    }
    return false;
}

const struct cause_rules wireless_rules = { .warning = warning };
