/* Reads the values that netperf prints for -k, -o and -O. */
#ifndef NETPROOF_IMPORT_SELECTORS_H
#define NETPROOF_IMPORT_SELECTORS_H

#include "import/parsed_test.h"

#define NETPERF_NO_UNIT                                                                            \
    "netperf's figure has no unit here, and -f could have set any: paste the table's heading or "  \
    "the command line too"

enum selector {
    SELECT_THROUGHPUT,
    SELECT_UNITS,
    SELECT_TRANSACTION_RATE,
    SELECT_ELAPSED,
    SELECT_PROTOCOL,
    SELECT_DIRECTION,
    SELECT_LOCAL_SENT,
    SELECT_LOCAL_RECEIVED,
    SELECT_REMOTE_SENT,
    SELECT_REMOTE_RECEIVED,
    SELECT_LOCAL_SEND_BUFFER,
    SELECT_LOCAL_RECEIVE_BUFFER,
    SELECT_REMOTE_SEND_BUFFER,
    SELECT_REMOTE_RECEIVE_BUFFER,
    SELECT_LOCAL_SEND_SIZE,
    SELECT_REMOTE_SEND_SIZE,
    SELECT_REQUEST_SIZE,
    SELECT_RESPONSE_SIZE,
    SELECT_LOCAL_CPU,
    SELECT_REMOTE_CPU,
    SELECT_LOCAL_RETRANSMISSIONS,
    SELECT_REMOTE_RETRANSMISSIONS,
    SELECT_MSS,
    SELECT_CONGESTION,
    SELECT_MIN_LATENCY,
    SELECT_MEAN_LATENCY,
    SELECT_P50_LATENCY,
    SELECT_P90_LATENCY,
    SELECT_P99_LATENCY,
    SELECT_MAX_LATENCY,
    SELECT_COUNT,
};

/* A value of length 0 was not printed. */
struct selected_values {
    struct token values[SELECT_COUNT];
    size_t count;
};

/* Reads NAME=value, or a heading with its row of values. `found` is set only on success. */
bool selection_read(struct selected_values *found, const char **at);
/* Reads a row whose columns `list` names, as the command line gave it. */
bool selection_read_listed(struct selected_values *found, const char **at, struct token list);

bool selection_overlaps(const struct selected_values *a, const struct selected_values *b);
void selection_merge(struct selected_values *into, const struct selected_values *from);
/* `unit` stands in for THROUGHPUT_UNITS, and may be empty. */
void selection_apply(const struct selected_values *selection, const char *unit,
                     struct parsed_test *parsed, struct paste *paste);

/* A rate in one of netperf's units. Without a unit it is unknown, and `paste` is told why. */
struct figure netperf_figure(struct token rate, const char *unit, struct parsed_test *parsed,
                             struct paste *paste);
struct opt_f64 cpu_share_of(struct token percent);

#endif
