/* A statement about a result, with its evidence and what to do. */
#ifndef NETPROOF_MODEL_FINDING_H
#define NETPROOF_MODEL_FINDING_H

#include "model/spec.h"

enum cause {
    CAUSE_UNDETERMINED,
    CAUSE_NARROW_LINK,
    CAUSE_LINK_SPEED,
    CAUSE_SEND_BUFFER,
    CAUSE_RECEIVE_WINDOW,
    CAUSE_LOSS,
    CAUSE_POLICER,
    CAUSE_DUPLEX_MISMATCH,
    CAUSE_REVERSE_PATH,
    CAUSE_MTU_BLACK_HOLE,
    CAUSE_CROSS_TRAFFIC,
    CAUSE_SENDER_CPU,
    CAUSE_RECEIVER_CPU,
    CAUSE_SMALL_WRITES,
    CAUSE_RATE_LIMIT,
    CAUSE_BUFFERBLOAT,
    CAUSE_REORDERING,
    CAUSE_SMALL_MTU,
    CAUSE_LINK_ERRORS,
    CAUSE_UNSTABLE,
    CAUSE_TOO_SHORT,
    CAUSE_BUFFER_CLAMPED,
    CAUSE_FRAGMENTATION,
    CAUSE_LOOPBACK,
    CAUSE_WIRELESS,
    CAUSE_OVERLAPPING_TEST,
    CAUSE_STALL,
    CAUSE_INCONSISTENT,
    CAUSE_ABOVE_LINK,
    CAUSE_SENDER_ONLY,
};

enum role { ROLE_LIMIT, ROLE_WARNING };
enum confidence { CONFIDENCE_POSSIBLE, CONFIDENCE_LIKELY, CONFIDENCE_CONFIRMED };

struct finding {
    enum cause cause;
    enum role role;
    enum end end;
    enum confidence confidence;
    char headline[320]; /* a sentence without its full stop: "The send buffer on web1 limits..." */
    char evidence[900];
    char advice[600];
};

/* A ranked list: the first with the role `limit` is the diagnosis. */
extern const struct names cause_names, role_names, confidence_names;
extern const struct record finding_record;

const struct finding *findings_diagnosis(const struct finding *findings, size_t count);

#endif
