/* A card counted damaged frames. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        /* Some drivers count a full ring among the errors, and no cable is to blame for that. */
        const uint64_t received = max_u64(
            excess_u64(COUNTED(facts, end, receive_errors), COUNTED(facts, end, ring_drops)),
            COUNTED(facts, end, crc_errors));
        const uint64_t sent = COUNTED(facts, end, send_errors);
        if (received + sent == 0)
            continue;
        finding->end = finding->evidence[0] ? END_PATH : end;
        add_evidence(finding, "%s on %s counted %s errors in receiving and %s in sending.",
                     link_at(facts, end)->device, host_name(facts, end), COUNT(received),
                     COUNT(sent));
        if (!finding->advice[0])
            add_advice(finding, "Replace the cable or the optic, or try another port.");
        advise(finding, facts->result, end, REMEDY_SHOW_ERRORS, 0);
    }
    HEADLINE(finding, "Frames were damaged during the test");
    return finding->evidence[0] != '\0';
}

const struct cause_rules link_errors_rules = { .warning = warning };
