#include "hop.h"

#include "chance.h"
#include "timing.h"

enum {
    HICCUP_MIN_NS = NS_PER_MS / 2,
    HICCUP_MAX_NS = 50 * NS_PER_MS,
    CODEL_MIN_BYTES = 2 * 1538, /* one frame on the wire and one behind it are no queue */
};

static void forget_sent(struct hop *hop, uint64_t now_ns)
{
    while (hop->count > 0 && hop->waiting[hop->oldest].sent_ns <= now_ns) {
        hop->waiting_bytes -= hop->waiting[hop->oldest].bytes;
        hop->oldest = (hop->oldest + 1) % HOP_MAX_FRAMES;
        hop->count--;
    }
    if (hop->count == 0)
        hop->oldest = 0;
}

static void remember(struct hop *hop, uint64_t wire_bytes)
{
    const size_t place = (hop->oldest + hop->count++) % HOP_MAX_FRAMES;
    hop->waiting[place].sent_ns = hop->free_ns;
    hop->waiting[place].bytes = wire_bytes;
    hop->waiting_bytes += wire_bytes;
}

static bool refuses(struct hop *hop, const struct lane_settings *settings, uint64_t now_ns)
{
    if (hop->count == HOP_MAX_FRAMES ||
        (settings->queue_bytes != 0 && hop->waiting_bytes > settings->queue_bytes))
        return true;
    const bool above_target =
        hop->free_ns > now_ns + settings->codel_target_ns && hop->waiting_bytes > CODEL_MIN_BYTES;
    return settings->codel_target_ns != 0 &&
           codel_drops(&hop->codel, above_target, later(hop->free_ns, now_ns));
}

static uint64_t rate_at_bps(const struct lane_settings *settings, uint64_t seed, uint64_t at_ns)
{
    if (settings->wander_period_ns == 0)
        return settings->rate_bps;
    const double level = chance_drift(seed, USE_WANDER, at_ns, settings->wander_period_ns);
    return (uint64_t)((double)settings->wander_low_bps * (1 - level) +
                      (double)settings->rate_bps * level);
}

/* The credit is a very deep token bucket, and a frame waits for its tokens. */
static uint64_t wait_for_credit(struct hop *hop, const struct lane_settings *settings,
                                uint64_t wire_bytes, uint64_t ready_ns)
{
    if (settings->credit_base_bps == 0)
        return ready_ns;
    const uint64_t depth_ns = duration_ns(settings->credit_bytes, settings->credit_base_bps);
    const uint64_t start_ns = later(hop->credit_full_ns, ready_ns + depth_ns) - depth_ns;
    hop->credit_full_ns =
        later(hop->credit_full_ns, start_ns) + duration_ns(wire_bytes, settings->credit_base_bps);
    return start_ns;
}

bool hop_enqueue(struct hop *hop, const struct lane_settings *settings, uint64_t seed,
                 uint64_t wire_bytes, uint64_t now_ns)
{
    forget_sent(hop, now_ns);
    if (refuses(hop, settings, now_ns))
        return false;
    if (now_ns > hop->free_ns + hop->owed_ns + HICCUP_MAX_NS)
        hop->owed_ns = 0;
    hop->started_ns =
        wait_for_credit(hop, settings, wire_bytes, later(hop->free_ns, now_ns - hop->owed_ns));
    const uint64_t bits_ns = duration_ns(wire_bytes, rate_at_bps(settings, seed, hop->started_ns));
    hop->free_ns = hop->started_ns + later(bits_ns, spacing_ns(settings->packets_per_s));
    hop->owed_ns = later(now_ns, hop->free_ns) - hop->free_ns;
    remember(hop, wire_bytes);
    return true;
}

void hop_note_late_wake(struct hop *hop, uint64_t planned_ns, uint64_t now_ns)
{
    const bool ran_dry =
        hop->free_ns + hop->owed_ns >= planned_ns && hop->free_ns + HICCUP_MIN_NS < now_ns;
    if (ran_dry && now_ns > planned_ns + HICCUP_MIN_NS)
        hop->owed_ns = earlier(now_ns - hop->free_ns, HICCUP_MAX_NS);
}
