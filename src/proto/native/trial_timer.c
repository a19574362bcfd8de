#include "proto/native/trial_timer.h"

#include <errno.h>

#include "base/units.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"

/* However well data moves, the control connection may be silent for only this much longer. */
#define CONTROL_LAG_NS (26 * NS_PER_S)
#define PULSE_INTERVAL_NS (250 * NS_PER_MS)
#define DRAIN_STEP_NS (10 * NS_PER_MS)
#define DRAIN_LIMIT_NS NS_PER_S
enum { WATCHED_FLOWS = 256 };

static bool is_udp_stream(const struct course *course)
{
    return transport_is_datagram(course->spec->transport) &&
           course->spec->pattern == PATTERN_STREAM;
}

static const char *peer_name(const struct course *course)
{
    return name_of(&end_names, other_end(course->end));
}

void course_begin(struct course *course)
{
    const struct opt_u64 warm_up_ns = course->spec->warm_up_ns;
    course->began_ns = course->sign_ns = clock_now_ns();
    course->next_phase_ns = warm_up_ns.known ? course->began_ns + warm_up_ns.value : NO_DEADLINE;
    course->quiet_ns = NO_DEADLINE;
}

void course_settle(struct course *course)
{
    if (course->phase == PHASE_WARMING)
        course->next_phase_ns = clock_now_ns();
}

static void keep_time(struct course *course, uint64_t now_ns)
{
    if (now_ns >= course->quiet_ns) {
        run_stop_sending(course->run);
        course->quiet_ns = NO_DEADLINE;
    }
    if (now_ns < course->next_phase_ns)
        return;
    if (course->phase == PHASE_WARMING) {
        run_open_window(course->run);
        course->phase = PHASE_STEADY;
        /* Reading the counters can wait long for a kernel lock. */
        course->next_phase_ns = clock_now_ns() + course->spec->duration_ns;
        return;
    }
    run_close_window(course->run);
    course->phase = PHASE_MEASURED;
    course->next_phase_ns = NO_DEADLINE;
    /* A stream can starve the control connection, so it does not wait for ever to be told to stop.
     * With no fixed schedule, the peer's window may have opened a few retransmissions later. */
    if (course->spec->pattern == PATTERN_STREAM)
        course->quiet_ns =
            now_ns + course->rtt_ns + (is_udp_stream(course) ? 30 * NS_PER_MS : 2 * NS_PER_S);
}

/* While a UDP stream drowns the control connection, its receiver shows life by datagrams on the
 * clear way back. Returns whether one has arrived. */
static bool exchange_pulses(const struct course *course)
{
    if (spec_receives(course->spec, course->end)) {
        flows_send_ticket(course->flows, 0);
        return false;
    }
    uint8_t pulse[TICKET_BYTES];
    unsigned pulses = 0;
    while (pulses < FLOW_BATCH &&
           recv(course->flows->fds[0], pulse, sizeof pulse, MSG_DONTWAIT) > 0)
        pulses++;
    return pulses > 0;
}

/* A stopped peer's kernel takes data until its buffer is full, which at a low pace is a long time.
 * It takes control messages as well, so paced data shows life only while those are stuck. */
static bool control_is_queued(const struct course *course)
{
    return socket_has_unacknowledged(course->channel->out) != ANSWER_NO;
}

/* Where the system does not tell what was acknowledged, what it accepted has to do. */
static uint64_t taken_bytes(const struct course *course)
{
    struct opt_u64 acked_bytes = UNKNOWN_U64;
    for (size_t i = 0; i < min_u64(course->flows->count, WATCHED_FLOWS); i++) {
        struct tcp_state state = { 0 };
        os_tcp_state(course->flows->fds[i], &state);
        acked_bytes = opt_sum(acked_bytes, state.acked_bytes);
    }
    return u64_or(acked_bytes, course->last_progress.sent_bytes);
}

static bool data_was_taken(struct course *course)
{
    const uint64_t before_bytes = course->taken_bytes;
    course->taken_bytes = taken_bytes(course);
    return course->taken_bytes > before_bytes &&
           (u64_or(course->spec->rate_bits_per_second, 0) == 0 || control_is_queued(course));
}

/* A sender has to ask the system, so it looks only while the control connection is quiet. */
static bool data_shows_life(struct course *course, uint64_t now_ns)
{
    const uint64_t before_bytes = course->last_progress.received_bytes;
    course->last_progress = run_progress(course->run);
    const bool received = course->last_progress.received_bytes > before_bytes;
    if (now_ns < max_u64(course->channel->heard_ns, course->pulse_ns) + PULSE_INTERVAL_NS)
        return received;
    course->pulse_ns = now_ns;
    if (transport_is_stream(course->spec->transport))
        return received || data_was_taken(course);
    return (is_udp_stream(course) && exchange_pulses(course)) || received;
}

static int check_life(struct course *course, uint64_t now_ns, struct error *err)
{
    if (data_shows_life(course, now_ns))
        course->sign_ns = now_ns;
    const uint64_t heard_ns = course->channel->heard_ns;
    /* After a starving stream, the control connection may still be waiting out a long timeout. */
    const bool recovering =
        course->phase == PHASE_MEASURED && course->sign_ns > heard_ns + NS_PER_S;
    const uint64_t limit_ns =
        max_u64(talk_patience_ns(course->channel) * (recovering ? 2 : 1), 3 * course->rtt_ns);
    const uint64_t last_ns = max_u64(heard_ns, course->sign_ns);
    if (now_ns < last_ns + limit_ns && now_ns < heard_ns + limit_ns + CONTROL_LAG_NS)
        return 0;
    course->peer_lost = true;
    return error_set(
        err, "the %s fell silent %s into the trial: it has stopped, or the link is down",
        peer_name(course), format_duration(excess_u64(heard_ns, course->began_ns)).text);
}

/* When the data connections end, the control connection gets a moment to say why. */
static int check_data(const struct course *course, uint64_t now_ns, struct error *err)
{
    if (course->broken_ns == 0)
        return 0;
    const bool overdue = now_ns >= course->next_phase_ns ||
                         now_ns > course->broken_ns + NS_PER_S / 2 + 2 * course->rtt_ns;
    if (!overdue)
        return 0;
    if (run_failure(course->run, err) < 0)
        return -1;
    return error_set(err, "a data connection was closed %s into the trial",
                     format_duration(course->broken_ns - course->began_ns).text);
}

static int take_message(struct course *course, struct message *message, struct error *err)
{
    const int taken = talk_take(course->channel, message, err);
    if (taken > 0 && course->end == END_CLIENT)
        course->channel->crowd = message->crowd;
    if (taken >= 0)
        return taken;
    course->peer_lost = true;
    return error_prefix(err, "the %s %s %s into the trial", peer_name(course),
                        err->code == 0 ? "broke the protocol" : "went away",
                        format_duration(clock_now_ns() - course->began_ns).text);
}

int course_step(struct course *course, uint64_t wake_ns, struct message *message, struct error *err)
{
    const bool watching_data = course->broken_ns == 0 && course->phase != PHASE_MEASURED;
    struct pollfd fds[] = {
        { .fd = course->channel->in, .events = POLLIN },
        { .fd = watching_data ? run_done_fd(course->run) : -1, .events = POLLIN },
    };
    const uint64_t latest_ns = min_u64(wake_ns, clock_now_ns() + 100 * NS_PER_MS);
    const uint64_t due_ns = min_u64(course->next_phase_ns, course->quiet_ns);
    if (io_poll(fds, COUNT_OF(fds), min_u64(min_u64(latest_ns, due_ns), run_tick(course->run))) <
        0) {
        error_set(err, "interrupted");
        err->code = EINTR;
        return -1;
    }
    const uint64_t now_ns = clock_now_ns();
    if (fds[1].revents)
        course->broken_ns = now_ns;
    const int taken = fds[0].revents ? take_message(course, message, err) : 0;
    if (taken < 0)
        return -1;
    if (taken > 0 && (message->type == MESSAGE_STOP || message->type == MESSAGE_FAILURE))
        return taken;
    if (taken > 0)
        message_free(message); /* a report has no place here */
    if (check_data(course, now_ns, err) < 0 || check_life(course, now_ns, err) < 0)
        return -1;
    keep_time(course, now_ns);
    return taken;
}

void course_halt(struct course *course)
{
    if (course->phase != PHASE_MEASURED)
        run_close_window(course->run);
    course->phase = PHASE_MEASURED;
    run_stop_sending(course->run);
}

void course_collect(struct course *course, struct observation *observation)
{
    const uint64_t deadline_ns = clock_now_ns() + DRAIN_LIMIT_NS;
    bool arriving =
        is_udp_stream(course) && spec_receives(course->spec, course->end) && !course->peer_lost;
    while (arriving && clock_now_ns() < deadline_ns) {
        const uint64_t before_bytes = run_progress(course->run).received_bytes;
        arriving = io_poll(NULL, 0, clock_now_ns() + DRAIN_STEP_NS) == 0 &&
                   run_progress(course->run).received_bytes > before_bytes;
    }
    run_stop(course->run, observation);
    run_close(course->run);
    course->run = NULL;
}
