/* netserver's command line. */
#ifndef NETPROOF_CMD_NETPERF_NETSERVER_H
#define NETPROOF_CMD_NETPERF_NETSERVER_H

#include "cmd/netperf/args.h"
#include "server/server.h"

struct netserver_options {
    struct server_config config;
    bool debug;
    bool never_log;
    bool foreground;
    bool one_process;
    bool wants_help;
    bool wants_version;
};

/* Opens no file and no socket. The options point into the arguments. */
int netserver_parse(struct args *args, struct netserver_options *options);

#endif
