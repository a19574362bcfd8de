/* The outcome of a comparison. */
#ifndef NETPROOF_MODEL_COMPARISON_H
#define NETPROOF_MODEL_COMPARISON_H

#include "model/result.h"

struct comparison {
    char error[ERROR_TEXT_BYTES];
    struct summary summary;
    struct finding *findings;
    size_t finding_count;
};

extern const struct record comparison_record;

#endif
