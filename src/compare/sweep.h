/* Finds the best setting of a sweep and its knee. Pure. */
#ifndef NETPROOF_COMPARE_SWEEP_H
#define NETPROOF_COMPARE_SWEEP_H

#include "model/sweep.h"

/* Fills in the rest of a sweep whose points hold summarised results. Returns -1, with
 * `sweep->error` set, when no point was measured. */
int sweep_conclude(struct sweep *sweep);

#endif
