#include "model/finding.h"

DEFINE_NAMES(cause, [CAUSE_UNDETERMINED] = "undetermined", [CAUSE_NARROW_LINK] = "narrow-link",
             [CAUSE_LINK_SPEED] = "link-speed", [CAUSE_SEND_BUFFER] = "send-buffer",
             [CAUSE_RECEIVE_WINDOW] = "receive-window", [CAUSE_LOSS] = "loss",
             [CAUSE_POLICER] = "policer", [CAUSE_DUPLEX_MISMATCH] = "duplex-mismatch",
             [CAUSE_REVERSE_PATH] = "reverse-path", [CAUSE_MTU_BLACK_HOLE] = "mtu-black-hole",
             [CAUSE_CROSS_TRAFFIC] = "cross-traffic", [CAUSE_SENDER_CPU] = "sender-cpu",
             [CAUSE_RECEIVER_CPU] = "receiver-cpu", [CAUSE_SMALL_WRITES] = "small-writes",
             [CAUSE_RATE_LIMIT] = "rate-limit", [CAUSE_BUFFERBLOAT] = "bufferbloat",
             [CAUSE_REORDERING] = "reordering", [CAUSE_SMALL_MTU] = "small-mtu",
             [CAUSE_LINK_ERRORS] = "link-errors", [CAUSE_UNSTABLE] = "unstable",
             [CAUSE_TOO_SHORT] = "too-short", [CAUSE_BUFFER_CLAMPED] = "buffer-clamped",
             [CAUSE_FRAGMENTATION] = "fragmentation", [CAUSE_LOOPBACK] = "loopback",
             [CAUSE_WIRELESS] = "wireless", [CAUSE_OVERLAPPING_TEST] = "overlapping-test",
             [CAUSE_STALL] = "stall", [CAUSE_INCONSISTENT] = "inconsistent",
             [CAUSE_ABOVE_LINK] = "above-link", [CAUSE_SENDER_ONLY] = "sender-only");
DEFINE_NAMES(role, "limit", "warning");
DEFINE_NAMES(confidence, "possible", "likely", "confirmed");

DEFINE_RECORD(finding, CHOICE(finding, cause, cause_names), CHOICE(finding, role, role_names),
              CHOICE(finding, end, end_names), CHOICE(finding, confidence, confidence_names),
              TEXT(finding, headline), TEXT(finding, evidence), TEXT(finding, advice));

const struct finding *findings_diagnosis(const struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (findings[i].role == ROLE_LIMIT)
            return &findings[i];
    return NULL;
}
