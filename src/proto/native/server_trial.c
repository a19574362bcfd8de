#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "proto/native/server_session.h"
#include "proto/native/trial_timer.h"
#include "stats/warm_up.h"

#define WARM_UP_LIMIT_NS (10 * NS_PER_S)
/* What a trial may take beyond its length: a warm-up, and messages stuck in long queues. */
#define OVERTIME_NS (30 * NS_PER_S)

struct stay {
    struct visit *visit;
    struct spec spec;
    struct flows flows;
    int listener;
    struct course course;
};

static int check_native(const struct spec *spec, struct error *err)
{
    if (spec_is_netperf(spec) || spec->count != 0 || spec->duration_ns == 0)
        return error_set(err, "a native trial needs a length in time and a native engine");
    if (u64_or(spec->warm_up_ns, 0) > WARM_UP_LIMIT_NS)
        return error_set(err, "a warm-up is limited to 10 s");
    return 0;
}

static int open_listener(struct stay *stay, uint64_t *port, struct error *err)
{
    const struct service *const service = stay->visit->service;
    const struct address any_port = address_with_port(service->local, 0);
    stay->listener = socket_open(address_family(&any_port), TRANSPORT_TCP, err);
    if (stay->listener < 0 || flows_tune(stay->listener, &stay->spec, END_SERVER, err) < 0 ||
        service_bind(service, stay->listener, &any_port, err) < 0)
        return -1;
    if (listen(stay->listener, SOMAXCONN) < 0)
        return error_sys(err, errno, "cannot listen on a data port");
    const struct address bound = address_of_socket(stay->listener);
    *port = address_port(&bound);
    return 0;
}

static int say_ready(struct stay *stay, struct error *err)
{
    struct message ready = { .type = MESSAGE_READY };
    if (flows_prepare(&stay->flows, &stay->spec, err) < 0 ||
        (stay->spec.pattern == PATTERN_CONNECT && open_listener(stay, &ready.port, err) < 0))
        return -1;
    memcpy(stay->flows.ticket.session, stay->visit->doorway->token, SESSION_TOKEN_BYTES);
    stay->flows.ticket.trial = randombytes_random();
    uint8_t ticket[TICKET_BYTES];
    ticket_encode(&stay->flows.ticket, ticket);
    secret_to_hex(ready.ticket, ticket, sizeof ticket);
    return visit_send(stay->visit, &ready, err);
}

/* `started` goes first, so that it does not queue behind the data. */
static int start(struct stay *stay, struct error *err)
{
    const struct run_setup setup = { .spec = &stay->spec,
                                     .end = END_SERVER,
                                     .link = &stay->visit->host.link,
                                     .rtt_ns = stay->course.rtt_ns,
                                     .fds = stay->flows.fds,
                                     .fd_count = stay->flows.count,
                                     .listener = stay->listener,
                                     .peer = stay->visit->service->peer,
                                     .payload_fd = -1 };
    stay->course.run = run_open(&setup, err);
    const bool listens = stay->spec.direction == DIRECTION_FORWARD;
    if (!stay->course.run || (listens && run_start(stay->course.run, err) < 0) ||
        visit_send(stay->visit, &(struct message){ .type = MESSAGE_STARTED }, err) < 0 ||
        (!listens && run_start(stay->course.run, err) < 0))
        return -1;
    course_begin(&stay->course);
    return 0;
}

static enum step answer(struct stay *stay, enum message_type type, struct error *err)
{
    if (type == MESSAGE_STEADY)
        course_settle(&stay->course);
    if (type != MESSAGE_BEAT)
        return type == MESSAGE_STOP ? STEP_STOPPED : STEP_DONE;
    const struct sample progress = run_progress(stay->course.run);
    struct message beat = { .type = MESSAGE_BEAT,
                            .clock_ns = clock_now_ns(),
                            .elapsed_ns = progress.at_ns,
                            .received_bytes = progress.received_bytes };
    return visit_send(stay->visit, &beat, err);
}

static enum step measure(struct stay *stay, struct error *err)
{
    const uint64_t began_ns = stay->course.began_ns;
    /* By then the client has said `steady`, though the stream may be keeping that from arriving. */
    const struct warm_up longest = warm_up_begin(stay->spec.warm_up_ns, stay->course.rtt_ns);
    const uint64_t settle_by_ns = began_ns + longest.cap_ns + longest.stride_ns + NS_PER_S;
    while (clock_now_ns() < began_ns + stay->spec.duration_ns + OVERTIME_NS +
                                2 * talk_patience_ns(&stay->visit->channel)) {
        if (clock_now_ns() > settle_by_ns)
            course_settle(&stay->course);
        const enum phase before = stay->course.phase;
        struct message message;
        const int taken = course_step(&stay->course, NO_DEADLINE, &message, err);
        if (taken < 0 ||
            service_check_rate(stay->visit->service, &stay->course.last_progress, err) < 0)
            return STEP_FAILED;
        if (before != PHASE_MEASURED && stay->course.phase == PHASE_MEASURED &&
            visit_send(stay->visit, &(struct message){ .type = MESSAGE_MEASURED }, err) < 0)
            return STEP_FAILED;
        const enum step step = taken > 0 ? answer(stay, message.type, err) : STEP_DONE;
        if (step != STEP_DONE)
            return step;
    }
    return error_set(err, "the client did not end its trial");
}

static enum step hold_trial(struct stay *stay, struct error *err)
{
    if (say_ready(stay, err) < 0)
        return STEP_FAILED;
    const enum step gathered = visit_gather_flows(stay->visit, &stay->spec, &stay->flows, err);
    if (gathered != STEP_DONE)
        return gathered;
    return start(stay, err) < 0 ? STEP_FAILED : measure(stay, err);
}

int visit_trial(struct visit *visit, const struct message *request, struct error *err)
{
    struct stay stay = { .visit = visit, .spec = request->spec, .listener = -1 };
    stay.course = (struct course){ .spec = &stay.spec,
                                   .end = END_SERVER,
                                   .rtt_ns = min_u64(request->rtt_ns, 2 * NS_PER_S),
                                   .channel = &visit->channel,
                                   .flows = &stay.flows };
    if (check_native(&stay.spec, err) < 0 || service_admit(visit->service, &stay.spec, err) < 0)
        return -1;
    const enum step step = hold_trial(&stay, err);
    visit->lost |= stay.course.peer_lost;
    if (stay.course.began_ns != 0) {
        course_halt(&stay.course);
        course_collect(&stay.course, &visit->report.observation);
    }
    run_close(stay.course.run);
    flows_close(&stay.flows);
    io_close(&stay.listener);
    visit->report.overlapping_tests = service_finish(visit->service);
    return step == STEP_FAILED ? -1 : 0;
}
