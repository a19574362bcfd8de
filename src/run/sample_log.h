/* The samples of a run, in constant memory: when it is full, every other one goes. Pure. */
#ifndef NETPROOF_RUN_SAMPLE_LOG_H
#define NETPROOF_RUN_SAMPLE_LOG_H

#include "model/trial.h"

/* A zeroed one is empty. */
struct sample_log {
    struct sample samples[OBSERVATION_MAX_SAMPLES];
    size_t count;
    unsigned halvings;
    uint64_t offered;
};

/* Offers the next of the evenly spaced samples. Counts are cumulative, so none is lost. */
void sample_log_offer(struct sample_log *log, const struct sample *sample);
/* Adds a last sample, whatever the spacing, and copies them all to the observation. */
void sample_log_export(struct sample_log *log, const struct sample *last,
                       struct observation *observation);

#endif
