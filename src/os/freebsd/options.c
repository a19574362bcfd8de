/* SO_MAX_PACING_RATE is left out: the default TCP stack accepts it and does not pace. */
#include <sys/types.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "os/layer.h"

struct option_place os_option_place(enum os_option option, bool ipv6)
{
    switch (option) {
    case OS_OPTION_CORK:
        return PLACE(IPPROTO_TCP, TCP_NOPUSH);
    case OS_OPTION_FAST_OPEN:
        return PLACE(IPPROTO_TCP, TCP_FASTOPEN);
    case OS_OPTION_DONT_FRAGMENT:
        return ipv6 ? PLACE(IPPROTO_IPV6, IPV6_DONTFRAG) : PLACE(IPPROTO_IP, IP_DONTFRAG);
    case OS_OPTION_SHARE_PORT:
        return PLACE(SOL_SOCKET, SO_REUSEPORT);
    case OS_OPTION_MSS:
        return PLACE(IPPROTO_TCP, TCP_MAXSEG);
    case OS_OPTION_CONGESTION:
        return PLACE(IPPROTO_TCP, TCP_CONGESTION);
    case OS_OPTION_KEEPALIVE_PROBES:
        return PLACE(IPPROTO_TCP, TCP_KEEPCNT);
    case OS_OPTION_KEEPALIVE_IDLE_SECONDS:
        return PLACE(IPPROTO_TCP, TCP_KEEPIDLE);
    case OS_OPTION_KEEPALIVE_INTERVAL_SECONDS:
        return PLACE(IPPROTO_TCP, TCP_KEEPINTVL);
    default:
        return NO_PLACE;
    }
}
