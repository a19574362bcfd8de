/* How to reach a launched server. The name that a launcher takes need not be an address: it may
 * be an alias of ssh's, or a pod. */
#ifndef NETPROOF_REMOTE_ENDPOINT_H
#define NETPROOF_REMOTE_ENDPOINT_H

#include "proto/session.h"

struct endpoint {
    char name[HOST_NAME_BYTES];
    char addresses[512]; /* the host's own, between spaces, likeliest first; empty: trust `name` */
    uint64_t port;
};

extern const struct record endpoint_record;

/* Lists this host's addresses, but for those that no other host can use. */
void endpoint_describe_self(struct endpoint *endpoint);

/* Sets the name to the host in [USER@]HOST. */
void endpoint_set_name(struct endpoint *endpoint, const char *destination);

/* Whether `host` is the name or one of the addresses. */
bool endpoint_offers(const struct endpoint *endpoint, const char *host);

/* Sets the target's host and port: to the name if that resolves to one of the addresses, else to
 * the first of the name and the addresses that takes a connection. */
int endpoint_choose(const struct endpoint *endpoint, struct target *target, struct error *err);

#endif
