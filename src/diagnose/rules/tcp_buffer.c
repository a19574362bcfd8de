/* A flow moves at most one buffer's worth in a round trip: the sender's or the receiver's. */
#include <inttypes.h>

#include "diagnose/rule.h"

#define MIN_BUFFER_BYTES (256 * KIB) /* to try or to advise: no system's default is smaller */
#define MAX_TRIED_BYTES (64 * MIB)   /* a server's default limit on a test's memory allows this */
#define UNKNOWN_PATH_BUFFER_BYTES (4 * MIB) /* fills gigabit up to 16 ms */
#define CURED_SHARE 0.85 /* of the link, in a short trial: no second limit is worth a search */

static enum variation alone(enum buffer buffer)
{
    return buffer == BUFFER_SEND ? VARY_SEND_BUFFER : VARY_RECEIVE_BUFFER;
}

/* Flows that gain with no loss and no queue each have a window of their own: the smaller buffer. */
static bool only_flows_tell(const struct facts *facts, enum buffer buffer)
{
    const enum buffer other = buffer == BUFFER_SEND ? BUFFER_RECEIVE : BUFFER_SEND;
    const uint64_t own_bytes = buffer_bytes(facts, &facts->test, buffer);
    const uint64_t other_bytes = buffer_bytes(facts, &facts->test, other);
    return facts_gain(facts, VARY_MORE_FLOWS) >= LARGE_GAIN && facts->ramp.light_steps > 0 &&
           !ramp_loses_at_random(&facts->ramp) && !facts_queue_stands(facts, &facts->test) &&
           shows_buffer_proof(facts, other) == VARY_COUNT && own_bytes > 0 &&
           own_bytes <= other_bytes &&
           facts_flight_bytes(facts) >= MIN_BUFFER_USE * (double)own_bytes;
}

static bool suspected(const struct facts *facts, enum buffer buffer)
{
    const struct flow_metrics *larger = &facts->with[alone(buffer)];
    /* Linux overshoots a small buffer, so one below what was already in flight shows nothing. */
    const bool was_granted_in_vain =
        (double)buffer_bytes(facts, larger, buffer) > facts_flight_bytes(facts) && larger->known &&
        facts_gain(facts, alone(buffer)) < NO_GAIN &&
        buffer_bytes(facts, larger, buffer) > 2 * buffer_bytes(facts, &facts->test, buffer);
    const enum answer full = shows_buffer_full(facts, buffer);
    if (was_granted_in_vain || full == ANSWER_NO)
        return false;
    if (full == ANSWER_UNKNOWN)
        return only_flows_tell(facts, buffer);
    /* Behind a full queue the window is used up too, but by the queue. */
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    const bool queued =
        facts_queue_stands(facts, &facts->test) && facts->test.queue_ns.value > idle_ns / 2;
    /* Linux overshoots a small send buffer in lumps, which queue at a hop that they do not fill. */
    const bool in_lumps =
        buffer == BUFFER_SEND &&
        (facts->ramp.plateau_repeats || shows_helped(facts, VARY_MORE_FLOWS)) &&
        facts_flight_bytes(facts) > (double)buffer_bytes(facts, &facts->test, buffer);
    return (!queued || in_lumps || shows_helped(facts, alone(buffer))) &&
           !shows_fills(facts, facts->capacity_bits_per_second);
}

static void describe_window(const struct facts *facts, enum buffer buffer, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const uint64_t bytes = buffer_bytes(facts, test, buffer);
    const double rtt_ns = fmax(f64_or(test->rtt_ns, 0), (double)u64_or(facts->idle_rtt_ns, 0));
    const double bdp_bytes = facts_bdp_bytes(facts) / (double)facts->spec->streams;
    if (bytes > 0 && rtt_ns > 0)
        add_evidence(finding, "A buffer of %s moved %s per %s round trip, which makes %s%s.",
                     BYTES(bytes), BYTES(facts_flight_bytes(facts)), TIME(rtt_ns),
                     RATE(test->bits_per_second / (double)facts->spec->streams),
                     facts->spec->streams > 1 ? " a flow" : "");
    if (bdp_bytes > facts_flight_bytes(facts))
        add_evidence(finding, "This link needs %s in flight.", BYTES(bdp_bytes));
    if (buffer == BUFFER_RECEIVE && f64_or(test->window_limited, 0) >= LIMITED_TIME_SHARE)
        add_evidence(finding, "The sender waited for the window %s of the time.",
                     PERCENT(fmin(test->window_limited.value, 1)));
    else if (buffer == BUFFER_RECEIVE && f64_or(test->window_full, 0) >= WINDOW_FULL_SHARE)
        add_evidence(finding, "The window of %s was used up in %s of the samples.",
                     BYTES(test->peer_window_bytes.value), PERCENT(test->window_full.value));
    if (test->window_full.known && !test->window_limited.known)
        add_evidence(finding, "The sending system does not time its limits, so this is inferred "
                              "from sampled windows.");
}

static void describe_proof(const struct facts *facts, enum buffer buffer, enum variation proof,
                           struct finding *finding)
{
    const struct flow_metrics *with = &facts->with[proof];
    const struct end_spec *asked = &with->spec->ends[buffer_end(facts, buffer)];
    const uint64_t asked_bytes =
        u64_or(buffer == BUFFER_SEND ? asked->send_buffer_bytes : asked->receive_buffer_bytes, 0);
    const uint64_t granted_bytes = buffer_bytes(facts, with, buffer);
    if (proof == VARY_MORE_FLOWS)
        add_evidence(finding, "With %s flows, each with its own buffer, the same test ran at %s.",
                     COUNT(with->spec->streams), RATE(with->bits_per_second));
    else
        add_evidence(finding, "With a buffer of %s%s the same test ran at %s.",
                     BYTES(granted_bytes > 0 ? granted_bytes : asked_bytes),
                     proof == VARY_BOTH_BUFFERS ? ", and a larger one at the other end," : "",
                     RATE(with->bits_per_second));
}

/* Beyond a router the cards say little, so there the rates that were seen bound the need. */
static double needed_flight_bytes(const struct facts *facts)
{
    if (!facts_only_cards_tell(facts) && facts_bdp_bytes(facts) > 0)
        return facts_bdp_bytes(facts);
    const double seen = fmax(facts->ramp.top_bits_per_second, facts->best_bits_per_second) /
                        facts->test.wire_bits_per_second;
    const double bytes = facts_flight_bytes(facts) * fmax(2 * seen, UNKNOWN_PATH_FACTOR);
    return facts_bdp_bytes(facts) > 0 ? fmin(bytes, facts_bdp_bytes(facts)) : bytes;
}

/* Half of a buffer goes on bookkeeping, and recovery from a loss takes a second round trip. */
static uint64_t advised_bytes(const struct facts *facts, enum buffer buffer)
{
    const double bdp_bytes = needed_flight_bytes(facts);
    const double needed =
        fmax(bdp_bytes / MIN_BUFFER_USE, 2 * (double)buffer_bytes(facts, &facts->test, buffer));
    uint64_t bytes = MIN_BUFFER_BYTES;
    while ((double)bytes < needed && bytes < SPEC_MAX_BUFFER_BYTES)
        bytes *= 2;
    return bytes;
}

static void advise_on_buffer(const struct facts *facts, enum buffer buffer, struct finding *finding)
{
    const enum end end = buffer_end(facts, buffer);
    const struct end_spec *asked = &facts->spec->ends[end];
    const struct buffer_limits *limits = &facts->result->hosts[end].limits;
    const bool send = buffer == BUFFER_SEND;
    const uint64_t bytes = advised_bytes(facts, buffer);
    if (send ? asked->send_buffer_bytes.known : asked->receive_buffer_bytes.known) {
        add_advice(finding, "Leave the size to the system, or ask for `--buffer %" PRIu64 "K`.",
                   bytes / KIB);
        if (bytes > u64_or(send ? limits->send_max_bytes : limits->receive_max_bytes, UINT64_MAX))
            advise(finding, facts->result, end, send ? REMEDY_SEND_MAX : REMEDY_RECEIVE_MAX, bytes);
        return;
    }
    for (enum end either = END_CLIENT; either <= END_SERVER; either++)
        if (!send && facts->result->hosts[either].limits.window_scaling == ANSWER_NO)
            advise(finding, facts->result, either, REMEDY_WINDOW_SCALING, 0);
    if (!send && limits->receive_autotuning == ANSWER_NO)
        advise(finding, facts->result, end, REMEDY_RECEIVE_AUTOTUNING, 0);
    advise(finding, facts->result, end, send ? REMEDY_SEND_BUFFER : REMEDY_RECEIVE_BUFFER, bytes);
}

static bool limit(const struct facts *facts, enum buffer buffer, struct finding *finding)
{
    if (!facts->tcp_stream)
        return false;
    const enum variation proof = shows_buffer_proof(facts, buffer);
    if (proof == VARY_COUNT && !suspected(facts, buffer))
        return false;
    finding->end = buffer_end(facts, buffer);
    HEADLINE(finding, "The %s on %s limits this test",
             buffer == BUFFER_SEND ? "send buffer" : "receive window",
             host_name(facts, finding->end));
    describe_window(facts, buffer, finding);
    if (proof != VARY_COUNT) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        describe_proof(facts, buffer, proof, finding);
    } else if (shows_helped(facts, VARY_MORE_FLOWS)) {
        describe_proof(facts, buffer, VARY_MORE_FLOWS, finding);
    }
    if (proof == VARY_COUNT && shows_tcp_loses(facts) == ANSWER_YES)
        finding->confidence = CONFIDENCE_POSSIBLE;
    advise_on_buffer(facts, buffer, finding);
    return true;
}

static bool send_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, BUFFER_SEND, finding);
}

static bool receive_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, BUFFER_RECEIVE, finding);
}

/* Some systems refuse a size above their limit, where others cut it down. */
static struct opt_u64 larger_size(const struct facts *facts, enum buffer buffer)
{
    const struct buffer_limits *limits = &facts->result->hosts[buffer_end(facts, buffer)].limits;
    const double bdp_bytes = facts_bdp_bytes(facts) / (double)facts->spec->streams;
    const double wanted = fmax(bdp_bytes > 0 ? 2 * bdp_bytes : (double)UNKNOWN_PATH_BUFFER_BYTES,
                               UNKNOWN_PATH_FACTOR * facts_flight_bytes(facts));
    uint64_t bytes = MIN_BUFFER_BYTES;
    while ((double)bytes < wanted && bytes < MAX_TRIED_BYTES)
        bytes *= 2;
    return known_u64(min_u64(
        bytes,
        u64_or(buffer == BUFFER_SEND ? limits->send_max_bytes : limits->receive_max_bytes, bytes)));
}

static struct experiment_plan plan_larger_buffer(const struct facts *facts,
                                                 enum variation variation)
{
    const char *stage = variation == VARY_SEND_BUFFER      ? "trying a larger send buffer"
                        : variation == VARY_RECEIVE_BUFFER ? "trying a larger receive buffer"
                                                           : "trying larger buffers";
    struct experiment_plan plan = short_trial(facts, CHANGE_LARGER_BUFFER, stage);
    if (variation != VARY_RECEIVE_BUFFER)
        plan.spec.ends[facts->sender].send_buffer_bytes = larger_size(facts, BUFFER_SEND);
    if (variation != VARY_SEND_BUFFER)
        plan.spec.ends[facts->receiver].receive_buffer_bytes = larger_size(facts, BUFFER_RECEIVE);
    return plan;
}

static enum choice choose_buffer(const struct facts *facts, enum buffer buffer,
                                 struct experiment_plan *plan)
{
    const enum variation variation = buffer == BUFFER_SEND ? VARY_SEND_BUFFER : VARY_RECEIVE_BUFFER;
    if (!facts->tcp_stream || facts->tried[variation] || shows_buffer_proven(facts))
        return CHOICE_PASS;
    const struct experiment_plan larger = plan_larger_buffer(facts, variation);
    const struct end_spec *before = &facts->spec->ends[buffer_end(facts, buffer)];
    const struct end_spec *after = &larger.spec.ends[buffer_end(facts, buffer)];
    const bool grows =
        buffer == BUFFER_SEND
            ? after->send_buffer_bytes.value > u64_or(before->send_buffer_bytes, 0)
            : after->receive_buffer_bytes.value > u64_or(before->receive_buffer_bytes, 0);
    return grows ? choose(plan, larger) : CHOICE_PASS;
}

static enum choice choose_suspected_buffer(const struct facts *facts, struct experiment_plan *plan)
{
    /* A window that keeps a queue standing may be all that the path can use. */
    const bool swollen = facts_queue_stands(facts, &facts->test) &&
                         (facts->test.queue_ns.value > (double)u64_or(facts->idle_rtt_ns, 0) ||
                          ceiling_awaits_survey(facts));
    for (enum buffer buffer = BUFFER_SEND; buffer <= BUFFER_RECEIVE; buffer++)
        if (!swollen && shows_buffer_full(facts, buffer) == ANSWER_YES &&
            choose_buffer(facts, buffer, plan) == CHOICE_RUN)
            return CHOICE_RUN;
    const double link = facts->link_bits_per_second;
    const bool cured = link > 0 && facts->best_bits_per_second >= CURED_SHARE * link;
    return shows_buffer_proven(facts) && cured ? CHOICE_SETTLED : CHOICE_PASS;
}

/* Whatever the test's own evidence could not rule out, the smaller buffer first. */
static enum choice choose_any_buffer(const struct facts *facts, struct experiment_plan *plan)
{
    const uint64_t receive_bytes = buffer_bytes(facts, &facts->test, BUFFER_RECEIVE);
    const bool receive_first =
        receive_bytes > 0 && receive_bytes < buffer_bytes(facts, &facts->test, BUFFER_SEND);
    const enum buffer order[] = { receive_first ? BUFFER_RECEIVE : BUFFER_SEND,
                                  receive_first ? BUFFER_SEND : BUFFER_RECEIVE };
    if (shows_fills(facts, facts->capacity_bits_per_second) && shows_policed(facts))
        return CHOICE_SETTLED;
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        const bool ruled_out =
            shows_buffer_full(facts, order[i]) == ANSWER_NO && shows_tcp_loses(facts) == ANSWER_YES;
        if (!ruled_out && choose_buffer(facts, order[i], plan) == CHOICE_RUN)
            return CHOICE_RUN;
    }
    if (!facts->tried[VARY_SEND_BUFFER] || !facts->tried[VARY_RECEIVE_BUFFER] ||
        facts->tried[VARY_BOTH_BUFFERS])
        return CHOICE_PASS;
    return choose(plan, plan_larger_buffer(facts, VARY_BOTH_BUFFERS));
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return shows_buffer_proven(facts) ? CHOICE_SETTLED : CHOICE_PASS;
}

const struct cause_rules send_buffer_rules = {
    .limit = send_limit,
    .experiments = { [TURN_SUSPECTED] = choose_suspected_buffer,
                     [TURN_REVIEW] = settle,
                     [TURN_LAST] = choose_any_buffer },
};
const struct cause_rules receive_window_rules = {
    .limit = receive_limit,
    .transactions = &receive_window_in_transactions,
};
