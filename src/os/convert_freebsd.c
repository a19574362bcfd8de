#include "os/convert_freebsd.h"

#include "base/list.h"
#include "base/number.h"
#include "os/layer.h"
#include "os/words.h"

enum { TIMESTAMP_OPTION_BYTES = 12, MBUF_BYTES = 256, CLUSTER_BYTES = 2048 };

/* The round trip is counted in clock ticks, and is never less than one. So a figure of a tick or
 * two says nothing about a LAN. */
static struct opt_u64 round_trip_ns(const struct freebsd_tcp *tcp)
{
    const uint64_t ns = tcp->rtt_us * NS_PER_US;
    const uint64_t hertz = u64_or(tcp->ticks_per_second, 0);
    return hertz && ns > 2 * NS_PER_S / hertz ? known_u64(ns) : UNKNOWN_U64;
}

struct tcp_state freebsd_tcp_state(const struct freebsd_tcp *tcp)
{
    struct tcp_state state = {
        .rtt_ns = round_trip_ns(tcp),
        .cwnd_bytes = known_u64(tcp->cwnd_bytes),
        .peer_window_bytes = known_u64(tcp->peer_window_bytes),
        .mss_bytes = known_u64(
            excess_u64(tcp->max_segment_bytes, tcp->timestamps ? TIMESTAMP_OPTION_BYTES : 0)),
        .retransmitted_segments = known_u64(tcp->retransmitted_segments),
        .out_of_order_segments = known_u64(tcp->out_of_order_segments),
        .timestamps = answer_of(tcp->timestamps),
        .sack = answer_of(tcp->sack),
        .window_scaling = answer_of(tcp->window_scaling),
    };
    /* Older kernels leave both at zero. */
    if (tcp->highest_sent == 0 && tcp->oldest_unacknowledged == 0)
        return state;
    const uint32_t in_flight = tcp->highest_sent - tcp->oldest_unacknowledged;
    state.in_flight_bytes = known_u64(in_flight);
    if (tcp->queued_bytes.known)
        state.unsent_bytes = known_u64(excess_u64(tcp->queued_bytes.value, in_flight));
    return state;
}

bool freebsd_cores(const long *times, size_t count, struct cpu_snapshot *snapshot)
{
    static const enum core_state columns[] = { CORE_USER, CORE_USER, CORE_SYSTEM, CORE_IRQ,
                                               CORE_IDLE };
    snapshot->last_state = CORE_IRQ;
    for (size_t id = 0; id < count / COUNT_OF(columns); id++) {
        struct core_time core = { .id = id };
        bool present = false; /* an absent core reads as zeros */
        for (size_t i = 0; i < COUNT_OF(columns); i++, times++) {
            core.ticks[columns[i]] += (unsigned long)*times;
            present |= *times != 0;
        }
        if (!present)
            continue;
        struct core_time *added = LIST_GROW(snapshot->cores, snapshot->core_count);
        if (!added)
            return false;
        *added = core;
    }
    return true;
}

static struct opt_u64 grown_bytes(const struct freebsd_buffer *buffer, struct opt_u64 limit)
{
    if (!buffer->grows.known || !buffer->start_bytes.known || !buffer->max_bytes.known)
        return UNKNOWN_U64;
    const uint64_t grown = buffer->grows.value ? buffer->max_bytes.value : 0;
    return known_u64(min_u64(max_u64(grown, buffer->start_bytes.value), u64_or(limit, UINT64_MAX)));
}

struct buffer_limits freebsd_buffer_limits(const struct freebsd_limits *sysctls)
{
    /* kern.ipc.maxsockbuf also pays for the header of each cluster. */
    struct opt_u64 limit = sysctls->maxsockbuf;
    limit.value = limit.value * CLUSTER_BYTES / (MBUF_BYTES + CLUSTER_BYTES);
    return (struct buffer_limits){
        .send_auto_bytes = grown_bytes(&sysctls->send, limit),
        .receive_auto_bytes = grown_bytes(&sysctls->receive, limit),
        .send_max_bytes = limit,
        .receive_max_bytes = limit,
        .receive_autotuning = answer_of_switch(sysctls->receive.grows),
        /* 2 turns on window scaling alone, and 3 timestamps alone. */
        .window_scaling =
            sysctls->rfc1323.value == 3 ? ANSWER_NO : answer_of_switch(sysctls->rfc1323),
        .timestamps = sysctls->rfc1323.value == 2 ? ANSWER_NO : answer_of_switch(sysctls->rfc1323),
        .sack = answer_of_switch(sysctls->sack),
    };
}

void freebsd_describe_card(const char *driver_and_unit, uint64_t baudrate, struct link *link)
{
    word_without_unit(link->driver, sizeof link->driver, driver_and_unit);
    if (word_among(link->driver, "vtnet vmx xn hn ena gve mana epair tap vmnet vether vxlan "
                                 "bridge lagg vlan ngeth ng_eiface disc edsc")) {
        link->kind = LINK_VIRTUAL;
    } else if (word_among(link->driver, "wlan")) {
        link->kind = LINK_WIRELESS;
    } else {
        link->kind = LINK_ETHERNET;
        link->bits_per_second = baudrate ? known_u64(baudrate) : UNKNOWN_U64;
    }
}
