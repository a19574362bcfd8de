#include "lane.h"

#include <stdlib.h>

enum {
    FRAMING_BYTES = 38, /* preamble 8, header 14, checksum 4, gap 12 */
    MIN_PACKET_BYTES = 46,
    /* Segments that cross the wire within this time arrive as one, as receive offload has it. */
    COALESCE_NS = 200 * 1000,
    HICCUP_MIN_NS = 500 * 1000,
    HICCUP_MAX_NS = 50 * 1000 * 1000,
};

enum fate { FATE_LOST, FATE_IN_ORDER, FATE_HELD_BACK };

/* Consecutive segments of one bundle that will be delivered together. */
struct run {
    size_t first;
    size_t count;
    uint64_t first_sent_ns;
    uint64_t last_sent_ns;
};

static uint64_t later(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static uint64_t duration_ns(uint64_t bytes, uint64_t rate_bps)
{
    return rate_bps ? (bytes * UINT64_C(8000000000) + rate_bps / 2) / rate_bps : 0;
}

static bool happens(struct lane *lane, uint64_t chance_ppm)
{
    if (chance_ppm == 0)
        return false;
    /* Knuth's 64-bit linear congruential generator; only its high bits are good. */
    lane->random_state =
        lane->random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (lane->random_state >> 32) % 1000000 < chance_ppm;
}

static bool policer_allows(struct lane *lane, uint64_t wire_bytes, uint64_t now_ns)
{
    const uint64_t rate_bps = lane->settings.police_bps;
    if (rate_bps == 0)
        return true;
    const uint64_t paid_ns =
        later(lane->police_paid_ns, now_ns) + duration_ns(wire_bytes, rate_bps);
    if (paid_ns > now_ns + duration_ns(lane->settings.police_burst_bytes, rate_bps))
        return false;
    lane->police_paid_ns = paid_ns;
    return true;
}

static bool queue_is_full(const struct lane *lane, uint64_t now_ns)
{
    const struct lane_settings *settings = &lane->settings;
    return settings->queue_bytes != 0 &&
           lane->wire_free_ns > now_ns + duration_ns(settings->queue_bytes, settings->rate_bps);
}

/* Puts a frame on the wire, and returns the time at which it starts. */
static uint64_t serialise(struct lane *lane, uint64_t wire_bytes, uint64_t now_ns)
{
    if (now_ns > lane->wire_free_ns + lane->owed_ns + HICCUP_MAX_NS)
        lane->owed_ns = 0;
    const uint64_t start_ns = later(lane->wire_free_ns, now_ns - lane->owed_ns);
    lane->wire_free_ns = start_ns + duration_ns(wire_bytes, lane->settings.rate_bps);
    lane->owed_ns = later(now_ns, lane->wire_free_ns) - lane->wire_free_ns;
    return start_ns;
}

static enum fate decide_fate(struct lane *lane, const struct lane *opposite, size_t packet_bytes,
                             uint64_t now_ns)
{
    const struct lane_settings *settings = &lane->settings;
    const uint64_t wire_bytes =
        (packet_bytes < MIN_PACKET_BYTES ? MIN_PACKET_BYTES : packet_bytes) + FRAMING_BYTES;
    const bool too_large = settings->max_packet_bytes && packet_bytes > settings->max_packet_bytes;
    if (too_large || !policer_allows(lane, wire_bytes, now_ns)) {
        lane->lost_frames++;
        return FATE_LOST;
    }
    if (queue_is_full(lane, now_ns)) {
        lane->overflowed_frames++;
        return FATE_LOST;
    }
    const bool overlaps = serialise(lane, wire_bytes, now_ns) < opposite->wire_free_ns;
    if ((overlaps && happens(lane, settings->collision_ppm)) || happens(lane, settings->loss_ppm)) {
        lane->lost_frames++;
        return FATE_LOST;
    }
    lane->passed_frames++;
    return happens(lane, settings->reorder_ppm) ? FATE_HELD_BACK : FATE_IN_ORDER;
}

static void post(struct lane *lane, struct parcel_queue *queue, const struct bundle *bundle,
                 const struct run *run)
{
    if (run->count == 0)
        return;
    const size_t size_bytes = bundle_slice_bytes(bundle, run->first, run->count);
    struct parcel *parcel = malloc(sizeof *parcel + size_bytes);
    if (!parcel)
        return;
    parcel->next = NULL;
    parcel->due_ns = run->last_sent_ns + lane->settings.delay_ns;
    parcel->size_bytes = size_bytes;
    bundle_slice(bundle, run->first, run->count, parcel->bytes);
    if (queue->head)
        queue->tail->next = parcel;
    else
        queue->head = parcel;
    queue->tail = parcel;
    lane->parcel_count++;
}

void lane_accept(struct lane *lane, const struct lane *opposite, const struct bundle *bundle,
                 uint64_t now_ns)
{
    struct run run = { 0 };
    for (size_t i = 0; i < bundle->segment_count; i++) {
        const enum fate fate = decide_fate(lane, opposite, bundle_packet_bytes(bundle, i), now_ns);
        const uint64_t sent_ns = later(lane->wire_free_ns, now_ns);
        if (fate != FATE_IN_ORDER || sent_ns > run.first_sent_ns + COALESCE_NS) {
            post(lane, &lane->in_order, bundle, &run);
            run.count = 0;
        }
        if (fate == FATE_HELD_BACK) {
            const struct run alone = { i, 1, sent_ns, sent_ns + lane->settings.reorder_ns };
            post(lane, &lane->held_back, bundle, &alone);
        } else if (fate == FATE_IN_ORDER) {
            if (run.count == 0)
                run = (struct run){ .first = i, .first_sent_ns = sent_ns };
            run.count++;
            run.last_sent_ns = sent_ns;
        }
    }
    post(lane, &lane->in_order, bundle, &run);
}

static uint64_t head_due_ns(const struct parcel_queue *queue)
{
    return queue->head ? queue->head->due_ns : UINT64_MAX;
}

static bool held_back_is_next(const struct lane *lane)
{
    return head_due_ns(&lane->held_back) < head_due_ns(&lane->in_order);
}

uint64_t lane_next_due_ns(const struct lane *lane)
{
    return head_due_ns(held_back_is_next(lane) ? &lane->held_back : &lane->in_order);
}

struct parcel *lane_take_due(struct lane *lane, uint64_t now_ns)
{
    struct parcel_queue *queue = held_back_is_next(lane) ? &lane->held_back : &lane->in_order;
    struct parcel *parcel = queue->head;
    if (!parcel || parcel->due_ns > now_ns)
        return NULL;
    queue->head = parcel->next;
    lane->parcel_count--;
    return parcel;
}

void lane_note_late_wake(struct lane *lane, uint64_t planned_ns, uint64_t now_ns)
{
    const bool ran_dry = lane->wire_free_ns + lane->owed_ns >= planned_ns &&
                         lane->wire_free_ns + HICCUP_MIN_NS < now_ns;
    if (ran_dry && now_ns > planned_ns + HICCUP_MIN_NS) {
        const uint64_t idle_ns = now_ns - lane->wire_free_ns;
        lane->owed_ns = idle_ns < HICCUP_MAX_NS ? idle_ns : HICCUP_MAX_NS;
    }
}
