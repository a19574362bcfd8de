#include "proto/service.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>

#include "base/units.h"
#include "model/rate_limit.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "proto/crowd.h"
#include "proto/refusal.h"
#include "run/run.h"

/* What a running test may be ahead of --max-rate, since the ends' clocks start apart. */
#define RATE_TOLERANCE 1.05
#define RATE_HEAD_START_NS (250 * NS_PER_MS)
/* The client chooses its bursts, so they are excused only up to the larger of these. */
#define LONGEST_BURST_SECONDS 5
#define EXCUSED_BURST_BYTES MIB
enum { FIRST_PACKET_BYTES = 2000 };
enum { MAX_STRAYS = 4096 };

struct policy policy_default(void)
{
    return (struct policy){ .max_clients = 512,
                            .max_clients_per_address = 256,
                            .handshake_ns = 5 * NS_PER_S,
                            .max_time_ns = NS_PER_S * 86400 * 2,
                            .max_flows = 2 * SPEC_MAX_STREAMS,
                            .max_memory_bytes = 2 * GIB,
                            .max_test_memory_bytes = 256 * MIB };
}

uint64_t service_crowd_ns(const struct service *service)
{
    return crowd_allowance_ns(slots_other_clients(service->slots, service->slot));
}

uint64_t service_handshake_ns(const struct service *service)
{
    return service->policy->handshake_ns + service_crowd_ns(service);
}

static int check_limit(const char *what, enum quantity kind, uint64_t asked, uint64_t limit,
                       const char *flag, struct error *err)
{
    if (asked <= limit)
        return 0;
    return error_with_code(err, EINVAL, "%s of %s is over the limit of %s (%s)", what,
                           format_exactly(kind, asked).text, format_exactly(kind, limit).text,
                           flag);
}

static int limit_rate(const struct policy *policy, struct spec *spec, struct error *err)
{
    if (!policy->max_bits_per_second.known)
        return 0;
    const uint64_t limit = policy->max_bits_per_second.value;
    const struct phrase shown = format_rate((double)limit);
    if (spec->pattern != PATTERN_STREAM) {
        const double most = FREE_HEADER_FACTOR * (double)limit / 8 / spec_transaction_bytes(spec);
        if ((double)u64_or(spec->rate_transactions_per_second, 0) <= most)
            return 0;
        return error_with_code(err, EINVAL,
                               "at most %s such transactions a second fit in %s (--max-rate)",
                               format_count((uint64_t)most).text, shown.text);
    }
    if (spec_is_netperf(spec))
        spec_limit_rate(spec, limit);
    const uint64_t asked = u64_or(spec->rate_bits_per_second, 0);
    if (asked == 0)
        return error_set(err, REFUSAL_UNPACED "%s (--max-rate); give a --rate within that",
                         shown.text);
    if (asked <= limit && asked > spec_rate_within(spec, limit))
        return error_with_code(err, EINVAL,
                               "with the headers of packets so small, %s is %s, which is over the "
                               "limit of %s (--max-rate)",
                               format_rate((double)asked).text,
                               format_rate((double)asked * spec_header_factor(spec)).text,
                               shown.text);
    return check_limit("a rate", QUANTITY_RATE, asked, limit, "--max-rate", err);
}

void service_size_window(const struct service *service, struct opt_u64 buffer_bytes)
{
    if (!service->listener)
        return;
    if (!buffer_bytes.known) {
        struct error ignored;
        int fresh = socket_open(address_family(&service->local), TRANSPORT_TCP, &ignored);
        buffer_bytes = os_option_get(fresh, OS_OPTION_RECEIVE_BUFFER);
        io_close(&fresh);
    }
    socket_set_buffer(*service->listener, OS_OPTION_RECEIVE_BUFFER, buffer_bytes);
}

int service_admit(struct service *service, struct spec *spec, struct error *err)
{
    const struct policy *const policy = service->policy;
    if (spec_validate(spec, err) < 0 ||
        check_limit("a length", QUANTITY_SECONDS, spec->duration_ns, policy->max_time_ns,
                    REFUSAL_TOO_LONG, err) < 0 ||
        check_limit("a flow count", QUANTITY_COUNT, spec_flow_count(spec), policy->max_flows,
                    "--max-flows", err) < 0 ||
        limit_rate(policy, spec, err) < 0)
        return -1;
    service->spec = *spec;
    const uint64_t memory_bytes = run_memory_bytes(spec, END_SERVER);
    if (check_limit("buffer memory", QUANTITY_BYTES, memory_bytes, policy->max_memory_bytes,
                    "--max-memory", err) < 0 ||
        check_limit("buffer memory", QUANTITY_BYTES, memory_bytes, policy->max_test_memory_bytes,
                    "--max-test-memory", err) < 0)
        return -1;
    if (slots_begin_test(service->slots, service->slot, memory_bytes, policy->max_memory_bytes)) {
        if (!spec_is_netperf(spec) && transports[spec->transport].tcp &&
            spec->pattern != PATTERN_CONNECT)
            service_size_window(service, spec->ends[END_SERVER].receive_buffer_bytes);
        return 0;
    }
    return error_with_code(
        err, ENOMEM, "other tests leave less than %s of the %s of buffer memory (--max-memory)",
        format_bytes(memory_bytes).text, format_bytes(policy->max_memory_bytes).text);
}

static double interface_bytes(const struct spec *spec, const struct sample *progress,
                              uint64_t excused_bytes)
{
    /* What goes into a send buffer at the start has not crossed the wire yet. */
    const uint64_t buffer_bytes = transport_is_datagram(spec->transport) ? 0 : 8 * MIB;
    const uint64_t left_bytes =
        u64_or(progress->acked_bytes, excess_u64(progress->sent_bytes, buffer_bytes));
    const double payload_bytes =
        (double)excess_u64(max_u64(progress->received_bytes, left_bytes), excused_bytes);
    if (spec->pattern == PATTERN_STREAM)
        return payload_bytes * fmax(spec_header_factor(spec), FREE_HEADER_FACTOR);
    return fmax(payload_bytes, (double)progress->transactions * spec_transaction_bytes(spec));
}

int service_check_rate(const struct service *service, const struct sample *progress,
                       struct error *err)
{
    const struct opt_u64 limit = service->policy->max_bits_per_second;
    const double allowed_bytes = RATE_TOLERANCE * FREE_HEADER_FACTOR * (double)limit.value / 8 *
                                 seconds_of(progress->at_ns + RATE_HEAD_START_NS);
    const uint64_t excused_bytes =
        min_u64(service->burst_bytes,
                max_u64(limit.value / 8 * LONGEST_BURST_SECONDS, EXCUSED_BURST_BYTES));
    if (!limit.known || interface_bytes(&service->spec, progress, excused_bytes) <=
                            allowed_bytes + FIRST_PACKET_BYTES)
        return 0;
    return error_set(err, "the test ran over the limit of %s (--max-rate)",
                     format_rate((double)limit.value).text);
}

/* TCP needs SO_REUSEADDR to take a port that old connections linger on. UDP must go without, or
 * two tests could be given the same port. */
static int bind_exclusively(int fd, const struct address *address, struct error *err)
{
    int type = 0;
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type });
    if (type == SOCK_STREAM)
        return socket_bind(fd, address, err);
    if (bind(fd, &address->as.any, address->length) < 0)
        return error_sys(err, errno, "cannot bind a UDP data port");
    return 0;
}

int service_bind(const struct service *service, int fd, const struct address *address,
                 struct error *err)
{
    const uint64_t first = service->policy->first_data_port;
    const uint64_t last = service->policy->last_data_port;
    const uint16_t wanted = address_port(address);
    const bool allowed = first == 0 ? wanted >= IPPORT_RESERVED : wanted >= first && wanted <= last;
    if (socket_bind_device(fd, service->local.device, err) < 0)
        return -1;
    if (allowed && bind_exclusively(fd, address, err) == 0)
        return 0;
    const uint32_t count = first == 0 ? 1 : (uint32_t)(last - first + 1);
    const uint32_t start = randombytes_uniform(count);
    for (uint32_t i = 0; i < count; i++) {
        const struct address choice =
            address_with_port(*address, (uint16_t)(first + (start + i) % count));
        if (bind_exclusively(fd, &choice, err) == 0)
            return 0;
        if (err->code != EADDRINUSE || first == 0)
            return -1;
    }
    return error_sys(err, EADDRINUSE,
                     "no port is free from %" PRIu64 " to %" PRIu64 " (--data-ports)", first, last);
}

/* Answers from the shared port, which is all that a NAT or a forwarded port lets through. */
int service_open_datagram_flow(const struct service *service, const struct address *peer,
                               struct error *err)
{
    int fd = socket_open(address_family(peer), TRANSPORT_UDP, err);
    if (fd < 0)
        return -1;
    os_option_set(fd, OS_OPTION_SHARE_PORT, 1);
    if (socket_bind_device(fd, service->device, err) < 0 ||
        socket_bind(fd, &service->local, err) < 0 ||
        socket_connect(fd, peer, clock_now_ns() + NS_PER_S, err) < 0) {
        io_close(&fd);
        return -1;
    }
    /* Until it was connected, the socket took anyone's datagrams. */
    uint8_t stray = 0;
    for (unsigned i = 0; i < MAX_STRAYS; i++)
        if (recv(fd, &stray, sizeof stray, MSG_DONTWAIT) < 0)
            break;
    return fd;
}

void service_settle_flow(int fd, const struct spec *spec)
{
    io_set_blocking(fd, true);
    const struct opt_u64 asked_bytes = spec->ends[END_SERVER].receive_buffer_bytes;
    if (transport_is_stream(spec->transport) && asked_bytes.known) {
        struct socket_settings granted;
        socket_read_settings(fd, TRANSPORT_TCP, &granted);
        os_option_set(fd, OS_OPTION_WINDOW_CLAMP,
                      u64_or(granted.receive_buffer_bytes, asked_bytes.value));
    }
}

uint64_t service_finish(struct service *service)
{
    service_size_window(service, UNKNOWN_U64);
    return slots_end_test(service->slots, service->slot);
}

void service_log(const struct service *service, const char *format, ...)
{
    if (service->policy->quiet)
        return;
    char now[24];
    clock_utc_text(now, sizeof now);
    char text[2 * ERROR_TEXT_BYTES];
    va_list args;
    va_start(args, format);
    text_vformat(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "%s %s %s\n", now, address_text(&service->peer).text, text);
}
