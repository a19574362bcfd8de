/* What FreeBSD's answers mean. Pure, so that it is tested on any system. */
#ifndef NETPROOF_OS_CONVERT_FREEBSD_H
#define NETPROOF_OS_CONVERT_FREEBSD_H

#include "model/evidence.h"
#include "model/host.h"
#include "os/cpu.h"

struct freebsd_tcp {
    uint32_t rtt_us;
    uint32_t cwnd_bytes;
    uint32_t peer_window_bytes;
    uint32_t max_segment_bytes;     /* options included */
    uint32_t oldest_unacknowledged; /* sequence numbers */
    uint32_t highest_sent;
    uint32_t retransmitted_segments;
    uint32_t out_of_order_segments;
    bool timestamps;
    bool sack;
    bool window_scaling;
    struct opt_u64 queued_bytes; /* FIONWRITE */
    struct opt_u64 ticks_per_second;
};

struct tcp_state freebsd_tcp_state(const struct freebsd_tcp *tcp);

/* Adds the cores of kern.cp_times. Returns false when memory is short. */
bool freebsd_cores(const long *times, size_t count, struct cpu_snapshot *snapshot);

/* net.inet.tcp.{send,recv}space, {send,recv}buf_auto and {send,recv}buf_max */
struct freebsd_buffer {
    struct opt_u64 start_bytes;
    struct opt_u64 grows;
    struct opt_u64 max_bytes;
};

struct freebsd_limits {
    struct freebsd_buffer send;
    struct freebsd_buffer receive;
    struct opt_u64 maxsockbuf;
    struct opt_u64 rfc1323;
    struct opt_u64 sack;
};

struct buffer_limits freebsd_buffer_limits(const struct freebsd_limits *sysctls);

/* Sets the driver, and the kind and speed of an interface that looks like Ethernet. */
void freebsd_describe_card(const char *driver_and_unit, uint64_t baudrate, struct link *link);

#endif
