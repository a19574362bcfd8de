/* The messages below were captured from Debian's netperf 2.7.0 on x86-64, stale bytes included. */
#include "unit.h"

#include <stdio.h>

#include "base/bytes.h"
#include "base/random.h"
#include "base/text.h"
#include "proto/netperf/convert.h"

/* clang-format off */
/* -H fd00::102:304 -L fd00::102:304 -t TCP_RR -l -9000 -C -T ,1 -Y ,ef
 * -- -r 100,200 -D -S 50000,60000 -K ,cubic -P ,5001 */
static const uint32_t rr_request[] = {
    0x61, 1, 0xc350, 0xffffffff, 8, 0, 1, 0x64, 0xea60, 0xffffffff, 8, 0, 1, 0xc8, 0x29, 0,
    0xffffdcd8, 0, 0, 0xffffffff, 0xffffffff, 0xffffffff, 0x1389, 6, 1, 6, 6, 0x991d, 0, 0,
    0xfd, 0, 0, 0x04030201, 0, 0, 0, 0, 0xffffffff, 0xb8, 0x63756269, 0x63000000,
};
static const uint32_t rr_response[] = {
    0x62, 0, 0x1d4c0, 0x64, 1, 0x186a0, 0xc8, 1, 9, 0x42c80000, 0, 0, 0, 0x1389, 0, 0, 0, 0,
    0xffffffff, 0xb8,
};
static const uint32_t rr_results[] = {
    0x62000000, 0, 0, 0xdbba0, 0x2328, 0x1d4c0, 0, 0x1b7740, 0x2328, 0x186a0, 0, 0x2328,
    0x3fbe6bf0, 0x4254d554, 0x416d5dc1, 0x420d66f3, 0x3eacf915, 0, 0x402bcfe5, 0xb8000000, 8, 2, 0,
    0x42605307, [69] = 0x63756269, 0x63000000,
};
/* -t TCP_SENDFILE -l -1000000 -- -m 3000 -M 2000 -P ,5002 */
static const uint32_t sendfile_request[] = {
    0xa, 0xffffffff, 0xffffffff, 0xffffffff, 0x7d0, 8, 0, 0, 0, 0, 0xf4240, 0, 0, 0, 0, 0x138a, 4,
};
static const uint32_t sendfile_response[] = { 0xb, 0, 0x20000, 0x7d0, 0, 0, 0, 0x4000, 0x138a };
static const uint32_t sendfile_results[] = {
    0x0b000000, 0, 0x412e9420, 0, 0x29c, 0x3d033b54, 0, 0x400000,
};
/* -t TCP_CC -l -9 -- -P ,5003 */
static const uint32_t connect_request[] = {
    0x12c, 0xffffffff, 0xffffffff, 0xffffffff, 8, 0, 8, 0, 1, 1, 0, 0, 0, 0xfffffff7, 0, 0, 0x138b, 4,
};
/* clang-format on */

enum { STOCK_BYTES = 300 }; /* what precedes netproof's own tail */

static struct netperf_message message_of(const uint32_t *words, size_t count)
{
    struct netperf_message message = { { 0 } };
    struct writer writer = { .at = message.bytes, .left = sizeof message.bytes };
    for (size_t i = 0; i < count; i++)
        write_be32(&writer, words[i]);
    return message;
}

#define MESSAGE(words) message_of(words, COUNT_OF(words))

static struct netperf_request request_of(struct netperf_message message)
{
    struct netperf_request request;
    assert_true(netperf_decode_request(&message, &request));
    return request;
}

TEST(an_omni_request_becomes_a_spec)
{
    const struct netperf_request request = request_of(MESSAGE(rr_request));
    static const uint8_t address[] = { 0xfd, [12] = 1, 2, 3, 4 };
    assert_memory_equal(request.client_address, address, sizeof address);
    assert_int_equal(request.server_port, 5001);
    struct spec spec;
    struct error err;
    assert_int_equal(netperf_spec_of(&request, &spec, &err), 0);
    const struct end_spec *server = &spec.ends[END_SERVER];
    assert_int_equal(spec.pattern, PATTERN_RR);
    assert_int_equal(spec.count, 9000);
    assert_int_equal(spec.request_bytes, 100);
    assert_int_equal(spec.response_bytes, 200);
    assert_int_equal(server->send_buffer_bytes.value, 50000);
    assert_int_equal(server->receive_buffer_bytes.value, 60000);
    assert_int_equal(server->cpu.value, 1);
    assert_int_equal(server->tos.value, 0xb8);
    assert_true(server->no_delay && !server->dont_route && !server->priority.known);
    assert_string_equal(server->congestion, "cubic");
}

TEST(an_omni_request_is_written_as_stock_writes_it)
{
    struct netperf_message stock = MESSAGE(rr_request);
    const struct netperf_request request = request_of(stock);
    memset(stock.bytes + 76, 0, 12); /* the counts of dirty bytes, which no omni server reads */
    assert_memory_equal(netperf_encode_request(&request).bytes, stock.bytes, STOCK_BYTES);
}

TEST(an_omni_response_is_read_and_written_as_stock_does)
{
    const struct netperf_message stock = MESSAGE(rr_response);
    const struct netperf_response response = netperf_decode_response(NETPERF_OMNI, &stock);
    assert_int_equal(response.server_port, 5001);
    assert_int_equal(response.receive.buffer_bytes, 120000);
    assert_int_equal(response.send.call_bytes, 200);
    assert_near(response.cpu_rate, 100, 0);
    assert_memory_equal(netperf_encode_response(NETPERF_OMNI, &response).bytes, stock.bytes,
                        STOCK_BYTES);
}

TEST(omni_results_are_read_despite_stale_bytes)
{
    const struct netperf_message stock = MESSAGE(rr_results);
    const struct netperf_results results =
        netperf_decode_results(NETPERF_OMNI, NETPERF_VERSION_2_7, &stock);
    assert_int_equal(results.received_bytes, 900000);
    assert_int_equal(results.sent_bytes, 1800000);
    assert_int_equal(results.send_calls, 9000);
    assert_near(results.cpu_busy, 53.21, 0.005);
    assert_int_equal(results.cpu_count, 2);
    assert_string_equal(results.congestion, "cubic");
}

TEST(results_for_version_2_6_take_the_short_layout)
{
    const struct netperf_results results = { .cpu_count = 4,
                                             .retransmissions = 7,
                                             .congestion = "reno" };
    const struct netperf_message message =
        netperf_encode_results(NETPERF_OMNI, NETPERF_VERSION_2_6, &results);
    assert_int_equal(message.bytes[8 + 4 * 14 + 3], 4);
    assert_int_equal(message.bytes[8 + 4 * 21 + 3], 7);
    assert_string_equal((const char *)message.bytes + 256, "reno");
}

TEST(counts_keep_64_bits_between_two_netproofs)
{
    const struct netperf_results sent = { .received_bytes = UINT64_C(0x123456789ab),
                                          .receive_calls = UINT64_C(0x500000003) };
    const struct netperf_message message =
        netperf_encode_results(NETPERF_OMNI, NETPERF_VERSION_2_7, &sent);
    assert_memory_equal(message.bytes + 8, "\0\0\x01\x23\x45\x67\x89\xab\0\0\0\x03", 12);
    assert_true(netperf_decode_results(NETPERF_OMNI, NETPERF_VERSION_2_7, &message).receive_calls ==
                sent.receive_calls);
}

TEST(the_classic_stream_messages_are_read)
{
    const struct netperf_request request = request_of(MESSAGE(sendfile_request));
    assert_int_equal(request.direction, NETPERF_RECEIVES);
    assert_int_equal(request.receive.call_bytes, 2000);
    assert_int_equal(request.length, 0);
    struct netperf_message message = MESSAGE(sendfile_response);
    const struct netperf_response response = netperf_decode_response(request.type, &message);
    assert_int_equal(response.server_port, 5002);
    assert_memory_equal(netperf_encode_response(request.type, &response).bytes, message.bytes,
                        STOCK_BYTES);
    message = MESSAGE(sendfile_results);
    const struct netperf_results results =
        netperf_decode_results(request.type, NETPERF_VERSION_2_7, &message);
    assert_int_equal(results.received_bytes, 1002000);
    assert_int_equal(results.receive_calls, 668);
    assert_memory_equal(netperf_encode_results(request.type, NETPERF_VERSION_2_7, &results).bytes +
                            8,
                        message.bytes + 8, 16);
}

TEST(the_classic_connect_request_moves_no_data)
{
    const struct netperf_message stock = MESSAGE(connect_request);
    const struct netperf_request request = request_of(stock);
    assert_memory_equal(netperf_encode_request(&request).bytes, stock.bytes, STOCK_BYTES);
    struct spec spec;
    struct error err;
    assert_int_equal(netperf_spec_of(&request, &spec, &err), 0);
    assert_int_equal(spec.pattern, PATTERN_CONNECT);
    assert_int_equal(spec.request_bytes + spec.response_bytes, 0);
    assert_int_equal(spec.count, 9);
}

static void assert_refused(const struct netperf_request *request, const char *reason)
{
    struct spec spec;
    struct error err;
    assert_int_equal(netperf_spec_of(request, &spec, &err), -1);
    assert_contains(err.text, reason);
    assert_true(err.code > 0);
}

TEST(what_is_not_served_is_refused_by_name)
{
    const struct netperf_request good = request_of(MESSAGE(rr_request));
    struct netperf_request bad = good;
    bad.fill_file[0] = 'x';
    assert_refused(&bad, "no file");
    bad = good;
    bad.protocol = 33;
    assert_refused(&bad, "protocol 33 is not served");
    bad = good;
    bad.send.offset_bytes = -8;
    assert_refused(&bad, "send offset of -8");
    bad = good;
    bad.receive.width = INT32_MAX;
    assert_refused(&bad, "receive width");
    bad = good;
    bad.request_bytes = 0;
    assert_refused(&bad, "at least 1 byte");
}

TEST(a_damaged_request_is_refused_or_within_bounds)
{
    struct random random = { 1 };
    int accepted = 0;
    for (int i = 0; i < 20000; i++) {
        struct netperf_message message = MESSAGE(rr_request);
        for (int hit = 0; hit < 3; hit++)
            message.bytes[4 + random_below(&random, 200)] = (uint8_t)random_next(&random);
        const struct netperf_request request = request_of(message);
        struct spec spec;
        struct error err;
        if (netperf_spec_of(&request, &spec, &err) < 0)
            continue;
        accepted++;
        assert_true(spec.request_bytes <= SPEC_MAX_MESSAGE_BYTES);
        assert_true(spec.ends[END_SERVER].send_ring.width <= NETPERF_MAX_WIDTH);
        assert_true(spec.ends[END_SERVER].receive_ring.offset_bytes <= NETPERF_MAX_ALIGNMENT);
    }
    assert_true(accepted > 1000 && accepted < 19000);
}

TEST(the_sysinfo_reply_tells_the_peer)
{
    struct netperf_message message = netperf_encode_sysinfo();
    assert_int_equal(netperf_decode_sysinfo(&message), NETPERF_VERSION_2_7);
    memcpy(message.bytes + 8, "|Linux|3.2.0|x86_64|#1", 23);
    assert_int_equal(netperf_decode_sysinfo(&message), NETPERF_VERSION_2_6);
    message = netperf_encode_query(NETPERF_SYSINFO); /* as an echo service returns it */
    assert_int_equal(netperf_decode_sysinfo(&message), NETPERF_OTHER_SERVICE);
}

/* Captured from a netperf built with its SCTP and Unix-domain tests, on x86-64. */
static struct netperf_message captured(const char *test, const char *kind)
{
    struct netperf_message message = { { 0 } };
    FILE *file = fopen(phrase_of("fuzz/seeds/netperf_wire/%s-%s", test, kind).text, "rb");
    assert_non_null(file);
    assert_true(fread(message.bytes, 1, sizeof message.bytes, file) > 0);
    assert_int_equal(fclose(file), 0);
    return message;
}

static const struct {
    const char *name;
    enum transport transport;
    enum pattern pattern;
    uint64_t receive_bytes;
    uint64_t count;
    const char *path;
    uint64_t received; /* the results' calls of a stream, else their transactions */
} optional_tests[] = {
    { "unix-stream", TRANSPORT_UNIX_STREAM, PATTERN_STREAM, 2000, 0, "/tmp/netpe7XHjo2", 14 },
    { "unix-rr", TRANSPORT_UNIX_STREAM, PATTERN_RR, 100, 90, "/tmp/netpemBrfqE", 90 },
    { "unix-datagrams", TRANSPORT_UNIX_DATAGRAM, PATTERN_STREAM, 300, 0, "/tmp/netpejcrARd",
      63778 },
    { "unix-datagram-rr", TRANSPORT_UNIX_DATAGRAM, PATTERN_RR, 100, 90, "/tmp/netpemqckAm", 90 },
    { "sctp-rr", TRANSPORT_SCTP, PATTERN_RR, 100, 90, "", 90 },
};

TEST(sctp_and_unix_domain_requests_are_read_and_written_as_stock_does)
{
    for (size_t i = 0; i < COUNT_OF(optional_tests); i++) {
        const struct netperf_message stock = captured(optional_tests[i].name, "request");
        const struct netperf_request request = request_of(stock);
        struct spec spec;
        struct error err;
        assert_int_equal(netperf_spec_of(&request, &spec, &err), 0);
        assert_int_equal(spec.transport, optional_tests[i].transport);
        assert_int_equal(spec.pattern, optional_tests[i].pattern);
        assert_int_equal(spec.ends[END_SERVER].receive_bytes.value,
                         optional_tests[i].receive_bytes);
        assert_int_equal(spec.count, optional_tests[i].count);
        assert_true(request.flags & NETPERF_MEASURE_CPU);
        /* A stream's count of bytes is not passed on, and it is that request's last word. */
        const size_t bytes = request.type == NETPERF_UNIX_STREAM ? 44 : STOCK_BYTES;
        assert_memory_equal(netperf_encode_request(&request).bytes, stock.bytes, bytes);
    }
    assert_int_equal(request_of(captured("sctp-stream", "request")).server_port, 5004);
}

TEST(sctp_and_unix_domain_replies_are_read)
{
    const uint16_t one = 1;
    const bool same_byte_order = *(const uint8_t *)&one;
    for (size_t i = 0; i < COUNT_OF(optional_tests); i++) {
        const char *name = optional_tests[i].name;
        const enum netperf_type type = request_of(captured(name, "request")).type;
        struct netperf_message message = captured(name, "response");
        const struct netperf_response response = netperf_decode_response(type, &message);
        if (same_byte_order)
            assert_string_equal(response.path, optional_tests[i].path);
        assert_true(response.flags & NETPERF_MEASURE_CPU);
        assert_near(response.cpu_rate, NETPERF_CPU_RATE, 0.001);
        message = captured(name, "results");
        const struct netperf_results results =
            netperf_decode_results(type, NETPERF_VERSION_2_7, &message);
        const bool stream = optional_tests[i].pattern == PATTERN_STREAM;
        assert_int_equal(stream ? results.receive_calls : results.transactions,
                         optional_tests[i].received);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_omni_request_becomes_a_spec),
        cmocka_unit_test(an_omni_request_is_written_as_stock_writes_it),
        cmocka_unit_test(an_omni_response_is_read_and_written_as_stock_does),
        cmocka_unit_test(omni_results_are_read_despite_stale_bytes),
        cmocka_unit_test(results_for_version_2_6_take_the_short_layout),
        cmocka_unit_test(counts_keep_64_bits_between_two_netproofs),
        cmocka_unit_test(the_classic_stream_messages_are_read),
        cmocka_unit_test(the_classic_connect_request_moves_no_data),
        cmocka_unit_test(sctp_and_unix_domain_requests_are_read_and_written_as_stock_does),
        cmocka_unit_test(sctp_and_unix_domain_replies_are_read),
        cmocka_unit_test(what_is_not_served_is_refused_by_name),
        cmocka_unit_test(a_damaged_request_is_refused_or_within_bounds),
        cmocka_unit_test(the_sysinfo_reply_tells_the_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
