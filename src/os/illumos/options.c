/* The keepalive options are left out: the shortest idle time is ten seconds. */
#include <sys/types.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "os/layer.h"

struct option_place os_option_place(enum os_option option, bool ipv6)
{
    switch (option) {
    case OS_OPTION_CORK:
        return PLACE(IPPROTO_TCP, TCP_CORK);
    case OS_OPTION_DONT_FRAGMENT:
        return ipv6 ? PLACE(IPPROTO_IPV6, IPV6_DONTFRAG) : PLACE(IPPROTO_IP, IP_DONTFRAG);
    case OS_OPTION_SHARE_PORT:
        return PLACE(SOL_SOCKET, SO_REUSEADDR);
    case OS_OPTION_MSS:
        return PLACE(IPPROTO_TCP, TCP_MAXSEG);
    case OS_OPTION_CONGESTION:
        return PLACE(IPPROTO_TCP, TCP_CONGESTION);
    default:
        return NO_PLACE;
    }
}
