/* Packets reach the receiving host, and it drops them: at the card, the backlog or the socket. */
#include <inttypes.h>

#include "diagnose/paced.h"
#include "diagnose/rule.h"

#define OWN_LOSS_SHARE 0.5    /* of all that was lost: from here the host is the main cause */
#define SOLE_LOSS_SHARE 0.8   /* from here nothing is left for the path to explain */
#define CURED_DROP_SHARE 0.25 /* of the test's drops: bursts vary by less between short trials */
#define HELD_SECONDS 0.1      /* of data: longer than a busy system keeps a reader waiting */
#define MIN_BUFFER_BYTES MIB
#define MAX_BUFFER_BYTES (64 * MIB)

enum { TINY_BUFFER_DATAGRAMS = 12 }; /* of which bookkeeping takes half */

static double drop_share(const struct flow_metrics *metrics)
{
    return metrics->packets > 0 ? f64_or(metrics->receiver_drops, 0) / metrics->packets : 0;
}

static bool host_drops(const struct flow_metrics *metrics, double least_share)
{
    const double drops = f64_or(metrics->receiver_drops, 0);
    return metrics->lost.known && drops >= MIN_LOST_DATAGRAMS &&
           drops >= OWN_LOSS_SHARE * metrics->lost.value && drop_share(metrics) >= least_share;
}

static bool at_the_socket(const struct flow_metrics *metrics)
{
    return metrics->socket_drops.value >=
           fmax(metrics->backlog_drops.value, metrics->card_drops.value);
}

/* A reader that works all the time falls behind for good, and no buffer is large enough. */
static bool reader_is_outrun(const struct facts *facts, const struct flow_metrics *metrics)
{
    const struct thread_load *load = &metrics->load[facts->receiver];
    return at_the_socket(metrics) && (f64_or(load->running, 0) >= BUSY_CPU ||
                                      metrics_demand(metrics, facts->receiver) >= SATURATED_CPU);
}

/* The test, or the step at which the search for its rate had to turn back. Unknown if neither. */
static struct flow_metrics dropping_run(const struct facts *facts)
{
    const bool limits = facts->tcp_stream
                            ? shows_tcp_loses(facts) == ANSWER_YES && host_drops(&facts->test, 0)
                            : host_drops(&facts->test, OWN_LOSS_SHARE * PACED_LOSS);
    if (limits)
        return facts->test;
    struct flow_metrics last_lossy = { 0 };
    for (size_t i = 0; i < facts->result->experiment_count; i++) {
        const struct experiment *step = &facts->result->experiments[i];
        const struct flow_metrics metrics =
            metrics_of_experiment(facts->result, step, facts->sender);
        if (step->change == CHANGE_RATE_SEARCH && f64_or(metrics_loss(&metrics), 0) >= PACED_LOSS)
            last_lossy = metrics;
    }
    return host_drops(&last_lossy, 0) && facts->capacity_bits_per_second <= 0
               ? last_lossy
               : (struct flow_metrics){ 0 };
}

static double held_bytes(const struct facts *facts)
{
    const double rate = facts->asked_bits_per_second > 0
                            ? facts->asked_bits_per_second
                            : fmax(facts_path_bits_per_second(facts), facts->test.bits_per_second);
    return rate / 8 * HELD_SECONDS / (double)facts->spec->streams;
}

static uint64_t needed_bytes(const struct facts *facts)
{
    const double wanted =
        fmax(held_bytes(facts), 2 * (double)buffer_bytes(facts, &facts->test, BUFFER_RECEIVE));
    uint64_t bytes = MIN_BUFFER_BYTES;
    while ((double)bytes < wanted && bytes < MAX_BUFFER_BYTES)
        bytes *= 2;
    return bytes;
}

static uint64_t allowed_bytes(const struct facts *facts)
{
    return u64_or(facts->result->hosts[facts->receiver].limits.receive_max_bytes, UINT64_MAX);
}

/* Whether the same stream was tried with a clearly larger buffer, and then dropped next to none. */
static enum answer larger_buffer_cures(const struct facts *facts)
{
    const struct flow_metrics *larger = &facts->with[VARY_RECEIVE_BUFFER];
    if (facts->tcp_stream || !larger->receiver_drops.known ||
        buffer_bytes(facts, larger, BUFFER_RECEIVE) <
            2 * buffer_bytes(facts, &facts->test, BUFFER_RECEIVE))
        return ANSWER_UNKNOWN;
    return answer_of(drop_share(larger) < CURED_DROP_SHARE * drop_share(&facts->test));
}

/* Half of a buffer goes on bookkeeping. */
static bool is_ample(const struct facts *facts, uint64_t bytes)
{
    return (double)bytes >= 2 * fmax(held_bytes(facts), MIN_BUFFER_BYTES) &&
           larger_buffer_cures(facts) != ANSWER_YES;
}

static void advise_on_socket(const struct facts *facts, uint64_t granted_bytes,
                             struct finding *finding)
{
    if (is_ample(facts, granted_bytes)) {
        add_advice(finding, "The buffer is ample, so find what keeps the reader from running.");
        advise(finding, facts->result, facts->receiver, REMEDY_SHOW_CPU, 0);
        return;
    }
    const uint64_t bytes = needed_bytes(facts);
    const bool asked = facts->spec->ends[facts->receiver].receive_buffer_bytes.known;
    /* A container may not see the limit. But the test asks for a large buffer, and got none. */
    const struct opt_u64 limit_bytes =
        facts->result->hosts[facts->receiver].limits.receive_max_bytes;
    const bool capped = limit_bytes.known ? bytes > limit_bytes.value : !asked;
    if (asked)
        add_advice(finding, "Leave out `--buffer`, or ask for `--buffer %" PRIu64 "K`.",
                   bytes / KIB);
    if (capped)
        advise(finding, facts->result, facts->receiver, REMEDY_RECEIVE_MAX, bytes);
    else if (!asked)
        add_advice(finding, "Ask for a larger one with `--buffer %" PRIu64 "K`.", bytes / KIB);
}

static void describe_socket(const struct facts *facts, const struct flow_metrics *run,
                            struct finding *finding)
{
    const uint64_t bytes = buffer_bytes(facts, run, BUFFER_RECEIVE);
    HEADLINE(finding, "The socket's receive buffer on %s overflows",
             host_name(facts, facts->receiver));
    add_evidence(finding, "%s datagrams found the buffer of %s full.",
                 COUNT(run->socket_drops.value), BYTES(bytes));
    advise_on_socket(facts, bytes, finding);
}

static void describe_drops(const struct facts *facts, const struct flow_metrics *run,
                           struct finding *finding)
{
    const char *host = host_name(facts, facts->receiver);
    finding->end = facts->receiver;
    if (run->last != facts->test.last)
        add_evidence(finding, "The search for a rate lost %s at %s.",
                     PERCENT(f64_or(metrics_loss(run), 0)),
                     RATE(f64_or(run->offered_bits_per_second, 0)));
    else
        describe_lost_datagrams(facts, finding);
    if (at_the_socket(run)) {
        describe_socket(facts, run, finding);
    } else if (run->backlog_drops.value >= run->card_drops.value) {
        HEADLINE(finding, "The input backlog on %s overflows", host);
        add_evidence(finding, "The system dropped %s packets between the card and the sockets.",
                     COUNT(run->backlog_drops.value));
        add_advice(finding, "Double the backlog, or spread the card's interrupts over more cores.");
        advise(finding, facts->result, facts->receiver, REMEDY_SHOW_BACKLOG, 0);
    } else {
        HEADLINE(finding, "The card in %s drops packets that it has received", host);
        add_evidence(finding, "%s dropped %s packets, as a card does when its ring is full.",
                     link_at(facts, facts->receiver)->device, COUNT(run->card_drops.value));
        add_advice(finding, "Enlarge its receive ring, or spread its interrupts over more cores.");
        advise(finding, facts->result, facts->receiver, REMEDY_SHOW_RING, 0);
    }
}

/* A receiver that does not count its drops still says what buffer it was granted. */
static bool describe_tiny_buffer(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const struct opt_u64 bytes =
        test->last->ends[facts->receiver].socket_start.receive_buffer_bytes;
    if (facts->tcp_stream || test->receiver_drops.known ||
        f64_or(metrics_loss(test), 0) < PACED_LOSS ||
        u64_or(bytes, UINT64_MAX) >
            TINY_BUFFER_DATAGRAMS * packet_cost_of(&test->framing).ip_bytes ||
        (facts_hop_is_narrow(facts) && ramp_loss(&facts->ramp) < PACED_LOSS))
        return false;
    finding->end = facts->receiver;
    HEADLINE(finding, "The socket's receive buffer on %s is too small",
             host_name(facts, facts->receiver));
    describe_lost_datagrams(facts, finding);
    add_evidence(finding,
                 "Its %s hold only a few datagrams, so any bunch of them overflows it. The server "
                 "does not count its drops, so the path may lose some too.",
                 BYTES(bytes.value));
    add_advice(finding, "Allow a buffer of %s there, and test again.", BYTES(needed_bytes(facts)));
    return true;
}

/* Of a receiver that tells neither. A limit on each flow would pass one rate whatever is offered,
 * and anything that flows share would drop as much of several. That leaves the socket. */
static bool describe_loss_at_each_socket(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *const spread = &facts->with[VARY_SPREAD_LOAD];
    const double plateau = facts->ramp.plateau_bits_per_second;
    const bool unreported =
        !facts->test.receiver_drops.known && buffer_bytes(facts, &facts->test, BUFFER_RECEIVE) == 0;
    const bool one_socket_always_loses = facts->ramp.overloads >= 2 &&
                                         facts->ramp.light_lost >= MIN_LOST_DATAGRAMS &&
                                         f64_or(metrics_loss(&facts->test), 0) >= PACED_LOSS;
    const bool several_do_not = f64_or(metrics_loss(spread), 1) < PACED_LOSS &&
                                spread->wire_bits_per_second >= CLEAR_GAIN * plateau;
    if (facts->tcp_stream || !unreported || !one_socket_always_loses || !several_do_not ||
        !shows_outruns(facts, plateau * (double)facts->spec->streams))
        return false;
    finding->end = facts->receiver;
    HEADLINE(finding, "The socket's receive buffer on %s seems too small",
             host_name(facts, facts->receiver));
    describe_lost_datagrams(facts, finding);
    describe_overload(facts, finding);
    add_evidence(finding,
                 "Spread over %s sockets, %s arrived with next to no loss. The server reports "
                 "neither its buffer nor its drops; `netproof serve` there would.",
                 COUNT(spread->spec->streams), RATE(spread->wire_bits_per_second));
    add_advice(finding, "Allow a buffer of %s there, and test again.", BYTES(needed_bytes(facts)));
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics run = dropping_run(facts);
    const struct flow_metrics *larger = &facts->with[VARY_RECEIVE_BUFFER];
    const enum answer cured = larger_buffer_cures(facts);
    if (!run.known)
        return describe_tiny_buffer(facts, finding) || describe_loss_at_each_socket(facts, finding);
    if (cured != ANSWER_YES && reader_is_outrun(facts, &run))
        return false;
    describe_drops(facts, &run, finding);
    if (cured != ANSWER_UNKNOWN) {
        finding->confidence = cured == ANSWER_YES ? CONFIDENCE_CONFIRMED : CONFIDENCE_POSSIBLE;
        add_evidence(finding, "With a buffer of %s the same test lost %s.",
                     BYTES(buffer_bytes(facts, larger, BUFFER_RECEIVE)),
                     PERCENT(f64_or(metrics_loss(larger), 0)));
    } else if (at_the_socket(&run) && needed_bytes(facts) > allowed_bytes(facts) &&
               buffer_bytes(facts, &run, BUFFER_RECEIVE) >= allowed_bytes(facts)) {
        add_evidence(finding, "The system grants no larger one, so none could be tried.");
    }
    return true;
}

static bool warning(const struct facts *facts, struct finding *finding)
{
    if (facts->spec->pattern != PATTERN_STREAM || !host_drops(&facts->test, NOTABLE_LOSS) ||
        reader_is_outrun(facts, &facts->test))
        return false;
    describe_drops(facts, &facts->test, finding);
    return true;
}

/* Left to itself, a test already takes the largest buffer that the system grants. */
static enum choice choose_larger_buffer(const struct facts *facts, struct experiment_plan *plan)
{
    const struct flow_metrics run = dropping_run(facts);
    const struct opt_u64 asked = facts->spec->ends[facts->receiver].receive_buffer_bytes;
    const uint64_t larger_bytes = min_u64(needed_bytes(facts), allowed_bytes(facts));
    if (!run.known || facts->tcp_stream || run.last != facts->test.last)
        return CHOICE_PASS;
    if (at_the_socket(&run) && !facts->tried[VARY_RECEIVE_BUFFER] && asked.known &&
        larger_bytes >= 2 * asked.value) {
        *plan = short_trial(facts, CHANGE_LARGER_BUFFER, "trying a larger receive buffer");
        plan->spec.ends[facts->receiver].receive_buffer_bytes = known_u64(larger_bytes);
        return CHOICE_RUN;
    }
    const bool sole = run.receiver_drops.value >= SOLE_LOSS_SHARE * run.lost.value;
    return sole && !reader_is_outrun(facts, &run) ? CHOICE_SETTLED : CHOICE_PASS;
}

const struct cause_rules receive_buffer_rules = {
    .limit = limit,
    .warning = warning,
    .experiments[TURN_REPORTED] = choose_larger_buffer,
};
