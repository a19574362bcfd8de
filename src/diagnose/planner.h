/* Chooses the next experiment from what is still in doubt. Pure. */
#ifndef NETPROOF_DIAGNOSE_PLANNER_H
#define NETPROOF_DIAGNOSE_PLANNER_H

#include "model/result.h"

struct experiment_plan {
    enum change change;
    struct spec spec;
    const char *stage; /* for the progress line */
};

/* Returns false when no experiment would add anything. The summary must be up to date. */
bool experiment_choose(const struct result *result, struct experiment_plan *plan);

#endif
