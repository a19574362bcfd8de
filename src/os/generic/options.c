/* The two options beyond POSIX that every BSD-derived socket layer has. */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "os/layer.h"

struct option_place os_option_place(enum os_option option, bool ipv6)
{
    (void)ipv6;
    switch (option) {
    case OS_OPTION_MSS:
        return PLACE(IPPROTO_TCP, TCP_MAXSEG);
    case OS_OPTION_SHARE_PORT:
        return PLACE(SOL_SOCKET, SO_REUSEPORT);
    default:
        return NO_PLACE;
    }
}
