#include "os/ip.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

#include "base/text.h"

/* The family is given apart, since the BSDs may leave it out of a netmask. */
static struct ip ip_in_family(const struct sockaddr *address, int family)
{
    static const uint8_t wildcard[16];
    struct ip ip = { .family = family };
    if (address && family == AF_INET) {
        ip.length = sizeof(struct in_addr);
        memcpy(ip.bytes, &((const struct sockaddr_in *)address)->sin_addr, ip.length);
    } else if (address && family == AF_INET6) {
        const struct sockaddr_in6 *v6 = (const struct sockaddr_in6 *)address;
        ip.length = sizeof v6->sin6_addr;
        ip.scope = v6->sin6_scope_id;
        memcpy(ip.bytes, &v6->sin6_addr, ip.length);
    }
    return memcmp(ip.bytes, wildcard, sizeof wildcard) ? ip : (struct ip){ 0 };
}

struct ip ip_of(const struct sockaddr *address)
{
    return ip_in_family(address, address ? address->sa_family : AF_UNSPEC);
}

static bool comparable(const struct ip *a, const struct ip *b)
{
    return a->length && a->length == b->length && (!a->scope || !b->scope || a->scope == b->scope);
}

static bool holds(const struct ifaddrs *entry, const struct ip *ip)
{
    const struct ip own = ip_of(entry->ifa_addr);
    return comparable(&own, ip) && memcmp(own.bytes, ip->bytes, own.length) == 0;
}

static bool on_subnet(const struct ifaddrs *entry, const struct ip *ip)
{
    const struct ip own = ip_of(entry->ifa_addr);
    const struct ip mask = ip_in_family(entry->ifa_netmask, own.family);
    if (!comparable(&own, ip) || !mask.length)
        return false;
    for (size_t i = 0; i < own.length; i++)
        if ((own.bytes[i] ^ ip->bytes[i]) & mask.bytes[i])
            return false;
    return true;
}

static void link_from_addresses(const struct ifaddrs *list, const struct sockaddr *local,
                                const struct sockaddr *peer, struct link *link)
{
    const struct ip from = ip_of(local), to = ip_of(peer);
    const struct ifaddrs *loopback = NULL, *neighbour = NULL, *source = NULL;
    bool to_self = false;
    for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
        if (!(entry->ifa_flags & IFF_UP))
            continue;
        if (!loopback && entry->ifa_flags & IFF_LOOPBACK)
            loopback = entry;
        if (holds(entry, &from))
            source = entry;
        if (on_subnet(entry, &to) && (!neighbour || entry == source))
            neighbour = entry;
        to_self |= holds(entry, &to);
    }
    const struct ifaddrs *chosen = neighbour ? neighbour : source;
    if (to_self)
        chosen = loopback;
    else if (chosen && !neighbour && chosen->ifa_flags & IFF_LOOPBACK)
        chosen = NULL; /* a service address, whose traffic leaves by some other interface */
    if (!chosen)
        return;
    TEXT_COPY(link->name, chosen->ifa_name);
    TEXT_COPY(link->device, chosen->ifa_name);
    if (chosen->ifa_flags & IFF_LOOPBACK)
        link->kind = LINK_LOOPBACK;
    if (!(chosen->ifa_flags & IFF_POINTOPOINT))
        link->peer_on_link = answer_of(to_self || neighbour);
}

void link_from_own_addresses(const struct sockaddr *local, const struct sockaddr *peer,
                             struct link *link)
{
    struct ifaddrs *list;
    if (getifaddrs(&list) < 0)
        return;
    link_from_addresses(list, local, peer, link);
    freeifaddrs(list);
}
