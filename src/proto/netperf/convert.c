#include "proto/netperf/convert.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"

enum { MAX_PORT = 65535, MAX_CPU = 65535, MAX_TOS = 255 };

static int32_t word_of(uint64_t value)
{
    return (int32_t)min_u64(value, INT32_MAX);
}

static int32_t word_or_unset(struct opt_u64 value)
{
    return value.known ? word_of(value.value) : -1;
}

static struct opt_u64 at_least(int32_t least, int32_t word)
{
    return word >= least ? known_u64((uint64_t)word) : UNKNOWN_U64;
}

static uint32_t flag_if(bool set, uint32_t flag)
{
    return set ? flag : 0;
}

static struct netperf_io io_of(struct opt_u64 buffer, struct opt_u64 call,
                               const struct ring_spec *ring, bool avoid_copy)
{
    return (struct netperf_io){
        .buffer_bytes = word_or_unset(buffer),
        .call_bytes = word_or_unset(call),
        .alignment_bytes =
            ring->alignment_bytes ? word_of(ring->alignment_bytes) : NETPERF_DEFAULT_ALIGNMENT,
        .offset_bytes = word_of(ring->offset_bytes),
        .width = word_of(ring->width),
        .avoid_copy = avoid_copy,
    };
}

static bool exchanges_data(const struct spec *spec)
{
    return spec->pattern != PATTERN_STREAM && spec->request_bytes > 0;
}

static int32_t direction_of(const struct spec *spec)
{
    if (spec->pattern == PATTERN_STREAM)
        return spec->direction == DIRECTION_REVERSE ? NETPERF_SENDS : NETPERF_RECEIVES;
    return exchanges_data(spec) ? NETPERF_SENDS | NETPERF_RECEIVES : 0;
}

/* The client alone counts where a word cannot hold the count, or where requests may be repeated. */
static int32_t length_of(const struct spec *spec)
{
    if (spec->count == 0)
        return word_of((spec->duration_ns + NS_PER_S - 1) / NS_PER_S);
    const bool repeats = transport_is_datagram(spec->transport) &&
                         !transport_is_local(spec->transport) && spec->pattern == PATTERN_RR;
    return spec->count > INT32_MAX || repeats ? 0 : -word_of(spec->count);
}

struct netperf_request netperf_request_of(const struct spec *spec)
{
    const struct end_spec *end = &spec->ends[END_SERVER];
    const bool datagrams = transport_is_datagram(spec->transport);
    struct netperf_request request = {
        .type = NETPERF_OMNI,
        .cpu = word_or_unset(end->cpu),
        .send = io_of(end->send_buffer_bytes, end->send_bytes, &end->send_ring, end->discard),
        .receive =
            io_of(end->receive_buffer_bytes, end->receive_bytes, &end->receive_ring, end->discard),
        .request_bytes = exchanges_data(spec) ? word_of(spec->request_bytes) : -1,
        .response_bytes = exchanges_data(spec) ? word_of(spec->response_bytes) : -1,
        .flags = flag_if(end->no_delay, NETPERF_NO_DELAY) |
                 flag_if(spec->pattern == PATTERN_CONNECT, NETPERF_CONNECTS) |
                 flag_if(!end->dont_route, NETPERF_ROUTING) |
                 flag_if(end->fast_open, NETPERF_FAST_OPEN) |
                 flag_if(end->defer_accept, NETPERF_DEFER_ACCEPT) |
                 flag_if(end->dont_fragment, NETPERF_DONT_FRAGMENT) |
                 flag_if(end->keepalive, NETPERF_KEEPALIVE),
        .length = length_of(spec),
        .socket_type = datagrams ? NETPERF_DATAGRAM_SOCKET : NETPERF_STREAM_SOCKET,
        .protocol = transports[spec->transport].ip_protocol,
        .direction = direction_of(spec),
        .burst_calls = word_of(end->burst_calls),
        .interval_us = word_of(end->burst_interval_ns / NS_PER_US),
        .priority = word_or_unset(end->priority),
        .tos = word_or_unset(end->tos),
    };
    TEXT_COPY(request.congestion, end->congestion);
    return request;
}

static int check_ranges(const struct netperf_request *request, struct error *err)
{
    const int32_t message = (int32_t)SPEC_MAX_MESSAGE_BYTES;
    const int32_t buffer = (int32_t)SPEC_MAX_BUFFER_BYTES;
    const struct {
        const char *name;
        int32_t value, min, max;
    } fields[] = {
        { "send buffer", request->send.buffer_bytes, INT32_MIN, buffer },
        { "receive buffer", request->receive.buffer_bytes, INT32_MIN, buffer },
        { "send size", request->send.call_bytes, -1, message },
        { "receive size", request->receive.call_bytes, -1, message },
        { "request size", request->request_bytes, -1, message },
        { "response size", request->response_bytes, -1, message },
        { "send alignment", request->send.alignment_bytes, 0, NETPERF_MAX_ALIGNMENT },
        { "receive alignment", request->receive.alignment_bytes, 0, NETPERF_MAX_ALIGNMENT },
        { "send offset", request->send.offset_bytes, 0, NETPERF_MAX_ALIGNMENT },
        { "receive offset", request->receive.offset_bytes, 0, NETPERF_MAX_ALIGNMENT },
        { "send width", request->send.width, 0, NETPERF_MAX_WIDTH },
        { "receive width", request->receive.width, 0, NETPERF_MAX_WIDTH },
        { "data port", request->server_port, 0, MAX_PORT },
        { "client port", request->client_port, 0, MAX_PORT },
        { "CPU number", request->cpu, INT32_MIN, MAX_CPU },
        { "TOS", request->tos, INT32_MIN, MAX_TOS },
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value < fields[i].min || fields[i].value > fields[i].max)
            return error_with_code(err, EINVAL,
                                   "a %s of %" PRId32 " is outside the limits of 0 to %" PRId32,
                                   fields[i].name, fields[i].value, fields[i].max);
    return 0;
}

static int check_served(const struct netperf_request *request, enum transport *transport,
                        struct error *err)
{
    const struct netperf_classic *classic = netperf_classic_of(request->type);
    if (request->fill_file[0])
        return error_with_code(err, EACCES, "this server opens no file that a client names");
    if (classic)
        *transport = classic->transport;
    else if (!transport_find(request->protocol, transport))
        return error_with_code(err, EPROTONOSUPPORT, "the IP protocol %" PRId32 " is not served",
                               request->protocol);
    if (request->family != 0 && request->family != NETPERF_IPV4 && request->family != NETPERF_IPV6)
        return error_with_code(err, EAFNOSUPPORT, "only IPv4 and IPv6 are served");
    const bool connects = request->flags & NETPERF_CONNECTS;
    const int32_t both = NETPERF_SENDS | NETPERF_RECEIVES;
    if (request->direction & ~both || (request->direction == 0 && !connects))
        return error_with_code(err, EINVAL, "the request names no known direction");
    if (connects && request->direction != 0 && request->direction != both)
        return error_with_code(err, EINVAL,
                               "a connection test that sends only one way is not served");
    if (connects && transport_is_datagram(*transport))
        return error_with_code(err, EINVAL, "%s has no connections to test",
                               transports[*transport].title);
    return 0;
}

static struct ring_spec ring_of(const struct netperf_io *io)
{
    return (struct ring_spec){ .alignment_bytes = (uint64_t)io->alignment_bytes,
                               .offset_bytes = (uint64_t)io->offset_bytes,
                               .width = (uint64_t)io->width };
}

static struct end_spec server_end_of(const struct netperf_request *request,
                                     enum transport transport)
{
    const bool paced = request->burst_calls > 0 && request->interval_us > 0;
    const bool tcp = transports[transport].tcp;
    struct end_spec end = {
        .send_buffer_bytes = at_least(0, request->send.buffer_bytes),
        .receive_buffer_bytes = at_least(0, request->receive.buffer_bytes),
        .send_bytes = at_least(1, request->response_bytes > 0 ? request->response_bytes
                                                              : request->send.call_bytes),
        .receive_bytes = at_least(1, request->request_bytes > 0 ? request->request_bytes
                                                                : request->receive.call_bytes),
        .tos = at_least(1, request->tos),
        .priority = at_least(0, request->priority),
        .cpu = at_least(0, request->cpu),
        .burst_calls = paced ? (uint64_t)request->burst_calls : 0,
        .burst_interval_ns = paced ? (uint64_t)request->interval_us * NS_PER_US : 0,
        .send_ring = ring_of(&request->send),
        .receive_ring = ring_of(&request->receive),
        .no_delay = transport_is_stream(transport) && request->flags & NETPERF_NO_DELAY,
        .keepalive = request->flags & NETPERF_KEEPALIVE,
        .dont_route = !(request->flags & NETPERF_ROUTING),
        .dont_fragment = request->flags & NETPERF_DONT_FRAGMENT,
        .fast_open = tcp && request->flags & NETPERF_FAST_OPEN,
        .defer_accept = tcp && request->flags & NETPERF_DEFER_ACCEPT,
        .discard = request->receive.avoid_copy != 0,
    };
    TEXT_COPY(end.congestion, tcp ? request->congestion : "");
    return end;
}

int netperf_spec_of(const struct netperf_request *request, struct spec *spec, struct error *err)
{
    enum transport transport = TRANSPORT_TCP;
    if (check_served(request, &transport, err) < 0 || check_ranges(request, err) < 0)
        return -1;
    *spec = (struct spec){
        .transport = transport,
        .direction = request->direction == NETPERF_SENDS ? DIRECTION_REVERSE : DIRECTION_FORWARD,
        .engine = ENGINE_NETPERF,
        .streams = 1,
        .duration_ns = request->length > 0 ? (uint64_t)request->length * NS_PER_S : 0,
        .count = request->length < 0 ? (uint64_t)(-(int64_t)request->length) : 0,
        .ends[END_SERVER] = server_end_of(request, transport),
    };
    if (request->direction == (NETPERF_SENDS | NETPERF_RECEIVES)) {
        const struct end_spec *server = &spec->ends[END_SERVER];
        if (!server->receive_bytes.known || !server->send_bytes.known)
            return error_with_code(err, EINVAL, "requests and responses need at least 1 byte");
        spec->pattern = PATTERN_RR;
        spec->request_bytes = server->receive_bytes.value;
        spec->response_bytes = server->send_bytes.value;
    }
    if (request->flags & NETPERF_CONNECTS)
        spec->pattern = PATTERN_CONNECT;
    return 0;
}

static void choose_io(struct opt_u64 *call, struct ring_spec *ring, struct opt_u64 buffer,
                      uint64_t max_call_bytes)
{
    const uint64_t buffer_bytes = u64_or(buffer, 16 * KIB);
    if (!call->known)
        *call = known_u64(clamp_u64(buffer_bytes, 1, max_call_bytes));
    if (ring->width == 0)
        ring->width = clamp_u64(buffer_bytes / call->value + 1, 2, NETPERF_MAX_WIDTH);
}

void netperf_choose_sizes(struct spec *spec, enum end end, const struct socket_settings *socket)
{
    struct end_spec *own = &spec->ends[end];
    if (exchanges_data(spec)) {
        own->send_ring.width = max_u64(own->send_ring.width, 1);
        own->receive_ring.width = max_u64(own->receive_ring.width, 1);
    }
    if (spec->pattern != PATTERN_STREAM)
        return;
    if (spec_sends(spec, end))
        choose_io(&own->send_bytes, &own->send_ring, socket->send_buffer_bytes,
                  transport_is_datagram(spec->transport) ? SPEC_MAX_DATAGRAM_BYTES
                                                         : SPEC_MAX_MESSAGE_BYTES);
    else
        choose_io(&own->receive_bytes, &own->receive_ring, socket->receive_buffer_bytes,
                  SPEC_MAX_MESSAGE_BYTES);
}

struct netperf_response netperf_response_of(const struct spec *spec,
                                            const struct socket_settings *socket)
{
    const struct end_spec *end = &spec->ends[END_SERVER];
    return (struct netperf_response){
        .send = io_of(socket->send_buffer_bytes, end->send_bytes, &end->send_ring, end->discard),
        .receive = io_of(socket->receive_buffer_bytes, end->receive_bytes, &end->receive_ring,
                         end->discard),
        .burst_calls = word_of(end->burst_calls),
        .interval_us = word_of(end->burst_interval_ns / NS_PER_US),
        .priority = end->priority.known ? word_or_unset(socket->priority) : -1,
        .tos = end->tos.known ? word_or_unset(socket->tos) : -1,
    };
}

void netperf_take_response(const struct netperf_response *response, struct end_spec *server,
                           struct observation *seen)
{
    seen->socket_start = (struct socket_settings){
        .send_buffer_bytes = at_least(0, response->send.buffer_bytes),
        .receive_buffer_bytes = at_least(0, response->receive.buffer_bytes),
        .tos = at_least(0, response->tos),
        .priority = at_least(0, response->priority),
    };
    seen->send_bytes = at_least(1, response->send.call_bytes);
    seen->receive_bytes = at_least(1, response->receive.call_bytes);
    server->send_ring.width = u64_or(at_least(0, response->send.width), 0);
    server->receive_ring.width = u64_or(at_least(0, response->receive.width), 0);
    server->no_delay = response->flags & NETPERF_NO_DELAY;
}

struct opt_u64 netperf_final_buffer(const struct spec *spec, struct opt_u64 requested,
                                    struct opt_u64 start, struct opt_u64 end)
{
    const bool grows =
        transports[spec->transport].tcp && spec->pattern != PATTERN_CONNECT && !requested.known;
    return grows && end.known ? end : start;
}

static float percent_of(struct opt_f64 share)
{
    return (float)(100 * f64_or(share, 0));
}

static void add_cpu(struct netperf_results *results, const struct cpu_usage *cpu)
{
    results->cpu_busy = percent_of(cpu->busy_share);
    results->cpu_user = percent_of(cpu->user_share);
    results->cpu_system = percent_of(cpu->system_share);
    results->cpu_iowait = percent_of(cpu->iowait_share);
    results->cpu_irq = percent_of(cpu->irq_share);
    results->cpu_softirq = percent_of(cpu->softirq_share);
    results->cpu_method = NETPERF_CPU_METHOD;
    results->cpu_count = word_of(cpu->cores.value);
    results->peak_cpu = word_of(u64_or(cpu->busiest_core, 0));
    results->peak_cpu_busy = percent_of(cpu->busiest_core_share);
}

struct netperf_results netperf_results_of(const struct spec *spec, const struct observation *seen,
                                          bool with_cpu)
{
    const struct end_spec *end = &spec->ends[END_SERVER];
    const struct socket_settings *start = &seen->socket_start;
    struct netperf_results results = {
        .received_bytes = seen->totals.received_bytes,
        .sent_bytes = seen->totals.sent_bytes,
        .receive_calls = seen->totals.receive_calls,
        .send_calls = seen->totals.send_calls,
        .transactions = seen->totals.transactions,
        .receive_buffer_bytes = word_or_unset(
            netperf_final_buffer(spec, end->receive_buffer_bytes, start->receive_buffer_bytes,
                                 seen->socket_end.receive_buffer_bytes)),
        .send_buffer_bytes = word_or_unset(
            netperf_final_buffer(spec, end->send_buffer_bytes, start->send_buffer_bytes,
                                 seen->socket_end.send_buffer_bytes)),
        .elapsed_s = (float)seconds_of(seen->elapsed_ns),
        .cpu_busy = with_cpu ? -1 : 0,
        .retransmissions = -1,
    };
    if (transports[spec->transport].tcp && spec->pattern != PATTERN_CONNECT) {
        results.retransmissions = word_or_unset(seen->tcp.retransmitted_segments);
        TEXT_COPY(results.congestion, seen->socket_end.congestion);
    }
    if (with_cpu && seen->cpu.cores.known)
        add_cpu(&results, &seen->cpu);
    return results;
}

/* netperf scales a connection test's share by its idle ending, so it can pass 100%. */
static struct opt_f64 share_of(float percent)
{
    return percent >= 0 && percent < 1e4F ? known_f64((double)percent / 100) : UNKNOWN_F64;
}

static struct cpu_usage cpu_of(const struct netperf_results *results)
{
    return (struct cpu_usage){
        .cores = at_least(1, results->cpu_count),
        .busy_share = share_of(results->cpu_busy),
        .user_share = share_of(results->cpu_user),
        .system_share = share_of(results->cpu_system),
        .iowait_share = share_of(results->cpu_iowait),
        .irq_share = share_of(results->cpu_irq),
        .softirq_share = share_of(results->cpu_softirq),
        .busiest_core = at_least(0, results->peak_cpu),
        .busiest_core_share = share_of(results->peak_cpu_busy),
    };
}

void netperf_take_results(const struct netperf_results *results, const struct spec *spec,
                          bool with_cpu, struct observation *seen)
{
    struct totals *totals = &seen->totals;
    totals->received_bytes += min_u64(results->received_bytes, INT64_MAX / SPEC_MAX_STREAMS);
    totals->sent_bytes += min_u64(results->sent_bytes, INT64_MAX / SPEC_MAX_STREAMS);
    totals->receive_calls += min_u64(results->receive_calls, INT64_MAX / SPEC_MAX_STREAMS);
    totals->send_calls += min_u64(results->send_calls, INT64_MAX / SPEC_MAX_STREAMS);
    if (transport_is_datagram(spec->transport)) {
        totals->received_datagrams = totals->receive_calls;
        totals->sent_datagrams = totals->send_calls;
    }
    seen->socket_end.send_buffer_bytes = at_least(0, results->send_buffer_bytes);
    seen->socket_end.receive_buffer_bytes = at_least(0, results->receive_buffer_bytes);
    TEXT_COPY(seen->socket_end.congestion, results->congestion);
    seen->tcp.retransmitted_segments = at_least(0, results->retransmissions);
    if (with_cpu)
        seen->cpu = cpu_of(results);
}
