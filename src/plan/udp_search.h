/* The rate of a UDP stream that was given none. */
#ifndef NETPROOF_PLAN_UDP_SEARCH_H
#define NETPROOF_PLAN_UDP_SEARCH_H

#include "proto/session.h"

/* Sets the rate in the result's spec, and keeps the steps as experiments. */
int udp_search(struct session *session, const struct progress_sink *sink, struct result *result,
               struct error *err);

#endif
