/* The threads of a run, one for each worker. */
#ifndef NETPROOF_RUN_POOL_H
#define NETPROOF_RUN_POOL_H

#include <pthread.h>

#include "run/worker_set.h"

struct pool {
    struct thread *threads;
    size_t count;
    int done_pipe[2];
    atomic_size_t running;

    pthread_mutex_t lock; /* guards the three that follow the condition */
    pthread_cond_t changed;
    size_t waiting;
    bool released;
    int pin_error;
};

/* The threads wait until pool_start. The workers must outlive the pool. */
int pool_open(struct pool *pool, const struct worker_set *set, struct error *err);
void pool_start(struct pool *pool);
/* Passes on WORKER_OPEN_WINDOW or WORKER_CLOSE_WINDOW. */
void pool_command(struct pool *pool, enum worker_command command);
/* Stops those who make traffic of their own accord, or all, and waits for them. */
void pool_stop(struct pool *pool, bool initiators_only);
int pool_failure(const struct pool *pool, struct error *err);
/* Accepts a zeroed or half-built pool. */
void pool_close(struct pool *pool);

#endif
