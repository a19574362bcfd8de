/* Routers and bonds spread flows over parallel paths by a hash, and some of those paths are bad. */
#include "diagnose/flow_levels.h"
#include "diagnose/loss_split.h"
#include "diagnose/rule.h"
#include "diagnose/timeline.h"

/* Where all flows fare alike, the best split of twelve passes the first once in a thousand runs. */
#define SPLIT_LIKELY 26
#define SPLIT_CERTAIN 45
#define SPLIT_HINTED 8        /* worth a longer look */
#define UDP_LIMIT_LOSS 0.2    /* no TCP fills a path that loses more, so that is a limit on UDP */
#define LIGHT_SHARE 0.7       /* of the most that got through, so that no common queue drops */
#define SAMPLE_DATAGRAMS 3000 /* a flow that loses 1% then loses two or three */
#define WANTED_LOSSES 80      /* enough for SPLIT_CERTAIN when half of the flows are bad */
#define ENOUGH_DATAGRAMS_PER_S 4000
#define MOST_DATAGRAMS_PER_S 12000 /* for a second look, and still few enough for any router */
#define SMALLEST_PAYLOAD_BYTES 100 /* below it, the headers take most of the rate */
enum { LISTED_PORTS = 4, STEADY_BATCHES = 6, MOST_NEW_CONNECTIONS = 5 };

#define ADVICE                                                                                     \
    "Compare the error counters and speeds of each member of the bonds and multipath routes "      \
    "between the hosts, and take the bad one out of service."

/* A few of TCP's timeouts can pass for a split, but hardly do so twice. */
static bool is_split(const struct facts *facts, const struct loss_split *split)
{
    const bool first_of_tcp = split->of_tcp && loss_counts_made(facts, true) < 2;
    return split->likelihood >= (first_of_tcp ? SPLIT_CERTAIN : SPLIT_LIKELY);
}

/* Where UDP cannot tell, connections that each keep to a rate of their own still can. */
static bool describe_connections(const struct facts *facts, struct finding *finding)
{
    const struct result *result = facts->result;
    const double best = facts->test.best_bits_per_second, path = facts_path_bits_per_second(facts);
    const struct flow_metrics *paths = &facts->with[VARY_MANY_PATHS];
    const bool all_lose = f64_or(paths->lost, 0) >= SPLIT_LIKELY &&
                          !facts->bottleneck.udp_restricted &&
                          paths->lost.value < UDP_LIMIT_LOSS * paths->packets;
    size_t slow = 0, fast = 0, changes = 0;
    bool was_slow = false;
    double slowest = best;
    for (size_t i = 0; i < result->trial_count; i++) {
        const struct flow_metrics one =
            metrics_of(result, facts->spec, &result->trials[i], 1, facts->sender);
        if (!one.known)
            continue;
        fast += one.bits_per_second >= HEALTHY_SHARE * best &&
                (path > 0 ? one.wire_bits_per_second >= HEALTHY_SHARE * path
                          : facts_queue_stands(facts, &one));
        const bool is_slow = one.bits_per_second < FILLED_SHARE * best;
        slow += is_slow;
        changes += i > 0 && is_slow != was_slow;
        was_slow = is_slow;
        slowest = fmin(slowest, one.bits_per_second);
    }
    if (!shows_connections_disagree(facts) || all_lose || fast == 0 ||
        slowest > DEGRADED_SHARE * best || fast + slow < result->trial_count)
        return false;
    /* A single change may as well be one in time. */
    finding->confidence = changes >= 2 ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "Some connections seem to take a bad path: %zu of %zu were slow", slow,
             slow + fast);
    add_evidence(finding,
                 "The others filled the path at %s, and the slowest got %s. A fault that comes and "
                 "goes looks the same, but would also strike within a connection: try `--time 30`.",
                 RATE(best), RATE(slowest));
    add_advice(finding, ADVICE);
    return true;
}

/* A capacity that changes in time would also have changed within the test's longest flow. */
static bool each_flow_is_steady(const struct facts *facts)
{
    const struct trial *const lasting = lasting_trial_of(facts->result);
    struct arrivals timeline;
    if (!timeline_of(lasting ? lasting : facts->test.last, facts->receiver, &timeline))
        return false;
    const struct batches batches = series_batches(&timeline.bits, timeline.window, STEADY_BATCHES);
    return batches.max <= LARGE_GAIN * batches.min;
}

static bool describe_levels(const struct facts *facts, struct finding *finding)
{
    const struct flow_levels levels = flow_levels_of(facts);
    if (!levels.differ || !each_flow_is_steady(facts))
        return false;
    HEADLINE(finding, "Some flows take a path that carries only %s",
             RATE(levels.low_bits_per_second));
    add_evidence(
        finding,
        "Of flows that differed only in their port, %zu queued at that rate and %zu got up to %s.",
        levels.slow_flows, levels.fast_flows, RATE(levels.high_bits_per_second));
    if (!levels.alternate) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(finding, "One change of the path in time looks the same: run the test again.");
    }
    add_advice(finding, ADVICE);
    return true;
}

static bool describe(const struct facts *facts, struct finding *finding)
{
    const struct loss_split split = loss_split_of(facts);
    if (!is_split(facts, &split))
        return describe_levels(facts, finding) || describe_connections(facts, finding);
    /* A drop-tail queue or a policer that overflows can single out paced flows by their timing. */
    if (split.likelihood >= SPLIT_CERTAIN && !facts->ramp.plateau_repeats && !split.of_tcp)
        finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "Some flows take a bad path: %zu of %zu did", split.bad_count, split.count);
    const char *const transport = split.of_tcp ? "TCP" : "UDP";
    add_evidence(finding,
                 "Of %s flows that differed only in their port, those lost %s and the others %s.",
                 transport, PERCENT(split.bad.lost / split.bad.sent),
                 PERCENT(split.good.lost / split.good.sent));
    char ports[64] = "";
    for (size_t i = 0; i < split.bad_count && i < LISTED_PORTS && split.flows[i].port.known; i++)
        TEXT_APPEND(ports, "%s%.0f", i > 0 ? ", " : "", (double)split.flows[i].port.value);
    if (ports[0])
        add_evidence(finding, "%s ports on %s that show it: %s.", transport,
                     host_name(facts, END_CLIENT), ports);
    add_advice(finding, ADVICE);
    return true;
}

/* Whether UDP can count each flow's losses, and no firewall has a limit on it that hides them. */
static bool udp_can_count(const struct facts *facts)
{
    if (facts->ramp.blocked || facts->result->stock_server || facts->tried[VARY_MANY_TCP_PATHS])
        return false;
    const bool limited = facts->tcp_stream &&
                         f64_or(metrics_loss(&facts->with[VARY_MANY_PATHS]), 0) >=
                             UDP_LIMIT_LOSS + f64_or(metrics_loss(&facts->test), 0) &&
                         loss_split_of(facts).likelihood < SPLIT_HINTED;
    return !limited;
}

static bool tcp_can_count(const struct facts *facts)
{
    return facts->tcp_stream && facts->test.lost.known && !facts->test.lost_is_inferred &&
           facts->spec->direction != DIRECTION_BOTH && facts_sender_is_netproof(facts);
}

static struct experiment_plan plan_many_paths(const struct facts *facts, double packets)
{
    const double tcp = fmax(facts->best_bits_per_second,
                            facts->test.best_bits_per_second / facts->test.efficiency);
    const double most =
        facts->ramp.plateau_repeats && !facts->ramp.erratic && !shows_connections_disagree(facts)
            ? facts->ramp.plateau_bits_per_second
            : fmax(facts->ramp.top_bits_per_second, tcp);
    const bool by_udp = udp_can_count(facts);
    /* What several flows got together may be more than a limit on each would leave twelve. */
    const double as_test_flows = PATH_FLOWS * facts->test.best_bits_per_second /
                                 facts->test.efficiency / (double)facts->spec->streams;
    const double rate = LIGHT_SHARE * fmin(by_udp ? most : fmin(most, as_test_flows),
                                           udp_limit_bits_per_second(facts));
    const double per_second = facts->tried[by_udp ? VARY_MANY_PATHS : VARY_MANY_TCP_PATHS]
                                  ? MOST_DATAGRAMS_PER_S
                                  : ENOUGH_DATAGRAMS_PER_S;
    /* On a slow path smaller datagrams give more losses to count, and never fewer. */
    const uint64_t payload_bytes =
        facts->bottleneck.unit == PLATEAU_OF_PACKETS || !facts->tcp_stream
            ? UINT64_MAX
            : max_u64(round_u64(rate / 8 / per_second), SMALLEST_PAYLOAD_BYTES);
    struct experiment_plan plan =
        by_udp ? plan_smaller_udp(facts, facts->sender, rate, packets, payload_bytes)
               : plan_light_tcp(facts, rate, packets, payload_bytes);
    plan.spec.streams = PATH_FLOWS;
    plan.change = CHANGE_MANY_PATHS;
    plan.stage = "trying many source ports";
    return plan;
}

/* Two rates were seen, and more connections can show that it is the port and not the time. */
static enum choice choose_new_connection(const struct facts *facts, struct experiment_plan *plan)
{
    const struct flow_levels levels = flow_levels_of(facts);
    if (!(levels.differ || shows_connections_disagree(facts)) || !each_flow_is_steady(facts) ||
        ramp_loses_at_random(&facts->ramp))
        return CHOICE_PASS;
    if (levels.alternate)
        return CHOICE_SETTLED;
    return facts_attempts(facts, CHANGE_NEW_CONNECTION) < MOST_NEW_CONNECTIONS
               ? choose(plan, short_trial(facts, CHANGE_NEW_CONNECTION, "trying a new connection"))
               : CHOICE_PASS;
}

/* The experiment that counts each flow's losses, or VARY_COUNT if neither transport can. */
static enum variation counting_variation(const struct facts *facts)
{
    return udp_can_count(facts)   ? VARY_MANY_PATHS
           : tcp_can_count(facts) ? VARY_MANY_TCP_PATHS
                                  : VARY_COUNT;
}

static enum choice choose_many_paths(const struct facts *facts, struct experiment_plan *plan)
{
    const struct loss_split split = loss_split_of(facts);
    const enum variation variation = counting_variation(facts);
    if (is_split(facts, &split))
        return CHOICE_SETTLED;
    if (variation == VARY_COUNT)
        return choose_new_connection(facts, plan);
    if (facts->tried[variation]) {
        if (split.likelihood < SPLIT_HINTED || loss_counts_made(facts, split.of_tcp) > 1)
            return choose_new_connection(facts, plan);
        return choose(plan, plan_many_paths(facts, WANTED_LOSSES / split.bad.lost *
                                                       facts->with[variation].packets));
    }
    const bool loses = facts->ramp.light_lost >= MIN_LOST_DATAGRAMS ||
                       (shows_tcp_loses(facts) == ANSWER_YES && !shows_plateau_binds(facts));
    if (!(loses || facts->ramp.erratic || shows_connections_disagree(facts)))
        return choose_new_connection(facts, plan);
    /* One lossy flow shows little of the room that there is for twelve. */
    if (variation == VARY_MANY_TCP_PATHS && !shows_connections_disagree(facts) &&
        choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    const double loss = fmax(ramp_loss(&facts->ramp), f64_or(metrics_loss(&facts->test), 0) / 2);
    return choose(plan, plan_many_paths(facts, WANTED_LOSSES / fmax(loss, NOTABLE_LOSS)));
}

/* A few connections can all be lucky, so beyond a LAN more ports are always tried. */
static enum choice choose_if_healthy(const struct facts *facts, struct experiment_plan *plan)
{
    const enum variation variation = counting_variation(facts);
    if (!facts->tcp_stream)
        return CHOICE_PASS;
    if ((variation != VARY_COUNT && facts->tried[variation]) || shows_connections_disagree(facts) ||
        facts->ramp.erratic || facts->ramp.light_lost >= MIN_LOST_DATAGRAMS)
        return choose_many_paths(facts, plan);
    const bool on_a_lan = !facts->routed && u64_or(facts->idle_rtt_ns, 0) <= LAN_RTT_NS;
    return on_a_lan || variation == VARY_COUNT
               ? CHOICE_PASS
               : choose(plan, plan_many_paths(facts, SAMPLE_DATAGRAMS));
}

/* Each step of the survey is a new flow, so this must be known first where one connection was fast.
 * Where only the steps were, several TCP flows at once show whether any of them can be. */
static enum choice choose_if_suspected(const struct facts *facts, struct experiment_plan *plan)
{
    if (flow_levels_of(facts).only_udp_is_fast && each_flow_is_steady(facts) &&
        choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    const bool one_was_full = facts->test.best_bits_per_second / facts->test.efficiency >=
                                  HEALTHY_SHARE * facts->link_bits_per_second &&
                              facts->link_source != CEILING_UNKNOWN;
    const struct connection_spread spread = connection_spread_of(facts->result, facts->receiver);
    const bool far_apart = spread.fastest_bits_per_second > 2 * spread.slowest_bits_per_second;
    return facts->tcp_stream && shows_connections_disagree(facts) && (one_was_full || far_apart)
               ? choose_many_paths(facts, plan)
               : CHOICE_PASS;
}

const struct cause_rules bad_path_rules = {
    .limit = describe,
    .warning = describe,
    .experiments = { [TURN_SUSPECTED] = choose_if_suspected,
                     [TURN_RIVALS] = choose_many_paths,
                     [TURN_HEALTHY] = choose_if_healthy },
};
