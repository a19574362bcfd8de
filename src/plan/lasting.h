/* The trials of a stream whose length was left to netproof: a few brief connections, which sample
 * the paths that a network may give a flow, and then one lasting flow, which gives the figure. */
#ifndef NETPROOF_PLAN_LASTING_H
#define NETPROOF_PLAN_LASTING_H

#include "model/result.h"
#include "stats/stop_rule.h"

/* The time that a test has, and has used. */
struct time_budget {
    struct opt_u64 max_time_ns; /* the user's */
    uint64_t spent_ns;
    uint64_t rtt_ns; /* idle */
};

/* The window of the next brief connection, or 0 when it is the lasting flow's turn. */
uint64_t brief_window_ns(const struct result *result, const struct time_budget *budget);
/* The longest window that the lasting flow may have. */
uint64_t lasting_window_ns(const struct time_budget *budget);
/* Sets the rule by which it ends sooner. The result's summary must be up to date. */
void lasting_stop_rule(const struct result *result, const struct time_budget *budget,
                       struct stop_rule *rule);

#endif
