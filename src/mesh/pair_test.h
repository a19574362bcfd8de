/* One requested test, run in a child so that heartbeats go on and it can be ended at once. */
#ifndef NETPROOF_MESH_PAIR_TEST_H
#define NETPROOF_MESH_PAIR_TEST_H

#include <sys/types.h>

#include "proto/channel.h"
#include "remote/agent_message.h"

struct pair_test {
    pid_t pid; /* 0: none */
    uint64_t id;
    struct channel channel; /* brings one `result` message */
};

/* `target` gives the key and the family. The child ends with its parent at the latest. */
int pair_test_start(struct pair_test *pair_test, const struct pair_request *request,
                    const struct target *target, struct error *err);
/* Accepts a zeroed struct. */
void pair_test_stop(struct pair_test *pair_test);

#endif
