#include "run/sample_log.h"

#include "base/list.h"

void sample_log_offer(struct sample_log *log, const struct sample *sample)
{
    if (++log->offered % (UINT64_C(1) << log->halvings) != 0)
        return;
    log->samples[log->count++] = *sample;
    if (log->count < OBSERVATION_MAX_SAMPLES)
        return;
    log->count /= 2;
    log->halvings++;
    for (size_t i = 0; i < log->count; i++)
        log->samples[i] = log->samples[2 * i + 1];
}

void sample_log_export(struct sample_log *log, const struct sample *last,
                       struct observation *observation)
{
    /* A sliver of an interval would show a wild rate, so it joins the one before. */
    size_t count = log->count;
    if (count > 0) {
        const uint64_t previous_ns = log->samples[count - 1].at_ns;
        count -= last->at_ns - previous_ns < previous_ns / count / 2;
    }
    for (size_t i = 0; i <= count; i++) {
        struct sample *copy = LIST_GROW(observation->samples, observation->sample_count);
        if (!copy)
            return;
        *copy = i < count ? log->samples[i] : *last;
    }
}
