#include "run/seq_tracker.h"

#include <string.h>

/* No run gets this far, and sums over all flows stay within 63 bits. */
#define NUMBER_LIMIT (UINT64_C(1) << 48)
#define JITTER_GAIN (1.0 / 16) /* RFC 3550, section 6.4.1 */

static uint64_t *word_of(const struct ledger *ledger, uint64_t number)
{
    return &ledger->seen[(number & (ledger->span - 1)) / 64];
}

static uint64_t bit_of(uint64_t number)
{
    return UINT64_C(1) << (number % 64);
}

static void skip_to(struct ledger *ledger, uint64_t number)
{
    if (number - ledger->next >= ledger->span) {
        memset(ledger->seen, 0, (size_t)(ledger->span / 8));
        return;
    }
    for (uint64_t skipped = ledger->next; skipped < number; skipped++)
        *word_of(ledger, skipped) &= ~bit_of(skipped);
}

bool ledger_enter(struct ledger *ledger, uint64_t number)
{
    if (number >= NUMBER_LIMIT)
        return false;
    bool remembered = true;
    if (number >= ledger->next) {
        skip_to(ledger, number);
        ledger->next = number + 1;
    } else {
        remembered = ledger->next - number <= ledger->span;
        if (ledger->received == ledger->next ||
            (remembered && (*word_of(ledger, number) & bit_of(number)))) {
            ledger->duplicated++;
            return false;
        }
        ledger->reordered++;
    }
    if (remembered)
        *word_of(ledger, number) |= bit_of(number);
    ledger->received++;
    return true;
}

void ledger_time(struct ledger *ledger, uint64_t sent_ns, uint64_t arrived_ns, bool steady)
{
    if (!ledger->timed)
        ledger->first_transit_ns = arrived_ns - sent_ns;
    else if (sent_ns == ledger->last_sent_ns)
        return;
    const double transit_ns = (double)(int64_t)(arrived_ns - sent_ns - ledger->first_transit_ns);
    const double change_ns = fabs(transit_ns - ledger->last_transit_ns);
    ledger->jitter_ns += (change_ns - ledger->jitter_ns) * JITTER_GAIN;
    ledger->least_transit_ns = fmin(ledger->least_transit_ns, transit_ns);
    ledger->last_transit_ns = transit_ns;
    ledger->last_sent_ns = sent_ns;
    ledger->timed = true;
    if (steady) {
        ledger->steady_transit_sum_ns += transit_ns;
        ledger->steady_transits++;
    }
}

void ledger_restart_steady(struct ledger *ledger)
{
    ledger->steady_transit_sum_ns = 0;
    ledger->steady_transits = 0;
}

struct datagram_faults ledger_faults(const struct ledger *ledgers, size_t count)
{
    struct datagram_faults faults = { .missing = known_u64(0),
                                      .reordered = known_u64(0),
                                      .duplicated = known_u64(0) };
    double jitter_sum_ns = 0;
    double delay_sum_ns = 0;
    uint64_t jitters = 0;
    uint64_t delays = 0;
    for (const struct ledger *ledger = ledgers; ledger < ledgers + count; ledger++) {
        faults.missing.value += ledger->next - ledger->received;
        faults.reordered.value += ledger->reordered;
        faults.duplicated.value += ledger->duplicated;
        jitter_sum_ns += ledger->jitter_ns;
        jitters += ledger->received > 1;
        delay_sum_ns += ledger->steady_transit_sum_ns -
                        ledger->least_transit_ns * (double)ledger->steady_transits;
        delays += ledger->steady_transits;
    }
    if (jitters)
        faults.jitter_ns = known_u64(round_u64(jitter_sum_ns / (double)jitters));
    if (delays)
        faults.queue_delay_ns = known_u64(round_u64(delay_sum_ns / (double)delays));
    return faults;
}
