/* The symptoms of a host that is short of CPU. */
#include "diagnose/symptoms.h"

#define CLOSED_WINDOW_SHARE 0.25 /* of the samples: a reader that keeps up never closes it */
#define STARVED_DEMAND 0.85      /* with no sign from the socket; less if UDP also fell behind */
#define STARVED_DEMAND_WITH_UDP 0.6
#define SOFTIRQ_BOUND_SHARE 0.85 /* of a full core: packets alone fill it */
/* With no ceiling, a rate this high and a working thread mean that there is no wire to find. */
#define WORKING_DEMAND 0.15
#define BEYOND_WIRES_BITS_PER_SECOND 3e9

/* Whether the socket shows that an end falls behind: a sender's runs dry, and a receiver's closes
 * a window that was large enough. */
static enum answer falls_behind(const struct facts *facts, enum end end)
{
    const struct flow_metrics *test = &facts->test;
    if (end == facts->sender)
        return test->sender_empty.known ? answer_of(test->sender_empty.value >= LIMITED_TIME_SHARE)
                                        : ANSWER_UNKNOWN;
    if (!test->window_closed.known)
        return ANSWER_UNKNOWN;
    const bool window_binds = f64_or(test->window_limited, 0) >= LIMITED_TIME_SHARE ||
                              test->window_full.value >= WINDOW_FULL_SHARE / 2;
    const double needed_bytes =
        fmax(facts_bdp_bytes(facts),
             2 * test->bits_per_second / 8 * seconds_of(u64_or(facts->idle_rtt_ns, 0)));
    const double window_bytes = test->last->ends[end].tcp.window_scaling == ANSWER_NO
                                    ? UNSCALED_WINDOW_BYTES
                                    : (double)buffer_bytes(facts, test, BUFFER_RECEIVE);
    const bool roomy = 2 * needed_bytes < window_bytes * (double)facts->spec->streams;
    return answer_of(test->window_closed.value >= CLOSED_WINDOW_SHARE || (window_binds && roomy));
}

/* A busy core is no limit while the test gets all that the path carries, or offers it more. */
static bool path_is_full(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    const double on_path = f64_or(test->lost, 0) - f64_or(test->receiver_drops, 0);
    if (transport_is_datagram(facts->spec->transport) &&
        on_path > (1 - HEALTHY_SHARE) * test->packets && on_path > f64_or(test->receiver_drops, 0))
        return true;
    return facts->ramp.overloads > 0 && facts->ramp.plateau_repeats &&
           shows_fills(facts, facts->capacity_bits_per_second);
}

/* Whether an end often woke late, and neither its system nor its socket says more. */
static bool only_lateness_tells(const struct facts *facts, enum end end)
{
    return metrics_untimed_waiting(&facts->test, end) >= LIMITED_TIME_SHARE &&
           metrics_demand(&facts->test, end) < BUSY_CPU && falls_behind(facts, end) != ANSWER_YES;
}

/* A thread that always runs is the limit. On a busy machine any thread waits for a core, so
 * waiting counts only if the thread falls behind. */
static double cpu_pressure(const struct facts *facts, enum end end)
{
    const struct thread_load *load = &facts->test.load[end];
    const double demand = metrics_demand(&facts->test, end);
    const enum answer behind = falls_behind(facts, end);
    if (path_is_full(facts))
        return 0;
    /* A stopped thread takes no samples, so those that there are show its socket at its best. */
    if ((behind == ANSWER_YES && demand >= SPARE_CPU) || metrics_throttled(&facts->test, end))
        return 1 + demand;
    /* Of a receiver that reports nothing, or only the time that it ran, only its window tells. */
    const bool is_silent =
        !load->running.known || (end == END_SERVER && facts->result->stock_server);
    if (end == facts->receiver && is_silent &&
        f64_or(facts->test.window_closed, 0) >= CLOSED_WINDOW_SHARE)
        return SPARE_CPU;
    /* A receiver that is stopped while it holds its socket delays the acknowledgements too. */
    const bool excused =
        behind == ANSWER_NO &&
        (end == facts->sender || f64_or(facts->test.window_full, 0) >= WINDOW_FULL_SHARE);
    if (f64_or(load->running, 0) >= BUSY_CPU || (behind == ANSWER_UNKNOWN && demand >= BUSY_CPU) ||
        (!excused && demand >= (facts->ramp.host_bound ? STARVED_DEMAND_WITH_UDP : STARVED_DEMAND)))
        return demand;
    const bool interrupts_fill_a_core = f64_or(load->busiest_core, 0) >= FULL_SHARE &&
                                        f64_or(load->softirq, 0) >= SOFTIRQ_BOUND_SHARE;
    if (interrupts_fill_a_core)
        return SPARE_CPU;
    return only_lateness_tells(facts, end) ? metrics_untimed_waiting(&facts->test, end) : 0;
}

enum end shows_cpu_bound(const struct facts *facts)
{
    const double sending = cpu_pressure(facts, facts->sender);
    const double receiving = cpu_pressure(facts, facts->receiver);
    if (sending <= 0 && receiving <= 0)
        return END_PATH;
    return receiving > sending ? facts->receiver : facts->sender;
}

bool shows_cpu_falls_behind(const struct facts *facts, enum end end)
{
    const struct flow_metrics *test = &facts->test;
    const enum answer behind = falls_behind(facts, end);
    /* Buffers tide a flow over a host that is late only now and then. */
    if (only_lateness_tells(facts, end))
        return metrics_starved(test, end);
    const bool path_pushes_back =
        facts_queue_stands(facts, test) || shows_tcp_loses(facts) == ANSWER_YES;
    const bool never_rests = metrics_demand(test, end) >= STARVED_DEMAND &&
                             (!facts_queue_stands(facts, test) || metrics_starved(test, end));
    return behind == ANSWER_YES || facts->ramp.host_bound || never_rests ||
           metrics_throttled(test, end) ||
           (!path_pushes_back &&
            (behind == ANSWER_UNKNOWN || f64_or(test->load[end].running, 0) >= BUSY_CPU ||
             f64_or(test->load[end].softirq, 0) >= SOFTIRQ_BOUND_SHARE));
}

bool shows_no_wire(const struct facts *facts, const struct flow_metrics *metrics)
{
    const double demand =
        fmax(metrics_demand(metrics, END_CLIENT), metrics_demand(metrics, END_SERVER));
    return facts->link_source == CEILING_UNKNOWN && demand >= WORKING_DEMAND &&
           metrics->wire_bits_per_second >= BEYOND_WIRES_BITS_PER_SECOND;
}
