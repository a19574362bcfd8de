#include <stdlib.h>

#include "os/convert_linux.h"
#include "os/layer.h"
#include "os/linux/proc.h"

void os_stack_counters(struct stack_counters *counters)
{
    char *v4 = proc_read("/proc/net/snmp");
    char *v6 = proc_read("/proc/net/snmp6");
    char *tcp = proc_read("/proc/net/netstat");
    char *softnet = proc_read("/proc/net/softnet_stat");
    char *conntrack = proc_read("/proc/net/stat/nf_conntrack");
    *counters = (struct stack_counters){
        .udp_buffer_drops =
            opt_sum(proc_table(v4, "Udp:", "RcvbufErrors"), proc_named(v6, "Udp6RcvbufErrors")),
        .backlog_drops = proc_softnet_drops(softnet),
        .listen_drops = proc_table(tcp, "TcpExt:", "ListenDrops"),
        .listen_overflows = proc_table(tcp, "TcpExt:", "ListenOverflows"),
        .conntrack_drops = proc_column_sum(conntrack, "drop"),
        .syn_retransmissions = proc_table(tcp, "TcpExt:", "TCPSynRetrans"),
        .tcp_timeouts = proc_table(tcp, "TcpExt:", "TCPTimeouts"),
        .fragments_made =
            opt_sum(proc_table(v4, "Ip:", "FragCreates"), proc_named(v6, "Ip6FragCreates")),
        .reassembly_failures =
            opt_sum(proc_table(v4, "Ip:", "ReasmFails"), proc_named(v6, "Ip6ReasmFails")),
    };
    free(v4);
    free(v6);
    free(tcp);
    free(softnet);
    free(conntrack);
}

static enum answer read_switch(const char *path)
{
    return answer_of_switch(proc_read_number(path, 0));
}

void os_buffer_limits(struct buffer_limits *limits)
{
    limits->send_auto_bytes = proc_read_number("/proc/sys/net/ipv4/tcp_wmem", 2);
    limits->send_max_bytes = proc_read_number("/proc/sys/net/core/wmem_max", 0);
    limits->receive_max_bytes = proc_read_number("/proc/sys/net/core/rmem_max", 0);
    limits->receive_autotuning = read_switch("/proc/sys/net/ipv4/tcp_moderate_rcvbuf");
    limits->window_scaling = read_switch("/proc/sys/net/ipv4/tcp_window_scaling");
    /* Without autotuning a buffer stays at its default, the middle figure. */
    limits->receive_auto_bytes = proc_read_number("/proc/sys/net/ipv4/tcp_rmem",
                                                  limits->receive_autotuning == ANSWER_NO ? 1 : 2);
}
