/* Commands for the system that a host runs. */
#ifndef NETPROOF_DIAGNOSE_ADVICE_H
#define NETPROOF_DIAGNOSE_ADVICE_H

#include "model/result.h"

enum remedy {
    REMEDY_SEND_BUFFER,    /* bytes: how far TCP may grow it */
    REMEDY_RECEIVE_BUFFER, /* bytes */
    REMEDY_SEND_MAX,       /* bytes: the most that a program may ask for */
    REMEDY_RECEIVE_MAX,    /* bytes */
    REMEDY_RECEIVE_AUTOTUNING,
    REMEDY_WINDOW_SCALING,
    REMEDY_SACK,
    REMEDY_TIMESTAMPS,
    REMEDY_SHOW_BACKLOG,
    REMEDY_SHOW_RING,
    REMEDY_NEGOTIATE,
    REMEDY_SHOW_LINK,
    REMEDY_SHOW_ERRORS,
    REMEDY_SHOW_SHAPER,
    REMEDY_SHOW_TRAFFIC,
    REMEDY_SHOW_CPU,
    REMEDY_SET_MTU, /* bytes */
    REMEDY_SHAPE,   /* bits per second */
    REMEDY_LOSS_TOLERANT_TCP,
    REMEDY_SHOW_ACCEPT_QUEUE,
    REMEDY_SHOW_CONNTRACK,
    REMEDY_SHOW_PORT_RANGE,
    REMEDY_NO_COALESCING,
    REMEDY_LIGHT_SLEEP,
    REMEDY_COUNT,
};

/* Appends a sentence that says what to do on that end, with `value` where the remedy takes one.
 * For a system that is not known it names the setting in words. A command never lowers a limit, and
 * comes with a caution if it does more than its name says. */
void advise(struct finding *finding, const struct result *result, enum end end, enum remedy remedy,
            uint64_t value);

#endif
