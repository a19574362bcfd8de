/* A system granted a smaller buffer than was asked for. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    for (enum buffer buffer = BUFFER_SEND; buffer <= BUFFER_RECEIVE; buffer++) {
        const bool send = buffer == BUFFER_SEND;
        const enum end end = buffer_end(facts, buffer);
        const struct end_spec *spec = &facts->spec->ends[end];
        const struct buffer_limits *limits = &facts->result->hosts[end].limits;
        const uint64_t asked =
            u64_or(send ? spec->send_buffer_bytes : spec->receive_buffer_bytes, 0);
        const uint64_t reported = buffer_bytes(facts, &facts->test, buffer);
        const uint64_t granted = min_u64(
            reported, u64_or(send ? limits->send_max_bytes : limits->receive_max_bytes, reported));
        if (granted == 0 || granted >= asked)
            continue;
        finding->end = finding->evidence[0] ? END_PATH : end;
        add_evidence(finding, "%s granted a %s buffer of %s, not %s.", host_name(facts, end),
                     send ? "send" : "receive", BYTES(granted), BYTES(asked));
        advise(finding, facts->result, end, send ? REMEDY_SEND_MAX : REMEDY_RECEIVE_MAX, asked);
    }
    HEADLINE(finding, "The buffers are smaller than was asked for");
    return finding->evidence[0] != '\0';
}

const struct cause_rules buffer_clamped_rules = { .warning = warning };
