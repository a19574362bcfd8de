#include <sys/types.h>

#include <sys/socket.h>

#include <net/if.h>
#include <sys/sockio.h>
#include <unistd.h>

#include "base/text.h"
#include "os/illumos/kstats.h"
#include "os/ip.h"
#include "os/layer.h"

static struct opt_u64 read_mtu(const char *name, int family)
{
    const int fd = socket(family, SOCK_DGRAM, 0);
    if (fd < 0)
        return UNKNOWN_U64;
    struct lifreq request = { 0 };
    TEXT_COPY(request.lifr_name, name);
    const bool known = ioctl(fd, (int)SIOCGLIFMTU, &request) >= 0;
    close(fd);
    return known ? known_u64(request.lifr_mtu) : UNKNOWN_U64;
}

void os_describe_link(const struct sockaddr *local, const struct sockaddr *peer, struct link *link)
{
    link_from_own_addresses(local, peer, link);
    if (!link->name[0])
        return;
    illumos_name_device(link);
    link->mtu_bytes = read_mtu(link->name, ip_of(peer).family);
    if (link->kind == LINK_LOOPBACK)
        return;
    kstat_ctl_t *chain = kstat_open();
    illumos_describe_card(kstats_find(chain, "link", link->device), link);
    kstats_close(chain);
}

void os_interface_counters(const struct link *link, struct interface_counters *counters)
{
    kstat_ctl_t *chain = link->device[0] ? kstat_open() : NULL;
    *counters = illumos_interface_counters(kstats_find(chain, "link", link->device));
    kstats_close(chain);
}
