/* The figures of each flow in an observation, gathered in these four steps. */
#ifndef NETPROOF_RUN_FLOW_LIST_H
#define NETPROOF_RUN_FLOW_LIST_H

#include "run/worker_set.h"

/* Lists the flows with their ports, which a connection no longer tells once it has been reset. */
void flow_list_open(const struct worker_set *set, struct observation *seen);
/* As the window closes. The second looks up routes, so it comes after all that is timed. */
void flow_list_read_states(const struct worker_set *set, struct observation *seen);
void flow_list_read_subflows(const struct worker_set *set, struct observation *seen);
/* Once the workers have stopped. */
void flow_list_read_bytes(const struct worker_set *set, struct observation *seen);

#endif
