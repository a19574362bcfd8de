/* Which peers a server talks to. */
#ifndef NETPROOF_SERVER_ACCESS_H
#define NETPROOF_SERVER_ACCESS_H

#include "net/address.h"

enum { ACCESS_MAX_NETWORKS = 64 };

struct network {
    struct address address;
    uint64_t prefix_bits;
};

/* Listed networks alone if there are any; else everyone if `open`; else nearby peers: loopback,
 * private and on-link. */
struct access {
    struct network networks[ACCESS_MAX_NETWORKS];
    size_t network_count;
    bool open;
};

/* Adds addresses or CIDR blocks, separated by commas. */
int access_add(struct access *access, const char *text, struct error *err);
bool access_allows(const struct access *access, const struct address *peer);

#endif
