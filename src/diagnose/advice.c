#include "diagnose/advice.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"

enum system { SYSTEM_LINUX, SYSTEM_FREEBSD, SYSTEM_SUNOS, SYSTEM_COUNT };

static const char *const system_names[SYSTEM_COUNT] = { "Linux", "FreeBSD", "SunOS" };

/* In these texts # stands for the value, ~ for twice the value and @ for the interface. */
struct recipe {
    const char *in_words;
    const char *commands[SYSTEM_COUNT];
};

static const struct recipe recipes[REMEDY_COUNT] = {
    [REMEDY_SEND_BUFFER] = { "let TCP send buffers grow to # bytes",
                             { "sysctl -w net.ipv4.tcp_wmem='4096 131072 #'",
                               "sysctl kern.ipc.maxsockbuf=~ net.inet.tcp.sendbuf_max=#",
                               "ipadm set-prop -p max_buf=~ tcp && ipadm set-prop -p send_buf=# "
                               "tcp" } },
    [REMEDY_RECEIVE_BUFFER] = { "let TCP receive buffers grow to # bytes",
                                { "sysctl -w net.ipv4.tcp_rmem='4096 131072 #'",
                                  "sysctl kern.ipc.maxsockbuf=~ net.inet.tcp.recvbuf_max=#",
                                  "ipadm set-prop -p max_buf=~ tcp && ipadm set-prop -p recv_buf=# "
                                  "tcp" } },
    [REMEDY_SEND_MAX] = { "allow send buffers of # bytes",
                          { "sysctl -w net.core.wmem_max=#", "sysctl kern.ipc.maxsockbuf=~",
                            "ipadm set-prop -p max_buf=# tcp" } },
    [REMEDY_RECEIVE_MAX] = { "allow receive buffers of # bytes",
                             { "sysctl -w net.core.rmem_max=#", "sysctl kern.ipc.maxsockbuf=~",
                               "ipadm set-prop -p max_buf=# tcp" } },
    [REMEDY_RECEIVE_AUTOTUNING] = { "let the receive buffer grow by itself",
                                    { "sysctl -w net.ipv4.tcp_moderate_rcvbuf=1",
                                      "sysctl net.inet.tcp.recvbuf_auto=1", NULL } },
    [REMEDY_WINDOW_SCALING] = { "switch TCP window scaling on",
                                { "sysctl -w net.ipv4.tcp_window_scaling=1",
                                  "sysctl net.inet.tcp.rfc1323=1", NULL } },
    [REMEDY_NEGOTIATE] = { "let the card negotiate its speed and duplex",
                           { "ethtool -s @ autoneg on", "ifconfig @ media autoselect",
                             "dladm set-linkprop -p adv_autoneg_cap=1 @" } },
    [REMEDY_SHOW_LINK] = { "look at the card's speed and duplex",
                           { "ethtool @", "ifconfig -m @", "dladm show-ether -x @" } },
    [REMEDY_SHOW_ERRORS] = { "look at the card's error counters",
                             { "ip -s -s link show @", "netstat -d -I @",
                               "dladm show-link -s @" } },
    [REMEDY_SHOW_SHAPER] = { "look at the traffic shaper",
                             { "tc -s qdisc show dev @", "ipfw pipe show",
                               "dladm show-linkprop -p maxbw @" } },
    [REMEDY_SHOW_TRAFFIC] = { "find what else uses the card",
                              { "ss -tunp", "sockstat -c", "dlstat @" } },
    [REMEDY_SHOW_CPU] = { "see what uses the cores", { "top -H", "top -SHP", "prstat -mL" } },
    [REMEDY_SET_MTU] = { "set the interface's MTU to #",
                         { "ip link set @ mtu #", "ifconfig @ mtu #", "ifconfig @ mtu #" } },
    [REMEDY_SHAPE] = { "shape outgoing traffic to # bit/s",
                       { "tc qdisc replace dev @ root cake bandwidth #bit", NULL, NULL } },
    [REMEDY_LOSS_TOLERANT_TCP] = { "use a congestion control that tolerates loss, such as BBR",
                                   { "sysctl -w net.ipv4.tcp_congestion_control=bbr",
                                     "kldload tcp_bbr && sysctl net.inet.tcp.functions_default=bbr",
                                     NULL } },
};

/* The name comes from the peer and goes into a command that someone may paste. */
static const char *interface_for(const struct link *link, enum remedy remedy)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const bool of_card =
        remedy == REMEDY_NEGOTIATE || remedy == REMEDY_SHOW_LINK || remedy == REMEDY_SHOW_ERRORS;
    const char *name = of_card && link->device[0] ? link->device : link->name;
    return name[0] && name[0] != '-' && name[strspn(name, plain)] == '\0' ? name : "INTERFACE";
}

static void expand(struct finding *finding, const char *text, const char *interface, uint64_t value)
{
    for (; *text; text++) {
        if (*text == '#' || *text == '~')
            TEXT_APPEND(finding->advice, "%" PRIu64, *text == '#' ? value : 2 * value);
        else if (*text == '@')
            TEXT_APPEND(finding->advice, "%s", interface);
        else
            TEXT_APPEND(finding->advice, "%c", *text);
    }
}

void advise(struct finding *finding, const struct result *result, enum end end, enum remedy remedy,
            uint64_t value)
{
    const struct host *host = &result->hosts[end];
    const char *command = NULL;
    for (size_t system = 0; system < SYSTEM_COUNT; system++)
        if (strcmp(host->system, system_names[system]) == 0)
            command = recipes[remedy].commands[system];

    TEXT_APPEND(finding->advice, "%sOn %s%s", finding->advice[0] ? " " : "",
                result_host_name(result, end), command ? ": `" : ", ");
    expand(finding, command ? command : recipes[remedy].in_words,
           interface_for(&host->link, remedy), value);
    TEXT_APPEND(finding->advice, "%s", command ? "`" : ".");
}
