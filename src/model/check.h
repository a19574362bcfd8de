/* The judgement of pasted output. The summary and findings repeat those of the first result. */
#ifndef NETPROOF_MODEL_CHECK_H
#define NETPROOF_MODEL_CHECK_H

#include "model/result.h"

struct check {
    char error[ERROR_TEXT_BYTES];
    struct summary summary;
    struct finding *findings;
    size_t finding_count;

    struct result *results;
    size_t result_count;
};

extern const struct record check_record;

#endif
