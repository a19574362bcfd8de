/* A reader for each tool's output. It starts zeroed but for its `paste`, to which it adds results.
 * X_read returns whether it moved `*at` past something that its tool prints, and X_finish hands
 * over the result in progress. */
#ifndef NETPROOF_IMPORT_READERS_H
#define NETPROOF_IMPORT_READERS_H

#include "import/command_line.h"
#include "import/iperf_run.h"
#include "import/selectors.h"

enum table_layout { LAYOUT_UNKNOWN, LAYOUT_STREAM, LAYOUT_RR, LAYOUT_UDP };

/* Reads netperf's banners, classic tables and interim lines. */
struct netperf_reader {
    struct paste *paste;
    struct command_line command;
    struct parsed_test
        setup; /* what the command and the banner say; holds for every row below them */
    struct parsed_test parsed;
    struct selected_values selection;
    enum table_layout layout;
    struct phrase unit; /* from the table's heading */
    bool announced;     /* a banner or a heading awaits its result */
    bool has_row;
    double asked_width;
    const char *banner_end;
};

bool netperf_read(struct netperf_reader *reader, const char **at);
void netperf_finish(struct netperf_reader *reader);

/* Reads the text of iperf 2 and iperf3, which share their rows, and iperf 2's CSV. */
struct iperf_reader {
    struct iperf_run run;
    double listening_port;
    bool commanded;     /* the setup is that of a command whose banner is still to come */
    bool announced;     /* a client's banner awaits its rows */
    bool server_report; /* the next row is the receiver's */
};

bool iperf_read(struct iperf_reader *reader, const char **at);
void iperf_finish(struct iperf_reader *reader);

/* Reads iperf3's --json and --json-stream. Pasted JSON is quoted, cut short and set in prose, which
 * no JSON parser accepts, so this looks for the keys that matter. */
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

bool iperf_json_read(struct iperf_json_reader *reader, const char **at);
void iperf_json_finish(struct iperf_json_reader *reader);

/* Reads nuttcp's brief, verbose and -fparse output. */
struct nuttcp_reader {
    struct paste *paste;
    struct parsed_test setup; /* what the command line says */
    struct parsed_test parsed;
};

bool nuttcp_read(struct nuttcp_reader *reader, const char **at);
void nuttcp_finish(struct nuttcp_reader *reader);

#endif
