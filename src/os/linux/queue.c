/* Queueing disciplines: the rate that they allow, and what they drop. */
#include <stdlib.h>
#include <string.h>

#include <linux/gen_stats.h>
#include <linux/if_ether.h>
#include <linux/pkt_sched.h>

#include "base/list.h"
#include "base/number.h"
#include "base/text.h"
#include "os/convert_linux.h"
#include "os/linux/device.h"
#include "os/linux/netlink.h"

enum { MAX_NESTING = 8 };

/* The discipline that is attached to `parent`. */
struct queue {
    uint32_t device_index;
    uint32_t parent;
    uint32_t handle;
    char kind[16];
    struct opt_u64 bits_per_second;
    uint64_t overhead_bytes;
    uint32_t default_class; /* htb */
    struct opt_u64 drops;
    struct opt_u64 overlimits;
};

static bool ask_about(uint32_t device_index, uint16_t type, uint32_t parent, netlink_visitor *visit,
                      void *context)
{
    struct netlink_buffer request;
    const struct tcmsg head = { .tcm_ifindex = (int)device_index, .tcm_parent = parent };
    return netlink_ask(netlink_request(&request, type, NLM_F_DUMP, &head, sizeof head), visit,
                       context);
}

/* A rate too large for its 32-bit field comes in an attribute of its own. */
static struct opt_u64 rate_of(uint32_t bytes_per_second, struct payload options, uint16_t wide)
{
    const uint64_t bytes = u64_or(payload_number(options, wide), bytes_per_second);
    return bytes ? known_u64(bytes * 8) : UNKNOWN_U64;
}

static void take_options(struct queue *queue, struct payload options)
{
    if (strcmp(queue->kind, "tbf") == 0) {
        struct tc_tbf_qopt tbf;
        payload_copy(payload_find(options, TCA_TBF_PARMS), &tbf, sizeof tbf);
        queue->bits_per_second = rate_of(tbf.rate.rate, options, TCA_TBF_RATE64);
        queue->overhead_bytes += tbf.rate.overhead;
    } else if (strcmp(queue->kind, "netem") == 0) {
        struct tc_netem_rate netem;
        options = payload_after(options, sizeof(struct tc_netem_qopt));
        payload_copy(payload_find(options, TCA_NETEM_RATE), &netem, sizeof netem);
        queue->bits_per_second = rate_of(netem.rate, options, TCA_NETEM_RATE64);
        queue->overhead_bytes += netem.packet_overhead > 0 ? (uint64_t)netem.packet_overhead : 0;
    } else if (strcmp(queue->kind, "cake") == 0) {
        /* Unless it is raw, cake counts its overhead from the IP packet. */
        const int32_t overhead = (int32_t)payload_number(options, TCA_CAKE_OVERHEAD).value;
        queue->bits_per_second = rate_of(0, options, TCA_CAKE_BASE_RATE64);
        queue->overhead_bytes += overhead > ETH_HLEN ? (uint64_t)overhead - ETH_HLEN : 0;
    } else if (strcmp(queue->kind, "htb") == 0) {
        struct tc_htb_glob htb;
        payload_copy(payload_find(options, TCA_HTB_INIT), &htb, sizeof htb);
        queue->default_class = TC_H_MAKE(queue->handle, htb.defcls);
    }
}

static void take_queue(const struct nlmsghdr *reply, void *context)
{
    struct queue *queue = context;
    const struct tcmsg *head = mnl_nlmsg_get_payload(reply);
    /* A discipline with one class is named as a parent by either N: or N:1. */
    const bool attached = queue->parent == TC_H_ROOT ? head->tcm_parent == TC_H_ROOT
                                                     : TC_H_MAJ(head->tcm_parent) == queue->parent;
    if ((uint32_t)head->tcm_ifindex != queue->device_index || !attached)
        return;
    const struct payload all = payload_of(reply, sizeof *head);
    queue->handle = head->tcm_handle;
    payload_text(payload_find(all, TCA_KIND), queue->kind, sizeof queue->kind);
    struct tc_sizespec size;
    payload_copy(payload_find(payload_find(all, TCA_STAB), TCA_STAB_BASE), &size, sizeof size);
    queue->overhead_bytes = size.overhead > 0 ? (uint64_t)size.overhead : 0;
    take_options(queue, payload_find(all, TCA_OPTIONS));
    struct gnet_stats_queue stats;
    if (payload_copy(payload_find(payload_find(all, TCA_STATS2), TCA_STATS_QUEUE), &stats,
                     sizeof stats)) {
        queue->drops = known_u64(stats.drops);
        queue->overlimits = known_u64(stats.overlimits);
    }
}

static struct queue queue_at(uint32_t device_index, uint32_t parent)
{
    struct queue queue = { .device_index = device_index, .parent = parent };
    if (device_index)
        ask_about(device_index, RTM_GETQDISC, 0, take_queue, &queue);
    return queue;
}

struct htb {
    struct queue *queue;
    struct htb_class *classes;
    size_t class_count;
    bool filtered;
};

static void take_class(const struct nlmsghdr *reply, void *context)
{
    struct htb *htb = context;
    const struct tcmsg *head = mnl_nlmsg_get_payload(reply);
    const struct payload options = payload_find(payload_of(reply, sizeof *head), TCA_OPTIONS);
    struct tc_htb_opt settings;
    if (TC_H_MAJ(head->tcm_handle) != htb->queue->handle ||
        !payload_copy(payload_find(options, TCA_HTB_PARMS), &settings, sizeof settings))
        return;
    struct htb_class *added = LIST_GROW(htb->classes, htb->class_count);
    if (added)
        *added = (struct htb_class){ head->tcm_handle, head->tcm_parent,
                                     rate_of(settings.rate.rate, options, TCA_HTB_RATE64).value,
                                     rate_of(settings.ceil.rate, options, TCA_HTB_CEIL64).value };
    if (head->tcm_handle == htb->queue->default_class)
        htb->queue->overhead_bytes += settings.rate.overhead;
}

static void take_filter(const struct nlmsghdr *reply, void *context)
{
    (void)reply;
    ((struct htb *)context)->filtered = true;
}

/* Filters may send the test to any class, so then only the fastest class is a sure limit.
 * Without a default class, traffic may pass unshaped. */
static struct opt_u64 htb_limit(struct queue *queue)
{
    struct htb htb = { .queue = queue };
    ask_about(queue->device_index, RTM_GETTCLASS, 0, take_class, &htb);
    ask_about(queue->device_index, RTM_GETTFILTER, queue->handle, take_filter, &htb);
    struct opt_u64 limit = htb_class_limit(htb.classes, htb.class_count, queue->default_class);
    for (size_t i = 0; limit.known && htb.filtered && i < htb.class_count; i++)
        limit.value = max_u64(
            limit.value, htb_class_limit(htb.classes, htb.class_count, htb.classes[i].id).value);
    free(htb.classes);
    return limit;
}

void queue_describe(uint32_t device_index, struct link *link)
{
    uint32_t parent = TC_H_ROOT;
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        struct queue queue = queue_at(device_index, parent);
        if (strcmp(queue.kind, "htb") == 0)
            queue.bits_per_second = htb_limit(&queue);
        if (u64_or(queue.bits_per_second, UINT64_MAX) <
            u64_or(link->shaper_bits_per_second, UINT64_MAX)) {
            link->shaper_bits_per_second = queue.bits_per_second;
            link->shaper_overhead_bytes = known_u64(queue.overhead_bytes);
            TEXT_COPY(link->queue, queue.kind);
        } else if (!link->queue[0] || strcmp(link->queue, "noqueue") == 0) {
            TEXT_COPY(link->queue, queue.kind);
        }
        /* Only these two pass every packet to a single discipline beneath. */
        if (strcmp(queue.kind, "tbf") != 0 && strcmp(queue.kind, "netem") != 0)
            return;
        parent = queue.handle;
    }
}

void queue_count(uint32_t device_index, struct interface_counters *counters)
{
    /* The root's figures include those of the disciplines beneath it. */
    const struct queue root = queue_at(device_index, TC_H_ROOT);
    counters->queue_drops = opt_sum(counters->queue_drops, root.drops);
    counters->queue_overlimits = opt_sum(counters->queue_overlimits, root.overlimits);
}
