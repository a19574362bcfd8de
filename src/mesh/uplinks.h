/* Groups of hosts with a narrow uplink between them. The pairs suggest the groups, and streams that
 * run together put them to the test and measure the uplinks. Pure but for the runner. */
#ifndef NETPROOF_MESH_UPLINKS_H
#define NETPROOF_MESH_UPLINKS_H

#include "mesh/schedule.h"
#include "model/mesh.h"

struct joint_runner {
    /* Runs the streams at once, with no host in two of them, and sets the rates that it learns.
     * Returns false if nothing more can be run. */
    bool (*run)(void *context, const struct scheduled_pair *pairs, size_t count,
                struct opt_f64 *bits_per_second);
    void *context;
    size_t most_flows; /* at once */
};

/* If there are such groups, sets them and the hosts' part in them, and adds a finding. Where no
 * pair was held back, a small fleet costs one run and a large one none. Fails when memory is short.
 */
int uplinks_find(struct mesh *mesh, const struct joint_runner *runner);

#endif
