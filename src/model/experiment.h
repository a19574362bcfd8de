/* A follow-up trial that changes one thing. It informs findings and never the headline. */
#ifndef NETPROOF_MODEL_EXPERIMENT_H
#define NETPROOF_MODEL_EXPERIMENT_H

#include "model/trial.h"

enum change {
    CHANGE_LARGER_BUFFER,
    CHANGE_MORE_FLOWS,
    CHANGE_LARGER_MESSAGES,
    CHANGE_PACED_UDP,
    CHANGE_BOTH_WAYS,
    CHANGE_SMALLER_PACKETS,
    CHANGE_RATE_SEARCH, /* a step towards the rate of a UDP stream that was given none */
    CHANGE_LIGHT_UDP,   /* few and small datagrams, which only a path's own loss can take */
    CHANGE_NO_DELAY,
    CHANGE_BUSY_POLL,
    CHANGE_LOWER_RATE,
    CHANGE_SPREAD_LOAD,  /* more than the plateau, in smaller packets, over several flows */
    CHANGE_BURSTS,       /* UDP in bursts, at a mean rate that the path has room for */
    CHANGE_MANY_PATHS,   /* light flows from many source ports */
    CHANGE_OUTAGE_WATCH, /* light UDP both ways, for long enough to meet an outage */
    CHANGE_NEW_CONNECTION,
    CHANGE_REST, /* next to no traffic, while a credit may come back */
    CHANGE_PACED_TCP,
};

struct experiment {
    enum change change;
    struct spec spec;
    struct trial trial;
};

/* What a fault does to probes: it delays them, or drops them in an overload, at any rate, or above
 * a size. */
enum effect { EFFECT_QUEUE, EFFECT_OVERFLOW, EFFECT_LOSS, EFFECT_SIZE };

/* A trial that brings a known fault about again, to find its place. No rule sees it. */
struct locating_trial {
    enum effect effect;
    struct spec spec;
    struct trial trial;
};

extern const struct names change_names, effect_names;
extern const struct record experiment_record, locating_trial_record;

#endif
