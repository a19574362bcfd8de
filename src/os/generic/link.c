#include "os/ip.h"
#include "os/layer.h"

void os_describe_link(const struct sockaddr *local, const struct sockaddr *peer, struct link *link)
{
    link_from_own_addresses(local, peer, link);
}

void os_interface_counters(const struct link *link, struct interface_counters *counters)
{
    (void)link;
    *counters = (struct interface_counters){ 0 };
}
