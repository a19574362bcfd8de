/* Between netperf's messages and the model. Whatever comes from a peer is range-checked here. */
#ifndef NETPROOF_PROTO_NETPERF_CONVERT_H
#define NETPROOF_PROTO_NETPERF_CONVERT_H

#include "model/trial.h"
#include "proto/netperf/codec.h"

enum {
    NETPERF_DEFAULT_ALIGNMENT = 8,
    NETPERF_MAX_ALIGNMENT = 1 << 16, /* of offsets too */
    NETPERF_MAX_WIDTH = 1 << 20,
};

/* An omni request, without addresses, ports or the wish for CPU figures. */
struct netperf_request netperf_request_of(const struct spec *spec);
/* Refuses, by name, what is out of range or not served. */
int netperf_spec_of(const struct netperf_request *request, struct spec *spec, struct error *err);

/* Gives one end netperf's default call sizes and ring widths, which follow from its socket. */
void netperf_choose_sizes(struct spec *spec, enum end end, const struct socket_settings *socket);

/* Without the port and the CPU flag. */
struct netperf_response netperf_response_of(const struct spec *spec,
                                            const struct socket_settings *socket);
/* Records what the server chose. */
void netperf_take_response(const struct netperf_response *response, struct end_spec *server,
                           struct observation *seen);

struct netperf_results netperf_results_of(const struct spec *spec, const struct observation *seen,
                                          bool with_cpu);
void netperf_take_results(const struct netperf_results *results, const struct spec *spec,
                          bool with_cpu, struct observation *seen);

/* netperf shows a buffer as it began, unless TCP was free to grow it. */
struct opt_u64 netperf_final_buffer(const struct spec *spec, struct opt_u64 requested,
                                    struct opt_u64 start, struct opt_u64 end);

#endif
