#include "diagnose/udp_ramp.h"

enum { MAX_STEPS = 32 };

#define CALM_SHARE 0.92         /* of the most that arrived: below it, the path had room */
#define OVERLOAD_SHORTFALL 0.06 /* beyond what loss and chance account for */
#define AGREEMENT 0.03
#define BUSY_DEMAND 0.8
/* A queue holds at least a few frames, and shows above the jitter of timers. */
#define QUEUE_MIN_FRAMES 3
#define QUEUE_MIN_NS 400e3

struct step {
    struct reading reading;
    double asked;   /* bits per second on the wire */
    double offered; /* what the sender got rid of */
    double lost;    /* datagrams, outside the receiving host */
    bool disturbed; /* the sender was kept from its core, and sent less than was asked */
};

static bool is_step(const struct experiment *experiment, enum end sender)
{
    return (experiment->change == CHANGE_PACED_UDP || experiment->change == CHANGE_RATE_SEARCH) &&
           experiment->spec.direction != DIRECTION_BOTH && spec_sends(&experiment->spec, sender);
}

/* Where the system does not say, a sender that neither ran nor met a queue was waiting. */
static bool was_kept_waiting(const struct reading *reading, enum end sender)
{
    const struct thread_load *load = &reading->load[sender];
    if (load->waiting.known)
        return load->waiting.value >= 0.1;
    return f64_or(load->running, 0) < 0.5 && f64_or(reading->queue_ns, 0) < 5 * QUEUE_MIN_NS;
}

static size_t collect_steps(const struct result *result, enum end sender, struct ladder *ladder,
                            struct step steps[MAX_STEPS])
{
    for (size_t i = 0; i < result->experiment_count && ladder->steps < MAX_STEPS; i++) {
        const struct experiment *experiment = &result->experiments[i];
        if (!is_step(experiment, sender))
            continue;
        const struct reading reading = reading_of_experiment(result, experiment, sender);
        ladder->attempts++;
        ladder->blocked =
            !reading.known || experiment->trial.ends[other_end(sender)].totals.received_bytes == 0;
        if (reading.bits_per_second <= 0)
            continue;
        const double offered = f64_or(reading.offered_bits_per_second, reading.bits_per_second);
        const double asked = (double)u64_or(experiment->spec.rate_bits_per_second, 0);
        steps[ladder->steps++] = (struct step){
            .reading = reading,
            .asked = (asked > 0 ? asked : offered) / reading.efficiency,
            .offered = offered / reading.efficiency,
            .disturbed = offered < 0.9 * asked && was_kept_waiting(&reading, sender),
            .lost = fmax(f64_or(reading.lost, 0) - f64_or(reading.receiver_drops, 0), 0),
        };
        ladder->top_asked_bits_per_second =
            fmax(ladder->top_asked_bits_per_second, steps[ladder->steps - 1].asked);
        ladder->top_bits_per_second =
            fmax(ladder->top_bits_per_second, reading.wire_bits_per_second);
    }
    return ladder->steps;
}

double ladder_loss(const struct ladder *ladder)
{
    return ladder->calm_packets > 0 ? ladder->calm_lost / ladder->calm_packets : 0;
}

bool ladder_loses_at_random(const struct ladder *ladder)
{
    return ladder->calm_lost >= MIN_LOST_DATAGRAMS && ladder->lossy_steps >= 2 &&
           ladder->least_loss >= ladder_loss(ladder) / 3;
}

static void add_calm_step(struct ladder *ladder, const struct step *step)
{
    const double possible_loss = (step->lost + 2 * sqrt(step->lost) + 3) / step->reading.packets;
    const bool first = ladder->calm_steps++ == 0;
    ladder->lossy_steps += step->lost > 0;
    ladder->calm_packets += step->reading.packets;
    ladder->calm_lost += step->lost;
    ladder->reordered_share =
        fmax(ladder->reordered_share, f64_or(step->reading.reordered_share, 0));
    ladder->least_loss = first ? possible_loss : fmin(ladder->least_loss, possible_loss);
    ladder->calm_low_bits_per_second =
        first ? step->asked : fmin(ladder->calm_low_bits_per_second, step->asked);
    ladder->calm_high_bits_per_second = fmax(ladder->calm_high_bits_per_second, step->asked);
}

static double queue_threshold_ns(const struct step *step)
{
    const double frame_bits = 8 * (double)packet_cost_of(&step->reading.framing).wire_bytes;
    return fmax(QUEUE_MIN_NS,
                fmin(QUEUE_MIN_FRAMES * frame_bits / step->reading.wire_bits_per_second * 1e9,
                     5 * QUEUE_MIN_NS));
}

static bool falls_short(const struct ladder *ladder, const struct step *step)
{
    const double loss = ladder_loss(ladder);
    const double chance =
        3 * sqrt(loss / fmax(fmin(ladder->calm_packets, step->reading.packets), 1));
    return step->reading.wire_bits_per_second < (step->disturbed ? step->offered : step->asked) *
                                                    (1 - loss) * (1 - OVERLOAD_SHORTFALL - chance);
}

/* A sender may also be held back by a full queue that is its own or next door, and that shows as
 * delay. */
static bool is_host_bound(const struct step *step, enum end sender, double calm_queue_ns)
{
    const struct reading *reading = &step->reading;
    const bool queued = f64_or(reading->queue_ns, 0) - calm_queue_ns >= queue_threshold_ns(step);
    const bool all_sent_arrived = reading->wire_bits_per_second > 0.9 * step->offered;
    if (step->offered < 0.9 * step->asked && all_sent_arrived &&
        (!queued || f64_or(reading->load[sender].running, 0) > BUSY_DEMAND))
        return true;
    if (reading->receiver_drops.known)
        return reading->receiver_drops.value > 0.25 * f64_or(reading->lost, 0) + 1;
    return reading_demand(reading, other_end(sender)) > BUSY_DEMAND;
}

static enum overflow overflow_of(const struct step *step, double calm_queue_ns)
{
    if (!step->reading.queue_ns.known)
        return OVERFLOW_UNCLEAR;
    return step->reading.queue_ns.value - calm_queue_ns >= queue_threshold_ns(step)
               ? OVERFLOW_QUEUED
               : OVERFLOW_DROPPED;
}

static double arrived(const struct step *step)
{
    return step->reading.wire_bits_per_second;
}

/* Stalls and a policer's stored burst move single steps either way, so the plateau is where two
 * agree. Failing that it is the last, which met an empty bucket. A stall only ever adds delay, so
 * of the two the one with less tells whether there is a queue. */
static const struct step *find_plateau(struct ladder *ladder, const struct step *const *overloads)
{
    const struct step *plateau = overloads[ladder->overloads - 1];
    ladder->plateau_bits_per_second = arrived(plateau);
    double closest = AGREEMENT;
    for (size_t i = 0; i < ladder->overloads; i++) {
        for (size_t j = 0; j < i; j++) {
            const struct step *a = overloads[i], *b = overloads[j];
            const double apart = fabs(arrived(a) / arrived(b) - 1);
            if (apart > closest)
                continue;
            closest = apart;
            ladder->plateau_repeats = true;
            ladder->plateau_bits_per_second = fmax(arrived(a), arrived(b));
            plateau = a->reading.queue_ns.value < b->reading.queue_ns.value ? a : b;
        }
    }
    return plateau;
}

static void add_overloads(struct ladder *ladder, const struct step *steps, size_t count,
                          enum end sender, double calm_queue_ns)
{
    const struct step *overloads[MAX_STEPS];
    double kept_up = 0;
    for (size_t i = 0; i < count; i++)
        if (!falls_short(ladder, &steps[i]))
            kept_up = fmax(kept_up, arrived(&steps[i]));
    for (size_t i = 0; i < count; i++) {
        const struct step *step = &steps[i];
        /* Below a rate that was kept up, only a policer with an empty bucket overflows. */
        const bool drops =
            overflow_of(step, calm_queue_ns) == OVERFLOW_DROPPED &&
            f64_or(reading_loss(&step->reading), 0) > ladder_loss(ladder) + OVERLOAD_SHORTFALL;
        if (!falls_short(ladder, step) || (arrived(step) < CALM_SHARE * kept_up && !drops))
            continue;
        if (is_host_bound(step, sender, calm_queue_ns))
            ladder->host_bound = true;
        else
            overloads[ladder->overloads++] = step;
    }
    if (ladder->overloads == 0)
        return;
    const struct step *plateau = find_plateau(ladder, overloads);
    ladder->overflow = overflow_of(plateau, calm_queue_ns);
    ladder->overload_bits_per_second = plateau->asked;
    ladder->overload_disturbed = plateau->disturbed;
    ladder->overload_loss = f64_or(reading_loss(&plateau->reading), 0);
    ladder->overload_queue_ns = plateau->reading.queue_ns;
}

/* Returns the delay that the calm steps met. The lowest step tells how much of any rate is lost. */
static double add_calm_steps(struct ladder *ladder, const struct step *steps, size_t count,
                             double most_bits_per_second)
{
    const double room = CALM_SHARE * most_bits_per_second;
    const struct step *lowest = &steps[0];
    for (size_t i = 0; i < count; i++)
        lowest = steps[i].asked < lowest->asked ? &steps[i] : lowest;
    const double surely_lost =
        lowest->asked <= room ? fmax(lowest->lost - 2 * sqrt(lowest->lost), 0) : 0;
    const double loss = surely_lost / fmax(lowest->reading.packets, 1);
    double queue_ns = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (steps[i].asked * (1 - loss) > room)
            continue;
        add_calm_step(ladder, &steps[i]);
        queue_ns = fmin(queue_ns, f64_or(steps[i].reading.queue_ns, 0));
    }
    return ladder->calm_steps > 0 ? queue_ns : 0;
}

struct ladder ladder_of(const struct result *result, enum end sender)
{
    struct ladder climbed = { 0 };
    struct step steps[MAX_STEPS];
    const size_t count = collect_steps(result, sender, &climbed, steps);
    if (count == 0)
        return climbed;
    /* Which steps had room depends on the plateau, and the plateau on what those steps lost. */
    struct ladder ladder = climbed;
    for (int pass = 0; pass < 2; pass++) {
        const double most =
            ladder.overloads > 0 ? ladder.plateau_bits_per_second : climbed.top_bits_per_second;
        ladder = climbed;
        add_overloads(&ladder, steps, count, sender, add_calm_steps(&ladder, steps, count, most));
    }
    /* Random loss lowers the plateau if it strikes behind the hop and not if before it. The two
     * look alike from the ends, so the estimate lies between. */
    const double loss = ladder_loses_at_random(&ladder) ? fmin(ladder_loss(&ladder), 0.5) : 0;
    ladder.capacity_bits_per_second = ladder.plateau_bits_per_second / (1 - loss / 2);
    return ladder;
}
