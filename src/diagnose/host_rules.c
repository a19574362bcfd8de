/* Limits that lie in a host, or in what was asked of it. */
#include "diagnose/rule.h"

bool rule_asked_rate(const struct facts *facts, struct finding *finding)
{
    if (!shows_reaches_asked_rate(facts))
        return false;
    finding->end = facts->sender;
    HEADLINE(finding, "The test ran at the rate that was asked for");
    if (facts->asked_bits_per_second > 0)
        add_evidence(finding, "It was limited to %s.", RATE(facts->asked_bits_per_second));
    add_evidence(finding, "%s arrived, which says nothing of what else the link could carry.",
                 RATE(facts->test.bits_per_second));
    add_advice(finding, "Leave out `--rate` to measure the link.");
    return true;
}

bool rule_shaper(const struct facts *facts, struct finding *finding)
{
    const struct link *link = link_at(facts, facts->sender);
    const bool is_ceiling = facts->result->summary.ceiling.source == CEILING_SHAPER;
    const bool below_link =
        facts->shaper_bits_per_second < HEALTHY_SHARE * facts->link_bits_per_second;
    if (!shows_fills(facts, facts->shaper_bits_per_second) ||
        !(finding->role == ROLE_LIMIT ? below_link : is_ceiling))
        return false;
    finding->end = facts->sender;
    HEADLINE(finding, "A shaper on %s holds this test to %s", host_name(facts, facts->sender),
             RATE(link->shaper_bits_per_second.value));
    add_evidence(finding, "The %s queue on %s is set to that rate, and the test reached %s of it.",
                 link->queue[0] ? link->queue : "outgoing", link->name,
                 PERCENT(facts->test.wire_bits_per_second / facts->shaper_bits_per_second));
    add_advice(finding, "If that is not meant, raise or remove it.");
    advise(finding, facts->result, facts->sender, REMEDY_SHOW_SHAPER, 0);
    return true;
}

bool rule_slow_card(const struct facts *facts, struct finding *finding)
{
    const enum end end = shows_card_below_link(facts);
    if (end == END_PATH)
        return false;
    const struct link *link = link_at(facts, end);
    finding->end = end;
    if (!shows_fills(facts, (double)link->bits_per_second.value))
        finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "The card in %s runs at %s, not %s", host_name(facts, end),
             RATE(link->bits_per_second.value), RATE(facts->link_bits_per_second));
    add_evidence(finding, "The test reached %s of what %s can carry at that speed.",
                 PERCENT(facts->test.wire_bits_per_second / (double)link->bits_per_second.value),
                 link->device);
    if (link->supported_bits_per_second.known)
        add_evidence(finding, "The card supports %s.", RATE(link->supported_bits_per_second.value));
    add_advice(finding, "Check the cable and the switch port, then negotiate again.");
    advise(finding, facts->result, end, REMEDY_NEGOTIATE, 0);
    return true;
}

static bool larger_writes_helped(const struct facts *facts)
{
    return shows_small_writes(facts) && shows_helped(facts, VARY_LARGER_MESSAGES) &&
           (shows_tcp_loses(facts) != ANSWER_YES || facts_gain(facts, VARY_LARGER_MESSAGES) >= 3);
}

bool rule_small_writes(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *larger = &facts->with[VARY_LARGER_MESSAGES];
    const bool suspected =
        shows_small_writes(facts) && !larger->known && shows_cpu_bound(facts) != END_PATH;
    if (!larger_writes_helped(facts) && !suspected)
        return false;
    const uint64_t bytes = facts->spec->ends[facts->sender].send_bytes.value;
    finding->end = facts->sender;
    HEADLINE(finding, "Messages of %s are too small to fill the link", BYTES(bytes));
    add_evidence(finding,
                 "%s sent %s of them a second, and each costs about as much as a large one.",
                 host_name(facts, facts->sender),
                 COUNT(facts->test.bits_per_second / 8 / (double)max_u64(bytes, 1)));
    if (larger->known) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        add_evidence(finding, "With large messages the same test ran at %s.",
                     RATE(larger->bits_per_second));
    }
    add_advice(finding, "Leave out `--message-size` to measure the link. An application should "
                        "gather such messages into larger writes.");
    return true;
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
    if (load->busiest_core.known)
        add_evidence(finding, "The busiest core was %s busy, %s with packets and other interrupts.",
                     PERCENT(load->busiest_core.value), PERCENT(f64_or(load->softirq, 0)));
    if (f64_or(load->throttled, 0) >= 0.05)
        add_evidence(finding, "A CPU quota stopped it for %s of the time.",
                     PERCENT(fmin(load->throttled.value, 1)));
    if (f64_or(load->stolen, 0) >= 0.05)
        add_evidence(finding, "The hypervisor took %s of the CPU time.",
                     PERCENT(load->stolen.value));
}

static void advise_on_load(const struct facts *facts, enum end end, struct finding *finding)
{
    const struct thread_load *load = &facts->test.load[end];
    const double running = f64_or(load->running, 0);
    if (f64_or(load->throttled, 0) >= 0.2) {
        add_advice(finding, "Raise the CPU quota of the container or service.");
    } else if (f64_or(load->stolen, 0) > running) {
        add_advice(finding, "Give the virtual machine cores of its own.");
    } else if (f64_or(load->waiting, 0) > running) {
        add_advice(finding,
                   "Free a core, raise the test's priority, or choose an idle core with `--pin`.");
        advise(finding, facts->result, end, REMEDY_SHOW_CPU, 0);
    } else {
        add_advice(finding, "Spread the work over more cores with `--streams %s`.",
                   phrase_of("%.0f", 4 * (double)facts->spec->streams).text);
        const struct link *link = link_at(facts, end);
        if ((end == facts->sender ? link->segmentation_offload : link->receive_offload) ==
            ANSWER_NO)
            add_advice(finding, "Switch %s offload on for %s.",
                       end == facts->sender ? "segmentation" : "receive", link->device);
    }
}

static bool rule_cpu(const struct facts *facts, enum end end, struct finding *finding)
{
    if (shows_cpu_bound(facts) != end || larger_writes_helped(facts) ||
        shows_reaches_asked_rate(facts))
        return false;
    finding->end = end;
    HEADLINE(finding, "The CPU on %s limits this test", host_name(facts, end));
    describe_load(facts, end, finding);
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    if (flows->known)
        add_evidence(finding, "With %s flows the same test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    /* More flows also help against loss and small buffers, so those must be out of the question. */
    if (shows_helped(facts, VARY_MORE_FLOWS) && metrics_demand(&facts->test, end) >= 0.9 &&
        metrics_demand(&facts->test, other_end(end)) < 0.5 && shows_tcp_loses(facts) == ANSWER_NO)
        finding->confidence = CONFIDENCE_CONFIRMED;
    advise_on_load(facts, end, finding);
    return true;
}

bool rule_sender_cpu(const struct facts *facts, struct finding *finding)
{
    return rule_cpu(facts, facts->sender, finding);
}

bool rule_receiver_cpu(const struct facts *facts, struct finding *finding)
{
    return rule_cpu(facts, facts->receiver, finding);
}

/* More flows take a larger part of a queue that others keep full, and no more of one of our own. */
static bool rule_unseen_traffic(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    if (!facts_queue_stands(facts, &facts->test) || facts_gain(facts, VARY_MORE_FLOWS) < 1.4 ||
        facts->ramp.steps == 0 || shows_buffer_full(facts, BUFFER_SEND) == ANSWER_YES ||
        shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_YES ||
        ramp_loses_at_random(&facts->ramp))
        return false;
    finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "Other hosts' traffic may share the path");
    add_evidence(finding, "A queue of %s stood on the path, yet %s flows got %s.",
                 TIME(facts->test.queue_ns.value), COUNT(flows->spec->streams),
                 RATE(flows->bits_per_second));
    add_advice(finding,
               "Look at the load on the switches between the hosts, or test at a quiet time.");
    return true;
}

bool rule_cross_traffic(const struct facts *facts, struct finding *finding)
{
    enum end end;
    const double other = facts_other_bits_per_second(facts, &end);
    const double own = facts->test.wire_bits_per_second;
    const bool fills = shows_shares_the_link(facts);
    if (!fills && (other < 0.15 * facts_path_bits_per_second(facts) ||
                   other < fmax(0.25 * own, 1e6) || link_at(facts, end)->kind == LINK_LOOPBACK))
        return rule_unseen_traffic(facts, finding);
    finding->end = end;
    finding->confidence = fills ? CONFIDENCE_LIKELY : CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "Other traffic %s %s shares the link", end == facts->sender ? "from" : "to",
             host_name(facts, end));
    add_evidence(finding, "Besides this test's %s, %s %s %s.", RATE(own), link_at(facts, end)->name,
                 end == facts->sender ? "sent" : "received", RATE(other));
    if (fills)
        add_evidence(finding, "Together they come to %s of the path's %s.",
                     PERCENT((own + other) / facts_path_bits_per_second(facts)),
                     RATE(facts_path_bits_per_second(facts)));
    add_advice(finding, "Stop it, or test at a quiet time.");
    advise(finding, facts->result, end, REMEDY_SHOW_TRAFFIC, 0);
    return true;
}
