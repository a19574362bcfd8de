/* Host addresses, and the interfaces that hold them. */
#ifndef NETPROOF_OS_IP_H
#define NETPROOF_OS_IP_H

#include <stdint.h>
#include <sys/socket.h>

#include "model/host.h"

struct ip {
    int family;
    size_t length; /* 4 or 16; 0 when there is no address */
    uint8_t bytes[16];
    uint32_t scope;
};

/* NULL, a wildcard and any other family give no address. */
struct ip ip_of(const struct sockaddr *address);

/* Fills `name`, `device` and `peer_on_link`, and `kind` for loopback, from addresses alone: the
 * interface is the one on the peer's subnet, or else the one that holds `local`. */
void link_from_own_addresses(const struct sockaddr *local, const struct sockaddr *peer,
                             struct link *link);

#endif
