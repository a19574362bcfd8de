/* How to reach a launched server. The name that a launcher takes need not be an address: it may
 * be an alias of ssh's, or a pod. */
#ifndef NETPROOF_REMOTE_CONTACT_H
#define NETPROOF_REMOTE_CONTACT_H

#include "proto/session.h"

struct contact {
    char name[HOST_NAME_BYTES];
    char addresses[512]; /* the host's own, between spaces, likeliest first; empty: trust `name` */
    uint64_t port;
};

extern const struct record contact_record;

/* Lists this host's addresses, but for those that no other host can use. */
void contact_describe_self(struct contact *contact);

/* Sets the name to the host in [USER@]HOST. */
void contact_set_name(struct contact *contact, const char *destination);

/* Whether `host` is the name or one of the addresses. */
bool contact_offers(const struct contact *contact, const char *host);

/* Sets the target's host and port: to the name if that resolves to one of the addresses, else to
 * the first of the name and the addresses that takes a connection. */
int contact_choose(const struct contact *contact, struct target *target, struct error *err);

#endif
