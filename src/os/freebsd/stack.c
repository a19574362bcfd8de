#include <sys/param.h>

#include <sys/queue.h>
#include <sys/socket.h>
#include <sys/socketvar.h>

#include <netinet/in.h>

#include <netinet/ip.h>
#include <netinet/ip_var.h>
#include <netinet/tcp.h>
#include <netinet/tcp_var.h>
#include <netinet/udp.h>
#include <netinet/udp_var.h>
#include <netinet6/ip6_var.h>

#include "os/convert_freebsd.h"
#include "os/freebsd/sysctl.h"
#include "os/layer.h"

void os_stack_counters(struct stack_counters *counters)
{
    *counters = (struct stack_counters){
        .backlog_drops = sysctl_number("net.inet.ip.intr_queue_drops"),
    };
    struct udpstat udp;
    if (sysctl_struct("net.inet.udp.stats", &udp, sizeof udp))
        counters->udp_buffer_drops = known_u64(udp.udps_fullsock);
    struct tcpstat tcp;
    if (sysctl_struct("net.inet.tcp.stats", &tcp, sizeof tcp)) {
        counters->listen_drops = known_u64(tcp.tcps_listendrop);
        counters->tcp_timeouts = known_u64(tcp.tcps_rexmttimeo);
    }
    struct ipstat v4;
    struct ip6stat v6;
    const bool has_v4 = sysctl_struct("net.inet.ip.stats", &v4, sizeof v4);
    const bool has_v6 = sysctl_struct("net.inet6.ip6.stats", &v6, sizeof v6);
    if (has_v4 || has_v6) {
        counters->fragments_made = known_u64(v4.ips_ofragments + v6.ip6s_ofragments);
        counters->reassembly_failures = known_u64(v4.ips_fragdropped + v4.ips_fragtimeout +
                                                  v6.ip6s_fragdropped + v6.ip6s_fragtimeout);
    }
}

void os_buffer_limits(struct buffer_limits *limits)
{
    const struct freebsd_limits sysctls = {
        .send = { sysctl_number("net.inet.tcp.sendspace"),
                  sysctl_number("net.inet.tcp.sendbuf_auto"),
                  sysctl_number("net.inet.tcp.sendbuf_max") },
        .receive = { sysctl_number("net.inet.tcp.recvspace"),
                     sysctl_number("net.inet.tcp.recvbuf_auto"),
                     sysctl_number("net.inet.tcp.recvbuf_max") },
        .maxsockbuf = sysctl_number("kern.ipc.maxsockbuf"),
        .rfc1323 = sysctl_number("net.inet.tcp.rfc1323"),
        .sack = sysctl_number("net.inet.tcp.sack.enable"),
    };
    *limits = freebsd_buffer_limits(&sysctls);
}
