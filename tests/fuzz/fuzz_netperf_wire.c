/* Any bytes as each of netperf's messages. */
#include "fuzz.h"
#include "proto/netperf/convert.h"
#include "run/run.h"

static void read_request(const struct netperf_message *message)
{
    static const struct socket_settings socket = { .send_buffer_bytes = { 16384, true },
                                                   .receive_buffer_bytes = { 131072, true } };
    struct netperf_request request;
    struct spec spec;
    struct error err;
    if (!netperf_decode_request(message, &request))
        return;
    if (netperf_spec_of(&request, &spec, &err) < 0) {
        require_printable(err.text);
        return;
    }
    netperf_choose_sizes(&spec, END_SERVER, &socket);
    if (spec_validate(&spec, &err) == 0)
        require(run_memory_bytes(&spec, END_SERVER) > 0);
    const struct netperf_response response = netperf_response_of(&spec, &socket);
    netperf_encode_response((enum netperf_type)netperf_type_of(message), &response);
}

static void read_replies(const struct netperf_message *message, enum netperf_type type)
{
    struct spec spec = spec_default();
    struct observation seen = { 0 };
    const struct netperf_response response = netperf_decode_response(type, message);
    require(memchr(response.path, 0, sizeof response.path));
    netperf_take_response(&response, &spec.ends[END_SERVER], &seen);
    for (unsigned peer = NETPERF_VERSION_2_6; peer <= NETPERF_VERSION_2_7; peer++) {
        const struct netperf_results results = netperf_decode_results(type, peer, message);
        netperf_take_results(&results, &spec, true, &seen);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum netperf_type tests[] = {
        NETPERF_OMNI,        NETPERF_CLASSIC_STREAM, NETPERF_CLASSIC_CONNECT,
        NETPERF_SCTP_STREAM, NETPERF_SCTP_RR,        NETPERF_UNIX_STREAM,
        NETPERF_UNIX_RR,     NETPERF_UNIX_DATAGRAMS, NETPERF_UNIX_DATAGRAM_RR
    };
    struct netperf_message message = { { 0 } };
    memcpy(message.bytes, data, (size_t)min_u64(size, sizeof message.bytes));
    read_request(&message);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        read_replies(&message, tests[i]);
    const struct netperf_text reason = netperf_decode_reason(&message);
    if (reason.text[0])
        require_printable(reason.text);
    netperf_decode_passphrase(&message);
    netperf_decode_sysinfo(&message);
    netperf_decode_calibration(&message);
    return 0;
}
