/* The netperf program at work: its connection, and the iterations of its test. */
#ifndef NETPROOF_CMD_NETPERF_CLIENT_H
#define NETPROOF_CMD_NETPERF_CLIENT_H

#include "cmd/netperf/options.h"
#include "proto/netperf/client.h"

/* Scripts tell these apart by netperf's exit status and the start of its message. */
enum client_failure { CLIENT_FAILED, CLIENT_UNRESOLVED, CLIENT_UNREACHED };

struct client {
    const struct netperf_options *options;
    struct netperf_flow flow;
    struct address data_target; /* with the port as it was asked for */
    int payload_fd;
    uint64_t interim_count;
    struct result result; /* each trial is an iteration; the hosts are named as they were typed */
    enum client_failure failure;
    const char *unresolved_host;
};

/* Reaches the server, and decides where the data goes. Must be followed by client_close. */
int client_open(struct client *client, const struct netperf_options *options, struct error *err);
void client_close(struct client *client);
/* Replaces a host's name with the one that the resolver calls canonical. */
void client_canonical_name(struct host *host, enum family family);

/* Runs the test once and adds a trial. A signal ends it cleanly, and marks the result partial. */
int client_run_iteration(struct client *client, struct error *err);
/* Opens one data connection, and reads its segment size. */
int client_segment_size(struct client *client, struct opt_u64 *mss_bytes, struct error *err);

void client_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
