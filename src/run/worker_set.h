/* The workers and flows of a run: who has which, and what they have counted together. */
#ifndef NETPROOF_RUN_WORKER_SET_H
#define NETPROOF_RUN_WORKER_SET_H

#include "run/worker.h"

struct worker_set {
    const struct run_config *config;
    struct worker *workers;
    size_t worker_count;
    struct flow *flows;
    struct pending_request *requests;
    struct seq_tracker *trackers;
    uint64_t *tracker_words;
};

uint64_t worker_set_memory_bytes(const struct run_layout *layout);
int worker_set_open(struct worker_set *set, const struct run_config *config, struct error *err);
/* Accepts a zeroed or half-built set. */
void worker_set_close(struct worker_set *set);

/* The counts so far. Safe while the workers run. */
struct count_snapshot worker_set_snapshot(const struct worker_set *set);
/* Adds what only stopped workers can tell. */
void worker_set_report(const struct worker_set *set, struct observation *observation);

#endif
