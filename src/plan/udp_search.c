#include "plan/udp_search.h"

#include "base/list.h"
#include "base/units.h"
#include "diagnose/diagnose.h"
#include "stats/rate_search.h"

#define RISING_STEP_NS (150 * NS_PER_MS)
#define CLOSING_STEP_NS (300 * NS_PER_MS)
/* The fewest datagrams that make a step worth reading. */
enum { STEP_DATAGRAMS = 40, USUAL_DATAGRAM_BYTES = 1472 };

/* Both directions share one rate, so the worse one decides. */
static struct rate_step read_step(const struct experiment *experiment)
{
    const struct trial *const trial = &experiment->trial;
    struct rate_step worst = { .delivered = INFINITY };
    for (enum end receiver = END_CLIENT; receiver <= END_SERVER; receiver++) {
        const struct window *const sent = &trial->ends[other_end(receiver)].steady;
        const double delivered = f64_or(trial_bits_per_second_to(trial, receiver), 0);
        if (!spec_receives(&experiment->spec, receiver) || delivered >= worst.delivered)
            continue;
        const struct opt_f64 bytes_per_ns =
            opt_ratio(known_u64(sent->totals.sent_bytes), known_u64(sent->length_ns));
        worst = (struct rate_step){ .sent = 8e9 * f64_or(bytes_per_ns, 0),
                                    .delivered = delivered,
                                    .datagrams = sent->totals.sent_datagrams };
    }
    return worst;
}

static struct spec step_spec(const struct spec *base, const struct rate_search *search)
{
    struct spec spec = *base;
    const uint64_t datagram_bytes = u64_or(spec.ends[END_CLIENT].send_bytes, USUAL_DATAGRAM_BYTES);
    const double enough_ns = 8e9 * STEP_DATAGRAMS * (double)datagram_bytes / search->next;
    spec.rate_bits_per_second = known_u64(max_u64(1, round_u64(search->next)));
    spec.warm_up_ns = known_u64(30 * NS_PER_MS);
    spec.duration_ns =
        clamp_u64(round_u64(enough_ns),
                  search->overload.sent > 0 ? CLOSING_STEP_NS : RISING_STEP_NS, NS_PER_S);
    return spec;
}

static struct opt_f64 one_way_ceiling(struct result *result)
{
    summarize(result);
    const struct opt_f64 both = result->summary.ceiling.goodput_bits_per_second;
    return result->spec.direction == DIRECTION_BOTH && both.known ? known_f64(both.value / 2)
                                                                  : both;
}

int udp_search(struct session *session, const struct progress_sink *sink, struct result *result,
               struct error *err)
{
    struct rate_search search = rate_search_begin(one_way_ceiling(result));
    while (!search.done) {
        struct experiment *const step = LIST_GROW(result->experiments, result->experiment_count);
        if (!step)
            return error_set(err, "not enough memory for another trial");
        step->change = CHANGE_RATE_SEARCH;
        step->spec = step_spec(&result->spec, &search);
        step->spec.warm_up_ns.value += session_rtt_ns(session);
        const struct phrase stage = phrase_of("trying %s", format_rate(search.next).text);
        if (session_trial(session, &step->spec, stage.text, sink, &step->trial, err) < 0)
            return -1;
        rate_search_add(&search, read_step(step));
    }
    result->spec.rate_bits_per_second = known_u64(max_u64(1, round_u64(search.next)));
    return 0;
}
