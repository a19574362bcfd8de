/* netperf's command line. Parsing opens no file and no socket. */
#ifndef NETPROOF_CMD_NETPERF_OPTIONS_H
#define NETPROOF_CMD_NETPERF_OPTIONS_H

#include "cmd/netperf/args.h"
#include "proto/netperf/codec.h"

#define NETPERF_VERSION_LINE "Netperf version 2.7.0\n"

enum { NETPERF_PATH_BYTES = 4096 };

enum netperf_action {
    ACTION_MEASURE,
    ACTION_MSS,
    ACTION_LOCAL_CPU,
    ACTION_REMOTE_CPU,
    ACTION_UUID
};
enum netperf_table { TABLE_NONE, TABLE_STREAM, TABLE_DATAGRAMS, TABLE_RR, TABLE_CONNECT };
enum netperf_style { STYLE_CLASSIC, STYLE_KEYS, STYLE_CSV, STYLE_COLUMNS };

/* What -t names. */
struct netperf_test {
    const char *name;
    const char *title;
    enum netperf_action action;
    enum netperf_type type;
    enum netperf_table table;
    enum transport transport;
    int direction; /* the client's, as NETPERF_SENDS and NETPERF_RECEIVES */
    bool connects;
};

struct netperf_endpoint {
    char host[HOST_NAME_BYTES]; /* empty when not given */
    enum family family;
    uint64_t port;
};

struct netperf_confidence {
    bool wanted;
    bool result_only;
    uint64_t level_percent;
    double width_percent; /* of the whole interval */
    uint64_t min_iterations;
    uint64_t max_iterations;
};

/* Test options that only together decide the spec. */
struct netperf_shape {
    struct opt_u64 direction;
    struct opt_u64 transport;
    struct opt_u64 routing;
    struct opt_u64 timeout_s;
    struct opt_u64 request_bytes;
    struct opt_u64 response_bytes;
    struct opt_u64 message_count;
    bool datagram_socket;
    bool connects;
};

struct netperf_options {
    const char *test_name;
    const struct netperf_test *test;
    struct spec spec;
    struct netperf_shape shape;
    struct netperf_endpoint control[END_COUNT];
    struct netperf_endpoint data[END_COUNT];
    uint64_t first_port; /* of a connection test's client */
    uint64_t last_port;
    uint64_t start_delay_s;
    bool no_control;
    bool retries_connects;
    bool connect_datagrams;
    bool server_connects_datagrams;
    bool server_packet_info;
    const char *passphrase;
    const char *socket_folder; /* NULL for the usual one */
    char fill_file[NETPERF_PATH_BYTES];
    bool measure_cpu[END_COUNT];
    struct netperf_confidence confidence;

    char unit;
    uint64_t headers;
    uint64_t verbosity;
    bool debug;
    uint64_t interim_ns; /* 0 for no interim results */
    bool histogram;
    const char *brand;
    const char *uuid;
    enum netperf_style style;
    const char *selectors; /* NULL for the default set */

    bool wants_help;
    bool wants_test_help;
    bool wants_version;
};

enum netperf_parse { PARSED, PARSE_FAILED, PARSE_UNKNOWN_TEST };

/* The options point into the arguments. The spec is valid unless help or the version is wanted. */
enum netperf_parse netperf_parse(struct args *args, struct netperf_options *options);
void netperf_print_help(FILE *to, bool test_options);

/* NULL, with the reason, for a name that is unknown or not supported. */
const struct netperf_test *netperf_find_test(const char *name, struct error *err);
/* The SCTP and Unix-domain tests, which netperf has only when it is built with them. They have
 * options and tables of their own. */
bool netperf_test_is_optional(const struct netperf_test *test);
/* Derives the spec and the remaining defaults from everything that was given. */
int netperf_derive_spec(struct netperf_options *options, struct args *args);

#endif
