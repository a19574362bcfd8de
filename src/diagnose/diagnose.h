/* From trials to figures, and from figures to findings. Pure, and safe to repeat. */
#ifndef NETPROOF_DIAGNOSE_DIAGNOSE_H
#define NETPROOF_DIAGNOSE_DIAGNOSE_H

#include "model/result.h"

/* Derives `summary` from the trials, the hosts, the criteria and any experiments. */
void summarize(struct result *result);

/* Summarises, then replaces `findings` with the ranked findings of every rule. */
void diagnose(struct result *result);

struct experiment_plan {
    enum change change;
    struct spec spec;
    const char *stage; /* for the progress line */
};

/* Chooses the next experiment from what is still in doubt, or returns false when none would add
 * anything. The summary must be up to date. */
bool experiment_choose(const struct result *result, struct experiment_plan *plan);

#endif
