/* The symptoms of a buffer that is too small. */
#include "diagnose/interruptions.h"
#include "diagnose/symptoms.h"

#define USUAL_BUFFER_USE 0.45 /* what bookkeeping leaves of a buffer that is always full */

enum end buffer_end(const struct facts *facts, enum buffer buffer)
{
    return buffer == BUFFER_SEND ? facts->sender : facts->receiver;
}

uint64_t buffer_bytes(const struct facts *facts, const struct flow_metrics *metrics,
                      enum buffer buffer)
{
    if (!metrics->known)
        return 0;
    const struct socket_settings *socket =
        &metrics->last->ends[buffer_end(facts, buffer)].socket_end;
    return u64_or(buffer == BUFFER_SEND ? socket->send_buffer_bytes : socket->receive_buffer_bytes,
                  0);
}

static bool flight_fills(const struct facts *facts, enum buffer buffer)
{
    return facts_flight_bytes(facts) >=
           MIN_BUFFER_USE * (double)buffer_bytes(facts, &facts->test, buffer);
}

/* Whether the buffer was fixed by the user, or has grown as far as the system lets it. */
static enum answer buffer_at_limit(const struct facts *facts, enum buffer buffer)
{
    const enum end end = buffer_end(facts, buffer);
    const struct end_spec *asked = &facts->spec->ends[end];
    const struct buffer_limits *limits = &facts->result->hosts[end].limits;
    const bool send = buffer == BUFFER_SEND;
    const struct opt_u64 limit = send ? limits->send_auto_bytes : limits->receive_auto_bytes;
    const uint64_t bytes = buffer_bytes(facts, &facts->test, buffer);
    if (send ? asked->send_buffer_bytes.known : asked->receive_buffer_bytes.known)
        return ANSWER_YES;
    if (!limit.known || bytes == 0)
        return ANSWER_UNKNOWN;
    return answer_of((double)bytes >= HEALTHY_SHARE * (double)limit.value);
}

static enum answer window_full(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    if (f64_or(test->window_limited, 0) >= LIMITED_TIME_SHARE ||
        f64_or(test->window_full, 0) >= WINDOW_FULL_SHARE)
        return ANSWER_YES;
    if (test->window_full.known)
        return ANSWER_NO;
    const enum answer at_limit = buffer_at_limit(facts, BUFFER_RECEIVE);
    return at_limit == ANSWER_UNKNOWN
               ? ANSWER_UNKNOWN
               : answer_of(at_limit == ANSWER_YES && flight_fills(facts, BUFFER_RECEIVE));
}

enum answer shows_buffer_full(const struct facts *facts, enum buffer buffer)
{
    if (buffer == BUFFER_RECEIVE)
        return window_full(facts);
    const enum answer at_limit = buffer_at_limit(facts, BUFFER_SEND);
    if (at_limit != ANSWER_YES)
        return at_limit;
    const bool runs_dry = f64_or(facts->test.sender_idle, 0) >= MOST_OF_THE_TIME ||
                          f64_or(facts->test.buffer_limited, 0) >= LIMITED_TIME_SHARE;
    return answer_of(runs_dry ||
                     (flight_fills(facts, BUFFER_SEND) && window_full(facts) != ANSWER_YES));
}

bool shows_window_may_bind(const struct facts *facts)
{
    return shows_buffer_full(facts, BUFFER_SEND) == ANSWER_YES ||
           shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_YES;
}

/* The most that the test's last trial got in any time as long as that experiment's. */
static double best_moment(const struct facts *facts, enum variation variation)
{
    struct arrivals timeline;
    if (!timeline_of(facts->test.last, facts->receiver, &timeline))
        return 0;
    const uint64_t count =
        interval_ns(timeline.window) / max_u64(facts->with[variation].spec->duration_ns, 1);
    return series_batches(&timeline.bits, timeline.window, (size_t)max_u64(count, 1)).max;
}

/* Whether the test's own buffer could have held what the faster experiment needed in flight. */
static bool was_ample_for(const struct facts *facts, enum buffer buffer, enum variation variation)
{
    const double needed_bytes = facts->with[variation].bits_per_second / 8 *
                                seconds_of(u64_or(facts->idle_rtt_ns, 0)) /
                                (double)facts->spec->streams;
    return needed_bytes > 0 &&
           needed_bytes < MIN_BUFFER_USE * (double)buffer_bytes(facts, &facts->test, buffer);
}

static bool larger_buffer_proves(const struct facts *facts, enum buffer buffer,
                                 enum variation variation)
{
    const uint64_t before = buffer_bytes(facts, &facts->test, buffer);
    const uint64_t after = buffer_bytes(facts, &facts->with[variation], buffer);
    if (!shows_helped(facts, variation) || (before > 0 && after > 0 && after <= before))
        return false;
    const bool erratic =
        shows_tcp_loses(facts) == ANSWER_YES || facts->ramp.light_lost >= MIN_LOST_DATAGRAMS;
    const enum answer full = shows_buffer_full(facts, buffer);
    if (full == ANSWER_YES)
        return !erratic || facts_gain(facts, variation) >= LARGE_GAIN;
    /* A rate that a buffer holds down is the same in every trial, and all through a long one. */
    const double best = fmax(facts->test.best_bits_per_second, best_moment(facts, variation));
    const bool steady = best <= STEADY_SPREAD * facts->test.bits_per_second;
    if (!steady && facts->with[variation].bits_per_second < LARGE_GAIN * best)
        return false;
    if (full == ANSWER_NO)
        return steady && !erratic && buffer_at_limit(facts, buffer) != ANSWER_NO &&
               facts_gain(facts, variation) >= LARGE_GAIN;
    /* Under loss a brief connection lives on its slow start, whatever its buffer. */
    if (erratic && !steady && before == 0)
        return false;
    /* Hosts that stalled for less of the experiment than of the test also give a gain. */
    const double gain = facts_gain(facts, variation);
    if (holdup_explains(facts->test.last, 1 / gain) ||
        (gain >= LARGE_GAIN && was_ample_for(facts, buffer, variation)))
        return false;
    const bool was_used =
        before > 0 && facts_flight_bytes(facts) >= USUAL_BUFFER_USE * (double)before;
    return (steady && !erratic && (gain >= LARGE_GAIN || was_used)) ||
           (gain >= (erratic ? GAIN_UNDER_LOSS : LARGE_GAIN) && flight_fills(facts, buffer));
}

/* A reader that waits for a core fills its window too, and more flows give it more room. Where it
 * does not report that wait, only a steady rate rules it out. */
static bool reader_may_be_starved(const struct facts *facts, enum buffer buffer)
{
    return buffer == BUFFER_RECEIVE && !facts->test.load[facts->receiver].waiting.known &&
           best_moment(facts, VARY_MORE_FLOWS) > STEADY_SPREAD * facts->test.bits_per_second;
}

enum variation shows_buffer_proof(const struct facts *facts, enum buffer buffer)
{
    const enum variation alone = buffer == BUFFER_SEND ? VARY_SEND_BUFFER : VARY_RECEIVE_BUFFER;
    const enum buffer other = buffer == BUFFER_SEND ? BUFFER_RECEIVE : BUFFER_SEND;
    const enum variation other_alone =
        buffer == BUFFER_SEND ? VARY_RECEIVE_BUFFER : VARY_SEND_BUFFER;
    const bool full = shows_buffer_full(facts, buffer) == ANSWER_YES;
    if (larger_buffer_proves(facts, buffer, alone))
        return alone;
    const bool needs_both = full || (facts->with[alone].known && facts->with[other_alone].known &&
                                     !larger_buffer_proves(facts, other, other_alone));
    if (needs_both && larger_buffer_proves(facts, buffer, VARY_BOTH_BUFFERS))
        return VARY_BOTH_BUFFERS;
    /* Each flow has its own buffer, which serves where the system grants no larger one. */
    const bool grew = buffer_bytes(facts, &facts->with[alone], buffer) >
                      round_u64(CLEAR_GAIN * (double)buffer_bytes(facts, &facts->test, buffer));
    if (full && !grew && shows_tcp_loses(facts) != ANSWER_YES &&
        shows_helped(facts, VARY_MORE_FLOWS) && !reader_may_be_starved(facts, buffer))
        return VARY_MORE_FLOWS;
    return VARY_COUNT;
}

bool shows_buffer_proven(const struct facts *facts)
{
    return shows_buffer_proof(facts, BUFFER_SEND) != VARY_COUNT ||
           shows_buffer_proof(facts, BUFFER_RECEIVE) != VARY_COUNT;
}
