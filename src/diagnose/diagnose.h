/* From trials to figures, and from figures to findings. Pure, and safe to repeat. */
#ifndef NETPROOF_DIAGNOSE_DIAGNOSE_H
#define NETPROOF_DIAGNOSE_DIAGNOSE_H

#include "model/result.h"

/* Derives `summary` from the trials, the hosts, the criteria and any experiments. */
void summarize(struct result *result);

/* Summarises, then replaces `findings` with the ranked findings of every rule. */
void diagnose(struct result *result);

#endif
