/* How findings stand to one another: which explains which, and which comes first. */
#ifndef NETPROOF_DIAGNOSE_RANKING_H
#define NETPROOF_DIAGNOSE_RANKING_H

#include "model/finding.h"

/* Whether one of the limits whose rules applied accounts for the evidence of `finding`. */
bool is_explained(const struct finding *finding, const struct finding *limits, size_t count);

/* Puts the surer first, and otherwise keeps the order of model/causes.h. Returns how many remain:
 * once a cause is confirmed, mere possibilities are dropped. */
size_t rank_limits(struct finding *limits, size_t count);

#endif
