/* The sentences of a mesh's report. Pure. */
#ifndef NETPROOF_MESH_STATEMENT_H
#define NETPROOF_MESH_STATEMENT_H

#include "model/mesh.h"

/* The pairs of one host in one direction. */
struct tally {
    size_t lagging;
    size_t sound;
};

/* Writes the evidence of a host whose fault and medians are set. */
void statement_accuse(const struct mesh *mesh, struct mesh_host *host, struct tally out,
                      struct tally in);

/* Writes the statement of a judged mesh, or its error if nothing was measured. */
void statement_write(struct mesh *mesh);

#endif
