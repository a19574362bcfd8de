/* From a test's name and its options to one spec. */
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "cmd/netperf/options.h"

enum { BOTH_WAYS = NETPERF_SENDS | NETPERF_RECEIVES };
enum { LEAST_ITERATIONS = 3, USUAL_ITERATIONS = 10, MOST_ITERATIONS = 30 };
enum { ECHO_PORT = 7, DISCARD_PORT = 9, CHARGEN_PORT = 19 };
enum { LOCAL_TIMEOUT_S = 10 };

static const struct netperf_test tests[] = {
    { "TCP_STREAM", "MIGRATED TCP STREAM", ACTION_MEASURE, NETPERF_OMNI, TABLE_STREAM,
      TRANSPORT_TCP, NETPERF_SENDS, false },
    { "TCP_MAERTS", "MIGRATED TCP MAERTS", ACTION_MEASURE, NETPERF_OMNI, TABLE_STREAM,
      TRANSPORT_TCP, NETPERF_RECEIVES, false },
    { "TCP_SENDFILE", "TCP SENDFILE", ACTION_MEASURE, NETPERF_CLASSIC_STREAM, TABLE_STREAM,
      TRANSPORT_TCP, NETPERF_SENDS, false },
    { "TCP_RR", "MIGRATED TCP REQUEST/RESPONSE", ACTION_MEASURE, NETPERF_OMNI, TABLE_RR,
      TRANSPORT_TCP, BOTH_WAYS, false },
    { "TCP_CRR", "MIGRATED TCP Connect/Request/Response", ACTION_MEASURE, NETPERF_OMNI,
      TABLE_CONNECT, TRANSPORT_TCP, BOTH_WAYS, true },
    { "TCP_CC", "TCP Connect/Close", ACTION_MEASURE, NETPERF_CLASSIC_CONNECT, TABLE_CONNECT,
      TRANSPORT_TCP, 0, true },
    { "TCP_MSS", "TCP MSS", ACTION_MSS, NETPERF_CLASSIC_STREAM, TABLE_NONE, TRANSPORT_TCP,
      NETPERF_SENDS, false },
    { "UDP_STREAM", "MIGRATED UDP STREAM", ACTION_MEASURE, NETPERF_OMNI, TABLE_DATAGRAMS,
      TRANSPORT_UDP, NETPERF_SENDS, false },
    { "UDP_RR", "MIGRATED UDP REQUEST/RESPONSE", ACTION_MEASURE, NETPERF_OMNI, TABLE_RR,
      TRANSPORT_UDP, BOTH_WAYS, false },
    { "SCTP_STREAM", "SCTP STREAM", ACTION_MEASURE, NETPERF_SCTP_STREAM, TABLE_STREAM,
      TRANSPORT_SCTP, NETPERF_SENDS, false },
    { "SCTP_RR", "SCTP REQUEST/RESPONSE", ACTION_MEASURE, NETPERF_SCTP_RR, TABLE_RR, TRANSPORT_SCTP,
      BOTH_WAYS, false },
    { "STREAM_STREAM", "STREAM STREAM", ACTION_MEASURE, NETPERF_UNIX_STREAM, TABLE_STREAM,
      TRANSPORT_UNIX_STREAM, NETPERF_SENDS, false },
    { "STREAM_RR", "STREAM REQUEST/RESPONSE", ACTION_MEASURE, NETPERF_UNIX_RR, TABLE_RR,
      TRANSPORT_UNIX_STREAM, BOTH_WAYS, false },
    { "DG_STREAM", "DG UNIDIRECTIONAL SEND", ACTION_MEASURE, NETPERF_UNIX_DATAGRAMS,
      TABLE_DATAGRAMS, TRANSPORT_UNIX_DATAGRAM, NETPERF_SENDS, false },
    { "DG_RR", "DG REQUEST/RESPONSE", ACTION_MEASURE, NETPERF_UNIX_DATAGRAM_RR, TABLE_RR,
      TRANSPORT_UNIX_DATAGRAM, BOTH_WAYS, false },
    { .name = "OMNI", .action = ACTION_MEASURE, .type = NETPERF_OMNI },
    { .name = "LOC_CPU", .action = ACTION_LOCAL_CPU, .type = NETPERF_OMNI },
    { .name = "REM_CPU", .action = ACTION_REMOTE_CPU, .type = NETPERF_OMNI },
    { .name = "UUID", .action = ACTION_UUID, .type = NETPERF_OMNI },
};

const struct netperf_test *netperf_find_test(const char *name, struct error *err)
{
    char names[ERROR_TEXT_BYTES] = "";
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (strcasecmp(name, tests[i].name) == 0)
            return &tests[i];
        TEXT_APPEND(names, " %s", tests[i].name);
    }
    error_set(err, "the test '%.40s' is not supported. These are:%s", name, names);
    return NULL;
}

bool netperf_test_is_optional(const struct netperf_test *test)
{
    return test->type != NETPERF_OMNI && test->transport != TRANSPORT_TCP;
}

static int direction_of(const struct netperf_options *options, bool connects)
{
    if (options->test->title)
        return options->test->direction;
    const struct netperf_shape *shape = &options->shape;
    const struct end_spec *near = &options->spec.ends[END_CLIENT];
    const struct end_spec *far = &options->spec.ends[END_SERVER];
    int direction = (int)u64_or(shape->direction, 0);
    if (!shape->direction.known) {
        direction |= near->send_bytes.known || far->receive_bytes.known ? NETPERF_SENDS : 0;
        direction |= far->send_bytes.known || near->receive_bytes.known ? NETPERF_RECEIVES : 0;
        direction |= shape->request_bytes.known || shape->response_bytes.known ? BOTH_WAYS : 0;
    }
    return direction || connects ? direction : NETPERF_SENDS;
}

/* Even in a stream, -r overrides -m and -M. */
static void derive_sizes(struct netperf_options *options, int direction)
{
    struct spec *spec = &options->spec;
    struct netperf_shape *shape = &options->shape;
    if (direction == BOTH_WAYS || options->test->type == NETPERF_CLASSIC_CONNECT) {
        shape->request_bytes = known_u64(u64_or(shape->request_bytes, 1));
        shape->response_bytes = options->no_control ? shape->request_bytes
                                                    : known_u64(u64_or(shape->response_bytes, 1));
    }
    if (direction == BOTH_WAYS) {
        spec->request_bytes = shape->request_bytes.value;
        spec->response_bytes = shape->response_bytes.value;
    } else if (options->test->type != NETPERF_OMNI) {
        return;
    } else if (direction == NETPERF_SENDS && shape->request_bytes.known) {
        spec->ends[END_CLIENT].send_bytes = shape->request_bytes;
        spec->ends[END_SERVER].receive_bytes = shape->request_bytes;
    } else if (direction == NETPERF_RECEIVES && shape->response_bytes.known) {
        spec->ends[END_SERVER].send_bytes = shape->response_bytes;
        spec->ends[END_CLIENT].receive_bytes = shape->response_bytes;
    }
}

static int derive_workload(struct netperf_options *options, struct error *err)
{
    struct spec *spec = &options->spec;
    const struct netperf_shape *shape = &options->shape;
    const bool connects = options->test->connects || shape->connects;
    const int direction = direction_of(options, connects);
    if (connects && direction != 0 && direction != BOTH_WAYS)
        return error_set(err, "a connection test that sends only one way is not supported");
    const enum transport usual = shape->datagram_socket ? TRANSPORT_UDP : options->test->transport;
    spec->transport = options->test->type == NETPERF_OMNI
                          ? (enum transport)u64_or(shape->transport, usual)
                          : usual;
    spec->pattern = connects                 ? PATTERN_CONNECT
                    : direction == BOTH_WAYS ? PATTERN_RR
                                             : PATTERN_STREAM;
    spec->direction = direction == NETPERF_RECEIVES ? DIRECTION_REVERSE : DIRECTION_FORWARD;
    if (options->test->type == NETPERF_CLASSIC_STREAM)
        spec->engine.io = IO_SENDFILE;
    if (shape->timeout_s.known && transport_is_datagram(spec->transport))
        spec->response_timeout_ns = known_u64(shape->timeout_s.value * NS_PER_S);
    derive_sizes(options, direction);
    if (direction == BOTH_WAYS && (spec->request_bytes == 0 || spec->response_bytes == 0))
        return error_set(err, "option -r: a request and a response need at least 1 byte each");
    return 0;
}

static void derive_end(const struct netperf_options *options, struct end_spec *end)
{
    const struct spec *spec = &options->spec;
    const bool udp = transport_is_datagram(spec->transport) && !transport_is_local(spec->transport);
    /* So that nobody floods a network beyond a router by accident. */
    end->dont_route =
        u64_or(options->shape.routing, !(udp && spec->pattern == PATTERN_STREAM)) == 0;
    end->fast_open = end->fast_open && spec->pattern == PATTERN_CONNECT;
    if (end->burst_calls == 0 || end->burst_interval_ns == 0)
        end->burst_calls = end->burst_interval_ns = 0;
    end->burst_calls = min_u64(end->burst_calls, INT32_MAX);
}

/* netperf asks for buffers of 0 here, which gets the least that the system allows. Nothing is lost
 * within a host, so a late response is waited for. */
static void derive_local(struct spec *spec)
{
    struct end_spec *far = &spec->ends[END_SERVER];
    far->send_buffer_bytes = known_u64(u64_or(far->send_buffer_bytes, 0));
    far->receive_buffer_bytes = known_u64(u64_or(far->receive_buffer_bytes, 0));
    if (transport_is_datagram(spec->transport))
        spec->response_timeout_ns = known_u64(LOCAL_TIMEOUT_S * NS_PER_S);
}

static int derive_confidence(struct netperf_options *options, struct error *err)
{
    struct netperf_confidence *goal = &options->confidence;
    const bool counted = goal->max_iterations || goal->min_iterations;
    goal->wanted = counted || goal->level_percent || goal->width_percent > 0;
    if (!goal->wanted) {
        goal->min_iterations = goal->max_iterations = 1;
        return 0;
    }
    goal->level_percent = goal->level_percent ? goal->level_percent : 99;
    goal->width_percent = goal->width_percent > 0 ? goal->width_percent : 5;
    if (goal->level_percent != 95 && goal->level_percent != 99)
        return error_set(err, "Only 95%% and 99%% confidence level is supported");
    goal->min_iterations = clamp_u64(goal->min_iterations, LEAST_ITERATIONS, MOST_ITERATIONS);
    goal->max_iterations = clamp_u64(counted ? goal->max_iterations : USUAL_ITERATIONS,
                                     goal->min_iterations, MOST_ITERATIONS);
    if (options->test->type == NETPERF_CLASSIC_CONNECT ||
        transport_is_local(options->spec.transport))
        goal->min_iterations = goal->max_iterations = 1;
    return 0;
}

static int derive_addresses(struct netperf_options *options, struct error *err)
{
    const struct spec *spec = &options->spec;
    struct netperf_endpoint *server = &options->control[END_SERVER];
    if (!server->host[0])
        TEXT_COPY(server->host, server->family == FAMILY_IPV6 ? "::1" : "localhost");
    if (options->first_port > options->last_port)
        return error_set(err, "option -p: the first port is above the last");
    if (!options->no_control)
        return 0;
    if (options->test->action == ACTION_REMOTE_CPU || netperf_test_is_optional(options->test))
        return error_set(err, "option -N: this test needs a netserver");
    options->measure_cpu[END_SERVER] = false;
    uint64_t *port = &options->data[END_SERVER].port;
    if (*port == 0 && spec->request_bytes > 0)
        *port = ECHO_PORT;
    else if (*port == 0)
        *port = spec->direction == DIRECTION_REVERSE ? CHARGEN_PORT : DISCARD_PORT;
    return 0;
}

static void derive_output(struct netperf_options *options)
{
    struct spec *spec = &options->spec;
    if (spec->pattern == PATTERN_STREAM && (!options->unit || options->unit == 'x'))
        options->unit = 'm';
    if (!options->unit || (options->test->type != NETPERF_OMNI && spec->pattern != PATTERN_STREAM))
        options->unit = 'x';
    if (options->style == STYLE_CLASSIC && !options->test->title)
        options->style = STYLE_COLUMNS;
    /* A paced test's round trip comes from timing each transaction. */
    spec->time_calls = options->histogram ||
                       (spec->pattern != PATTERN_STREAM && spec->ends[END_CLIENT].burst_calls > 0);
}

int netperf_derive_spec(struct netperf_options *options, struct args *args)
{
    if (derive_workload(options, args->err) < 0 || derive_confidence(options, args->err) < 0 ||
        derive_addresses(options, args->err) < 0)
        return -1;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        derive_end(options, &options->spec.ends[end]);
    if (transport_is_local(options->spec.transport))
        derive_local(&options->spec);
    derive_output(options);
    return spec_validate(&options->spec, args->err);
}
