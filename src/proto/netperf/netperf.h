/* netperf's protocol, as the rest of the program needs it. */
#ifndef NETPROOF_PROTO_NETPERF_NETPERF_H
#define NETPROOF_PROTO_NETPERF_NETPERF_H

#include "proto/progress.h"
#include "proto/service.h"

enum { LEGACY_MESSAGE_BYTES = 656 };

/* Serves a stock client until it leaves. `first` is its first message, already read. The caller
 * closes the connection. */
void netperf_serve(int control_fd, const uint8_t first[LEGACY_MESSAGE_BYTES],
                   struct service *service);

/* Runs a native spec against a stock netserver, as session_trial does, on control connections of
 * its own. `source` may be unset. What netperf cannot do is refused by name. */
int netperf_trial(const struct address *server, const struct address *source,
                  const struct link *link, const struct spec *spec, const char *stage,
                  const struct progress_sink *sink, struct trial *trial, struct error *err);

#endif
