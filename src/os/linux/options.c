#include <netinet/in.h>
#include <netinet/tcp.h>

#include "os/layer.h"

struct option_place os_option_place(enum os_option option, bool ipv6)
{
    switch (option) {
    case OS_OPTION_CORK:
        return PLACE(IPPROTO_TCP, TCP_CORK);
    case OS_OPTION_PRIORITY:
        return PLACE(SOL_SOCKET, SO_PRIORITY);
    case OS_OPTION_MSS:
        return PLACE(IPPROTO_TCP, TCP_MAXSEG);
    case OS_OPTION_PACING_BYTES_PER_SECOND:
        return (struct option_place){ SOL_SOCKET, SO_MAX_PACING_RATE, .unsigned_long = true };
    case OS_OPTION_DONT_FRAGMENT:
        if (ipv6)
            return (struct option_place){ IPPROTO_IPV6, IPV6_MTU_DISCOVER, .on = IPV6_PMTUDISC_DO };
        return (struct option_place){ IPPROTO_IP, IP_MTU_DISCOVER, .on = IP_PMTUDISC_DO };
    case OS_OPTION_FAST_OPEN:
        return PLACE(IPPROTO_TCP, TCP_FASTOPEN);
    case OS_OPTION_DEFER_ACCEPT:
        return PLACE(IPPROTO_TCP, TCP_DEFER_ACCEPT);
    case OS_OPTION_REPORT_SEND_ERRORS:
        return ipv6 ? PLACE(IPPROTO_IPV6, IPV6_RECVERR) : PLACE(IPPROTO_IP, IP_RECVERR);
    case OS_OPTION_WINDOW_CLAMP:
        return PLACE(IPPROTO_TCP, TCP_WINDOW_CLAMP);
    case OS_OPTION_SHARE_PORT:
        return PLACE(SOL_SOCKET, SO_REUSEADDR);
    case OS_OPTION_CONGESTION:
        return PLACE(IPPROTO_TCP, TCP_CONGESTION);
    case OS_OPTION_THIN_STREAM:
        return PLACE(IPPROTO_TCP, TCP_THIN_LINEAR_TIMEOUTS);
    case OS_OPTION_KEEPALIVE_PROBES:
        return PLACE(IPPROTO_TCP, TCP_KEEPCNT);
    case OS_OPTION_KEEPALIVE_IDLE_SECONDS:
        return PLACE(IPPROTO_TCP, TCP_KEEPIDLE);
    case OS_OPTION_KEEPALIVE_INTERVAL_SECONDS:
        return PLACE(IPPROTO_TCP, TCP_KEEPINTVL);
    }
    return NO_PLACE;
}
