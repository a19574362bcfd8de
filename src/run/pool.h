/* The threads of a run, one for each worker. */
#ifndef NETPROOF_RUN_POOL_H
#define NETPROOF_RUN_POOL_H

#include "run/worker_set.h"

struct pool;

uint64_t pool_memory_bytes(const struct layout *layout);

/* The threads wait until pool_start. `job` must outlive the pool. */
struct pool *pool_open(const struct job *job, struct error *err);
void pool_start(struct pool *pool);
/* Passes on ORDER_OPEN_WINDOW or ORDER_CLOSE_WINDOW. */
void pool_order(struct pool *pool, enum order order);
/* Stops those who make traffic of their own accord, or all, and waits for them. */
void pool_stop(struct pool *pool, bool leaders_only);
/* Accepts NULL. */
void pool_close(struct pool *pool);

int pool_done_fd(const struct pool *pool);
int pool_failure(const struct pool *pool, struct error *err);

const struct roster *pool_roster(const struct pool *pool);

#endif
