/* One test over many settings, in rounds. Each round visits every setting once, in a new shuffled
 * order, so that drift over time does not pass for the effect of a setting. */
#ifndef NETPROOF_PLAN_SWEEP_H
#define NETPROOF_PLAN_SWEEP_H

#include "model/sweep.h"
#include "plan/plan.h"

enum { SWEEP_MAX_POINTS = 256 };

/* `plans` has one for each of the sweep's points; the first says how many rounds and for how long.
 * Returns -1, with `sweep->error` set, when nothing could be measured. */
int sweep_run(struct plan *plans, const struct progress_sink *sink, struct sweep *sweep);

#endif
