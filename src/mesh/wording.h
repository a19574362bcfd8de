/* The sentences of a mesh's report. Pure. */
#ifndef NETPROOF_MESH_WORDING_H
#define NETPROOF_MESH_WORDING_H

#include "model/mesh.h"

/* The pairs of one host in one direction. */
struct lag_counts {
    size_t lagging;
    size_t sound;
};

/* Writes the evidence of a host whose fault and medians are set. */
void mesh_word_evidence(const struct mesh *mesh, struct mesh_host *host, struct lag_counts out,
                        struct lag_counts in);

/* Writes the statement of a judged mesh, or its error if nothing was measured. */
void mesh_word_summary(struct mesh *mesh);

#endif
