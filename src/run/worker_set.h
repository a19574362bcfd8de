/* The workers and flows of a run: who has which, and what they have counted together. */
#ifndef NETPROOF_RUN_WORKER_SET_H
#define NETPROOF_RUN_WORKER_SET_H

#include "run/window_bounds.h"
#include "run/worker.h"

struct roster {
    const struct job *job;
    struct worker *workers;
    size_t worker_count;
    struct flow *flows;
    struct request *requests;
    struct ledger *ledgers;
    uint64_t *ledger_words;
};

uint64_t roster_memory_bytes(const struct layout *layout);
int roster_open(struct roster *roster, const struct job *job, struct error *err);
/* Accepts a zeroed or half-built roster. */
void roster_close(struct roster *roster);

/* The counts so far. Safe while the workers run. */
struct mark roster_mark(const struct roster *roster);
/* Adds what only stopped workers can tell. */
void roster_report(const struct roster *roster, struct observation *observation);

#endif
