/* The outcome of a sweep. */
#ifndef NETPROOF_MODEL_SWEEP_H
#define NETPROOF_MODEL_SWEEP_H

#include "model/result.h"

struct sweep {
    char error[ERROR_TEXT_BYTES];
    struct summary summary;
    struct finding *findings;
    size_t finding_count;
};

extern const struct record sweep_record;

#endif
