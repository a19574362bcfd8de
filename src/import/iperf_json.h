/* Reads iperf3's --json and --json-stream. Pasted JSON is quoted, cut short and set in prose, which
 * no JSON parser accepts, so this looks for the keys that matter. */
#ifndef NETPROOF_IMPORT_IPERF_JSON_H
#define NETPROOF_IMPORT_IPERF_JSON_H

#include "import/parsed_test.h"

/* Starts zeroed but for `paste`. */
struct iperf_json_reader {
    struct paste *paste;
    struct parsed_test ways[2]; /* the test, and the way back of a two-way test */
    struct token local_host;
    struct token remote_host;
    struct opt_f64 cpu_share[2]; /* here, there */
    struct opt_u64 rtt_ns;       /* these two of the stream seen last */
    struct opt_u64 cwnd_bytes;
    bool started;
    bool at_server;
    bool failed;
    bool is_server_copy; /* the server's copy of a run that the client has shown already */
};

/* Returns whether it moved `*at` past a key that it knows. */
bool iperf_json_read(struct iperf_json_reader *reader, const char **at);
void iperf_json_finish(struct iperf_json_reader *reader);

#endif
