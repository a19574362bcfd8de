#include "proto/netperf/layouts.h"

/* clang-format off */
#define WORD_AT(word) (BODY_AT + 4 * (size_t)(word))
#define FIELD(S, at, member, encoding) \
    { at, offsetof(struct S, member), encoding, sizeof(((struct S *)0)->member) }
#define FLAG(S, word, bit) { WORD_AT(word), offsetof(struct S, flags), AS_FLAG, bit }
#define REQUEST(word, member) FIELD(netperf_request, WORD_AT(word), member, AS_WORD)
#define RESPONSE(word, member) FIELD(netperf_response, WORD_AT(word), member, AS_WORD)
#define RESULT_AS(word, member, encoding) FIELD(netperf_results, WORD_AT(word), member, encoding)
#define RESULT(word, member) RESULT_AS(word, member, AS_WORD)
#define PATH(word) FIELD(netperf_response, WORD_AT(word), path, AS_PATH)
#define FIELDS(fields) { fields, COUNT_OF(fields) }

static const struct wire_field omni_request[] = {
    REQUEST(0, send.buffer_bytes), REQUEST(1, send.call_bytes), REQUEST(2, send.alignment_bytes),
    REQUEST(3, send.offset_bytes), REQUEST(4, send.width), REQUEST(5, request_bytes),
    REQUEST(6, receive.buffer_bytes), REQUEST(7, receive.call_bytes), REQUEST(8, receive.alignment_bytes),
    REQUEST(9, receive.offset_bytes), REQUEST(10, receive.width), REQUEST(11, response_bytes),
    REQUEST(12, flags), REQUEST(14, length), REQUEST(15, receive.avoid_copy), REQUEST(16, send.avoid_copy),
    REQUEST(20, server_port), REQUEST(21, family), REQUEST(22, socket_type), REQUEST(23, protocol),
    REQUEST(24, direction), REQUEST(25, client_port), REQUEST(26, burst_calls), REQUEST(27, interval_us),
    FIELD(netperf_request, WORD_AT(28), client_address, AS_BYTES),
    FIELD(netperf_request, WORD_AT(32), server_address, AS_BYTES),
    REQUEST(36, priority), REQUEST(37, tos),
    FIELD(netperf_request, 160, congestion, AS_TEXT),
    FIELD(netperf_request, 176, fill_file, AS_TEXT),
};

static const struct wire_field stream_request[] = {
    REQUEST(0, send.buffer_bytes), REQUEST(1, receive.buffer_bytes), REQUEST(2, receive.call_bytes),
    REQUEST(3, receive.alignment_bytes), REQUEST(4, receive.offset_bytes),
    FLAG(netperf_request, 5, NETPERF_NO_DELAY), FLAG(netperf_request, 6, NETPERF_MEASURE_CPU),
    REQUEST(8, length), REQUEST(13, server_port), REQUEST(14, family),
};

#define EXCHANGE_SIZES \
    REQUEST(0, receive.buffer_bytes), REQUEST(1, send.buffer_bytes), REQUEST(2, receive.alignment_bytes), \
    REQUEST(3, receive.offset_bytes), REQUEST(4, send.alignment_bytes), REQUEST(5, send.offset_bytes), \
    REQUEST(6, request_bytes), REQUEST(7, response_bytes)

static const struct wire_field exchange_request[] = {
    EXCHANGE_SIZES,
    FLAG(netperf_request, 8, NETPERF_NO_DELAY), FLAG(netperf_request, 9, NETPERF_MEASURE_CPU),
    REQUEST(11, length), REQUEST(14, server_port), REQUEST(15, family),
};

static const struct wire_field omni_response[] = {
    RESPONSE(0, receive.buffer_bytes), RESPONSE(1, receive.call_bytes), RESPONSE(2, receive.width),
    RESPONSE(3, send.buffer_bytes), RESPONSE(4, send.call_bytes), RESPONSE(5, send.width),
    RESPONSE(6, flags), RESPONSE(7, cpu_rate), RESPONSE(9, receive.avoid_copy), RESPONSE(10, send.avoid_copy),
    RESPONSE(11, server_port), RESPONSE(12, burst_calls), RESPONSE(13, interval_us),
    RESPONSE(16, priority), RESPONSE(17, tos),
};

static const struct wire_field stream_response[] = {
    RESPONSE(0, receive.buffer_bytes), RESPONSE(1, receive.call_bytes),
    FLAG(netperf_response, 2, NETPERF_NO_DELAY), FLAG(netperf_response, 3, NETPERF_MEASURE_CPU),
    RESPONSE(5, send.buffer_bytes), RESPONSE(6, server_port), RESPONSE(7, cpu_rate),
};

static const struct wire_field exchange_response[] = {
    RESPONSE(0, receive.buffer_bytes),
    FLAG(netperf_response, 1, NETPERF_NO_DELAY), FLAG(netperf_response, 2, NETPERF_MEASURE_CPU),
    RESPONSE(4, send.buffer_bytes), RESPONSE(5, server_port), RESPONSE(6, cpu_rate),
};

#define OMNI_COUNTS \
    RESULT_AS(0, received_bytes, AS_WIDE), RESULT_AS(2, receive_calls, AS_LOW), \
    RESULT(3, receive_buffer_bytes), RESULT_AS(4, sent_bytes, AS_WIDE), \
    RESULT_AS(6, send_calls, AS_LOW), RESULT(7, send_buffer_bytes), \
    RESULT_AS(9, transactions, AS_LOW), RESULT(10, elapsed_s), RESULT(11, cpu_busy)

static const struct wire_field omni_results[] = {
    OMNI_COUNTS, RESULT(12, cpu_user), RESULT(13, cpu_system), RESULT(14, cpu_iowait), RESULT(15, cpu_irq),
    RESULT(16, cpu_softirq), RESULT(18, cpu_method), RESULT(19, cpu_count), RESULT(20, peak_cpu),
    RESULT(21, peak_cpu_busy), RESULT(26, retransmissions),
    FIELD(netperf_results, 276, congestion, AS_TEXT),
};

static const struct wire_field omni_results_2_6[] = {
    OMNI_COUNTS, RESULT(13, cpu_method), RESULT(14, cpu_count), RESULT(15, peak_cpu),
    RESULT(16, peak_cpu_busy), RESULT(21, retransmissions),
    FIELD(netperf_results, 256, congestion, AS_TEXT),
};

static const struct wire_field stream_results[] = {
    RESULT_AS(0, received_bytes, AS_DOUBLE), RESULT_AS(2, receive_calls, AS_LOW), RESULT(3, elapsed_s),
    RESULT(4, cpu_busy), RESULT(6, cpu_method), RESULT(7, cpu_count),
};

static const struct wire_field exchange_results[] = {
    RESULT_AS(2, transactions, AS_LOW), RESULT(3, elapsed_s), RESULT(4, cpu_busy), RESULT(6, cpu_method),
    RESULT(7, cpu_count),
};

/* A Unix-domain request has room for a path too, which no client fills and this never reads. */
static const struct wire_field unix_stream_request[] = {
    REQUEST(0, receive.buffer_bytes), REQUEST(1, send.buffer_bytes), REQUEST(2, receive.call_bytes),
    REQUEST(3, receive.alignment_bytes), REQUEST(4, receive.offset_bytes),
    FLAG(netperf_request, 7, NETPERF_MEASURE_CPU), REQUEST(9, length),
};

static const struct wire_field unix_rr_request[] = {
    EXCHANGE_SIZES, FLAG(netperf_request, 10, NETPERF_MEASURE_CPU), REQUEST(12, length),
};

static const struct wire_field unix_datagrams_request[] = {
    REQUEST(0, receive.buffer_bytes), REQUEST(1, receive.call_bytes), REQUEST(2, receive.alignment_bytes),
    REQUEST(3, receive.offset_bytes), FLAG(netperf_request, 4, NETPERF_MEASURE_CPU), REQUEST(6, length),
};

static const struct wire_field unix_datagram_rr_request[] = {
    EXCHANGE_SIZES, FLAG(netperf_request, 8, NETPERF_MEASURE_CPU), REQUEST(10, length),
};

#define UNIX_RESPONSE(cpu_word, rate_word, path_word) \
    RESPONSE(0, receive.buffer_bytes), RESPONSE(1, send.buffer_bytes), \
    FLAG(netperf_response, cpu_word, NETPERF_MEASURE_CPU), RESPONSE(rate_word, cpu_rate), PATH(path_word)

static const struct wire_field unix_stream_response[] = { UNIX_RESPONSE(5, 8, 10), RESPONSE(2, receive.call_bytes) };
static const struct wire_field unix_rr_response[] = { UNIX_RESPONSE(4, 6, 8) };
static const struct wire_field unix_datagrams_response[] = { UNIX_RESPONSE(2, 4, 8) };
static const struct wire_field unix_datagram_rr_response[] = { UNIX_RESPONSE(3, 5, 9) };

static const struct wire_field unix_stream_results[] = {
    RESULT_AS(0, received_bytes, AS_LOW), RESULT_AS(1, receive_calls, AS_LOW), RESULT(2, elapsed_s),
    RESULT(3, cpu_busy), RESULT(5, cpu_count),
};

static const struct wire_field unix_datagrams_results[] = {
    RESULT_AS(0, receive_calls, AS_LOW), RESULT_AS(1, received_bytes, AS_LOW), RESULT(2, elapsed_s),
    RESULT(3, cpu_busy), RESULT(4, cpu_count),
};

static const struct wire_field unix_rr_results[] = {
    RESULT_AS(2, transactions, AS_LOW), RESULT(3, elapsed_s), RESULT(4, cpu_busy), RESULT(6, cpu_count),
};

static const struct test_messages omni_messages =
    { .type = NETPERF_OMNI, .request = FIELDS(omni_request), FIELDS(omni_response), FIELDS(omni_results) };

static const struct test_messages classic_messages[] = {
    { NETPERF_CLASSIC_STREAM, { TRANSPORT_TCP, PATTERN_STREAM }, FIELDS(stream_request), FIELDS(stream_response), FIELDS(stream_results) },
    { NETPERF_CLASSIC_CONNECT, { TRANSPORT_TCP, PATTERN_CONNECT }, FIELDS(exchange_request), FIELDS(exchange_response), FIELDS(exchange_results) },
    { NETPERF_SCTP_STREAM, { TRANSPORT_SCTP, PATTERN_STREAM }, FIELDS(stream_request), FIELDS(stream_response), FIELDS(stream_results) },
    { NETPERF_SCTP_RR, { TRANSPORT_SCTP, PATTERN_RR }, FIELDS(exchange_request), FIELDS(exchange_response), FIELDS(exchange_results) },
    { NETPERF_UNIX_STREAM, { TRANSPORT_UNIX_STREAM, PATTERN_STREAM }, FIELDS(unix_stream_request), FIELDS(unix_stream_response), FIELDS(unix_stream_results) },
    { NETPERF_UNIX_RR, { TRANSPORT_UNIX_STREAM, PATTERN_RR }, FIELDS(unix_rr_request), FIELDS(unix_rr_response), FIELDS(unix_rr_results) },
    { NETPERF_UNIX_DATAGRAMS, { TRANSPORT_UNIX_DATAGRAM, PATTERN_STREAM }, FIELDS(unix_datagrams_request), FIELDS(unix_datagrams_response), FIELDS(unix_datagrams_results) },
    { NETPERF_UNIX_DATAGRAM_RR, { TRANSPORT_UNIX_DATAGRAM, PATTERN_RR }, FIELDS(unix_datagram_rr_request), FIELDS(unix_datagram_rr_response), FIELDS(unix_rr_results) },
};

static const struct wire_field signed_counts[] = {
    FIELD(netperf_results, COUNTS_AT, receive_calls, AS_WIDE),
    FIELD(netperf_results, COUNTS_AT + 8, send_calls, AS_WIDE),
};

static const struct wire_field calibration_reply[] = {
    FIELD(netperf_calibration, WORD_AT(0), rate, AS_WORD),
    FIELD(netperf_calibration, WORD_AT(1), cpu_count, AS_WORD),
};

const struct wire_layout signed_counts_layout = FIELDS(signed_counts);
const struct wire_layout calibration_layout = FIELDS(calibration_reply);
/* clang-format on */

const struct test_messages *messages_of(enum netperf_type type)
{
    for (size_t i = 0; i < COUNT_OF(classic_messages); i++)
        if (classic_messages[i].type == type)
            return &classic_messages[i];
    return &omni_messages;
}

const struct netperf_classic *netperf_classic_of(enum netperf_type type)
{
    return messages_of(type) == &omni_messages ? NULL : &messages_of(type)->classic;
}

bool netperf_has_no_end_mark(enum netperf_type type)
{
    return netperf_classic_of(type) && netperf_classic_of(type)->pattern == PATTERN_RR;
}

struct wire_layout results_layout(enum netperf_type type, enum netperf_peer peer)
{
    const bool old = type == NETPERF_OMNI && peer == NETPERF_VERSION_2_6;
    return old ? (struct wire_layout)FIELDS(omni_results_2_6) : messages_of(type)->results;
}
