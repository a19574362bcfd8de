/* Limits that lie between the hosts. */

#include "diagnose/rule.h"

#define REORDERED_SHARE 0.005

bool rule_black_hole(const struct facts *facts, struct finding *finding)
{
    const struct size_search *sizes = &facts->sizes;
    if (!facts->nothing_arrived ||
        (sizes->passed_bytes == 0 && (sizes->vanished_bytes > 0 || !facts->tcp_stream)))
        return false;
    const uint64_t sent_bytes = packet_cost_of(&facts->test.framing).ip_bytes;
    if (sizes->passed_bytes == 0) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        HEADLINE(finding, "Full-size packets seem to vanish on the path");
        add_evidence(finding,
                     "The small packets of the handshake passed, and then no data arrived.");
        add_advice(finding,
                   "Compare the MTU of every hop, and let ICMP \"packet too big\" through.");
        return true;
    }
    finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "Packets over %s bytes vanish on the path, and nothing reports it",
             phrase_of("%.0f", (double)sizes->passed_bytes).text);
    add_evidence(
        finding,
        "The same test delivered data in packets of %.0f bytes, and none in packets of %.0f.",
        (double)sizes->passed_bytes,
        (double)(sizes->vanished_bytes ? sizes->vanished_bytes : sent_bytes));
    add_advice(finding, "Raise the MTU of the hop that drops them, or let ICMP \"packet too big\" "
                        "through. Until then send smaller packets.");
    advise(finding, facts->result, facts->sender, REMEDY_SET_MTU, sizes->passed_bytes);
    return true;
}

static enum end half_duplex_end(const struct facts *facts)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        if (link_at(facts, end)->duplex == DUPLEX_MODE_HALF || COUNTED(facts, end, collisions) > 0)
            return end;
    return END_PATH;
}

bool rule_duplex_mismatch(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *both = &facts->with[VARY_BOTH_WAYS];
    const enum end half = half_duplex_end(facts);
    const bool collides = shows_collides(facts);
    const bool jammed = shows_return_jammed(facts) && !shows_return_too_narrow(facts);
    const bool cleared = both->known && fmax(f64_or(metrics_loss(both), 0),
                                             f64_or(metrics_loss(&facts->both_ways_back), 0)) <
                                            0.03 + 3 * ramp_loss(&facts->ramp);
    if (!collides && (cleared || !(jammed || half != END_PATH)))
        return false;
    finding->end = half;
    HEADLINE(finding, "A duplex mismatch loses frames whenever both ends send");
    if (collides) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        add_evidence(finding, "Paced UDP lost %s one way, and %s at %s both ways at once.",
                     PERCENT(ramp_loss(&facts->ramp)),
                     PERCENT(fmax(f64_or(metrics_loss(both), 0),
                                  f64_or(metrics_loss(&facts->both_ways_back), 0))),
                     RATE(u64_or(both->spec->rate_bits_per_second, 0)));
    }
    if (jammed && !collides)
        add_evidence(finding, "While data flowed, small messages the other way were lost for %s.",
                     TIME(facts->test.return_holdup_ns.value));
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (link_at(facts, end)->duplex == DUPLEX_MODE_HALF)
            add_evidence(finding, "The card in %s runs half duplex.", host_name(facts, end));
        if (COUNTED(facts, end, collisions) + COUNTED(facts, end, crc_errors) > 0)
            add_evidence(finding, "%s counted %s collisions and %s checksum errors.",
                         host_name(facts, end), COUNT(COUNTED(facts, end, collisions)),
                         COUNT(COUNTED(facts, end, crc_errors)));
    }
    add_advice(finding,
               "Both ends of every cable must negotiate, or both be fixed alike: check the "
               "switch ports too.");
    advise(finding, facts->result, half == END_PATH ? facts->sender : half,
           half == END_PATH ? REMEDY_SHOW_LINK : REMEDY_NEGOTIATE, 0);
    return true;
}

/* With no delays by direction: TCP's round trip grows, though its own way has room to spare. */
static bool queue_is_elsewhere(const struct facts *facts)
{
    return facts->tcp_stream && !facts->test.return_queue_ns.known &&
           facts_queue_stands(facts, &facts->test) &&
           facts->test.queue_ns.value > fmax((double)u64_or(facts->idle_rtt_ns, 0), 5e6) &&
           facts->ramp.top_bits_per_second > 1.3 * facts->best_bits_per_second &&
           !shows_shares_the_link(facts);
}

bool rule_reverse_path(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const bool two_way = facts->spec->direction == DIRECTION_BOTH;
    const bool narrow = shows_return_too_narrow(facts);
    const bool behind_data =
        two_way && facts->tcp_stream && f64_or(test->return_queue_ns, 0) >= 1e6;
    if (shows_cpu_bound(facts) != END_PATH || shows_collides(facts) ||
        (shows_return_jammed(facts) && !narrow) ||
        !(narrow || behind_data || shows_return_queue(facts) || queue_is_elsewhere(facts)))
        return false;
    HEADLINE(finding, "The way back from %s holds up the acknowledgements",
             host_name(facts, facts->receiver));
    if (test->return_queue_ns.known)
        add_evidence(finding,
                     "Under load the delay grew by %s on the way back and by %s on the way out.",
                     TIME(test->return_queue_ns.value), TIME(f64_or(test->queue_ns, 0)));
    else
        add_evidence(finding,
                     "The round trip grew by %s, though paced UDP carried %s on the way out.",
                     TIME(test->queue_ns.value), RATE(facts->ramp.top_bits_per_second));
    if (narrow) {
        finding->confidence = shows_return_queue(facts) ? CONFIDENCE_CONFIRMED : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP got no more than %s back.",
                     RATE(facts->return_ramp.capacity_bits_per_second));
    }
    if (two_way && !narrow) {
        finding->confidence = shows_buffer_proven(facts) || ramp_loses_at_random(&facts->ramp)
                                  ? CONFIDENCE_POSSIBLE
                                  : CONFIDENCE_LIKELY;
        add_advice(finding, "They wait behind the other direction's data. A fair queue such as "
                            "fq_codel at the slowest hop lets them pass.");
    } else {
        add_advice(finding,
                   "At full rate they need up to %s. Find what narrows or fills the way back, "
                   "with `--reverse`.",
                   RATE(acknowledgement_bits_per_second(facts)));
    }
    return true;
}

static void describe_overload(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    add_evidence(finding, "Paced UDP offered %s and %s arrived, framing included.",
                 RATE(ramp->overload_bits_per_second), RATE(ramp->plateau_bits_per_second));
}

/* Under random loss each flow gets as much as one alone. Under a policer they share one rate. */
static bool flows_are_policed(const struct facts *facts)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    const double sent =
        facts->best_bits_per_second / (1 - fmin(f64_or(metrics_loss(&facts->test), 0), 0.5));
    return facts->ramp.steps == 0 && flows->known && shows_tcp_loses(facts) == ANSWER_YES &&
           fabs(flows->bits_per_second / facts->test.bits_per_second - 1) < 0.15 &&
           f64_or(flows->queue_ns, INFINITY) < 0.5e6 &&
           (facts->link_source == CEILING_UNKNOWN || sent < 0.7 * facts->link_bits_per_second);
}

bool rule_policer_without_udp(const struct facts *facts, struct finding *finding)
{
    if (!flows_are_policed(facts) || shows_cpu_bound(facts) != END_PATH)
        return false;
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    HEADLINE(finding, "A policer seems to drop whatever exceeds %s",
             RATE(facts->best_bits_per_second));
    add_evidence(
        finding,
        "TCP sent %s of its segments again with no queue building, and %s flows got no more: %s.",
        PERCENT(metrics_loss(&facts->test).value), COUNT(flows->spec->streams),
        RATE(flows->bits_per_second));
    add_advice(finding,
               "Look for a rate limit in a switch, a firewall or the provider's contract.");
    return true;
}

bool rule_policer(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (!shows_policed(facts) || shows_shares_the_link(facts) ||
        shows_known_limit_at(facts, facts->capacity_bits_per_second))
        return false;
    const bool clean_below = ramp->light_steps > 0 && ramp_loss(ramp) < ramp->overload_loss / 4;
    if (clean_below && ramp->plateau_repeats && ramp->overload_queue_ns.known)
        finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "A policer drops whatever exceeds %s", RATE(facts->capacity_bits_per_second));
    describe_overload(facts, finding);
    add_evidence(finding, "It lost %s with no queue building.", PERCENT(ramp->overload_loss));
    if (ramp->light_steps > 0)
        add_evidence(finding, "Up to %s it lost %s.", RATE(ramp->light_high_bits_per_second),
                     PERCENT(ramp_loss(ramp)));
    add_advice(finding, "Look for a rate limit in a switch, a firewall or the provider's contract. "
                        "If it is meant, send just below it.");
    advise(finding, facts->result, facts->sender, REMEDY_SHAPE,
           round_u64(0.95 * facts->capacity_bits_per_second / 1e4) * 10000);
    return true;
}

static bool has_narrow_hop(const struct facts *facts)
{
    const double other = facts_other_bits_per_second(facts, NULL);
    return facts_hop_is_narrow(facts) && !shows_policed(facts) &&
           facts->result->summary.ceiling.source != CEILING_ESTIMATED &&
           !shows_known_limit_at(facts, facts->capacity_bits_per_second) &&
           facts->capacity_bits_per_second + other < HEALTHY_SHARE * facts->link_bits_per_second;
}

static void describe_narrow_hop(const struct facts *facts, double bits_per_second,
                                struct finding *finding)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    HEADLINE(finding, "A hop between the hosts carries about %s, not %s", RATE(bits_per_second),
             RATE(facts->link_bits_per_second));
    if (facts_queue_stands(facts, &facts->test))
        add_evidence(finding, "Under load a queue added %s to the round trip of %s.",
                     TIME(facts->test.queue_ns.value), TIME(u64_or(facts->idle_rtt_ns, 0)));
    if (facts->ramp.overflow != OVERFLOW_NONE_SEEN)
        describe_overload(facts, finding);
    if (facts->ramp.overflow == OVERFLOW_UNCLEAR)
        add_evidence(finding, "No delays were to be had, so it may also be a policer.");
    if (flows->known)
        add_evidence(finding, "With %s flows the test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    add_advice(finding,
               "Check the speed of each switch port, uplink and tunnel between them%s. If "
               "that speed is meant, say so with `--link %.3gM`.",
               facts->result->stock_server ? ", and of the server's card" : "",
               bits_per_second / 1e6);
}

/* With no experiments, a standing queue and a steady rate are all there is to go by. */
static bool looks_narrow(const struct facts *facts)
{
    const double own = facts->test.wire_bits_per_second;
    return facts->capacity_bits_per_second <= 0 && facts->ramp.steps == 0 &&
           facts->link_source != CEILING_UNKNOWN && facts_queue_stands(facts, &facts->test) &&
           !shows_return_queue(facts) && !shows_shares_the_link(facts) &&
           shows_cpu_bound(facts) == END_PATH && !shows_known_limit_at(facts, own) &&
           facts->best_bits_per_second < 1.2 * own &&
           facts->test.best_bits_per_second < 1.1 * facts->test.bits_per_second &&
           own < 0.8 * facts->link_bits_per_second;
}

bool rule_narrow_link(const struct facts *facts, struct finding *finding)
{
    if (looks_narrow(facts)) {
        finding->confidence = facts->routed ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY;
        describe_narrow_hop(facts, facts->test.wire_bits_per_second, finding);
        return true;
    }
    if (!has_narrow_hop(facts) || !shows_fills(facts, facts->capacity_bits_per_second))
        return false;
    if (facts->ramp.overflow == OVERFLOW_QUEUED)
        finding->confidence = CONFIDENCE_CONFIRMED;
    describe_narrow_hop(facts, facts->capacity_bits_per_second, finding);
    return true;
}

/* A hop that the test did not fill is the next limit, once another is lifted. */
bool rule_narrow_link_ahead(const struct facts *facts, struct finding *finding)
{
    if (!has_narrow_hop(facts) || shows_fills(facts, facts->capacity_bits_per_second))
        return false;
    describe_narrow_hop(facts, facts->capacity_bits_per_second, finding);
    add_evidence(finding, "The test itself filled only %s of that hop.",
                 PERCENT(facts->test.wire_bits_per_second / facts->capacity_bits_per_second));
    return true;
}

static void describe_resending(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    if (!test->lost.known || test->lost.value < 1)
        return;
    add_evidence(finding,
                 facts->tcp_stream ? "TCP sent %s of its segments again."
                                   : "The test lost %s of its datagrams.",
                 PERCENT(f64_or(metrics_loss(test), 0)));
    if (f64_or(test->sender_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "The queue on %s itself dropped %s packets.",
                     host_name(facts, facts->sender), COUNT(test->sender_drops.value));
    else if (f64_or(test->receiver_drops, 0) >= test->lost.value / 2)
        add_evidence(finding, "%s dropped %s packets after they had arrived.",
                     host_name(facts, facts->receiver), COUNT(test->receiver_drops.value));
}

static void advise_on_loss(const struct facts *facts, bool random, struct finding *finding)
{
    if (random) {
        add_advice(
            finding,
            "Look for a bad cable, optic or port: compare the error counters along the path.");
        advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    } else {
        add_advice(
            finding,
            "Look for drops in the queues along the path: one of %s would hold a round trip.",
            BYTES(fmax(facts_bdp_bytes(facts), 64.0 * KIB)));
    }
    if (facts->tcp_stream && backs_off_on_loss(facts)) {
        add_advice(finding, "Meanwhile BBR suffers less.");
        advise(finding, facts->result, facts->sender, REMEDY_LOSS_TOLERANT_TCP, 0);
    }
}

bool rule_loss(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double path = facts_path_bits_per_second(facts);
    const enum answer tcp_loses = shows_tcp_loses(facts);
    const bool random = ramp_loses_at_random(&facts->ramp) && tcp_loses != ANSWER_NO;
    const bool explained = shows_collides(facts) || flows_are_policed(facts) ||
                           shows_shares_the_link(facts) || shows_reaches_asked_rate(facts) ||
                           shows_known_limit_at(facts, facts->test.wire_bits_per_second) ||
                           shows_cpu_bound(facts) != END_PATH || shows_return_queue(facts) ||
                           (!random && (shows_policed(facts) || has_narrow_hop(facts))) ||
                           (path > 0 && facts->test.wire_bits_per_second >= HEALTHY_SHARE * path);
    const bool test_loses =
        facts->tcp_stream ? tcp_loses == ANSWER_YES : f64_or(metrics_loss(&facts->test), 0) >= 0.05;
    if (explained || !(random || test_loses))
        return false;
    HEADLINE(finding, "Packet loss on the path limits this test");
    describe_resending(facts, finding);
    if (random) {
        /* Bursts that a policer clips, and frames that collide, are lost at any rate too. */
        const bool sole = !shows_policed(facts) && !shows_half_duplex(facts) &&
                          !shows_return_jammed(facts) &&
                          (facts->with[VARY_BOTH_WAYS].known || !facts->tcp_stream);
        finding->confidence = sole ? CONFIDENCE_CONFIRMED : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP lost %s at rates from %s to %s, where the path had room.",
                     PERCENT(ramp_loss(ramp)), RATE(ramp->light_low_bits_per_second),
                     RATE(ramp->light_high_bits_per_second));
    } else if (ramp->light_steps > 0) {
        const bool udp_is_clean = ramp_loss(ramp) < f64_or(metrics_loss(&facts->test), 0) / 4;
        finding->confidence = udp_is_clean ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP lost %s of %s datagrams%s.", COUNT(ramp->light_lost),
                     COUNT(ramp->light_packets),
                     udp_is_clean ? ", so bursts may be overflowing a shallow queue" : "");
    } else if (facts_queue_stands(facts, &facts->test) || shows_buffer_proven(facts)) {
        finding->confidence = CONFIDENCE_POSSIBLE;
    } else {
        add_evidence(
            finding,
            "No queue built up. Without paced UDP, a policer or a duplex mismatch looks the same.");
    }
    advise_on_loss(facts, random || ramp->light_steps == 0, finding);
    return true;
}

bool rule_reordering(const struct facts *facts, struct finding *finding)
{
    const double share = f64_or(facts->test.reordered_share, 0);
    const bool seen_by_udp = facts->ramp.reordered_share >= REORDERED_SHARE;
    if ((share < REORDERED_SHARE || share * facts->test.packets < 10) && !seen_by_udp)
        return false;
    if (finding->role == ROLE_LIMIT &&
        (!seen_by_udp || facts_path_bits_per_second(facts) <= 0 || shows_buffer_proven(facts)))
        return false;
    HEADLINE(finding, "Packets arrive out of order");
    add_evidence(finding, "%s of them were overtaken on the way, which TCP can mistake for loss.",
                 PERCENT(seen_by_udp ? facts->ramp.reordered_share : share));
    add_advice(finding,
               "Look for a bond or a multipath route that balances by packet, not by flow.");
    return true;
}
