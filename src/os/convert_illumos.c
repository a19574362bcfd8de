#include "os/convert_illumos.h"

#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "os/words.h"

enum { KSTAT_DUPLEX_HALF = 1, KSTAT_DUPLEX_FULL = 2 };

static struct opt_u64 value_of(struct statistics statistics, const char *name)
{
    return statistics.find(statistics.source, name);
}

void illumos_name_device(struct link *link)
{
    link->device[strcspn(link->device, ":")] = '\0';
}

void illumos_describe_card(struct statistics card, struct link *link)
{
    char stem[INTERFACE_NAME_BYTES];
    word_without_unit(stem, sizeof stem, link->device);
    /* An aggregation reports the sum of its ports, which one flow cannot reach. */
    if (word_among(stem, "vioif xnf vmxnet3s ena hv_netvsc simnet overlay aggr")) {
        link->kind = LINK_VIRTUAL;
        return;
    }
    /* Only Ethernet has a duplex, which keeps the rates of Wi-Fi and tunnels out. */
    const uint64_t duplex = u64_or(value_of(card, "link_duplex"), 0);
    const struct opt_u64 speed = value_of(card, "ifspeed");
    if (duplex != KSTAT_DUPLEX_HALF && duplex != KSTAT_DUPLEX_FULL)
        return;
    link->kind = LINK_ETHERNET;
    link->duplex = duplex == KSTAT_DUPLEX_HALF ? DUPLEX_MODE_HALF : DUPLEX_MODE_FULL;
    link->bits_per_second = speed.value ? speed : UNKNOWN_U64;
}

/* The error counters have 32 bits. One that wraps during a test reads as unknown. */
struct interface_counters illumos_interface_counters(struct statistics card)
{
    return (struct interface_counters){
        .received_bytes = value_of(card, "rbytes64"),
        .sent_bytes = value_of(card, "obytes64"),
        .received_packets = value_of(card, "ipackets64"),
        .sent_packets = value_of(card, "opackets64"),
        .receive_errors = value_of(card, "ierrors"),
        .send_errors = value_of(card, "oerrors"),
        .receive_drops = value_of(card, "norcvbuf"),
        .send_drops = value_of(card, "noxmtbuf"),
        .collisions = value_of(card, "collisions"),
    };
}

struct stack_counters illumos_stack_counters(struct statistics tcp)
{
    return (struct stack_counters){
        .listen_drops = opt_sum(value_of(tcp, "listenDrop"), value_of(tcp, "listenDropQ0")),
        .tcp_timeouts = value_of(tcp, "timRetrans"),
    };
}

bool illumos_add_core(struct statistics core, uint64_t id, struct cpu_snapshot *snapshot)
{
    /* The kernel has moved interrupt time into kernel time, so cpu_nsec_intr is not added. */
    const struct opt_u64 user = value_of(core, "cpu_nsec_user");
    const struct opt_u64 kernel = value_of(core, "cpu_nsec_kernel");
    const struct opt_u64 idle = value_of(core, "cpu_nsec_idle");
    snapshot->last_state = CORE_IDLE;
    if (!user.known || !kernel.known || !idle.known)
        return true;
    struct core_time *place = LIST_GROW(snapshot->cores, snapshot->core_count);
    if (!place)
        return false;
    for (; place > snapshot->cores && place[-1].id > id; place--)
        *place = place[-1];
    *place = (struct core_time){
        .id = id,
        .ticks = { [CORE_USER] = user.value,
                   [CORE_SYSTEM] = kernel.value,
                   [CORE_IDLE] = idle.value },
    };
    return true;
}

uint64_t illumos_largest_buffer(uint64_t start_bytes, bool (*accepts)(void *, uint64_t),
                                void *context)
{
    uint64_t taken = start_bytes, refused = GIB + 1; /* max_buf goes no higher than 1 GiB */
    while (taken + 1 < refused) {
        const uint64_t middle = (taken + refused) / 2;
        if (accepts(context, middle))
            taken = middle;
        else
            refused = middle;
    }
    return taken;
}
