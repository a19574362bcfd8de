/* The path carries nothing for a while.
 *
 * TCP also falls silent by itself, waiting out a timeout after loss or behind a policer. But then
 * the heartbeats of the control connection pass, and so does a light stream of datagrams. */
#include "diagnose/interruptions.h"
#include "diagnose/rule.h"

/* As samples show them: up to two intervals shorter than they were. */
#define UDP_SILENCE_NS (90 * NS_PER_MS)
#define SAMPLING_ERROR_NS (50 * NS_PER_MS)
#define LONE_SILENCE_NS (400 * NS_PER_MS) /* a shorter one can be a timeout that hit both flows */
#define LIMITING_SHARE 0.07               /* of the time; with TCP's recovery it costs a tenth */
#define UNSEEN_OUTAGES 2 /* in a regular series, while the first trials are set up */

#define WATCH_DATAGRAMS_PER_S 1000.0 /* so many that no burst of loss passes for an outage */
#define WATCH_LOAD_SHARE 0.1         /* of what the test delivered */
#define WATCH_WIRE_BYTES 150.0
enum { WATCH_DATAGRAM_BYTES = 64, WATCH_PERIODS = 2 };

static struct silences silences_in_test(const struct facts *facts)
{
    const struct result *const result = facts->result;
    struct silences silences = { 0 };
    /* A round trip without news is slow start, or a window that has run out. */
    const uint64_t least_ns = TCP_SILENCE_NS + (facts->tcp_stream ? round_trips_ns(facts, 1) : 0);
    for (size_t t = 0; t < result->trial_count && facts->spec->pattern == PATTERN_STREAM; t++)
        if (trial_counts(result->trials, result->trial_count, t))
            silences_add(&silences, facts->spec, &result->trials[t], facts->receiver, least_ns);
    return silences;
}

static double share_of(const struct silences *silences)
{
    return (double)(silences->total_ns + silences->count * SAMPLING_ERROR_NS) /
           (double)max_u64(silences->watched_ns, 1);
}

/* Their count misses those that fell between trials, so their distance is truer, unless they came
 * in a bunch. */
static double period_ns(const struct silences *silences)
{
    const double watched_ns = (double)silences->watched_ns, count = (double)silences->count;
    const double distance_ns =
        (double)silences->repeating_ns / (double)max_u64(silences->repeats, 1);
    return (count + UNSEEN_OUTAGES) * distance_ns >= watched_ns ? distance_ns : watched_ns / count;
}

static uint64_t carrier_changes(const struct facts *facts, enum end *end)
{
    *end = COUNTED(facts, END_CLIENT, carrier_changes) > 0 ? END_CLIENT : END_SERVER;
    return COUNTED(facts, *end, carrier_changes);
}

static bool nearly_all(size_t some, const struct silences *silences)
{
    return some >= 3 && 4 * some >= 3 * silences->count;
}

/* Whether the test's own evidence points at the path and away from TCP. */
static bool is_suspected(const struct facts *facts, const struct silences *silences)
{
    enum end end;
    if (silences->count == 0 || facts->nothing_arrived)
        return false;
    if (carrier_changes(facts, &end) > 0)
        return true;
    /* A host that is kept from running stops data, heartbeats and datagrams alike. */
    if (metrics_starved(&facts->test, END_CLIENT) || metrics_starved(&facts->test, END_SERVER))
        return false;
    if (!facts->tcp_stream)
        return true;
    /* TCP probes after two round trips, and a policer or a queue has room for that one segment.
     * Chance loss mostly spares the first retransmission too. */
    if (facts->result->stock_server)
        return (silences->beyond_chance >= 2 && 2 * silences->beyond_chance >= silences->count) ||
               nearly_all(silences->whole_flights, silences) ||
               nearly_all(silences->backed_off, silences);
    if (silences->with_heartbeats == 1)
        return silences->count == 1 && silences->longest_ns >= LONE_SILENCE_NS;
    return 2 * silences->with_heartbeats > silences->count;
}

/* What the light stream met on its way to each end. */
struct watch {
    bool tried;
    bool measured;
    struct silences to[END_COUNT];
};

static struct watch watch_of(const struct facts *facts)
{
    struct watch watch = { .tried = false };
    for (size_t i = 0; i < facts->result->experiment_count; i++) {
        const struct experiment *const experiment = &facts->result->experiments[i];
        if (experiment->change != CHANGE_OUTAGE_WATCH)
            continue;
        watch.tried = true;
        watch.measured = experiment->trial.status == TRIAL_COMPLETE &&
                         experiment->trial.ends[facts->receiver].totals.received_datagrams > 0;
        for (enum end end = END_CLIENT; end <= END_SERVER && watch.measured; end++)
            silences_add(&watch.to[end], &experiment->spec, &experiment->trial, end,
                         UDP_SILENCE_NS);
    }
    return watch;
}

static bool watch_saw_outages(const struct watch *watch)
{
    return watch->to[END_CLIENT].count + watch->to[END_SERVER].count > 0;
}

static void describe_watch(const struct facts *facts, const struct watch *watch,
                           struct finding *finding)
{
    const enum end end =
        watch->to[END_SERVER].total_ns >= watch->to[END_CLIENT].total_ns ? END_SERVER : END_CLIENT;
    const struct silences *const seen = &watch->to[end];
    const struct phrase length = format_duration(seen->total_ns / seen->count + SAMPLING_ERROR_NS);
    if (watch->to[other_end(end)].count > 0)
        add_evidence(finding, "Light UDP stopped too, both ways, for about %s at a time.",
                     length.text);
    else
        add_evidence(finding, "Light UDP stopped too, for about %s at a time, only from %s to %s.",
                     length.text, host_name(facts, other_end(end)), host_name(facts, end));
}

static void describe_heartbeats(const struct facts *facts, const struct silences *silences,
                                struct finding *finding)
{
    const size_t *const late = silences->heartbeats_late;
    const enum end end = late[END_SERVER] >= late[END_CLIENT] ? END_SERVER : END_CLIENT;
    if (late[end] > 0)
        add_evidence(finding,
                     "Heartbeats on another connection were held up too, on the way to %s.",
                     host_name(facts, end));
    else if (silences->whole_flights + silences->beyond_chance > 0)
        add_evidence(finding, "Whole windows vanished, and TCP's probes after them. Long bursts "
                              "of loss, or a paused server, would look the same.");
    else if (silences->backed_off > 0)
        add_evidence(finding, "TCP's retransmissions vanished too. Long bursts of loss, or a "
                              "paused server, would look the same.");
}

static void describe_cards(const struct facts *facts, struct finding *finding)
{
    enum end end;
    const uint64_t changes = carrier_changes(facts, &end);
    if (changes == 0) {
        add_advice(finding, "Look in the logs of the switches, routers, tunnels and access points "
                            "on the way for a link or a route that flaps, or for Wi-Fi scans.");
        return;
    }
    finding->end = end;
    add_evidence(finding, "The carrier of %s on %s changed %s.", link_at(facts, end)->device,
                 host_name(facts, end), format_plural(changes, "time").text);
    add_advice(finding, "Check that card's cable and its port on the switch.");
}

static bool warning(const struct facts *facts, struct finding *finding)
{
    const struct silences silences = silences_in_test(facts);
    const struct watch watch = watch_of(facts);
    /* Datagrams that pass without a gap leave the silences to TCP, unless they were unlucky. */
    const bool refuted =
        watch.measured && !watch_saw_outages(&watch) &&
        (silences.with_heartbeats < silences.count || 2 * silences.beyond_chance < silences.count);
    /* Heavy loss silences a small window and the heartbeats alike, so it takes UDP to tell. */
    const bool may_be_loss = facts->tcp_stream && !watch_saw_outages(&watch) &&
                             2 * silences.large_flights < silences.count;
    if (!is_suspected(facts, &silences) || refuted || may_be_loss)
        return false;
    if (silences.count == 1) {
        HEADLINE(finding, "The path carried nothing for %s", TIME(silences.longest_ns));
        add_evidence(finding, "It happened once in %s.", TIME(silences.watched_ns));
    } else {
        HEADLINE(finding, "The path goes dead about every %s", TIME(period_ns(&silences)));
        add_evidence(finding, "Nothing arrived %zu times in %s, for up to %s and %s of the time.",
                     silences.count, TIME(silences.watched_ns), TIME(silences.longest_ns),
                     PERCENT(share_of(&silences)));
    }
    describe_moment(facts, silences.count == 1 ? "It" : "The longest",
                    (size_t)(silences.longest_in - facts->result->trials), silences.longest_from_ns,
                    finding);
    if (watch_saw_outages(&watch)) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        describe_watch(facts, &watch, finding);
    } else {
        describe_heartbeats(facts, &silences, finding);
    }
    describe_cards(facts, finding);
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct silences silences = silences_in_test(facts);
    return share_of(&silences) >= LIMITING_SHARE && warning(facts, finding);
}

static struct experiment_plan plan_watch(const struct facts *facts, uint64_t period_ns)
{
    const double per_s =
        fmax(fmin(WATCH_DATAGRAMS_PER_S,
                  WATCH_LOAD_SHARE * facts->test.bits_per_second / 8 / WATCH_WIRE_BYTES),
             WATCH_DATAGRAMS_PER_S / 10);
    struct experiment_plan plan =
        plan_paced_udp(facts, facts->sender, MIN_UDP_BITS_PER_SECOND, FEW_STEP_DATAGRAMS);
    plan.change = CHANGE_OUTAGE_WATCH;
    plan.stage = "watching for outages with light UDP";
    plan.spec.direction = DIRECTION_BOTH;
    plan.spec.rate_bits_per_second = known_u64(round_u64(per_s * 8 * (double)WATCH_DATAGRAM_BYTES));
    plan.spec.duration_ns = clamp_u64(WATCH_PERIODS * period_ns, 2 * NS_PER_S, 6 * NS_PER_S);
    for (size_t end = 0; end < END_COUNT; end++)
        plan.spec.ends[end].send_bytes = known_u64(WATCH_DATAGRAM_BYTES);
    return plan;
}

static enum choice watch_or_settle(const struct facts *facts, struct experiment_plan *plan)
{
    const struct silences silences = silences_in_test(facts);
    if (!is_suspected(facts, &silences) || share_of(&silences) < LIMITING_SHARE)
        return CHOICE_PASS;
    if (watch_of(facts).tried || silences.count == 1 || facts->result->stock_server)
        return limit(facts, &(struct finding){ 0 }) ? CHOICE_SETTLED : CHOICE_PASS;
    return choose(plan, plan_watch(facts, silences.watched_ns / silences.count));
}

const struct cause_rules outages_rules = {
    .limit = limit,
    .warning = warning,
    .experiments[TURN_REPORTED] = watch_or_settle,
};
