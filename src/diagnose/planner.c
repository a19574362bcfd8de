#include "diagnose/planner.h"

#include "diagnose/experiment_specs.h"
#include "diagnose/symptoms.h"

#define MIN_UDP_BITS_PER_SECOND 100e3
/* With no ceiling, a rate this high and a busy thread mean that there is no wire to find. */
#define BUSY_DEMAND 0.15
#define BEYOND_WIRES_BITS_PER_SECOND 3e9

enum {
    MIN_PACKET_BYTES = 576,
    MAX_SIZE_ATTEMPTS = 16,
    MAX_RAMP_STEPS = 11,
    MAX_OVERLOADS = 4,
    MAX_FLOWS_TO_MULTIPLY = 32,
    STEP_DATAGRAMS = 200,
};

/* What a chooser made of the facts. */
enum choice { CHOICE_PASS, CHOICE_RUN, CHOICE_SETTLED };

typedef enum choice chooser(const struct facts *facts, struct experiment_plan *plan);

static enum choice run(struct experiment_plan *plan, struct experiment_plan chosen)
{
    *plan = chosen;
    return CHOICE_RUN;
}

static enum choice choose_packet_size(const struct facts *facts, struct experiment_plan *plan)
{
    const struct size_search *sizes = &facts->sizes;
    if (!facts->nothing_arrived)
        return CHOICE_PASS;
    const uint64_t too_large = sizes->vanished_bytes
                                   ? sizes->vanished_bytes
                                   : packet_cost_of(&facts->test.framing).ip_bytes;
    const uint64_t next =
        sizes->passed_bytes ? (sizes->passed_bytes + too_large) / 2 : MIN_PACKET_BYTES;
    if (sizes->refused || sizes->attempts >= MAX_SIZE_ATTEMPTS || next <= sizes->passed_bytes ||
        next >= too_large)
        return CHOICE_SETTLED;
    return run(plan, plan_smaller_packets(facts, next));
}

static enum choice settle_on_reports(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    const bool explained = shows_reaches_asked_rate(facts) || shows_shares_the_link(facts) ||
                           shows_known_limit_at(facts, facts->test.wire_bits_per_second);
    return explained ? CHOICE_SETTLED : CHOICE_PASS;
}

static enum choice choose_larger_messages(const struct facts *facts, struct experiment_plan *plan)
{
    if (!shows_small_writes(facts) || !facts->tcp_stream)
        return CHOICE_PASS;
    if (!facts->tried[VARY_LARGER_MESSAGES])
        return run(plan, plan_larger_messages(facts));
    return facts_gain(facts, VARY_LARGER_MESSAGES) >= 3 ||
                   (shows_helped(facts, VARY_LARGER_MESSAGES) &&
                    shows_tcp_loses(facts) != ANSWER_YES)
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

static enum choice choose_more_flows(const struct facts *facts, struct experiment_plan *plan)
{
    if (!facts->tcp_stream || facts->tried[VARY_MORE_FLOWS] ||
        facts->spec->streams > MAX_FLOWS_TO_MULTIPLY)
        return CHOICE_PASS;
    return run(plan, plan_more_flows(facts));
}

static bool hosts_are_the_path(const struct facts *facts, const struct flow_metrics *metrics)
{
    const double demand =
        fmax(metrics_demand(metrics, END_CLIENT), metrics_demand(metrics, END_SERVER));
    return facts->link_source == CEILING_UNKNOWN && demand >= BUSY_DEMAND &&
           metrics->wire_bits_per_second >= BEYOND_WIRES_BITS_PER_SECOND;
}

static enum choice choose_for_cpu(const struct facts *facts, struct experiment_plan *plan)
{
    if (facts->result->hosts[END_CLIENT].link.kind == LINK_LOOPBACK ||
        hosts_are_the_path(facts, &facts->test))
        return CHOICE_SETTLED;
    if (shows_cpu_bound(facts) == END_PATH)
        return CHOICE_PASS;
    const bool has_ceiling = facts->link_source != CEILING_UNKNOWN;
    return has_ceiling && choose_more_flows(facts, plan) == CHOICE_RUN ? CHOICE_RUN
                                                                       : CHOICE_SETTLED;
}

static enum choice choose_return_path(const struct facts *facts, struct experiment_plan *plan)
{
    const struct udp_ramp *back = &facts->return_ramp;
    if (shows_return_too_narrow(facts))
        return CHOICE_SETTLED;
    if (!shows_return_queue(facts) || back->blocked || back->overflow != OVERFLOW_NONE_SEEN)
        return CHOICE_PASS;
    /* It starts from what the test's own acknowledgements took, lest a narrow way be swamped. */
    const double used =
        acknowledgement_load(&facts->test.framing) * facts->test.wire_bits_per_second;
    const double most = 2.5 * acknowledgement_bits_per_second(facts);
    if (back->top_asked_bits_per_second >= 0.99 * most || back->attempts >= 4)
        return CHOICE_PASS;
    const double rate =
        fmin(fmax(fmax(used, MIN_UDP_BITS_PER_SECOND), 3 * back->top_asked_bits_per_second), most);
    return run(plan, plan_paced_udp(facts, facts->receiver, rate, 20));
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
    return grows ? run(plan, larger) : CHOICE_PASS;
}

static enum choice choose_both_buffers(const struct facts *facts, struct experiment_plan *plan)
{
    if (!facts->tried[VARY_SEND_BUFFER] || !facts->tried[VARY_RECEIVE_BUFFER] ||
        facts->tried[VARY_BOTH_BUFFERS] || shows_buffer_proven(facts))
        return CHOICE_PASS;
    return run(plan, plan_larger_buffer(facts, VARY_BOTH_BUFFERS));
}

static enum choice choose_suspected_buffer(const struct facts *facts, struct experiment_plan *plan)
{
    const bool swollen = facts_queue_stands(facts, &facts->test) &&
                         facts->test.queue_ns.value > (double)u64_or(facts->idle_rtt_ns, 0);
    for (enum buffer buffer = BUFFER_SEND; buffer <= BUFFER_RECEIVE; buffer++)
        if (!swollen && shows_buffer_full(facts, buffer) == ANSWER_YES &&
            choose_buffer(facts, buffer, plan) == CHOICE_RUN)
            return CHOICE_RUN;
    const double link = facts->link_bits_per_second;
    const bool cured = link > 0 && facts->best_bits_per_second >= 0.85 * link;
    return shows_buffer_proven(facts) && cured ? CHOICE_SETTLED : CHOICE_PASS;
}

/* The most that UDP may be sent at: just under the link, and no more than the user allowed. */
static double udp_limit(const struct facts *facts)
{
    const double link =
        facts->link_source == CEILING_UNKNOWN ? INFINITY : 0.98 * facts->link_bits_per_second;
    const double asked = facts->asked_bits_per_second / facts->test.efficiency;
    return asked > 0 ? fmin(link, asked) : link;
}

/* Once the path has overflowed: one step just below that rate, and a second one above it. */
static double step_around_capacity(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double capacity = ramp->capacity_bits_per_second;
    if (!ramp->plateau_repeats && ramp->overloads < MAX_OVERLOADS) {
        const double far = fmin(2 * capacity, udp_limit(facts));
        return ramp->top_asked_bits_per_second < 0.8 * far
                   ? far
                   : fmin((1.2 + 0.2 * (double)ramp->overloads) * capacity, udp_limit(facts));
    }
    const bool known_below =
        ramp->light_steps >= 2 ||
        (ramp->light_steps == 1 && ramp->light_lost == 0 && shows_fills(facts, capacity));
    return known_below ? 0 : 0.75 * capacity;
}

static double next_step(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double best = fmax(facts->best_bits_per_second, MIN_UDP_BITS_PER_SECOND);
    if (ramp->blocked || ramp->host_bound || ramp->attempts >= MAX_RAMP_STEPS)
        return 0;
    if (ramp->overloads > 0)
        return step_around_capacity(facts);
    if (ramp->attempts == 0)
        return fmin(0.6 * best, udp_limit(facts));
    const double top = ramp->top_asked_bits_per_second;
    const bool near =
        facts_queue_stands(facts, &facts->test) || facts->link_source == CEILING_UNKNOWN;
    const double next = top < best ? (near ? 1.5 : 2.5) * best : 3 * top;
    /* With no link to stop at, a sender that cannot keep its pace is the end. */
    const bool outrun =
        facts->link_source == CEILING_UNKNOWN && top > 6 * ramp->top_bits_per_second;
    return top >= 0.99 * udp_limit(facts) || outrun ? 0 : fmin(next, udp_limit(facts));
}

static enum choice choose_ramp_step(const struct facts *facts, struct experiment_plan *plan)
{
    for (size_t i = 0; i < VARY_COUNT; i++)
        if (hosts_are_the_path(facts, &facts->with[i]))
            return CHOICE_SETTLED;
    const double rate = next_step(facts);
    return rate > 0 ? run(plan, plan_paced_udp(facts, facts->sender, rate,
                                               rate < 1e6 ? 20 : STEP_DATAGRAMS))
                    : CHOICE_PASS;
}

static enum choice settle_on_path(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    const bool filled =
        facts->ramp.overflow == OVERFLOW_QUEUED &&
        shows_fills(facts, facts->capacity_bits_per_second) &&
        facts->test.wire_bits_per_second >= HEALTHY_SHARE * facts->capacity_bits_per_second;
    return filled || shows_buffer_proven(facts) || shows_collides(facts) ? CHOICE_SETTLED
                                                                         : CHOICE_PASS;
}

static double room_bits_per_second(const struct facts *facts)
{
    return fmin(facts->ramp.top_bits_per_second, udp_limit(facts));
}

/* Above half of the wire's time each way, frames must overlap. */
static enum choice choose_both_ways(const struct facts *facts, struct experiment_plan *plan)
{
    const bool may_lose = facts->tcp_stream ? shows_tcp_loses(facts) != ANSWER_NO
                                            : facts->spec->direction == DIRECTION_BOTH;
    if (facts->ramp.light_steps == 0 || shows_policed(facts) ||
        !(may_lose || shows_half_duplex(facts) || shows_return_jammed(facts)))
        return CHOICE_PASS;
    const double rate = 0.6 * room_bits_per_second(facts);
    if (!facts->tried[VARY_BOTH_WAYS])
        return run(plan, plan_both_ways(facts, rate));
    /* Loss on the way back alone may be that way's own, so it is measured by itself too. */
    const struct udp_ramp *back = &facts->return_ramp;
    const bool only_back_loses =
        f64_or(metrics_loss(&facts->both_ways_back), 0) > 0.03 + 3 * ramp_loss(&facts->ramp);
    if (only_back_loses && back->attempts < 2 && !back->blocked && back->overloads == 0)
        return run(plan, plan_paced_udp(facts, facts->receiver, back->attempts ? 1.3 * rate : rate,
                                        STEP_DATAGRAMS));
    return CHOICE_PASS;
}

/* Rare loss slows a long path, and takes many datagrams to count. */
static enum choice choose_loss_count(const struct facts *facts, struct experiment_plan *plan)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (ramp_loses_at_random(&facts->ramp))
        return shows_tcp_loses(facts) == ANSWER_YES ? CHOICE_SETTLED : CHOICE_PASS;
    const bool hinted = shows_tcp_loses(facts) == ANSWER_YES ||
                        (shows_tcp_loses(facts) == ANSWER_UNKNOWN && ramp->light_lost > 0);
    const double loss = fmax(f64_or(metrics_loss(&facts->test), ramp_loss(ramp)), 1e-6);
    const double wanted = 12 / loss - ramp->light_packets;
    if (!hinted || ramp->steps == 0 || ramp->blocked || shows_policed(facts) ||
        (wanted < (double)STEP_DATAGRAMS && ramp->light_steps >= 2) ||
        ramp->light_steps >= (ramp->light_lost > 0 ? 6 : 4) || ramp->attempts > MAX_RAMP_STEPS)
        return CHOICE_PASS;
    return run(plan,
               plan_paced_udp(facts, facts->sender, 0.8 * room_bits_per_second(facts), wanted));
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
    return CHOICE_PASS;
}

/* Cheap and decisive questions come first. Each chooser passes once it has had its answer. */
static chooser *const choosers[] = {
    choose_packet_size, settle_on_reports,       choose_larger_messages, choose_for_cpu,
    choose_return_path, choose_suspected_buffer, choose_ramp_step,       settle_on_path,
    choose_both_ways,   choose_loss_count,       choose_any_buffer,      choose_both_buffers,
    choose_more_flows,
};

bool experiment_choose(const struct result *result, struct experiment_plan *plan)
{
    const enum verdict verdict = result->summary.verdict;
    if (result->spec.pattern != PATTERN_STREAM || verdict == VERDICT_IMPLAUSIBLE)
        return false;
    const struct facts facts = facts_of(result);
    if (!facts.test.known)
        return false;
    /* An estimate that makes the result healthy is still seen through to its end. */
    if (verdict == VERDICT_HEALTHY)
        return result->summary.ceiling.source == CEILING_ESTIMATED && facts.ramp.overloads > 0 &&
               choose_ramp_step(&facts, plan) == CHOICE_RUN;
    for (size_t i = 0; i < COUNT_OF(choosers); i++) {
        const enum choice choice = choosers[i](&facts, plan);
        if (choice != CHOICE_PASS)
            return choice == CHOICE_RUN;
    }
    return false;
}
