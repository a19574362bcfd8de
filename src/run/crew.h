/* The threads of a run, one for each worker. */
#ifndef NETPROOF_RUN_CREW_H
#define NETPROOF_RUN_CREW_H

#include "run/roster.h"

struct crew;

uint64_t crew_memory_bytes(const struct layout *layout);

/* The threads wait until crew_start. `job` must outlive the crew. */
struct crew *crew_open(const struct job *job, struct error *err);
void crew_start(struct crew *crew);
/* Passes on ORDER_OPEN_WINDOW or ORDER_CLOSE_WINDOW. */
void crew_order(struct crew *crew, enum order order);
/* Stops those who make traffic of their own accord, or all, and waits for them. */
void crew_stop(struct crew *crew, bool leaders_only);
/* Accepts NULL. */
void crew_close(struct crew *crew);

int crew_done_fd(const struct crew *crew);
int crew_failure(const struct crew *crew, struct error *err);

const struct roster *crew_roster(const struct crew *crew);

#endif
