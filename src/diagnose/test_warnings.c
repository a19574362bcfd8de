/* Reasons to doubt the measurement itself. */
#include "diagnose/rule.h"

#define STEP_RATIO 1.3
#define WIDE_MARGIN 0.03 /* of the mean, when more trials were wanted */
#define WIDE_MARGIN_COUNTED 0.1
#define MIN_ROUND_TRIPS 8

enum { MAX_POINTS = OBSERVATION_MAX_SAMPLES, PARTS_OF_A_LONE_TRIAL = 8 };

bool warn_above_link(const struct facts *facts, struct finding *finding)
{
    const struct summary *summary = &facts->result->summary;
    if (summary->verdict != VERDICT_IMPLAUSIBLE)
        return false;
    HEADLINE(finding, "This is more than a link of %s can carry",
             RATE(summary->ceiling.link_bits_per_second.value));
    add_evidence(finding, "%s arrived, and framing leaves room for %s.",
                 RATE(summary->bits_per_second.mean.value),
                 RATE(summary->ceiling.goodput_bits_per_second.value));
    add_advice(
        finding,
        summary->ceiling.source == CEILING_STATED
            ? "Check the speed given with `--link`, and the route that the traffic takes."
            : "A card reports a speed that it does not keep to. Give the real one with `--link`.");
    return true;
}

static uint64_t progress_of(const struct facts *facts, const struct sample *sample)
{
    return facts->spec->pattern == PATTERN_STREAM ? 8 * sample->received_bytes
                                                  : sample->transactions;
}

static const struct observation *counting_end(const struct facts *facts, const struct trial *trial)
{
    return &trial->ends[facts->spec->pattern == PATTERN_STREAM ? facts->receiver : END_CLIENT];
}

/* The rate of each trial, or of the parts of a lone trial that is long enough to divide. */
static size_t rates_in_time(const struct facts *facts, double rates[MAX_POINTS])
{
    const struct result *result = facts->result;
    size_t count = 0;
    for (size_t i = 0; i < result->trial_count && count < MAX_POINTS; i++)
        if (result->trials[i].status == TRIAL_COMPLETE)
            rates[count++] = f64_or(trial_headline(&result->trials[i], facts->spec), 0);
    if (count != 1 || !facts->test.known)
        return count;
    const struct observation *seen = counting_end(facts, facts->test.last);
    const uint64_t part_ns = max_u64(observed_ns(seen) / PARTS_OF_A_LONE_TRIAL, NS_PER_S / 2);
    const struct sample *start = NULL;
    count = 0;
    for (size_t i = 0; i < seen->sample_count && count < MAX_POINTS; i++) {
        const struct sample *end = &seen->samples[i];
        if (!sample_is_steady(seen, end) ||
            (start && excess_u64(end->at_ns, start->at_ns) < part_ns))
            continue;
        if (start)
            rates[count++] =
                (double)excess_u64(progress_of(facts, end), progress_of(facts, start)) /
                seconds_of(end->at_ns - start->at_ns);
        start = end;
    }
    return count;
}

static struct phrase headline_phrase(const struct facts *facts, double per_second)
{
    return facts->spec->pattern == PATTERN_STREAM ? format_rate(per_second)
                                                  : phrase_of("%s a second", COUNT(per_second));
}

/* Two groups, each of two or more, with a gap between them that is wider than either. */
static bool describe_clusters(const struct facts *facts, struct finding *finding)
{
    double rates[MAX_POINTS], low = INFINITY, high = 0;
    const size_t count = rates_in_time(facts, rates);
    for (size_t i = 0; i < count; i++) {
        low = fmin(low, rates[i]);
        high = fmax(high, rates[i]);
    }
    const double third = (high - low) / 3;
    size_t slow = 0, fast = 0, switches = 0;
    for (size_t i = 0; i < count; i++) {
        slow += rates[i] <= low + third;
        fast += rates[i] >= high - third;
        switches += i > 0 && (rates[i] > (low + high) / 2) != (rates[i - 1] > (low + high) / 2);
    }
    /* A step may fall within one point, which then lies between the groups. */
    if (slow < 2 || fast < 2 || slow + fast + (switches == 1) < count || high < STEP_RATIO * low ||
        high <= 0)
        return false;
    const bool fell = rates[0] > rates[count - 1];
    if (switches == 1) {
        HEADLINE(finding, "The rate %s partway through the test", fell ? "fell" : "rose");
        add_evidence(finding, "It went from %s to %s%s.", headline_phrase(facts, rates[0]).text,
                     headline_phrase(facts, rates[count - 1]).text,
                     fell ? ", as when burst credit runs out" : "");
    } else {
        HEADLINE(finding, "The rates fall into two groups");
        add_evidence(
            finding,
            "%zu lie near %s and %zu near %s, as when connections take different paths or cores.",
            slow, headline_phrase(facts, low).text, fast, headline_phrase(facts, high).text);
    }
    add_advice(finding, "The mean describes neither. Measure for longer with `--time 30`.");
    return true;
}

bool warn_unstable(const struct facts *facts, struct finding *finding)
{
    const struct estimate *rate = result_headline(facts->result);
    if (describe_clusters(facts, finding))
        return true;
    if (!rate->high.known || rate->mean.value <= 0)
        return false;
    /* Two or three trials give a wide interval however close they are, so the spread counts too. */
    const double margin = rate->high.value / rate->mean.value - 1;
    const double spread = (rate->max.value - rate->min.value) / rate->mean.value;
    const double wide = facts->result->ending == ENDING_TIME_UP ? WIDE_MARGIN : WIDE_MARGIN_COUNTED;
    if (margin <= wide || spread <= 2 * wide)
        return false;
    HEADLINE(finding, "The trials disagree");
    add_evidence(finding, "They ran from %s to %s, so the mean is only good to %s.",
                 headline_phrase(facts, rate->min.value).text,
                 headline_phrase(facts, rate->max.value).text, PERCENT(margin));
    add_advice(finding, "Allow more time with `--max-time 60`, or test when the hosts are quiet.");
    return true;
}

bool warn_stall(const struct facts *facts, struct finding *finding)
{
    uint64_t longest_ns = 0;
    for (size_t t = 0; t < facts->result->trial_count; t++) {
        const struct observation *seen = counting_end(facts, &facts->result->trials[t]);
        for (size_t i = 1, since = 0; i < seen->sample_count; i++) {
            const struct sample *start = &seen->samples[since], *end = &seen->samples[i];
            if (progress_of(facts, end) != progress_of(facts, start) ||
                !sample_is_steady(seen, start))
                since = i;
            else if (sample_is_steady(seen, end))
                longest_ns = max_u64(longest_ns, excess_u64(end->at_ns, start->at_ns));
        }
    }
    const bool paced =
        facts->asked_bits_per_second > 0 || facts->spec->rate_transactions_per_second.known;
    if (longest_ns < STALL_NS + 4 * u64_or(facts->idle_rtt_ns, 0) || facts->nothing_arrived ||
        paced)
        return false;
    HEADLINE(finding, "Nothing arrived for %s", TIME(longest_ns));
    add_evidence(finding, "The mean includes that pause.");
    add_advice(finding, "Look for a link that went down, a host that froze, or heavy loss.");
    return true;
}

bool warn_too_short(const struct facts *facts, struct finding *finding)
{
    const struct result *result = facts->result;
    size_t rising = 0;
    for (size_t i = 0; i < result->trial_count; i++)
        rising += result->trials[i].still_rising;
    if (!facts->tcp_stream || !facts->test.known || facts->nothing_arrived)
        return false;
    const struct observation *from = &facts->test.last->ends[facts->sender];
    const uint64_t rtt_ns = u64_or(facts->idle_rtt_ns, 0);
    const uint64_t length_ns = observed_ns(from);
    const bool brief =
        length_ns > 0 && (length_ns + from->steady.from_ns < 2 * MIN_ROUND_TRIPS * rtt_ns ||
                          length_ns < MIN_ROUND_TRIPS / 2 * rtt_ns);
    if (!brief && 2 * rising <= result->trial_count)
        return false;
    HEADLINE(finding, "The trials were too short for TCP to settle");
    if (brief)
        add_evidence(finding, "Each was measured for %s, on a path with a round trip of %s.",
                     TIME(length_ns), TIME(rtt_ns));
    else
        add_evidence(finding, "The rate was still rising when %zu of %zu began to count.", rising,
                     result->trial_count);
    add_advice(finding, "Measure for longer with `--time %.0f`.",
               ceil(fmax(100 * seconds_of(rtt_ns), 4 * seconds_of(length_ns))));
    return true;
}

bool warn_buffer_clamped(const struct facts *facts, struct finding *finding)
{
    for (enum buffer buffer = BUFFER_SEND; buffer <= BUFFER_RECEIVE; buffer++) {
        const bool send = buffer == BUFFER_SEND;
        const enum end end = buffer_end(facts, buffer);
        const struct end_spec *spec = &facts->spec->ends[end];
        const struct buffer_limits *limits = &facts->result->hosts[end].limits;
        const uint64_t asked =
            u64_or(send ? spec->send_buffer_bytes : spec->receive_buffer_bytes, 0);
        const uint64_t reported = buffer_bytes(facts, &facts->test, buffer);
        const uint64_t granted = min_u64(
            reported, u64_or(send ? limits->send_max_bytes : limits->receive_max_bytes, reported));
        if (granted == 0 || granted >= asked)
            continue;
        finding->end = finding->evidence[0] ? END_PATH : end;
        add_evidence(finding, "%s granted a %s buffer of %s, not %s.", host_name(facts, end),
                     send ? "send" : "receive", BYTES(granted), BYTES(asked));
        advise(finding, facts->result, end, send ? REMEDY_SEND_MAX : REMEDY_RECEIVE_MAX, asked);
    }
    HEADLINE(finding, "The buffers are smaller than was asked for");
    return finding->evidence[0] != '\0';
}

bool warn_overlapping_test(const struct facts *facts, struct finding *finding)
{
    uint64_t others = 0;
    for (size_t i = 0; i < facts->result->trial_count; i++)
        others = max_u64(others, u64_or(facts->result->trials[i].overlapping_tests, 0));
    if (others == 0)
        return false;
    finding->end = END_SERVER;
    HEADLINE(finding, "%s ran %s at the same time", host_name(facts, END_SERVER),
             others == 1 ? "another test" : phrase_of("%s other tests", COUNT(others)).text);
    add_evidence(finding, "They shared its link and its CPU.");
    add_advice(finding, "Test again when it is free, or serve with `--max-clients 1`.");
    return true;
}
