/* The sentences of a mesh's report. Pure. */
#ifndef NETPROOF_MESH_WORDING_H
#define NETPROOF_MESH_WORDING_H

#include "model/mesh.h"

enum way { WAY_OUT, WAY_IN, WAY_COUNT };

/* The pairs of one host in one direction. */
struct lag_counts {
    size_t sound;
    size_t lagging;
    size_t attributable; /* lagging pairs whose peer does well with another host */
    double best_rate;
};

/* Puts what its rates show before the evidence of a host whose fault and medians are set. */
void mesh_word_evidence(const struct mesh *mesh, struct mesh_host *host,
                        const struct lag_counts sides[WAY_COUNT]);

/* Writes the statement of a judged mesh other than an incast, or its error if nothing was measured.
 */
void mesh_word_summary(struct mesh *mesh);

#endif
