#include <sys/types.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "os/convert_freebsd.h"
#include "os/freebsd/sysctl.h"
#include "os/os.h"

void os_tcp_state(int fd, struct tcp_state *state)
{
    struct tcp_info info = { 0 };
    socklen_t length = sizeof info;
    *state = (struct tcp_state){ 0 };
    if (getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) < 0)
        return;
    int queued;
    const struct freebsd_tcp tcp = {
        .rtt_us = info.tcpi_rtt,
        .cwnd_bytes = info.tcpi_snd_cwnd,
        .peer_window_bytes = info.tcpi_snd_wnd,
        .max_segment_bytes = info.tcpi_snd_mss,
        .oldest_unacknowledged = info.tcpi_snd_una,
        .highest_sent = info.tcpi_snd_max,
        .retransmitted_segments = info.tcpi_snd_rexmitpack,
        .out_of_order_segments = info.tcpi_rcv_ooopack,
        .timestamps = info.tcpi_options & TCPI_OPT_TIMESTAMPS,
        .sack = info.tcpi_options & TCPI_OPT_SACK,
        .window_scaling = info.tcpi_options & TCPI_OPT_WSCALE,
        .queued_bytes =
            ioctl(fd, FIONWRITE, &queued) < 0 ? UNKNOWN_U64 : known_u64((unsigned)queued),
        .ticks_per_second = sysctl_number("kern.hz"),
    };
    *state = freebsd_tcp_state(&tcp);
}
