/* Draws conclusions from two results, or from those of a sweep. Pure. */
#ifndef NETPROOF_COMPARE_COMPARE_H
#define NETPROOF_COMPARE_COMPARE_H

#include "model/document.h"

/* Fills in the rest of a comparison that holds its two results and labels. With METHOD_PAIRED the
 * trials of the same index belong together. Returns -1, with `comparison->error` set, when the
 * two cannot be compared. */
int comparison_conclude(struct comparison *comparison, enum method method);

void comparison_list_differences(struct comparison *comparison);

/* Moves the runs of a paste into one zeroed result, each as a trial. Fails unless they are all
 * runs of the same test. */
int result_from_runs(struct check *check, struct result *result, struct error *err);

/* Finds the best setting and the knee of a sweep whose points hold summarised results. Returns -1,
 * with `sweep->error` set, when no point was measured. */
int sweep_conclude(struct sweep *sweep);

#endif
