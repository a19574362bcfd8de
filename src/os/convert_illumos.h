/* What the answers of illumos and Solaris mean. Pure, so that it is tested on any system. */
#ifndef NETPROOF_OS_CONVERT_ILLUMOS_H
#define NETPROOF_OS_CONVERT_ILLUMOS_H

#include "model/evidence.h"
#include "model/host.h"
#include "os/cpu.h"

/* The named values of one kstat. */
struct statistics {
    struct opt_u64 (*find)(void *source, const char *name);
    void *source;
};

/* Turns the logical interface in `link`, such as net0:1, into its data link. */
void illumos_name_device(struct link *link);
/* These two read link:0:NAME. */
void illumos_describe_card(struct statistics card, struct link *link);
struct interface_counters illumos_interface_counters(struct statistics card);
/* From tcp:0:tcp. */
struct stack_counters illumos_stack_counters(struct statistics tcp);
/* Adds cpu:ID:sys, in whatever order they come. Returns false when memory is short. */
bool illumos_add_core(struct statistics core, uint64_t id, struct cpu_snapshot *snapshot);

/* The largest buffer that `accepts` takes, given that it takes `start_bytes`. */
uint64_t illumos_largest_buffer(uint64_t start_bytes, bool (*accepts)(void *, uint64_t),
                                void *context);

#endif
