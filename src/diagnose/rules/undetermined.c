/* What to say when no rule applies: what was ruled out, and what could not be seen. */
#include "diagnose/rule.h"

#define IDLE_DEMAND 0.4 /* a thread that wants a core for less of the time is no suspect */
#define NEGLIGIBLE_TRAFFIC_SHARE 0.05

static void describe_experiments(const struct facts *facts, struct finding *finding)
{
    static const char *const changes[VARY_COUNT] = {
        [VARY_SEND_BUFFER] = "a larger send buffer",
        [VARY_RECEIVE_BUFFER] = "a larger receive buffer",
        [VARY_BOTH_BUFFERS] = "larger buffers at both ends",
        [VARY_MORE_FLOWS] = "more flows",
        [VARY_LARGER_MESSAGES] = "larger messages",
        [VARY_PACED_TCP] = "evenly spaced packets",
    };
    for (size_t i = 0; i < VARY_COUNT; i++)
        if (changes[i] && facts->with[i].known)
            add_evidence(finding, "With %s it ran at %s.", changes[i],
                         RATE(facts->with[i].bits_per_second));
    if (facts->ramp.steps > 0)
        add_evidence(finding, "Paced UDP carried up to %s, and lost %s at lower rates.",
                     RATE(facts->ramp.top_bits_per_second), PERCENT(ramp_loss(&facts->ramp)));
    else if (facts->ramp.attempts > 0)
        add_evidence(finding, "Paced UDP could not be used, so the path itself went untested.");
}

static bool cpu_is_ruled_out(const struct flow_metrics *test, enum end end)
{
    return test->load[end].waiting.known && metrics_demand(test, end) < IDLE_DEMAND &&
           fmax(f64_or(test->load[end].stolen, 0), f64_or(test->load[end].late, 0)) <
               NOTABLE_HOLDUP;
}

static void describe_ruled_out(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const struct {
        const char *name;
        bool ruled_out;
    } causes[] = {
        { "loss", shows_tcp_loses(facts) == ANSWER_NO },
        { "a full queue", test->queue_ns.known && !facts_queue_stands(facts, test) },
        { "the send buffer",
          facts->tcp_stream && shows_buffer_full(facts, BUFFER_SEND) == ANSWER_NO },
        { "the receive window",
          facts->tcp_stream && shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_NO },
        { "the sender's CPU", cpu_is_ruled_out(test, facts->sender) },
        { "the receiver's CPU", cpu_is_ruled_out(test, facts->receiver) },
        { "other traffic from the sender",
          test->other_bits_per_second[facts->sender].known &&
              facts_other_bits_per_second(facts, NULL) <
                  NEGLIGIBLE_TRAFFIC_SHARE * facts_path_bits_per_second(facts) },
    };
    char list[256] = "";
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].ruled_out)
            TEXT_APPEND(list, "%s%s", list[0] ? ", " : "", causes[i].name);
    if (list[0])
        add_evidence(finding, "Ruled out: %s.", list);
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    finding->confidence = CONFIDENCE_POSSIBLE;
    if (facts->nothing_arrived) {
        HEADLINE(finding, "Nothing arrived, and the cause is not known");
        add_evidence(finding, "The control connection works%s.",
                     facts->sizes.vanished_bytes ? ", and smaller packets did not arrive either"
                                                 : "");
        add_advice(finding, "Look for a firewall that drops %s between the hosts.",
                   facts->tcp_stream ? "the data" : "UDP");
        return true;
    }
    HEADLINE(finding, "The evidence does not show what limits this test");
    if (facts->several_routes) {
        add_evidence(
            finding,
            "MPTCP spread the data over several routes, and each may have a limit of its own.");
        add_advice(finding, "Test each route without `--mptcp`, choosing it with `--bind` and the "
                            "server's address on it.");
        return true;
    }
    describe_holdup(facts, finding);
    describe_ruled_out(facts, finding);
    describe_experiments(facts, finding);
    if (!finding->evidence[0])
        add_evidence(finding, "Neither end reported anything that points to a cause.");
    if (facts->result->stock_server)
        add_advice(finding, "Run `netproof serve` on %s, to see that end too.",
                   host_name(facts, END_SERVER));
    if (facts->result->experiment_count == 0)
        add_advice(finding, "A stream test with `netproof test`, without `--no-probe`, runs "
                            "experiments that tell causes apart.");
    else
        add_advice(finding, "Try longer trials with `--time 10`, and the other direction.");
    return true;
}

const struct cause_rules undetermined_rules = {
    .limit = limit,
    .experiments[TURN_LAST] = choose_more_flows,
    .transactions = &undetermined_in_transactions,
};
