#include "proto/netperf/codec.h"

#include <stddef.h>
#include <string.h>

#include "base/bytes.h"
#include "base/number.h"
#include "base/text.h"

enum {
    BODY_AT = 8,
    SIGNATURE_AT = 320, /* past the last byte that any version of netperf uses */
    COUNTS_AT = 336,
    REASON_AT = 352,
};

static const char signature[16] = "netproof tail 1";
static const char no_sysinfo[] = ",Deprecated,Deprecated,Deprecated,Deprecated";

enum encoding {
    AS_WORD,   /* an int32_t, uint32_t or float */
    AS_WIDE,   /* a uint64_t */
    AS_LOW,    /* the low half of a uint64_t */
    AS_DOUBLE, /* a uint64_t that travels as a double */
    AS_FLAG,   /* one bit of a uint32_t that travels as a whole word */
    AS_BYTES,
    AS_TEXT,
};

struct wire_field {
    size_t at; /* in the message */
    size_t member;
    enum encoding encoding;
    uint32_t detail; /* the bit of a flag, else the size of the member */
};

struct wire_layout {
    const struct wire_field *fields;
    size_t count;
};

/* clang-format off */
#define WORD_AT(word) (BODY_AT + 4 * (size_t)(word))
#define FIELD(S, at, member, encoding) \
    { at, offsetof(struct S, member), encoding, sizeof(((struct S *)0)->member) }
#define FLAG(S, word, bit) { WORD_AT(word), offsetof(struct S, flags), AS_FLAG, bit }
#define REQUEST(word, member) FIELD(netperf_request, WORD_AT(word), member, AS_WORD)
#define RESPONSE(word, member) FIELD(netperf_response, WORD_AT(word), member, AS_WORD)
#define RESULT_AS(word, member, encoding) FIELD(netperf_results, WORD_AT(word), member, encoding)
#define RESULT(word, member) RESULT_AS(word, member, AS_WORD)
#define LAYOUT(fields) ((struct wire_layout){ fields, COUNT_OF(fields) })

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

static const struct wire_field connect_request[] = {
    REQUEST(0, receive.buffer_bytes), REQUEST(1, send.buffer_bytes), REQUEST(2, receive.alignment_bytes),
    REQUEST(3, receive.offset_bytes), REQUEST(4, send.alignment_bytes), REQUEST(5, send.offset_bytes),
    REQUEST(6, request_bytes), REQUEST(7, response_bytes),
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

static const struct wire_field connect_response[] = {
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

static const struct wire_field connect_results[] = {
    RESULT_AS(2, transactions, AS_LOW), RESULT(3, elapsed_s), RESULT(4, cpu_busy), RESULT(6, cpu_method),
    RESULT(7, cpu_count),
};

static const struct wire_field signed_counts[] = {
    FIELD(netperf_results, COUNTS_AT, receive_calls, AS_WIDE),
    FIELD(netperf_results, COUNTS_AT + 8, send_calls, AS_WIDE),
};

static const struct wire_field calibration_reply[] = {
    FIELD(netperf_calibration, WORD_AT(0), rate, AS_WORD),
    FIELD(netperf_calibration, WORD_AT(1), cpu_count, AS_WORD),
};
/* clang-format on */

static struct wire_layout request_layout(enum netperf_type type)
{
    if (type == NETPERF_OMNI)
        return LAYOUT(omni_request);
    return type == NETPERF_CLASSIC_STREAM ? LAYOUT(stream_request) : LAYOUT(connect_request);
}

static struct wire_layout response_layout(enum netperf_type type)
{
    if (type == NETPERF_OMNI)
        return LAYOUT(omni_response);
    return type == NETPERF_CLASSIC_STREAM ? LAYOUT(stream_response) : LAYOUT(connect_response);
}

static struct wire_layout results_layout(enum netperf_type type, enum netperf_peer peer)
{
    if (type == NETPERF_OMNI)
        return peer == NETPERF_VERSION_2_6 ? LAYOUT(omni_results_2_6) : LAYOUT(omni_results);
    return type == NETPERF_CLASSIC_STREAM ? LAYOUT(stream_results) : LAYOUT(connect_results);
}

static struct reader reader_at(const struct netperf_message *message, size_t at)
{
    return (struct reader){ .at = message->bytes + at, .left = sizeof message->bytes - at };
}

static struct writer writer_at(struct netperf_message *message, size_t at)
{
    return (struct writer){ .at = message->bytes + at, .left = sizeof message->bytes - at };
}

union word {
    uint32_t u32;
    uint64_t u64;
    double f64;
};

static void put_field(struct writer writer, const struct wire_field *field, const uint8_t *member)
{
    if (field->encoding == AS_BYTES || field->encoding == AS_TEXT) {
        write_bytes(&writer, member, field->detail);
        return;
    }
    union word value = { .u64 = 0 };
    memcpy(&value, member, field->encoding == AS_FLAG ? sizeof value.u32 : field->detail);
    if (field->encoding == AS_DOUBLE)
        value.f64 = (double)value.u64;
    if (field->encoding == AS_WORD)
        write_be32(&writer, value.u32);
    else if (field->encoding == AS_FLAG)
        write_be32(&writer, (value.u32 & field->detail) != 0);
    else if (field->encoding == AS_LOW)
        write_be32(&writer, (uint32_t)value.u64);
    else
        write_be64(&writer, value.u64);
}

static void get_field(struct reader reader, const struct wire_field *field, uint8_t *member)
{
    union word value = { .u64 = 0 };
    switch (field->encoding) {
    case AS_BYTES:
    case AS_TEXT:
        read_bytes(&reader, member, field->detail);
        if (field->encoding == AS_TEXT)
            member[field->detail - 1] = '\0';
        return;
    case AS_FLAG:
        memcpy(&value, member, sizeof value.u32);
        value.u32 |= read_be32(&reader) ? field->detail : 0;
        memcpy(member, &value, sizeof value.u32);
        return;
    case AS_WORD:
        value.u32 = read_be32(&reader);
        break;
    case AS_LOW:
        value.u64 = read_be32(&reader);
        break;
    case AS_WIDE:
        value.u64 = read_be64(&reader);
        break;
    case AS_DOUBLE:
        value.u64 = read_be64(&reader);
        value.u64 = round_u64(value.f64);
        break;
    }
    memcpy(member, &value, field->detail);
}

static void put(struct netperf_message *message, struct wire_layout layout, const void *from)
{
    for (const struct wire_field *field = layout.fields; field < layout.fields + layout.count;
         field++)
        put_field(writer_at(message, field->at), field, (const uint8_t *)from + field->member);
}

static void get(const struct netperf_message *message, struct wire_layout layout, void *to)
{
    for (const struct wire_field *field = layout.fields; field < layout.fields + layout.count;
         field++)
        get_field(reader_at(message, field->at), field, (uint8_t *)to + field->member);
}

/* The second word is the CPU to pin to in a request, and the error in a reply. */
static struct netperf_message begin(int32_t type, int32_t second)
{
    struct netperf_message message = { { 0 } };
    struct writer writer = writer_at(&message, 0);
    write_be32(&writer, (uint32_t)type);
    write_be32(&writer, (uint32_t)second);
    return message;
}

static struct netperf_message begin_signed(int32_t type, int32_t second)
{
    struct netperf_message message = begin(type, second);
    memcpy(message.bytes + SIGNATURE_AT, signature, sizeof signature);
    return message;
}

bool netperf_is_signed(const struct netperf_message *message)
{
    return memcmp(message->bytes + SIGNATURE_AT, signature, sizeof signature) == 0;
}

static int32_t word_at(const struct netperf_message *message, size_t at)
{
    struct reader reader = reader_at(message, at);
    return (int32_t)read_be32(&reader);
}

int32_t netperf_type_of(const struct netperf_message *message)
{
    return word_at(message, 0);
}

int32_t netperf_error_of(const struct netperf_message *message)
{
    return word_at(message, 4);
}

/* Little-endian hosts reverse each word of an IPv6 address, which made that the protocol. */
static void flip_addresses(struct netperf_request *request)
{
    if (request->family != NETPERF_IPV6)
        return;
    const struct netperf_request before = *request;
    for (size_t i = 0; i < NETPERF_ADDRESS_BYTES; i++) {
        request->client_address[i] = before.client_address[i ^ 3];
        request->server_address[i] = before.server_address[i ^ 3];
    }
}

struct netperf_message netperf_encode_request(const struct netperf_request *request)
{
    struct netperf_message message = begin_signed((int32_t)request->type, request->cpu);
    struct netperf_request wire = *request;
    flip_addresses(&wire);
    if (wire.type == NETPERF_CLASSIC_STREAM) {
        /* Here 0 asks for the default size, and a length is only ever a backstop in seconds. */
        wire.receive.call_bytes = wire.receive.call_bytes < 0 ? 0 : wire.receive.call_bytes;
        wire.length = wire.length > 0 ? wire.length : INT32_MAX / 2;
    }
    put(&message, request_layout(wire.type), &wire);
    return message;
}

bool netperf_decode_request(const struct netperf_message *message, struct netperf_request *request)
{
    const int32_t type = netperf_type_of(message);
    if (type != NETPERF_OMNI && type != NETPERF_CLASSIC_STREAM && type != NETPERF_CLASSIC_CONNECT)
        return false;
    *request = (struct netperf_request){
        .type = (enum netperf_type)type,
        .cpu = word_at(message, 4),
        .send.call_bytes = -1,
        .receive.call_bytes = -1,
        .flags = NETPERF_ROUTING | (type == NETPERF_CLASSIC_CONNECT ? NETPERF_CONNECTS : 0),
        .socket_type = NETPERF_STREAM_SOCKET,
        .protocol = NETPERF_TCP,
        .direction = type == NETPERF_CLASSIC_STREAM ? NETPERF_RECEIVES : 0,
        .priority = -1,
        .tos = -1,
    };
    get(message, request_layout(request->type), request);
    flip_addresses(request);
    /* There a count of bytes cannot be told from seconds; the end of the stream ends the test. */
    if (type == NETPERF_CLASSIC_STREAM)
        request->length = 0;
    return true;
}

struct netperf_message netperf_encode_response(enum netperf_type type,
                                               const struct netperf_response *response)
{
    struct netperf_message message = begin_signed((int32_t)type + 1, 0);
    put(&message, response_layout(type), response);
    return message;
}

struct netperf_response netperf_decode_response(enum netperf_type type,
                                                const struct netperf_message *message)
{
    struct netperf_response response = {
        .send.call_bytes = -1,
        .receive.call_bytes = -1,
        .priority = -1,
        .tos = -1,
    };
    get(message, response_layout(type), &response);
    response.flags &= NETPERF_NO_DELAY | NETPERF_MEASURE_CPU; /* the rest are stale bytes */
    return response;
}

struct netperf_message netperf_encode_results(enum netperf_type type, enum netperf_peer client,
                                              const struct netperf_results *results)
{
    struct netperf_message message = begin_signed((int32_t)type + 2, 0);
    put(&message, results_layout(type, client), results);
    put(&message, LAYOUT(signed_counts), results);
    return message;
}

struct netperf_results netperf_decode_results(enum netperf_type type, enum netperf_peer server,
                                              const struct netperf_message *message)
{
    struct netperf_results results = {
        .receive_buffer_bytes = -1,
        .send_buffer_bytes = -1,
        .retransmissions = -1,
    };
    get(message, results_layout(type, server), &results);
    if (netperf_is_signed(message))
        get(message, LAYOUT(signed_counts), &results);
    return results;
}

static void put_text(struct netperf_message *message, size_t at, const char *text)
{
    memcpy(message->bytes + at, text, strnlen(text, sizeof message->bytes - at - 1));
}

static struct netperf_text text_at(const struct netperf_message *message, size_t at)
{
    struct netperf_text text = { "" };
    const char *from = (const char *)message->bytes + at;
    memcpy(text.text, from, strnlen(from, sizeof message->bytes - at - 1));
    return text;
}

struct netperf_message netperf_encode_error(int32_t code, const char *reason)
{
    struct netperf_message message = begin_signed(0, code);
    put_text(&message, REASON_AT, reason);
    return message;
}

struct netperf_text netperf_decode_reason(const struct netperf_message *message)
{
    struct netperf_text reason = { "" };
    if (netperf_is_signed(message))
        TEXT_COPY(reason.text, text_at(message, REASON_AT).text);
    return reason;
}

struct netperf_message netperf_encode_passphrase(const char *passphrase)
{
    struct netperf_message message = begin(NETPERF_PASSPHRASE, -1);
    put_text(&message, BODY_AT, passphrase);
    return message;
}

struct netperf_text netperf_decode_passphrase(const struct netperf_message *message)
{
    return text_at(message, BODY_AT);
}

struct netperf_message netperf_encode_query(enum netperf_type type)
{
    return begin_signed((int32_t)type, -1);
}

struct netperf_message netperf_encode_sysinfo(void)
{
    struct netperf_message message = begin_signed(NETPERF_SYSINFO + 1, 0);
    put_text(&message, BODY_AT, no_sysinfo);
    return message;
}

enum netperf_peer netperf_decode_sysinfo(const struct netperf_message *message)
{
    const struct netperf_text info = text_at(message, BODY_AT);
    if (netperf_error_of(message) == NETPERF_UNKNOWN_REQUEST || strcmp(info.text, no_sysinfo) == 0)
        return NETPERF_VERSION_2_7;
    const bool separated = info.text[0] != '\0' && strchr("|,_;", info.text[0]);
    return separated && netperf_error_of(message) == 0 ? NETPERF_VERSION_2_6
                                                       : NETPERF_OTHER_SERVICE;
}

struct netperf_message netperf_encode_calibration(const struct netperf_calibration *calibration)
{
    struct netperf_message message = begin_signed(NETPERF_CALIBRATE, 0);
    put(&message, LAYOUT(calibration_reply), calibration);
    return message;
}

struct netperf_calibration netperf_decode_calibration(const struct netperf_message *message)
{
    struct netperf_calibration calibration = { 0 };
    get(message, LAYOUT(calibration_reply), &calibration);
    return calibration;
}
