#include "server/access.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <string.h>

#include "base/units.h"

static bool network_holds(const struct network *network, const struct address *peer)
{
    size_t count = 0;
    const uint8_t *const wanted = address_bytes(&network->address, &count);
    const uint8_t *const seen = address_bytes(peer, &count);
    if (address_family(&network->address) != address_family(peer))
        return false;
    const size_t whole = (size_t)network->prefix_bits / 8;
    const unsigned rest = (unsigned)network->prefix_bits % 8;
    return memcmp(wanted, seen, whole) == 0 &&
           (rest == 0 || (wanted[whole] ^ seen[whole]) >> (8 - rest) == 0);
}

static int parse_network(char *text, struct network *network, struct error *err)
{
    char *const slash = strchr(text, '/');
    if (slash)
        *slash = '\0';
    const bool ipv6 = strchr(text, ':') != NULL;
    struct address *const address = &network->address;
    *address = address_wildcard(ipv6 ? FAMILY_IPV6 : FAMILY_IPV4, 0);
    void *const bytes = ipv6 ? (void *)&address->as.v6.sin6_addr : (void *)&address->as.v4.sin_addr;
    if (inet_pton(ipv6 ? AF_INET6 : AF_INET, text, bytes) != 1)
        return error_set(err, "'%s' is not an address or a block such as 192.0.2.0/24", text);
    const uint64_t all_bits = network->prefix_bits = ipv6 ? 128 : 32;
    if (slash &&
        parse_quantity(slash + 1, QUANTITY_COUNT, 0, all_bits, &network->prefix_bits, err) < 0)
        return error_prefix(err, "the prefix length of %s", text);
    return 0;
}

int access_add(struct access *access, const char *text, struct error *err)
{
    static const char separators[] = ", \t\r\n";
    const size_t before = access->network_count;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const size_t length = strcspn(text, separators);
        struct phrase word = phrase_of("%.*s", (int)length, text);
        if (access->network_count == ACCESS_MAX_NETWORKS)
            return error_set(err, "at most %d blocks can be listed", ACCESS_MAX_NETWORKS);
        if (parse_network(word.text, &access->networks[access->network_count], err) < 0)
            return -1;
        access->network_count++;
        text += length;
    }
    return access->network_count > before ? 0 : error_set(err, "no address was given");
}

static bool is_listed(const struct access *access, const struct address *peer)
{
    for (size_t i = 0; i < access->network_count; i++)
        if (network_holds(&access->networks[i], peer))
            return true;
    return false;
}

static bool is_private(const struct address *peer)
{
    struct access blocks = { .network_count = 0 };
    struct error err;
    access_add(&blocks, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 fc00::/7 fe80::/10",
               &err);
    return is_listed(&blocks, peer);
}

/* The BSDs leave the family of a netmask unset, so it is read as its address's. */
static struct network network_of(const struct ifaddrs *interface)
{
    struct network network = { address_from(interface->ifa_addr, sizeof(struct sockaddr_in6)), 0 };
    struct address mask = network.address;
    memcpy(&mask.as, interface->ifa_netmask, mask.length);
    mask.as.any.sa_family = network.address.as.any.sa_family;
    size_t count = 0;
    const uint8_t *const bytes = address_bytes(&mask, &count);
    for (size_t i = 0; i < count; i++)
        network.prefix_bits += (uint64_t)__builtin_popcount(bytes[i]);
    return network;
}

static bool is_on_link(const struct address *peer)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) < 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *at = interfaces; at && !found; at = at->ifa_next) {
        if (!at->ifa_addr || !at->ifa_netmask || at->ifa_addr->sa_family != peer->as.any.sa_family)
            continue;
        const struct network network = network_of(at);
        found = network.prefix_bits > 0 && network_holds(&network, peer);
    }
    freeifaddrs(interfaces);
    return found;
}

bool access_allows(const struct access *access, const struct address *peer)
{
    if (access->network_count > 0)
        return is_listed(access, peer);
    return access->open || address_is_loopback(peer) || is_private(peer) || is_on_link(peer);
}
