/* The outcome of a mesh. */
#ifndef NETPROOF_MODEL_MESH_H
#define NETPROOF_MODEL_MESH_H

#include "model/result.h"

struct mesh {
    char error[ERROR_TEXT_BYTES];
    struct summary summary;
    struct finding *findings;
    size_t finding_count;
};

extern const struct record mesh_record;

#endif
