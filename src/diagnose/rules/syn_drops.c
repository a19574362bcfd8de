/* Something turns new connections away, and each then waits a second or more to try again. */
#include "diagnose/transaction_rules.h"

#define TELLING_HANDSHAKES 5 /* plain loss hardly takes so many SYNs in a row and nothing else */
#define LOWER_RATE_SHARE                                                                           \
    0.8 /* of the mean that got through, which any limit on the rate allows                        \
         */
/* The drops that chance alone would bring at that rate: as many as are sought, and as will do. */
#define WANTED_DROPS 3
#define MIN_EXPECTED_DROPS 2

static void describe_waits(const struct transaction_facts *known, struct finding *finding)
{
    add_evidence(finding,
                 "%s of %s connections waited 1 s or more for their handshake to be tried again, "
                 "which took %s of the time.",
                 COUNT(known->handshakes.count),
                 COUNT(fmax(known->test.completed, known->handshakes.count)),
                 PERCENT(known->handshakes.cost));
}

static bool blame_ports(const struct facts *facts, const struct transaction_facts *known,
                        struct finding *finding)
{
    finding->end = END_CLIENT;
    HEADLINE(finding, "%s runs out of local ports", host_name(facts, END_CLIENT));
    add_evidence(finding, "%s of %s connections had to wait for a free port.",
                 COUNT(known->test.port_shortages),
                 COUNT(fmax(known->test.completed, known->test.port_shortages)));
    add_advice(finding, "Widen the range of local ports, or keep connections open for longer.");
    advise(finding, facts->result, END_CLIENT, REMEDY_SHOW_PORT_RANGE, 0);
    return true;
}

static void blame_accept_queue(const struct facts *facts, const struct transaction_facts *known,
                               struct finding *finding)
{
    finding->end = END_SERVER;
    HEADLINE(finding, "The accept queue on %s overflows", host_name(facts, END_SERVER));
    describe_waits(known, finding);
    add_evidence(finding, "That host counted %s at a full accept queue.",
                 format_plural(known->test.ends[END_SERVER].listen_overflows.value, "drop").text);
    add_advice(finding, "Let the queue hold at least the %s connections that arrive at once.",
               COUNT(known->in_flight));
    advise(finding, facts->result, END_SERVER, REMEDY_SHOW_ACCEPT_QUEUE, 0);
}

static void blame_conntrack(const struct facts *facts, const struct transaction_facts *known,
                            struct finding *finding)
{
    finding->end = end_with_full_conntrack(known);
    HEADLINE(finding, "The table that tracks connections for %s is full",
             host_name(facts, finding->end));
    describe_waits(known, finding);
    const struct end_counts *counts = &known->test.ends[finding->end];
    if (u64_or(counts->allowance_drops, 0) > u64_or(counts->conntrack_drops, 0)) {
        add_evidence(finding, "Its cloud provider counted %s above the machine's allowance.",
                     format_plural(counts->allowance_drops.value, "drop").text);
        add_advice(finding, "Choose a larger machine, or rules that need no tracking.");
        return;
    }
    add_evidence(finding, "That host counted %s for want of room in it.",
                 format_plural(counts->conntrack_drops.value, "drop").text);
    add_advice(finding, "Enlarge the table, or exempt this traffic from tracking.");
    advise(finding, facts->result, finding->end, REMEDY_SHOW_CONNTRACK, 0);
}

/* Returns whether an even, lower rate did away with drops that chance would have brought. */
static bool describe_lower_rate(const struct facts *facts, const struct transaction_facts *known,
                                struct finding *finding)
{
    const struct transaction_metrics slower =
        transaction_metrics_with(facts->result, CHANGE_LOWER_RATE);
    if (slower.latency.count == 0)
        return false;
    const bool none = (double)slower.latency.max_ns < SYN_TIMEOUT_NS / 2 + known->allowed_ns &&
                      u64_or(slower.ends[END_CLIENT].syn_retransmissions, 0) == 0;
    add_evidence(finding, "At an even %s a second, %s.", COUNT(slower.per_second),
                 none ? "none had to wait" : "some still had to wait");
    return none &&
           slower.completed * known->handshakes.count >= MIN_EXPECTED_DROPS * known->test.completed;
}

static void blame_path(const struct facts *facts, const struct transaction_facts *known,
                       struct finding *finding)
{
    const bool only_syns = known->path_loss == PATH_LOSS_ABSENT;
    const bool telling = known->handshakes.count >= TELLING_HANDSHAKES && known->resent.count <= 0;
    const struct end_counts *server = &known->test.ends[END_SERVER];
    describe_waits(known, finding);
    if (only_syns)
        add_evidence(finding,
                     "A light UDP stream lost %s on the way there, so this is not plain loss.",
                     PERCENT(known->light_loss_to[END_SERVER].value));
    else
        add_evidence(finding, "Plain loss would take later packets too, and %s waited for one.",
                     known->resent.count > 0 ? COUNT(known->resent.count) : "none");
    const bool by_rate = describe_lower_rate(facts, known, finding);
    if (server->listen_overflows.known)
        add_evidence(finding, "The accept queue on %s had room.", host_name(facts, END_SERVER));
    HEADLINE(finding, "%s",
             by_rate ? "New connections are dropped above some rate"
                     : "Attempts to connect are dropped");
    add_advice(finding,
               "Look for a limit on new connections, or a full table of them, in a firewall, NAT "
               "or load balancer between the hosts or on them%s.",
               server->listen_overflows.known ? "" : ", and for a full accept queue");
    if (by_rate)
        add_advice(finding, "The figure includes the waits, so the limit is higher: raise `--rate` "
                            "until they come back.");
    if (by_rate && (only_syns || telling))
        finding->confidence = CONFIDENCE_CONFIRMED;
    if (!by_rate && !only_syns && !telling) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_advice(finding, "So few may also be plain loss, which `--mode rr` would meet too.");
    }
}

static bool blame(const struct facts *facts, const struct transaction_facts *known,
                  struct finding *finding)
{
    if (end_with_full_accept_queue(known) != END_PATH)
        blame_accept_queue(facts, known, finding);
    else if (end_with_full_conntrack(known) != END_PATH)
        blame_conntrack(facts, known, finding);
    else
        blame_path(facts, known, finding);
    return true;
}

static bool drops_matter(const struct transaction_facts *known)
{
    return known->drops_handshakes && timeouts_matter(known, known->handshakes);
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    if (drops_matter(&known))
        return blame(facts, &known, finding);
    return port_shortage_share(&known) > 0 && blame_ports(facts, &known, finding);
}

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    return known.drops_handshakes && known.test.ends[END_CLIENT].syn_retransmissions.known &&
           blame(facts, &known, finding);
}

static enum choice choose_lower_rate(const struct facts *facts, struct experiment_plan *plan)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    if (!drops_matter(&known))
        return CHOICE_PASS;
    if (latest_experiment(facts->result, CHANGE_LOWER_RATE) ||
        end_with_full_accept_queue(&known) != END_PATH ||
        end_with_full_conntrack(&known) != END_PATH)
        return CHOICE_SETTLED;
    *plan = short_trial(facts, CHANGE_LOWER_RATE, "trying fewer connections a second");
    plan->spec.rate_transactions_per_second =
        known_u64(max_u64(round_u64(LOWER_RATE_SHARE * known.test.per_second), 1));
    const double ns_per_drop = known.test.window_ns / known.handshakes.count / LOWER_RATE_SHARE;
    plan->spec.duration_ns =
        clamp_u64(round_u64(WANTED_DROPS * ns_per_drop), 2 * NS_PER_S, 8 * NS_PER_S);
    return CHOICE_RUN;
}

static const struct cause_rules in_transactions = {
    .limit = limit,
    .warning = warning,
    .experiments[TURN_REVIEW] = choose_lower_rate,
};

const struct cause_rules syn_drops_rules = { .transactions = &in_transactions };
