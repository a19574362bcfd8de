#include "diagnose/rule.h"

#include "base/timestamp.h"

static void add_sentence(char *to, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

static void add_sentence(char *to, size_t size, const char *format, va_list args)
{
    char sentence[sizeof((struct finding *)0)->evidence];
    text_vformat(sentence, sizeof sentence, format, args);
    text_append(to, size, "%s%s", to[0] ? " " : "", sentence);
}

void add_evidence(struct finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_sentence(finding->evidence, sizeof finding->evidence, format, args);
    va_end(args);
}

void add_advice(struct finding *finding, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_sentence(finding->advice, sizeof finding->advice, format, args);
    va_end(args);
}

uint64_t counted_at(const struct facts *facts, enum end end, size_t counter_offset)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < facts->result->trial_count; i++) {
        const char *counters = (const char *)&facts->result->trials[i].ends[end].interface;
        sum += u64_or(*(const struct opt_u64 *)(const void *)(counters + counter_offset), 0);
    }
    return sum;
}

void describe_tcp_loss(const struct facts *facts, struct finding *finding)
{
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    if (facts->test.lost_is_inferred)
        add_evidence(finding,
                     "Gaps in what arrived show that TCP lost roughly %s of its segments, or more.",
                     PERCENT(loss));
    else
        add_evidence(finding, "TCP sent %s of its segments again.", PERCENT(loss));
}

void describe_overload(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    add_evidence(finding, "Paced UDP offered %s and %s arrived, framing included.",
                 RATE(ramp->overload_bits_per_second), RATE(ramp->plateau_bits_per_second));
}

void describe_plateau_unit(const struct facts *facts, struct finding *finding)
{
    if (facts->bottleneck.unit == PLATEAU_OF_BITS)
        add_evidence(
            finding,
            "Smaller packets on more flows got the same, so it counts neither packets nor flows.");
    else
        add_evidence(
            finding,
            "A limit on packets a second was not ruled out: smaller packets would get less.");
}

static double holdup_share(const struct thread_load *load)
{
    return fmax(f64_or(load->stolen, 0), f64_or(load->late, 0));
}

void describe_holdup(const struct facts *facts, struct finding *finding)
{
    static const char effect[] =
        "which may be the cause: a host that is kept waiting sends late and drops packets";
    const struct thread_load *const load = facts->test.load;
    const enum end end =
        holdup_share(&load[END_SERVER]) > holdup_share(&load[END_CLIENT]) ? END_SERVER : END_CLIENT;
    if (f64_or(load[end].stolen, 0) >= NOTABLE_HOLDUP)
        add_evidence(finding, "The hypervisor took %s of the CPU time on %s, %s.",
                     PERCENT(load[end].stolen.value), host_name(facts, end), effect);
    else if (f64_or(load[end].late, 0) >= NOTABLE_HOLDUP)
        add_evidence(finding, "netproof on %s woke late from %s of its sleeps, %s.",
                     host_name(facts, end), PERCENT(load[end].late.value), effect);
}

void advise_shaping(const struct facts *facts, double bits_per_second, struct finding *finding)
{
    const uint64_t step = 10000;
    advise(finding, facts->result, facts->sender, REMEDY_SHAPE,
           round_u64(FULL_SHARE * bits_per_second / (double)step) * step);
}

uint64_t progress_of(const struct facts *facts, const struct sample *sample)
{
    return facts->spec->pattern == PATTERN_STREAM ? 8 * sample->received_bytes
                                                  : sample->transactions;
}

void describe_moment(const struct facts *facts, const char *subject, size_t trial, uint64_t at_ns,
                     struct finding *finding)
{
    const struct opt_u64 started_ns = facts->result->trials[trial].ends[END_CLIENT].started_unix_ns;
    const struct phrase clock =
        phrase_of("at %s UTC, ", format_time_of_day(started_ns.value + at_ns).text);
    const struct phrase offset =
        at_ns > 0 ? phrase_of("%s into", TIME(at_ns)) : phrase_of("at the start of");
    add_evidence(finding, "%s began %s%s trial %zu.", subject, started_ns.known ? clock.text : "",
                 offset.text, trial + 1);
}

const struct observation *counting_end(const struct facts *facts, const struct trial *trial)
{
    return &trial->ends[facts->spec->pattern == PATTERN_STREAM ? facts->receiver : END_CLIENT];
}
