#include "medium.h"

#include "chance.h"
#include "timing.h"

/* Interference ends by the clock, so a sender that pauses does not find the same burst again. */
enum { LOSS_BURST_MAX_NS = 30 * NS_PER_MS };

/* Each period has one outage, which starts anywhere in the first half of the time that is left. */
static bool in_outage(const struct medium *medium, const struct lane_settings *settings,
                      uint64_t at_ns)
{
    const uint64_t period_ns = settings->outage_period_ns;
    if (period_ns == 0)
        return false;
    const uint64_t up_ns = period_ns - earlier(settings->outage_ns, period_ns);
    const double place = chance_at(medium->seed, USE_OUTAGE, at_ns / period_ns) / 2;
    const uint64_t start_ns = (uint64_t)(place * (double)up_ns);
    return at_ns % period_ns >= start_ns && at_ns % period_ns < start_ns + settings->outage_ns;
}

/* Gilbert's model: two states, of which one loses every frame. */
static bool lost_in_burst(struct medium *medium, const struct lane_settings *settings,
                          uint64_t sent_ns)
{
    const double ending = 1 / (double)settings->loss_burst_frames;
    const double share = (double)settings->loss_ppm / MILLION;
    const double draw = chance_draw(&medium->random_state);
    if (sent_ns < medium->burst_ends_ns) {
        if (draw < ending)
            medium->burst_ends_ns = 0;
    } else if (draw * (1 - share) < share * ending) {
        medium->burst_ends_ns = sent_ns + LOSS_BURST_MAX_NS;
    }
    return sent_ns < medium->burst_ends_ns;
}

bool medium_loses(struct medium *medium, const struct lane_settings *settings, uint64_t sent_ns)
{
    if (in_outage(medium, settings, sent_ns))
        return true;
    if (settings->loss_burst_frames > 1 && settings->loss_ppm < MILLION)
        return lost_in_burst(medium, settings, sent_ns);
    return chance_happens(&medium->random_state, settings->loss_ppm);
}

uint64_t medium_jitter_ns(struct medium *medium, const struct lane_settings *settings,
                          uint64_t sent_ns)
{
    if (settings->jitter_ns == 0)
        return 0;
    const uint64_t period_ns = settings->jitter_period_ns;
    const double level = period_ns ? chance_drift(medium->seed, USE_JITTER, sent_ns, period_ns)
                                   : chance_draw(&medium->random_state);
    return (uint64_t)(level * (double)settings->jitter_ns);
}
