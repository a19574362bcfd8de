/* netperf's classic output. Scripts cut it by column, so every space counts. */
#ifndef NETPROOF_CMD_NETPERF_TABLES_H
#define NETPROOF_CMD_NETPERF_TABLES_H

#include "cmd/netperf/figures.h"

/* `result` gives the hosts' names and addresses, and the family. */
void print_banner(FILE *to, const struct netperf_options *options, const struct result *result);
void print_classic(FILE *to, const struct netperf_options *options, const struct figures *figures);
void print_segment_size(FILE *to, const struct netperf_options *options, int64_t mss_bytes);
void print_histogram(FILE *to, const struct netperf_options *options,
                     const struct histogram *times);

struct interim {
    uint64_t index;
    double rate; /* in the unit of -f */
    double seconds;
    double unix_seconds;
};

void print_interim(FILE *to, const struct netperf_options *options, const struct interim *interim);

#endif
