/* The thread that sends or receives cannot get enough of a core. */
#include "diagnose/rule.h"
#include "diagnose/timeline.h"

#define SPARE_FLOWS_FACTOR 1.25 /* cores that share a card do not add up in full */

/* As many as would fill the link at this test's rate for each, and have a core each. */
static uint64_t flows_for_link(const struct facts *facts, enum end end)
{
    const uint64_t flows = facts->spec->streams;
    const double needed = SPARE_FLOWS_FACTOR * (double)flows * facts->link_bits_per_second /
                          fmax(facts->test.wire_bits_per_second, 1);
    const uint64_t cores = u64_or(facts->result->hosts[end].cpu_count, 0);
    return max_u64(min_u64(round_u64(ceil(needed)), cores), MORE_FLOWS_FACTOR * flows);
}

static void describe_load(const struct facts *facts, enum end end, struct finding *finding)
{
    const struct thread_load *load = &facts->test.load[end];
    const char *thread = end == facts->sender ? "sending" : "receiving";
    if (load->running.known && load->waiting.known)
        add_evidence(finding, "The %s thread ran for %s of the time and waited for a core for %s.",
                     thread, PERCENT(load->running.value), PERCENT(fmin(load->waiting.value, 1)));
    else if (load->running.known)
        add_evidence(finding, "The %s thread ran for %s of the time.", thread,
                     PERCENT(load->running.value));
    else if (end == facts->receiver && facts->test.window_closed.known)
        add_evidence(
            finding,
            "Its window was all but closed in %s of the samples, so data waited there to be read.",
            PERCENT(facts->test.window_closed.value));
    if (metrics_untimed_waiting(&facts->test, end) >= NOTABLE_HOLDUP)
        add_evidence(finding, "netproof woke late from %s of its sleeps there.",
                     PERCENT(load->late.value));
    if (load->busiest_core.known)
        add_evidence(finding, "The busiest core was %s busy, %s with packets and other interrupts.",
                     PERCENT(load->busiest_core.value), PERCENT(f64_or(load->softirq, 0)));
    if (f64_or(load->throttled, 0) >= NOTABLE_HOLDUP)
        add_evidence(finding, "A CPU quota stopped it for %s of the time.",
                     PERCENT(fmin(load->throttled.value, 1)));
    if (f64_or(load->stolen, 0) >= NOTABLE_HOLDUP)
        add_evidence(finding, "The hypervisor took %s of the CPU time.",
                     PERCENT(load->stolen.value));
}

static void advise_on_load(const struct facts *facts, enum end end, struct finding *finding)
{
    const struct thread_load *load = &facts->test.load[end];
    const double running = f64_or(load->running, 0);
    if (!load->running.known) {
        add_advice(finding, "Look at the load on %s and at the server's CPU quota.",
                   host_name(facts, end));
    } else if (f64_or(load->throttled, 0) >= LIMITED_TIME_SHARE) {
        add_advice(finding, "Raise the CPU quota of the container or service.");
    } else if (f64_or(load->stolen, 0) > fmax(running, f64_or(load->waiting, 0))) {
        add_advice(finding, "Give the virtual machine cores of its own.");
    } else if (f64_or(load->waiting, f64_or(load->late, 0)) > running) {
        add_advice(finding,
                   "Free a core, raise the test's priority, or choose an idle core with `--pin`.");
        advise(finding, facts->result, end, REMEDY_SHOW_CPU, 0);
    } else {
        const uint64_t cores = u64_or(facts->result->hosts[end].cpu_count, UINT64_MAX);
        if (cores > facts->spec->streams)
            add_advice(finding, "Spread the work over more cores with `--streams %.0f`.",
                       (double)min_u64(flows_for_link(facts, end), cores));
        else
            add_advice(finding, "%s has no other core to use, so it needs more or faster ones.",
                       host_name(facts, end));
        const struct link *link = link_at(facts, end);
        if ((end == facts->sender ? link->segmentation_offload : link->receive_offload) ==
            ANSWER_NO)
            add_advice(finding, "Switch %s offload on for %s.",
                       end == facts->sender ? "segmentation" : "receive", link->device);
    }
}

static bool limit(const struct facts *facts, enum end end, struct finding *finding)
{
    if (shows_cpu_bound(facts) != end)
        return false;
    finding->end = end;
    if (!shows_cpu_falls_behind(facts, end))
        finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "The CPU on %s limits this test", host_name(facts, end));
    describe_load(facts, end, finding);
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    if (flows->known)
        add_evidence(finding, "With %s flows the same test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    if (flows->known && facts->link_bits_per_second > 0 &&
        flows->wire_bits_per_second >= HEALTHY_SHARE * facts->link_bits_per_second)
        add_evidence(finding, "That fills the link, so the link is sound.");
    /* More flows also help against loss and small buffers, so those must be out of the question. */
    if (shows_helped(facts, VARY_MORE_FLOWS) &&
        metrics_demand(&facts->test, end) >= SATURATED_CPU &&
        metrics_demand(&facts->test, other_end(end)) < SPARE_CPU &&
        shows_tcp_loses(facts) == ANSWER_NO)
        finding->confidence = CONFIDENCE_CONFIRMED;
    advise_on_load(facts, end, finding);
    return true;
}

static bool path_neither_loses_nor_queues(const struct facts *facts)
{
    return shows_tcp_loses(facts) == ANSWER_NO && facts->test.queue_ns.known &&
           !facts_queue_stands(facts, &facts->test);
}

static bool buffers_are_excluded(const struct facts *facts)
{
    return !shows_window_may_bind(facts) && facts->with[VARY_BOTH_BUFFERS].known &&
           facts_gain(facts, VARY_SEND_BUFFER) < NO_GAIN && !shows_buffer_proven(facts);
}

/* Of a sender that reports nothing. A buffer or a shaper would give a steady rate, and the path
 * would lose or queue. */
static bool describe_silent_sender(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const bool load_seen = test->load[facts->sender].running.known ||
                           metrics_demand(test, facts->receiver) >= SPARE_CPU ||
                           shows_cpu_bound(facts) != END_PATH;
    struct arrivals timeline;
    if (load_seen || !path_neither_loses_nor_queues(facts) || !buffers_are_excluded(facts) ||
        !timeline_of(test->last, facts->receiver, &timeline))
        return false;
    const struct batches batches =
        series_batches(&timeline.bits, timeline.window, SERIES_MAX_BATCHES);
    if (batches.max < LARGE_GAIN * batches.min)
        return false;
    finding->end = facts->sender;
    finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "%s seems to send more slowly than the path allows",
             host_name(facts, facts->sender));
    add_evidence(finding,
                 "The rate moved between %s and %s with no loss, no queue and an open window, and "
                 "larger buffers did not help. That host does not report its load.",
                 RATE(batches.min), RATE(batches.max));
    advise_on_load(facts, facts->sender, finding);
    return true;
}

static bool sender_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, facts->sender, finding) || describe_silent_sender(facts, finding);
}

static bool receiver_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, facts->receiver, finding);
}

static enum choice choose_for_cpu(const struct facts *facts, struct experiment_plan *plan)
{
    if (facts->result->hosts[END_CLIENT].link.kind == LINK_LOOPBACK ||
        shows_no_wire(facts, &facts->test))
        return CHOICE_SETTLED;
    const enum end end = shows_cpu_bound(facts);
    if (end == END_PATH || !shows_cpu_falls_behind(facts, end) ||
        (facts_queue_stands(facts, &facts->test) && survey_is_unfinished(facts)))
        return CHOICE_PASS;
    const bool has_ceiling = facts->link_source != CEILING_UNKNOWN;
    return has_ceiling && choose_flow_count(facts, flows_for_link(facts, end), plan) == CHOICE_RUN
               ? CHOICE_RUN
               : CHOICE_SETTLED;
}

const struct cause_rules sender_cpu_rules = {
    .limit = sender_limit,
    .experiments[TURN_SUSPECTED] = choose_for_cpu,
    .transactions = &sender_cpu_in_transactions,
};
const struct cause_rules receiver_cpu_rules = {
    .limit = receiver_limit,
    .transactions = &receiver_cpu_in_transactions,
};
