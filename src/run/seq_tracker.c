#include "run/seq_tracker.h"

#include <string.h>

/* No run gets this far, and sums over all flows stay within 63 bits. */
#define NUMBER_LIMIT (UINT64_C(1) << 48)
#define JITTER_GAIN (1.0 / 16) /* RFC 3550, section 6.4.1 */

static uint64_t *word_of(const struct seq_tracker *tracker, uint64_t number)
{
    return &tracker->seen[(number & (tracker->span - 1)) / 64];
}

static uint64_t bit_of(uint64_t number)
{
    return UINT64_C(1) << (number % 64);
}

static void skip_to(struct seq_tracker *tracker, uint64_t number)
{
    if (number - tracker->next >= tracker->span) {
        memset(tracker->seen, 0, (size_t)(tracker->span / 8));
        return;
    }
    for (uint64_t skipped = tracker->next; skipped < number; skipped++)
        *word_of(tracker, skipped) &= ~bit_of(skipped);
}

bool seq_tracker_add(struct seq_tracker *tracker, uint64_t number)
{
    if (number >= NUMBER_LIMIT)
        return false;
    bool remembered = true;
    if (number >= tracker->next) {
        skip_to(tracker, number);
        tracker->next = number + 1;
    } else {
        remembered = tracker->next - number <= tracker->span;
        if (tracker->received == tracker->next ||
            (remembered && (*word_of(tracker, number) & bit_of(number)))) {
            tracker->duplicated++;
            return false;
        }
        tracker->reordered++;
    }
    if (remembered)
        *word_of(tracker, number) |= bit_of(number);
    tracker->received++;
    return true;
}

void seq_tracker_end_read(struct seq_tracker *tracker, uint64_t earlier_next, uint64_t datagrams,
                          uint32_t overflows)
{
    tracker->longest_run = max_u64(tracker->longest_run, datagrams);
    if (datagrams == 0 || overflows == tracker->overflows)
        return;
    const uint64_t runs = (uint32_t)(overflows - tracker->overflows);
    const uint64_t skipped = excess_u64(tracker->next - earlier_next, datagrams);
    tracker->socket_drops += clamp_u64(skipped, runs, runs * tracker->longest_run);
    tracker->overflows = overflows;
}

void seq_tracker_time(struct seq_tracker *tracker, uint64_t sent_ns, uint64_t arrived_ns,
                      bool steady)
{
    if (!tracker->timed)
        tracker->first_transit_ns = arrived_ns - sent_ns;
    else if (sent_ns == tracker->last_sent_ns)
        return;
    const double transit_ns = (double)(int64_t)(arrived_ns - sent_ns - tracker->first_transit_ns);
    const double change_ns = fabs(transit_ns - tracker->last_transit_ns);
    tracker->jitter_ns += (change_ns - tracker->jitter_ns) * JITTER_GAIN;
    tracker->least_transit_ns = fmin(tracker->least_transit_ns, transit_ns);
    tracker->last_transit_ns = transit_ns;
    tracker->last_sent_ns = sent_ns;
    tracker->timed = true;
    if (steady) {
        tracker->steady_transit_sum_ns += transit_ns;
        tracker->steady_transits++;
    }
}

void seq_tracker_restart_steady(struct seq_tracker *tracker)
{
    tracker->steady_transit_sum_ns = 0;
    tracker->steady_transits = 0;
}

struct datagram_faults seq_tracker_faults(const struct seq_tracker *trackers, size_t count)
{
    struct datagram_faults faults = { .missing = known_u64(0),
                                      .reordered = known_u64(0),
                                      .duplicated = known_u64(0) };
    double jitter_sum_ns = 0;
    double delay_sum_ns = 0;
    uint64_t jitters = 0;
    uint64_t delays = 0;
    for (const struct seq_tracker *tracker = trackers; tracker < trackers + count; tracker++) {
        const uint64_t missing = tracker->next - tracker->received;
        faults.missing.value += missing;
        if (tracker->counts_overflows)
            faults.socket_drops =
                opt_sum(faults.socket_drops, known_u64(min_u64(tracker->socket_drops, missing)));
        faults.reordered.value += tracker->reordered;
        faults.duplicated.value += tracker->duplicated;
        jitter_sum_ns += tracker->jitter_ns;
        jitters += tracker->received > 1;
        delay_sum_ns += tracker->steady_transit_sum_ns -
                        tracker->least_transit_ns * (double)tracker->steady_transits;
        delays += tracker->steady_transits;
    }
    if (jitters)
        faults.jitter_ns = known_u64(round_u64(jitter_sum_ns / (double)jitters));
    if (delays)
        faults.queue_delay_ns = known_u64(round_u64(delay_sum_ns / (double)delays));
    return faults;
}
