#include "port.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/if_tun.h>

enum { PACKET_SOCKET_BUFFER_BYTES = 8 << 20 };

static int close_keeping_errno(int fd)
{
    const int saved = errno;
    close(fd);
    errno = saved;
    return -1;
}

int port_open_tap(const char *name)
{
    const int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR };
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    const unsigned long offloads = TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6;
    if (ioctl(fd, TUNSETIFF, &request) < 0 || ioctl(fd, TUNSETOFFLOAD, offloads) < 0)
        return close_keeping_errno(fd);
    return fd;
}

static int set_option(int fd, int level, int option, int value)
{
    return setsockopt(fd, level, option, &value, sizeof value);
}

int port_open_packet(const char *name)
{
    const struct sockaddr_ll device = {
        .sll_family = AF_PACKET,
        .sll_protocol = htons(ETH_P_ALL),
        .sll_ifindex = (int)if_nametoindex(name),
    };
    if (device.sll_ifindex == 0)
        return -1;
    const int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (set_option(fd, SOL_PACKET, PACKET_VNET_HDR, 1) < 0 ||
        set_option(fd, SOL_SOCKET, SO_RCVBUF, PACKET_SOCKET_BUFFER_BYTES) < 0 ||
        set_option(fd, SOL_SOCKET, SO_SNDBUF, PACKET_SOCKET_BUFFER_BYTES) < 0 ||
        bind(fd, (const struct sockaddr *)&device, sizeof device) < 0)
        return close_keeping_errno(fd);
    return fd;
}
