/* The handshake did not agree on window scaling, selective acknowledgements or timestamps. */
#include <string.h>

#include "diagnose/rule.h"

#define WINDOW_USED_SHARE 0.7 /* the rest is lost to whole segments and delayed ACKs */

enum handshake_option { OPTION_SCALING, OPTION_SACK, OPTION_TIMESTAMPS, OPTION_COUNT };

static const struct {
    const char *name;
    const char *cost;
    enum remedy remedy;
} options[OPTION_COUNT] = {
    [OPTION_SCALING] = { "window scaling", "a flow moves at most 64 KiB in a round trip",
                         REMEDY_WINDOW_SCALING },
    [OPTION_SACK] = { "selective acknowledgements",
                      "each lost segment takes a round trip to repair", REMEDY_SACK },
    [OPTION_TIMESTAMPS] = { "timestamps", "TCP cannot time a segment that it has sent again",
                            REMEDY_TIMESTAMPS },
};

static enum answer offered_by(const struct facts *facts, enum end end, enum handshake_option option)
{
    const struct buffer_limits *limits = &facts->result->hosts[end].limits;
    const enum answer settings[OPTION_COUNT] = { limits->window_scaling, limits->sack,
                                                 limits->timestamps };
    return settings[option];
}

static enum answer agreed_at(const struct facts *facts, enum end end, enum handshake_option option)
{
    const struct tcp_state *tcp = &facts->test.last->ends[end].tcp;
    const enum answer agreed[OPTION_COUNT] = { tcp->window_scaling, tcp->sack, tcp->timestamps };
    return agreed[option];
}

/* A proxy can give each end a different handshake, so either end's word counts. */
static bool is_missing(const struct facts *facts, enum handshake_option option)
{
    if (!facts->tcp_stream || !transports[facts->spec->transport].tcp || !facts->test.known)
        return false;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const enum answer agreed = agreed_at(facts, end, option);
        if ((agreed == ANSWER_UNKNOWN ? offered_by(facts, end, option) : agreed) == ANSWER_NO)
            return true;
    }
    return false;
}

static void advise_on_boxes(const char *opening, struct finding *finding)
{
    if (!strstr(finding->advice, "firewall"))
        add_advice(finding, "%s TCP options through the firewall, proxy or load balancer.",
                   opening);
}

/* Returns the one end that has it switched off, else END_PATH. */
static enum end describe_origin(const struct facts *facts, enum handshake_option option,
                                struct finding *finding)
{
    const enum answer client = offered_by(facts, END_CLIENT, option);
    const enum answer server = offered_by(facts, END_SERVER, option);
    const char *name = options[option].name;
    if (client == ANSWER_YES && server == ANSWER_YES) {
        add_evidence(finding, "Both hosts offer %s, so a box between them removes the option.",
                     name);
        advise_on_boxes("Let", finding);
        return END_PATH;
    }
    const enum answer suspect =
        client == ANSWER_NO || server == ANSWER_NO ? ANSWER_NO : ANSWER_UNKNOWN;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (offered_by(facts, end, option) != suspect)
            continue;
        if (suspect == ANSWER_NO)
            add_evidence(finding, "%s has %s switched off.", host_name(facts, end), name);
        else
            add_evidence(finding,
                         "%s does not say whether it offers %s; if it does, a box between "
                         "the hosts removes the option.",
                         host_name(facts, end), name);
        advise(finding, facts->result, end, options[option].remedy, 0);
    }
    if (suspect == ANSWER_UNKNOWN)
        advise_on_boxes("If it is on already, let", finding);
    if (suspect != ANSWER_NO || client == server)
        return END_PATH;
    return client == ANSWER_NO ? END_CLIENT : END_SERVER;
}

/* Says of each missing option what it costs and who removed it. The first sets the finding's end.
 */
static bool describe_missing(const struct facts *facts, struct finding *finding)
{
    bool any = false;
    for (enum handshake_option option = 0; option < OPTION_COUNT; option++) {
        if (!is_missing(facts, option))
            continue;
        add_evidence(finding, "Without %s %s.", options[option].name, options[option].cost);
        const enum end end = describe_origin(facts, option, finding);
        if (!any) {
            finding->end = end;
            HEADLINE(finding, "TCP runs without %s", options[option].name);
        }
        any = true;
    }
    return any;
}

/* A window also fills when it waits in the queue of a slow hop, but then more flows gain nothing.
 */
static bool unscaled_window_binds(const struct facts *facts)
{
    const double used_bytes = WINDOW_USED_SHARE * UNSCALED_WINDOW_BYTES;
    return is_missing(facts, OPTION_SCALING) && facts_flight_bytes(facts) >= used_bytes &&
           facts_flight_bytes(facts) < 2 * UNSCALED_WINDOW_BYTES &&
           (!facts->with[VARY_MORE_FLOWS].known || shows_helped(facts, VARY_MORE_FLOWS));
}

/* More flows also gain against loss and a small send buffer, which leave the window unused. */
static bool is_proven(const struct facts *facts)
{
    return unscaled_window_binds(facts) && facts->with[VARY_MORE_FLOWS].known &&
           shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_YES &&
           shows_tcp_loses(facts) != ANSWER_YES;
}

/* Where neither end reports the handshake. No buffer lifts such a window, and each flow has its
 * own. A limit on each flow would hold UDP too. */
static bool describe_unreported_handshake(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *const flows = &facts->with[VARY_MORE_FLOWS];
    const struct flow_metrics *const larger = &facts->with[VARY_BOTH_BUFFERS];
    const double flight_bytes = facts_flight_bytes(facts);
    if (!facts->tcp_stream || !transports[facts->spec->transport].tcp ||
        agreed_at(facts, END_CLIENT, OPTION_SCALING) != ANSWER_UNKNOWN ||
        agreed_at(facts, END_SERVER, OPTION_SCALING) != ANSWER_UNKNOWN)
        return false;
    const double smaller_buffer_bytes = (double)min_u64(
        buffer_bytes(facts, larger, BUFFER_SEND), buffer_bytes(facts, larger, BUFFER_RECEIVE));
    const bool buffers_had_room = MIN_BUFFER_USE * smaller_buffer_bytes > UNSCALED_WINDOW_BYTES &&
                                  facts_gain(facts, VARY_BOTH_BUFFERS) < CLEAR_GAIN;
    const bool moves_one_window =
        flight_bytes >= WINDOW_USED_SHARE * UNSCALED_WINDOW_BYTES &&
        flight_bytes <= NO_GAIN * UNSCALED_WINDOW_BYTES &&
        facts->test.best_bits_per_second <= STEADY_SPREAD * facts->test.bits_per_second;
    const bool path_has_room =
        facts_gain(facts, VARY_MORE_FLOWS) >= LARGE_GAIN && !ramp_loses_at_random(&facts->ramp) &&
        facts->ramp.top_bits_per_second >= LARGE_GAIN * facts->test.wire_bits_per_second;
    if (!moves_one_window || !buffers_had_room || !path_has_room)
        return false;
    HEADLINE(finding, "TCP seems to run without window scaling, which limits this test");
    add_evidence(finding,
                 "Each flow moved %s in a round trip, and without window scaling 64 KiB is the "
                 "most. With larger buffers the test ran at %s, and with %s flows at %s. Neither "
                 "host reports what its handshake agreed on.",
                 BYTES(flight_bytes), RATE(larger->bits_per_second), COUNT(flows->spec->streams),
                 RATE(flows->bits_per_second));
    add_advice(finding, "Capture a handshake at both ends, and see where the window scale option "
                        "goes missing.");
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    if (!unscaled_window_binds(facts))
        return facts->test.known && describe_unreported_handshake(facts, finding);
    add_evidence(finding, "Each flow moved %s in a round trip of %s.",
                 BYTES(facts_flight_bytes(facts)),
                 TIME(fmax(f64_or(facts->test.rtt_ns, 0), (double)u64_or(facts->idle_rtt_ns, 0))));
    describe_missing(facts, finding);
    TEXT_APPEND(finding->headline, ", which limits this test");
    if (flows->known)
        add_evidence(finding, "With %s flows, each with its own window, the same test ran at %s.",
                     COUNT(flows->spec->streams), RATE(flows->bits_per_second));
    if (is_proven(facts))
        finding->confidence = CONFIDENCE_CONFIRMED;
    else if (!flows->known && facts_queue_stands(facts, &facts->test))
        finding->confidence = CONFIDENCE_POSSIBLE;
    return true;
}

/* No larger buffer can help, so only more flows can show what the path has left. */
static enum choice choose_for_window(const struct facts *facts, struct experiment_plan *plan)
{
    if (is_proven(facts) && facts->link_source != CEILING_UNKNOWN && !facts->routed)
        return CHOICE_SETTLED;
    return unscaled_window_binds(facts) ? choose_more_flows(facts, plan) : CHOICE_PASS;
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return is_proven(facts) ? CHOICE_SETTLED : CHOICE_PASS;
}

const struct cause_rules tcp_options_rules = {
    .limit = limit,
    .warning = describe_missing,
    .experiments = { [TURN_SUSPECTED] = choose_for_window, [TURN_REVIEW] = settle },
};
