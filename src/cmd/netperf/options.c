#include "cmd/netperf/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "proto/netperf/convert.h"
#include "proto/session.h"

#define MAX_SECONDS ((int64_t)(SPEC_MAX_DURATION_NS / NS_PER_S))

enum { UUID_BYTES = 38 };

/* Go prints a minute as 1m0s, which netperf's rule would make a million seconds. */
static int64_t seconds_of_go_duration(const char *text)
{
    int64_t seconds = 0;
    int parts = 0;
    for (const char *unit = "hms"; *unit && arg_is_number(text); unit++) {
        char *rest = NULL;
        const uint64_t count = min_u64(strtoull(text, &rest, 10), INT32_MAX);
        if (*rest != *unit)
            continue;
        seconds += (int64_t)count * (*unit == 'h' ? 3600 : *unit == 'm' ? 60 : 1);
        text = rest + 1;
        parts++;
    }
    return parts > 1 && !*text ? seconds : 0;
}

static PARSER(parse_length)
{
    int64_t length = seconds_of_go_duration(text);
    if (length == 0 && args_number(args, text, -INT64_MAX, INT64_MAX, &length) < 0)
        return -1;
    if (length > MAX_SECONDS)
        return error_set(args->err, "'%s' is longer than the limit of %lld seconds", text,
                         (long long)MAX_SECONDS);
    struct spec *spec = field;
    spec->duration_ns = length > 0 ? (uint64_t)length * NS_PER_S : 0;
    spec->count = length < 0 ? (uint64_t)-length : 0;
    return 0;
}

static int parse_real(struct args *args, const char *text, double max, double *value)
{
    char *rest = NULL;
    *value = strtod(text, &rest);
    if (rest == text || !(*value > 0 && *value <= max))
        return error_set(args->err, "'%s' is not a number above 0 and up to %.0f", text, max);
    return 0;
}

/* The sign only chose how often netperf reads its clock. */
static PARSER(parse_interim)
{
    double seconds = 0;
    (void)arg_skip_minus(args, &text);
    if (parse_real(args, text, (double)MAX_SECONDS, &seconds) < 0)
        return -1;
    *(uint64_t *)field = max_u64(round_u64(seconds * 1e9), NS_PER_MS);
    return 0;
}

static PARSER(parse_width)
{
    return parse_real(args, text, 100, field);
}

static PARSER(parse_interval)
{
    char *unit = NULL;
    const uint64_t count = strtoull(text, &unit, 10);
    if (!arg_is_number(text) || count > INT32_MAX || *unit == '.')
        return error_set(args->err, "'%s' is not a whole time such as 10ms, 500us or 1s", text);
    const bool seconds = strchr(unit, 's') && !strpbrk(unit, "mu");
    const bool micro = strchr(unit, 'u') && !strchr(unit, 'm');
    *(uint64_t *)field = count * (seconds ? NS_PER_S : micro ? NS_PER_US : NS_PER_MS);
    return 0;
}

static PARSER(parse_type_of_service)
{
    uint64_t tos = 0;
    if (strcmp(text, "-1") != 0 && parse_tos(text, &tos, args->err) < 0)
        return -1;
    *(struct opt_u64 *)field = tos > 0 ? known_u64(tos) : UNKNOWN_U64;
    return 0;
}

static PARSER(parse_unit)
{
    if (!text[0] || !strchr("kmgKMGBbxu", text[0]))
        return error_set(args->err, "'%s' is none of the units k m g K M G B b x u", text);
    if (text[0] == 'b')
        args_note(args, "with -f b the figure is in bytes per second, whatever its label says");
    *(char *)field = text[0];
    return 0;
}

/* A calibration rate may follow, of which no supported system has any need. */
static PARSER(parse_cpu)
{
    (void)args_take_if(args, arg_is_number);
    *(bool *)field = true;
    return 0;
}

/* netperf's help gives this flag a value, which scripts therefore pass. */
static bool is_value_of_no_delay(const char *arg)
{
    return arg[0] && strspn(arg, "01LR,") == strlen(arg);
}

static PARSER(parse_no_delay)
{
    (void)args_take_if(args, is_value_of_no_delay);
    *(bool *)field = true;
    return 0;
}

static bool is_value(const char *arg)
{
    return !arg_is_option(arg);
}

static PARSER(parse_style)
{
    struct netperf_options *options = field;
    options->style = letter->name == 'k'   ? STYLE_KEYS
                     : letter->name == 'o' ? STYLE_CSV
                                           : STYLE_COLUMNS;
    options->selectors = args_take_if(args, is_value);
    return 0;
}

static uint64_t direction_of_word(const struct args *args, const char *arg, size_t length)
{
    static const struct {
        const char *arg;
        uint64_t bits;
    } known[] = { { "send", 2 }, { "xmit", 2 }, { "stream", 2 },  { "transmit", 2 },
                  { "2", 2 },    { "recv", 4 }, { "receive", 4 }, { "maerts", 4 },
                  { "4", 4 },    { "rr", 6 },   { "6", 6 },       { "0", 0 } };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strlen(known[i].arg) == length && strncasecmp(arg, known[i].arg, length) == 0)
            return known[i].bits;
    args_note(args, "'%.*s' is not a direction (send, recv or rr), and is ignored",
              (int)min_u64(length, 40), arg);
    return 0;
}

static PARSER(parse_direction)
{
    uint64_t bits = 0;
    while (*text) {
        const size_t length = strcspn(text, "|");
        bits |= direction_of_word(args, text, length);
        text += length + (text[length] != '\0');
    }
    *(struct opt_u64 *)field = known_u64(bits);
    return 0;
}

static PARSER(parse_protocol)
{
    enum transport found = TRANSPORT_TCP;
    for (unsigned i = 0; i < transport_names.count; i++)
        if (strcasecmp(text, transport_names.items[i]) == 0 &&
            transport_find(transports[i].ip_protocol, &found) && found == i) {
            *(struct opt_u64 *)field = known_u64(found);
            return 0;
        }
    return error_set(args->err, "the protocol '%s' is not supported, only tcp, udp and sctp", text);
}

static PARSER(parse_socket_type)
{
    *(bool *)field = strcasecmp(text, "dgram") == 0;
    if (!*(bool *)field && strcasecmp(text, "stream") != 0)
        return error_set(args->err, "'%s' is neither stream nor dgram", text);
    return 0;
}

static PARSER(parse_host)
{
    if (strchr(text, '/'))
        return error_set(args->err, "random addresses such as '%s' are not supported", text);
    return letter_text(args, letter, text, field);
}

static PARSER(refuse_remote_file)
{
    return error_set(args->err, "a file on the server ('%s') is not supported", text);
}

static PARSER(refuse_think_time)
{
    return error_set(args->err, "PerfKitBenchmarker's think time is not supported");
}

static PARSER(note_no_effect)
{
    args_note(args, "-%c is not supported, and the test runs without it", letter->name);
    return 0;
}

/* clang-format off */
#define AT(parser, member) { parser, offsetof(struct netperf_options, member) }
#define WHOLE(parser) { parser, 0 }
#define NEAR(parser, member) AT(parser, spec.ends[END_CLIENT].member)
#define FAR(parser, member) AT(parser, spec.ends[END_SERVER].member)
#define ENDS_OF(parser, member) { NEAR(parser, member), FAR(parser, member) }
#define RINGS(END, member) { END(letter_count, send_ring.member), END(letter_count, receive_ring.member) }
#define BUFFERS(END) { END(letter_optional, send_buffer_bytes), END(letter_optional, receive_buffer_bytes) }
/* NOLINTBEGIN(bugprone-macro-parentheses): `which` names a member */
#define HOST(which, end) { AT(parse_host, which[end].host), AT(letter_family, which[end].family) }, 0, HOST_NAME_BYTES
#define FAMILIES(which) { AT(letter_version, which[END_CLIENT].family), AT(letter_version, which[END_SERVER].family) }, 0, 0
/* NOLINTEND(bugprone-macro-parentheses) */
#define ONLY(parser, member) { AT(parser, member) }, 0, 0
#define IGNORED(name, shape) { name, shape, NULL, NULL, { { NULL, 0 } }, 0, 0 }
#define MESSAGE_SIZES 0, SPEC_MAX_MESSAGE_BYTES

static const struct letter global_letters[] = {
    { '4', LETTER_FLAG, NULL, "use IPv4", FAMILIES(control) },
    { '6', LETTER_FLAG, NULL, "use IPv6", FAMILIES(control) },
    { 'a', LETTER_BOTH, "SEND,RECV", "align the local buffers", RINGS(NEAR, alignment_bytes), 0, NETPERF_MAX_ALIGNMENT },
    { 'A', LETTER_BOTH, "SEND,RECV", "align the remote buffers", RINGS(FAR, alignment_bytes), 0, NETPERF_MAX_ALIGNMENT },
    { 'b', LETTER_FIRST, "LOCAL,REMOTE", "with -w: calls in each interval", ENDS_OF(letter_count, burst_calls), 0, INT64_MAX },
    { 'B', LETTER_VALUE, "TEXT", "tag the result (seen with -P 0)", ONLY(letter_string, brand) },
    { 'c', LETTER_FLAG, NULL, "measure the local CPU", ONLY(parse_cpu, measure_cpu[END_CLIENT]) },
    { 'C', LETTER_FLAG, NULL, "measure the remote CPU", ONLY(parse_cpu, measure_cpu[END_SERVER]) },
    { 'd', LETTER_FLAG, NULL, "tell each step on standard error", ONLY(letter_flag, debug) },
    { 'D', LETTER_FIRST, "SECONDS", "print interim results this often", ONLY(parse_interim, interim_ns) },
    { 'f', LETTER_VALUE, "UNIT", "k m g: bits; K M G: 2^10 bytes and up; x: transactions", ONLY(parse_unit, unit) },
    { 'F', LETTER_FIRST, "FILE", "take the payload from this local file", { AT(letter_text, fill_file), WHOLE(refuse_remote_file) }, 0, NETPERF_PATH_BYTES },
    { 'h', LETTER_FLAG, NULL, "show this help; after --, the test options", ONLY(letter_flag, wants_help) },
    { 'H', LETTER_FIRST, "HOST,FAMILY", "the server (localhost)", HOST(control, END_SERVER) },
    { 'i', LETTER_BOTH, "MAX,MIN", "repeat between 3 and 30 times", { AT(letter_count, confidence.max_iterations), AT(letter_count, confidence.min_iterations) }, 1, INT32_MAX },
    { 'I', LETTER_BOTH, "LEVEL,WIDTH", "repeat until the 95 or 99% interval is this narrow", { AT(letter_count, confidence.level_percent), AT(parse_width, confidence.width_percent) }, 1, INT32_MAX },
    { 'j', LETTER_FLAG, NULL, "time each call; with -v 2, print a histogram", ONLY(letter_flag, histogram) },
    { 'k', LETTER_VALUE, NULL, NULL, { WHOLE(note_no_effect) }, 0, 0 },
    { 'K', LETTER_VALUE, NULL, NULL, { WHOLE(note_no_effect) }, 0, 0 },
    { 'l', LETTER_VALUE, "LENGTH", "seconds (10); negative: bytes or transactions; 0: no end", ONLY(parse_length, spec) },
    { 'L', LETTER_FIRST, "HOST,FAMILY", "the local address", HOST(control, END_CLIENT) },
    IGNORED('n', LETTER_VALUE),
    { 'N', LETTER_FLAG, NULL, "no netserver: use a discard, chargen or echo service", ONLY(letter_flag, no_control) },
    { 'o', LETTER_BOTH, "SEND,RECV", "offset the local buffers", RINGS(NEAR, offset_bytes), 0, NETPERF_MAX_ALIGNMENT },
    { 'O', LETTER_BOTH, "SEND,RECV", "offset the remote buffers", RINGS(FAR, offset_bytes), 0, NETPERF_MAX_ALIGNMENT },
    { 'p', LETTER_FIRST, "REMOTE,LOCAL", "control ports (12865)", { AT(letter_port, control[END_SERVER].port), AT(letter_port, control[END_CLIENT].port) }, 0, 0 },
    { 'P', LETTER_VALUE, "0|1", "print the banner and the headers (1)", { AT(letter_count, headers) }, 0, INT32_MAX },
    { 'r', LETTER_FLAG, NULL, "leave CPU figures out of the confidence target", ONLY(letter_flag, confidence.result_only) },
    { 's', LETTER_VALUE, "SECONDS", "pause between set-up and traffic", { AT(letter_count, start_delay_s) }, 0, MAX_SECONDS },
    { 'S', LETTER_FLAG, NULL, "keep the data connection alive", ENDS_OF(letter_flag, keepalive), 0, 0 },
    { 't', LETTER_VALUE, "NAME", "the test (TCP_STREAM)", ONLY(letter_string, test_name) },
    { 'T', LETTER_BOTH, "LOCAL,REMOTE", "pin to these CPUs", ENDS_OF(letter_optional, cpu), -1, UINT16_MAX },
    { 'v', LETTER_VALUE, "LEVEL", "0: one figure; 1: a table; 2: details too", { AT(letter_count, verbosity) }, 0, INT32_MAX },
    { 'V', LETTER_FLAG, NULL, "show the version of netperf that this follows", ONLY(letter_flag, wants_version) },
    { 'w', LETTER_FIRST, "LOCAL,REMOTE", "with -b: the interval, in ms unless us or s follows", ENDS_OF(parse_interval, burst_interval_ns), 0, 0 },
    { 'W', LETTER_BOTH, "SEND,RECV", "buffers to cycle through", RINGS(NEAR, width), 0, NETPERF_MAX_WIDTH },
    { 'y', LETTER_BOTH, "LOCAL,REMOTE", "socket priority", ENDS_OF(letter_optional, priority), -1, INT32_MAX },
    { 'Y', LETTER_BOTH, "LOCAL,REMOTE", "TOS byte, or a name such as ef or cs1", ENDS_OF(parse_type_of_service, tos), 0, 0 },
    { 'Z', LETTER_VALUE, "TEXT", "the server's passphrase", { AT(letter_string, passphrase) }, 0, NETPERF_PASSPHRASE_BYTES },
};

static const struct letter test_letters[] = {
    { '4', LETTER_FLAG, NULL, "carry the data over IPv4", FAMILIES(data) },
    { '6', LETTER_FLAG, NULL, "carry the data over IPv6", FAMILIES(data) },
    { 'a', LETTER_FLAG, NULL, "have the server accept only once data comes", { FAR(letter_flag, defer_accept) }, 0, 0 },
    { 'b', LETTER_VALUE, "COUNT", "requests in flight beyond the first", { AT(letter_count, spec.extra_in_flight) }, 0, MIB },
    { 'B', LETTER_FLAG, NULL, "have a UDP server answer from the address it was asked on", ONLY(letter_flag, server_packet_info) },
    { 'c', LETTER_FLAG, NULL, "one connection for each transaction", ONLY(letter_flag, shape.connects) },
    { 'C', LETTER_FLAG, NULL, "cork the local socket", { NEAR(letter_flag, cork) }, 0, 0 },
    { 'd', LETTER_VALUE, "DIRECTION", "for OMNI: send, recv or rr", ONLY(parse_direction, shape.direction) },
    { 'D', LETTER_FLAG, NULL, "turn Nagle's algorithm off at both ends", { NEAR(parse_no_delay, no_delay), FAR(letter_flag, no_delay) }, 0, 0 },
    { 'e', LETTER_VALUE, "SECONDS", "give up on a UDP request after this long", { AT(letter_optional, shape.timeout_s) }, 0, MAX_SECONDS },
    { 'f', LETTER_FLAG, NULL, "forbid fragmentation", ENDS_OF(letter_flag, dont_fragment), 0, 0 },
    { 'F', LETTER_FLAG, NULL, "use TCP Fast Open in connection tests", ENDS_OF(letter_flag, fast_open), 0, 0 },
    IGNORED('g', LETTER_FLAG),
    { 'G', LETTER_VALUE, "BYTES", "limit the TCP segment size", { NEAR(letter_optional, mss_bytes) }, 0, UINT16_MAX },
    { 'h', LETTER_FLAG, NULL, "show this help", ONLY(letter_flag, wants_test_help) },
    { 'H', LETTER_FIRST, "HOST,FAMILY", "where the data goes (the server)", HOST(data, END_SERVER) },
    IGNORED('i', LETTER_VALUE),
    { 'I', LETTER_FLAG, NULL, "send with write()", { NEAR(letter_flag, use_write) }, 0, 0 },
    IGNORED('j', LETTER_VALUE),
    { 'k', LETTER_FLAG, "[SELECTORS]", "print NAME=value lines; '?' lists the names", { WHOLE(parse_style) }, 0, 0 },
    { 'K', LETTER_BOTH, "LOCAL,REMOTE", "congestion control", ENDS_OF(letter_text, congestion), 0, CONGESTION_NAME_BYTES },
    IGNORED('l', LETTER_VALUE),
    { 'L', LETTER_FIRST, "HOST,FAMILY", "where the data comes from", HOST(data, END_CLIENT) },
    { 'm', LETTER_FIRST, "LOCAL,REMOTE", "bytes in each send (0: the socket buffer's size)", ENDS_OF(letter_optional, send_bytes), MESSAGE_SIZES },
    { 'M', LETTER_FIRST, "REMOTE,LOCAL", "bytes in each receive", { FAR(letter_optional, receive_bytes), NEAR(letter_optional, receive_bytes) }, MESSAGE_SIZES },
    { 'n', LETTER_FLAG, NULL, "connect the local UDP socket", ONLY(letter_flag, connect_datagrams) },
    { 'N', LETTER_FLAG, NULL, "ask the server to connect its UDP socket", ONLY(letter_flag, server_connects_datagrams) },
    { 'o', LETTER_FLAG, "[SELECTORS]", "print CSV", { WHOLE(parse_style) }, 0, 0 },
    { 'O', LETTER_FLAG, "[SELECTORS]", "print columns", { WHOLE(parse_style) }, 0, 0 },
    { 'p', LETTER_BOTH, "FIRST,LAST", "local ports of connection tests (5000,65535)", { AT(letter_count, first_port), AT(letter_count, last_port) }, 1, UINT16_MAX },
    { 'P', LETTER_BOTH, "LOCAL,REMOTE", "data ports", { AT(letter_port, data[END_CLIENT].port), AT(letter_port, data[END_SERVER].port) }, 0, 0 },
    { 'q', LETTER_VALUE, "BYTES", "have the kernel pace to this many each second", { NEAR(letter_optional, pacing_bytes_per_second) }, 0, SPEC_MAX_RATE },
    { 'r', LETTER_BOTH, "REQUEST,RESPONSE", "bytes in each (1,1)", { AT(letter_optional, shape.request_bytes), AT(letter_optional, shape.response_bytes) }, -1, SPEC_MAX_MESSAGE_BYTES },
    { 'R', LETTER_VALUE, "0|1", "allow routers on the path (0 for UDP streams, else 1)", { AT(letter_optional, shape.routing) }, -1, INT32_MAX },
    { 's', LETTER_BOTH, "SEND,RECV", "local socket buffers", BUFFERS(NEAR), -1, SPEC_MAX_BUFFER_BYTES },
    { 'S', LETTER_BOTH, "SEND,RECV", "remote socket buffers", BUFFERS(FAR), -1, SPEC_MAX_BUFFER_BYTES },
    { 't', LETTER_VALUE, "TYPE", "stream or dgram", ONLY(parse_socket_type, shape.datagram_socket) },
    { 'T', LETTER_VALUE, "PROTOCOL", "tcp, udp or sctp", ONLY(parse_protocol, shape.transport) },
    { 'u', LETTER_VALUE, "UUID", "the identifier to report", { AT(letter_string, uuid) }, 0, UUID_BYTES },
    { 'U', LETTER_FLAG, NULL, "go on after a failed connect", ONLY(letter_flag, retries_connects) },
    { 'V', LETTER_FLAG, NULL, "receive without copying", ENDS_OF(letter_flag, discard), 0, 0 },
    IGNORED('w', LETTER_VALUE),
    { 'W', LETTER_VALUE, "COUNT", "send buffers to cycle through", { NEAR(letter_count, send_ring.width) }, 0, NETPERF_MAX_WIDTH },
    { 'X', LETTER_VALUE, NULL, NULL, { WHOLE(refuse_think_time) }, 0, 0 },
    IGNORED('z', LETTER_FLAG),
};

/* Letters that mean something else in these tests. */
static const struct letter sctp_letters[] = {
    { 'B', LETTER_FLAG, NULL, NULL, { WHOLE(note_no_effect) }, 0, 0 },
    IGNORED('I', LETTER_VALUE),
    { 'N', LETTER_VALUE, NULL, NULL, { AT(letter_optional, shape.message_count) }, 0, INT32_MAX },
    IGNORED('T', LETTER_VALUE),
};

static const struct letter unix_letters[] = {
    { 'p', LETTER_VALUE, NULL, NULL, ONLY(letter_string, socket_folder) },
};
/* clang-format on */

#define ITEMS(table) .items = (table), .count = COUNT_OF(table)
static const struct letters global_set = { ITEMS(global_letters) };
static const struct letters omni_set = { ITEMS(test_letters), .absent = "z", .tolerant = true };
static const struct letters classic_set = { ITEMS(test_letters), .absent = "BcdefFkoOtu",
                                            .tolerant = true };
static const struct letters sctp_set = { ITEMS(sctp_letters), .tolerant = true,
                                         .others = &classic_set, .shared = "46DhHLmMPrsSV" };
static const struct letters unix_set = { ITEMS(unix_letters), .tolerant = true,
                                         .others = &classic_set, .shared = "hmMrsS" };

static const struct letters *letters_of(const struct netperf_test *test)
{
    if (netperf_test_is_optional(test))
        return transport_is_local(test->transport) ? &unix_set : &sctp_set;
    return test->type == NETPERF_OMNI ? &omni_set : &classic_set;
}

enum netperf_parse netperf_parse(struct args *args, struct netperf_options *options)
{
    *options = (struct netperf_options){
        .test_name = "TCP_STREAM",
        .spec = { .engine = ENGINE_NETPERF, .streams = 1, .duration_ns = 10 * NS_PER_S },
        .control[END_SERVER].port = DEFAULT_PORT,
        .first_port = 5000,
        .last_port = UINT16_MAX,
        .headers = 1,
        .verbosity = 1,
    };
    if (args_parse(args, &global_set, options) < 0)
        return PARSE_FAILED;
    if (options->wants_help || options->wants_version)
        return PARSED;
    options->test = netperf_find_test(options->test_name, args->err);
    if (!options->test)
        return PARSE_UNKNOWN_TEST;
    while (args->next < args->count)
        if (args_parse(args, letters_of(options->test), options) < 0)
            return PARSE_FAILED;
    return options->wants_test_help || netperf_derive_spec(options, args) == 0 ? PARSED
                                                                               : PARSE_FAILED;
}

void netperf_print_help(FILE *to, bool test_options)
{
    (void)fprintf(to, "\nUsage: netperf [global options] -- [test options]\n\n%s options:\n",
                  test_options ? "Test" : "Global");
    letters_print_help(to, test_options ? &omni_set : &global_set);
    if (test_options)
        (void)fputs("\nIn SCTP_STREAM, -N COUNT ends the test after that many messages. In DG_RR,\n"
                    "-p FOLDER is where the client makes its socket (/tmp).\n",
                    to);
    (void)fputs("\nIn a pair, 'A,' sets the first half and ',B' the second. Sizes take K, M and G\n"
                "as powers of 1024, and k, m and g as powers of 1000.\n"
                "This is netproof " NETPROOF_VERSION
                ". `netproof test HOST` also says whether a figure is good.\n",
                to);
}
