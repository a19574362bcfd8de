#include <errno.h>

#include "base/list.h"
#include "model/rate_limit.h"
#include "net/io.h"
#include "os/clock.h"
#include "proto/live_counts.h"
#include "proto/native/client.h"
#include "proto/native/trial_timer.h"
#include "run/layout.h"
#include "stats/warm_up.h"

/* One heartbeat is under way at a time, so a slow path gets fewer. */
#define QUICK_BEAT_NS (40 * NS_PER_MS)
#define STEADY_BEAT_NS (100 * NS_PER_MS)
/* The most that a live server may take over closing its window, or over its report. */
#define LAG_LIMIT_NS (30 * NS_PER_S)
/* A beat that was lost, or held up as long, is at least this late. */
#define LATE_BEAT_NS (150 * NS_PER_MS)

enum { MAX_LATE_BEATS = 64 };
/* Under a limit, beats take a twentieth of it. One costs this much each way, headers included. */
enum { BEAT_BYTES = 160, BEAT_SHARE_DIVISOR = 20 };

struct client_trial {
    struct session *session;
    struct trial *trial;
    struct trial_timer timer;
    struct warm_up warm_up;
    bool warmed_up;
    bool server_measured;
    bool had_enough;       /* the stop rule ends it before its time */
    uint64_t beat_sent_ns; /* 0 while none is under way */
    uint64_t next_beat_ns;
    uint64_t slowest_beat_ns;
    uint64_t usual_beat_ns;
    struct server_counts server;
};

/* A server that says nothing of MPTCP would refuse the word. Asked for TCP, it takes the MPTCP
 * connections all the same, and they fall back. */
static int fit_to_server(const struct host *server, struct spec *spec, struct error *err)
{
    if (spec->transport != TRANSPORT_MPTCP || server->mptcp == MPTCP_ENABLED)
        return 0;
    if (server->mptcp == MPTCP_MISSING)
        return error_set(err,
                         "MPTCP is not available on the server (%s %s): it needs Linux 5.6 or "
                         "later, built with CONFIG_MPTCP",
                         server->system, server->release);
    spec->transport = TRANSPORT_TCP;
    return 0;
}

/* The first release sizes its paced writes without regard to headers or bursts, so it is told. */
static void size_writes_for_first_release(const struct session *session, struct spec *spec)
{
    struct end_spec *const server = &spec->ends[END_SERVER];
    if (session->server_accepts.text[0] || !transports[spec->transport].tcp ||
        u64_or(spec->rate_bits_per_second, 0) == 0 || !spec_sends(spec, END_SERVER))
        return;
    const struct run_layout layout =
        layout_of(spec, END_SERVER, &(struct run_conditions){ .cores = 1 });
    server->no_delay |= !server->send_bytes.known;
    server->send_bytes = known_u64(layout.send_bytes);
}

static int check_accepted(const struct terms *accepts, const struct terms *used, struct error *err)
{
    const struct phrase refused = terms_first_refused(accepts, used);
    if (!refused.text[0])
        return 0;
    return error_with_code(
        err, ENOTSUP, "the server's netproof is too old for %s; upgrade it there", refused.text);
}

/* Overwrites the request with `ready`, in which the server repeats the terms that it understood. */
static int request_trial(struct session *session, struct message *message, struct error *err)
{
    message->limit_bits_per_second = session->limit_bits_per_second;
    size_writes_for_first_release(session, &message->spec);
    const struct terms used = terms_used(&spec_record, &message->spec);
    if (check_accepted(&session->server_accepts, &used, err) < 0 ||
        client_exchange(session, message, MESSAGE_READY, err) < 0)
        return -1;
    return message->accepts.text[0] ? check_accepted(&message->accepts, &used, err) : 0;
}

static int prepare(struct client_trial *attempt, struct error *err)
{
    struct session *const session = attempt->session;
    struct spec *const spec = &attempt->timer.spec;
    if (flows_prepare(&attempt->timer.flows, spec, err) < 0)
        return -1;
    const uint64_t rtt_ns = attempt->timer.rtt_ns = session_rtt_ns(session);
    /* UDP has no slow start, and a fixed schedule needs no messages while the link is full. */
    if (transport_is_datagram(spec->transport) && !spec->warm_up_ns.known)
        spec->warm_up_ns = known_u64(100 * NS_PER_MS + 2 * rtt_ns);
    struct message message = { .type = MESSAGE_REQUEST, .spec = *spec, .rtt_ns = rtt_ns };
    /* The trial is worth having without the server's probes, and its trace then says so. */
    if (!terms_accept(&session->server_accepts, "probes_per_second"))
        message.spec.probing = (struct probing){ .probes_per_second = 0 };
    if (fit_to_server(&session->hosts[END_SERVER], &message.spec, err) < 0 ||
        request_trial(session, &message, err) < 0 ||
        client_open_flows(session, spec, &message, &attempt->timer.flows, err) < 0)
        return -1;
    struct run_setup setup = { .link = &session->hosts[END_CLIENT].link,
                               .listener = -1,
                               .peer = session->server,
                               .source = session->source };
    if (spec->pattern == PATTERN_CONNECT)
        setup.peer = address_with_port(session->server, (uint16_t)message.port);
    return trial_timer_open_run(&attempt->timer, setup, err);
}

/* A client that only receives starts first, so that it misses no datagram. */
static int start(struct client_trial *attempt, struct error *err)
{
    struct run *const run = attempt->timer.run;
    const bool receives_only = attempt->timer.spec.direction == DIRECTION_REVERSE;
    if ((receives_only && run_start(run, err) < 0) ||
        client_await_start(attempt->session, &attempt->timer.spec, &attempt->timer.flows, err) <
            0 ||
        (!receives_only && run_start(run, err) < 0))
        return -1;
    trial_timer_begin(&attempt->timer);
    attempt->warmed_up = attempt->timer.spec.warm_up_ns.known;
    attempt->warm_up =
        warm_up_begin(attempt->timer.spec.warm_up_ns, session_path_rtt_ns(attempt->session));
    return 0;
}

/* A reset is left to the next read, which says when it came and finds any reason sent before it. */
static int send_in_trial(struct client_trial *attempt, enum message_type type, struct error *err)
{
    const struct progress_sink *const sink = attempt->session->sink;
    struct message message = { .type = type, .wants_detail = sink && sink->intervals };
    const int status = client_send(attempt->session, &message, err);
    return status < 0 && err->code == ECONNRESET ? 0 : status;
}

static int end_warm_up(struct client_trial *attempt, struct error *err)
{
    attempt->warmed_up = true;
    trial_timer_end_warm_up(&attempt->timer);
    return send_in_trial(attempt, MESSAGE_STEADY, err);
}

/* A sender's acknowledgements include what waits behind a hole, so they grow more evenly than the
 * reader's count. */
static bool has_enough(const struct client_trial *attempt, uint64_t at_ns, uint64_t received_bytes)
{
    struct stop_rule *const rule = attempt->session->stop_rule;
    const struct trial_timer *const timer = &attempt->timer;
    if (!rule || timer->phase == PHASE_MEASURED)
        return false;
    const struct sample last = run_last_sample(timer->run);
    const bool steady = timer->phase == PHASE_STEADY;
    if (timer->spec.direction != DIRECTION_FORWARD || timer->spec.streams > RUN_SAMPLED_FLOWS ||
        (last.at_ns > 0 && !last.acked_bytes.known))
        return stop_rule_met(rule, steady, at_ns, 8 * received_bytes);
    return stop_rule_met(rule, steady, last.at_ns, 8 * last.acked_bytes.value);
}

/* Keeps the beat under way if it is late. `answer` is NULL when the trial ends without one. */
static void note_lateness(struct client_trial *attempt, const struct message *answer)
{
    if (attempt->beat_sent_ns == 0)
        return;
    struct trial *const trial = attempt->trial;
    const struct echo echo = { attempt->beat_sent_ns, answer ? answer->clock_ns : 0,
                               clock_now_ns() };
    const uint64_t rtt_ns = echo.received_ns - echo.sent_ns;
    const uint64_t usual_ns = max_u64(attempt->usual_beat_ns, attempt->timer.rtt_ns);
    const bool late = rtt_ns > usual_ns + LATE_BEAT_NS;
    /* A queue that has grown makes every beat slow, and then none is late. */
    attempt->usual_beat_ns = late ? usual_ns + usual_ns / 4 : rtt_ns;
    struct late_beat *const kept = late && trial->late_beat_count < MAX_LATE_BEATS
                                       ? LIST_GROW(trial->late_beats, trial->late_beat_count)
                                       : NULL;
    if (kept)
        *kept = (struct late_beat){
            .sent_ns = excess_u64(echo.sent_ns, attempt->timer.began_ns),
            .rtt_ns = rtt_ns,
            .outward_ns = { delay_log_outward_ns(&attempt->session->delays, echo), answer != NULL },
        };
}

static int on_beat(struct client_trial *attempt, const struct message *beat, struct error *err)
{
    note_lateness(attempt, beat);
    attempt->server = (struct server_counts){
        beat->elapsed_ns,
        beat->received_bytes,
        beat->missing_datagrams,
        beat->retransmitted_segments,
        beat->tcp_rtt_ns,
        { clock_now_ns() - attempt->beat_sent_ns, attempt->beat_sent_ns != 0 },
    };
    if (attempt->beat_sent_ns != 0 && attempt->timer.phase != PHASE_WARMING)
        delay_log_loaded(&attempt->session->delays,
                         (struct echo){ attempt->beat_sent_ns, beat->clock_ns, clock_now_ns() });
    attempt->beat_sent_ns = 0;

    const struct sample here = run_progress(attempt->timer.run);
    const bool stream = attempt->timer.spec.pattern == PATTERN_STREAM;
    const uint64_t work = stream ? here.received_bytes + beat->received_bytes : here.transactions;
    const uint64_t at_ns =
        stream && spec_receives(&attempt->timer.spec, END_SERVER) ? beat->elapsed_ns : here.at_ns;
    session_show_progress(attempt->session, attempt->timer.phase != PHASE_WARMING, at_ns,
                          stream ? 8 * work : work);
    attempt->had_enough = has_enough(attempt, at_ns, work);
    if (attempt->warmed_up || !warm_up_over(&attempt->warm_up, at_ns, work))
        return 0;
    return end_warm_up(attempt, err);
}

static int keep_schedule(struct client_trial *attempt, struct error *err)
{
    const uint64_t now_ns = clock_now_ns();
    const uint64_t elapsed_ns = now_ns - attempt->timer.began_ns;
    const uint64_t cap_ns = attempt->warm_up.cap_ns + attempt->warm_up.stride_ns;
    if (elapsed_ns > cap_ns + attempt->timer.spec.duration_ns + LAG_LIMIT_NS +
                         trial_timer_backoff_ns(&attempt->timer) +
                         2 * message_timeout_ns(&attempt->session->channel))
        return error_set(err, "the server did not end the trial");
    if (!attempt->warmed_up && elapsed_ns > cap_ns && end_warm_up(attempt, err) < 0)
        return -1;
    if (attempt->beat_sent_ns != 0)
        attempt->slowest_beat_ns =
            max_u64(attempt->slowest_beat_ns, now_ns - attempt->beat_sent_ns);
    if (attempt->beat_sent_ns != 0 || now_ns < attempt->next_beat_ns)
        return 0;
    attempt->beat_sent_ns = now_ns;
    const bool often = !attempt->warmed_up || attempt->session->stop_rule ||
                       attempt->timer.spec.duration_ns < 5 * STEADY_BEAT_NS;
    attempt->next_beat_ns =
        now_ns + max_u64(often ? QUICK_BEAT_NS : STEADY_BEAT_NS,
                         BEAT_SHARE_DIVISOR *
                             control_time_ns(attempt->session->limit_bits_per_second, BEAT_BYTES));
    return send_in_trial(attempt, MESSAGE_BEAT, err);
}

static int measure(struct client_trial *attempt, struct error *err)
{
    while (!attempt->had_enough &&
           (attempt->timer.phase != PHASE_MEASURED || !attempt->server_measured)) {
        if (keep_schedule(attempt, err) < 0)
            return -1;
        struct message message;
        const uint64_t wake_ns = attempt->beat_sent_ns != 0 ? NO_DEADLINE : attempt->next_beat_ns;
        const int taken = trial_timer_step(&attempt->timer, wake_ns, &message, err);
        live_counts_show(attempt->session->sink, attempt->timer.run, &attempt->timer.spec,
                         attempt->timer.phase != PHASE_WARMING, &attempt->server);
        if (taken < 0)
            return -1;
        if (taken == 0)
            continue;
        if (message.type == MESSAGE_FAILURE)
            return error_set(err, "the server says: %s", message.reason);
        if (message.type == MESSAGE_BEAT && on_beat(attempt, &message, err) < 0)
            return -1;
        attempt->server_measured |= message.type == MESSAGE_MEASURED;
    }
    return 0;
}

/* A long report on a slow path may take its time, as long as it keeps coming. */
static int await_report(struct session *session, uint64_t timeout_ns, struct trial *trial,
                        struct error *err)
{
    const uint64_t asked_ns = clock_now_ns();
    struct message report;
    for (uint64_t heard_ns = asked_ns;; heard_ns = session->channel.heard_ns) {
        const uint64_t deadline_ns =
            min_u64(heard_ns + timeout_ns, asked_ns + timeout_ns + LAG_LIMIT_NS);
        if (client_await(session, MESSAGE_REPORT, &report, deadline_ns, err) == 0)
            break;
        if (err->code != ETIMEDOUT || session->channel.heard_ns <= heard_ns) {
            session->lost = true;
            return -1;
        }
    }
    trial->ends[END_SERVER] = report.observation;
    trial->overlapping_tests = known_u64(report.overlapping_tests);
    return 0;
}

/* A trial's first message leaves at once, so a brief trial may get ahead of the user's rate. */
static void plan_rest(struct session *session, const struct client_trial *attempt)
{
    const struct totals *const totals = &attempt->trial->ends[END_CLIENT].totals;
    const double bits = 8 * (double)max_u64(totals->sent_bytes, totals->received_bytes);
    if (session->limit_bits_per_second > 0)
        session->rested_ns = attempt->timer.began_ns +
                             round_u64(1e9 * bits / (double)session->limit_bits_per_second);
}

/* `stop` is always answered by one report, which also brings a failed trial back into step. */
static int conclude(struct client_trial *attempt, uint64_t timeout_ns, struct trial *trial,
                    struct error *err)
{
    struct session *const session = attempt->session;
    session->lost |= attempt->timer.peer_lost;
    note_lateness(attempt, NULL);
    trial_timer_halt(&attempt->timer);
    int status = 0;
    if (!session->lost)
        status = client_send(session, &(struct message){ .type = MESSAGE_STOP }, err);
    /* Resetting TCP flows clears the path for the report. Datagrams arrive ahead of it. A window
     * that `stop` is to close must not see the reset first. */
    if (transport_is_stream(attempt->timer.spec.transport) && !attempt->had_enough)
        trial_timer_close(&attempt->timer, &trial->ends[END_CLIENT]);
    if (!session->lost && status == 0)
        status = await_report(session, timeout_ns, trial, err);
    trial_timer_close(&attempt->timer, &trial->ends[END_CLIENT]);
    trial->delays = delay_log_take(&session->delays);
    session->idle_since_ns = clock_now_ns();
    plan_rest(session, attempt);
    trial->still_rising = attempt->warm_up.capped;
    return status;
}

int native_trial(struct session *session, const struct spec *spec, struct trial *trial,
                 struct error *err)
{
    struct client_trial attempt = {
        .session = session,
        .trial = trial,
        .timer = { .spec = *spec, .end = END_CLIENT, .channel = &session->channel }
    };
    if (session->rested_ns > clock_now_ns() && io_poll(NULL, 0, session->rested_ns) < 0)
        return error_with_code(err, EINTR, "interrupted");
    if (client_refresh(session, err) < 0)
        return -1;
    if (prepare(&attempt, err) < 0 || start(&attempt, err) < 0 || measure(&attempt, err) < 0) {
        struct error later;
        trial_timer_explain(&attempt.timer, err);
        conclude(&attempt, NS_PER_S + 4 * session_rtt_ns(session), trial, &later);
        return -1;
    }
    /* `stop` waits in whatever queue the trial has built. */
    const uint64_t timeout_ns =
        message_timeout_ns(&session->channel) +
        max_u64(3 * attempt.slowest_beat_ns, trial_timer_backoff_ns(&attempt.timer));
    return conclude(&attempt, timeout_ns, trial, err);
}
