#include "lane.h"

#include <math.h>

#include "chance.h"
#include "timing.h"

enum {
    FRAMING_BYTES = 38, /* preamble 8, header 14, checksum 4, gap 12 */
    MIN_PACKET_BYTES = 46,
    FULL_FRAME_BYTES = 1500 + FRAMING_BYTES,
    ACCESS_QUEUE_BYTES = 1000 * FULL_FRAME_BYTES,
    /* Segments that cross the wire within this time arrive as one, as receive offload has it. */
    COALESCE_NS = 200 * 1000,
    /* After a silence, only this much of other people's traffic is made up. */
    OTHERS_HISTORY_NS = 500 * NS_PER_MS,
};

enum fate { FATE_LOST, FATE_OVERFLOWED, FATE_IN_ORDER, FATE_REORDERED };

/* One bundle on its way through the lane. */
struct passage {
    struct bundle bundle;
    struct headers headers;
    bool on_bad_path;
    uint64_t at_ns; /* how far the present segment has come */
};

/* Consecutive segments of one bundle that will be delivered together. */
struct run {
    size_t first;
    size_t count;
    uint64_t first_sent_ns;
    uint64_t last_sent_ns;
};

void lane_seed(struct lane *lane, uint64_t seed, uint64_t direction)
{
    lane->seed = seed;
    lane->random_state = seed * 4 + direction;
    lane->medium = (struct medium){ .seed = seed, .random_state = seed * 4 + 2 + direction };
}

static bool cross_access(struct lane *lane, uint64_t wire_bytes, uint64_t *at_ns)
{
    const uint64_t rate_bps = lane->settings.access_bps;
    if (rate_bps == 0)
        return true;
    if (lane->access_free_ns > *at_ns + duration_ns(ACCESS_QUEUE_BYTES, rate_bps))
        return false;
    lane->access_free_ns = later(lane->access_free_ns, *at_ns) + duration_ns(wire_bytes, rate_bps);
    *at_ns = lane->access_free_ns;
    return true;
}

/* Other people's frames arrive at random, take room and time, and are delivered nowhere. */
static void enqueue_others(struct lane *lane, uint64_t now_ns)
{
    const struct lane_settings *settings = &lane->settings;
    if (settings->others_bps == 0)
        return;
    const double mean_gap_ns = (double)duration_ns(FULL_FRAME_BYTES, settings->others_bps);
    const uint64_t period_ns = settings->others_period_ns;
    uint64_t at_ns = later(lane->others_next_ns + OTHERS_HISTORY_NS, now_ns) - OTHERS_HISTORY_NS;
    while (at_ns <= now_ns) {
        if (period_ns == 0 || chance_at(lane->seed, USE_OTHERS, at_ns / period_ns) < 0.5)
            hop_enqueue(&lane->hop, settings, lane->seed, FULL_FRAME_BYTES, at_ns);
        at_ns += 1 + (uint64_t)(-mean_gap_ns * log(1 - chance_draw(&lane->random_state)));
    }
    lane->others_next_ns = at_ns;
}

static bool cross_queues(struct lane *lane, struct passage *passage, uint64_t wire_bytes)
{
    const struct lane_settings *settings = &lane->settings;
    enqueue_others(lane, passage->at_ns);
    if (!hop_enqueue(&lane->hop, settings, lane->seed, wire_bytes, passage->at_ns))
        return false;
    passage->at_ns = later(lane->hop.free_ns, passage->at_ns);
    if (!passage->on_bad_path || settings->bad_rate_bps == 0)
        return true;
    const struct lane_settings slower = { .rate_bps = settings->bad_rate_bps,
                                          .queue_bytes = settings->queue_bytes };
    if (!hop_enqueue(&lane->bad_hop, &slower, lane->seed, wire_bytes, passage->at_ns))
        return false;
    passage->at_ns = lane->bad_hop.free_ns;
    return true;
}

static enum fate decide_fate(struct lane *lane, const struct lane *opposite,
                             struct passage *passage, size_t packet_bytes)
{
    const struct lane_settings *settings = &lane->settings;
    const uint64_t wire_bytes =
        (packet_bytes < MIN_PACKET_BYTES ? MIN_PACKET_BYTES : packet_bytes) + FRAMING_BYTES;
    if (!cross_access(lane, wire_bytes, &passage->at_ns))
        return FATE_OVERFLOWED;
    if ((settings->max_packet_bytes && packet_bytes > settings->max_packet_bytes) ||
        !policers_allow(&lane->policers, settings, &passage->headers, wire_bytes, passage->at_ns))
        return FATE_LOST;
    if (!cross_queues(lane, passage, wire_bytes))
        return FATE_OVERFLOWED;
    uint64_t *random = &lane->random_state;
    const bool overlaps = lane->hop.started_ns < opposite->hop.free_ns;
    if ((overlaps && chance_happens(random, settings->collision_ppm)) ||
        (passage->on_bad_path && chance_happens(random, settings->bad_loss_ppm)) ||
        medium_loses(&lane->medium, settings, passage->at_ns))
        return FATE_LOST;
    return chance_happens(random, settings->reorder_ppm) ? FATE_REORDERED : FATE_IN_ORDER;
}

static void post(struct lane *lane, const struct passage *passage, const struct run *run,
                 enum fate fate)
{
    if (run->count == 0)
        return;
    const struct lane_settings *settings = &lane->settings;
    enum track track = TRACK_USUAL;
    uint64_t due_ns = run->last_sent_ns + settings->delay_ns +
                      medium_jitter_ns(&lane->medium, settings, run->last_sent_ns);
    if (passage->on_bad_path) {
        track = TRACK_BAD_PATH;
        due_ns += settings->bad_delay_ns;
    }
    if (fate == FATE_REORDERED) {
        track = TRACK_REORDERED;
        due_ns += settings->reorder_ns;
    }
    flight_add(&lane->flight, track, &passage->bundle, run->first, run->count, due_ns);
}

static void count_frame(struct lane *lane, enum fate fate)
{
    if (fate == FATE_LOST)
        lane->lost_frames++;
    else if (fate == FATE_OVERFLOWED)
        lane->overflowed_frames++;
    else
        lane->passed_frames++;
}

static void carry(struct lane *lane, const struct lane *opposite, struct passage *passage,
                  uint64_t now_ns)
{
    struct run run = { 0 };
    for (size_t i = 0; i < passage->bundle.segment_count; i++) {
        passage->at_ns = now_ns;
        const enum fate fate =
            decide_fate(lane, opposite, passage, bundle_packet_bytes(&passage->bundle, i));
        const uint64_t sent_ns = passage->at_ns;
        count_frame(lane, fate);
        if (fate != FATE_IN_ORDER || sent_ns > run.first_sent_ns + COALESCE_NS) {
            post(lane, passage, &run, FATE_IN_ORDER);
            run.count = 0;
        }
        if (fate == FATE_REORDERED) {
            post(lane, passage, &(struct run){ i, 1, sent_ns, sent_ns }, fate);
        } else if (fate == FATE_IN_ORDER) {
            if (run.count == 0)
                run = (struct run){ .first = i, .first_sent_ns = sent_ns };
            run.count++;
            run.last_sent_ns = sent_ns;
        }
    }
    post(lane, passage, &run, FATE_IN_ORDER);
}

void lane_accept(struct lane *lane, const struct lane *opposite, uint8_t *bytes, size_t size_bytes,
                 uint64_t now_ns)
{
    const struct lane_settings *settings = &lane->settings;
    struct passage passage = { 0 };
    if (!bundle_parse(&passage.bundle, bytes, size_bytes))
        return;
    passage.headers = headers_read(bytes, size_bytes);
    passage.on_bad_path = chance_at(lane->seed, USE_PATH, passage.headers.flow) * MILLION <
                          (double)settings->bad_share_ppm;
    if (passage.headers.syn_offset)
        headers_strip_options(bytes, size_bytes, passage.headers.syn_offset,
                              settings->stripped_options);
    carry(lane, opposite, &passage, now_ns);
}
