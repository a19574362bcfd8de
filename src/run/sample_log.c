#include "run/sample_log.h"

#include "base/list.h"

void series_offer(struct series *series, const struct sample *sample)
{
    if (++series->offered % (UINT64_C(1) << series->halvings) != 0)
        return;
    series->samples[series->count++] = *sample;
    if (series->count < OBSERVATION_MAX_SAMPLES)
        return;
    series->count /= 2;
    series->halvings++;
    for (size_t i = 0; i < series->count; i++)
        series->samples[i] = series->samples[2 * i + 1];
}

void series_export(struct series *series, const struct sample *last,
                   struct observation *observation)
{
    /* A sliver of an interval would show a wild rate, so it joins the one before. */
    size_t count = series->count;
    if (count > 0) {
        const uint64_t previous_ns = series->samples[count - 1].at_ns;
        count -= last->at_ns - previous_ns < previous_ns / count / 2;
    }
    for (size_t i = 0; i <= count; i++) {
        struct sample *copy = LIST_GROW(observation->samples, observation->sample_count);
        if (!copy)
            return;
        *copy = i < count ? series->samples[i] : *last;
    }
}
