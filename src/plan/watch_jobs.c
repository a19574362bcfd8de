#include "plan/watch_jobs.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "diagnose/hops.h"
#include "model/gate.h"
#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "plan/connect.h"
#include "plan/job.h"
#include "proto/fd_pass.h"
#include "proto/native/echo.h"
#include "proto/refusal.h"

#define SWEEP_NS (250 * NS_PER_MS) /* beyond the round trip */
#define DELAY_SURVEY_NS (1600 * NS_PER_MS)
#define LOSS_SURVEY_NS (12 * NS_PER_S)
#define LOSS_REVIEW_NS (3 * NS_PER_S)
#define ROOM_PAUSE_NS (250 * NS_PER_MS)
/* Of a server's limit on the rate, which its refusal gives rounded. */
#define WITHIN_LIMIT 0.95

/* A route and a delay take so few probes that they fit the burst which routers allow. */
enum { ROUTE_SWEEPS = 3, OUTAGE_SWEEPS = 2, DELAY_PROBES_PER_SECOND = 3 };
enum { LOSS_PROBES_PER_SECOND = 100, PROBING_BITS_PER_SECOND = 100000 };
enum { ROOM_ATTEMPTS = 12 };

struct watch_contact contact_of_plan(const struct plan *plan)
{
    const struct spec *const spec = &plan->spec;
    struct watch_contact contact = { .port = plan->target.port };
    char name[HOST_NAME_BYTES] = "";
    gethostname(name, sizeof name - 1);
    TEXT_COPY(contact.client, name);
    const char *const at = strrchr(plan->target.host, '@');
    TEXT_COPY(contact.server, at ? at + 1 : plan->target.host);
    TEXT_FORMAT(contact.workload, "%s, %s, %s", transports[spec->transport].title,
                name_of(&direction_names, spec->direction),
                format_plural(spec->streams, "flow").text);
    if (u64_or(spec->rate_bits_per_second, 0) > 0)
        TEXT_APPEND(contact.workload, ", at %s",
                    format_rate((double)spec->rate_bits_per_second.value).text);
    return contact;
}

static void describe_server(const struct session *session, struct contact_answer *answer)
{
    struct target *const target = &answer->target;
    answer->server = session->server;
    answer->source = session->source;
    TEXT_COPY(answer->contact.client_address, session->hosts[END_CLIENT].address);
    TEXT_COPY(answer->contact.server_address, address_text(&session->server).text);
    *target = session->target;
    answer->contact.port = target->port = address_port(&session->server);
    answer->contact.protocol = target->protocol = session->protocol;
    target->ssh = target->copy = target->tries_usual_ports = false;
    /* A name may stand for several hosts. Only the name has a link-local address's interface. */
    if (address_family(&session->server) != FAMILY_IPV6 || session->server.as.v6.sin6_scope_id == 0)
        TEXT_COPY(target->host, answer->contact.server_address);
}

void contact_job(const void *context, int fd)
{
    const struct contact_order *const order = context;
    struct contact_answer answer = { .contact = contact_of_plan(order->plan) };
    struct connection connection = { .session = NULL };
    struct result ends = { .partial = false };
    struct passed_flow echo = { .fd = -1 };
    struct error err;
    if (connection_open(&connection, &order->plan->target, &ends, &err) < 0) {
        answer.error = err;
    } else {
        describe_server(connection.session, &answer);
        echo.fd = echo_open(connection.session, WATCH_ECHOES_PER_SECOND,
                            order->plan->spec.ends[END_CLIENT].tos, &answer.no_echo);
    }
    if (echo.fd >= 0) {
        (void)fd_pass_send(order->pass_fd, &echo);
        io_close(&echo.fd);
    } else {
        session_close(connection.session);
        connection.session = NULL;
    }
    job_answer(fd, &answer, sizeof answer);
    /* The server has nothing more to say, except that it is gone. */
    if (!answer.error.text[0] && (connection.session || connection.remote) && !interrupted())
        (void)io_wait(connection.session ? connection.session->channel.in : -1, POLLIN, NO_DEADLINE,
                      &err);
    connection_close(&connection);
}

static void await_answers(struct prober *prober, uint64_t length_ns)
{
    const uint64_t deadline_ns = clock_now_ns() + length_ns;
    while (clock_now_ns() < deadline_ns && prober_listen(prober, deadline_ns, interrupt_fd())) {
    }
}

static void count_losses(struct prober *prober, double share, struct hop_trace *trace)
{
    struct probe_schedule schedule = { .probing = { LOSS_PROBES_PER_SECOND, true, false },
                                       .payload_bytes = ECHO_BYTES,
                                       .bits_per_second = PROBING_BITS_PER_SECOND };
    const uint64_t deadline_ns = clock_now_ns() + LOSS_SURVEY_NS;
    while (clock_now_ns() < deadline_ns &&
           prober_follow(prober, &schedule, clock_now_ns() + LOSS_REVIEW_NS, interrupt_fd())) {
        probe_log_export(&prober->log, clock_now_ns(), trace);
        const struct stretch stretch = stretch_of_loss(trace, share);
        if (stretch.found && stretch.affected == stretch.sound + 1)
            return;
    }
}

void survey_job(const void *context, int fd)
{
    const struct survey_order *const order = context;
    const enum survey_aim aim = order->request.aim;
    const unsigned sweeps = aim == AIM_ROUTE ? ROUTE_SWEEPS : aim == AIM_DELAY ? 1 : OUTAGE_SWEEPS;
    struct prober *const prober = order->prober;
    struct hop_trace trace = { .attempted = true };
    prober_listen(prober, 0, -1); /* what an earlier survey left unread */
    prober->log.path_rtt_ns = order->rtt_ns;
    for (unsigned sweep = 0; sweep < sweeps; sweep++) {
        prober_sweep(prober);
        await_answers(prober, order->rtt_ns + SWEEP_NS);
    }
    if (aim == AIM_LOSS)
        count_losses(prober, order->request.size, &trace);
    if (aim == AIM_DELAY) {
        struct probe_schedule schedule = { .probing.probes_per_second = DELAY_PROBES_PER_SECOND };
        prober_follow(prober, &schedule, clock_now_ns() + DELAY_SURVEY_NS, interrupt_fd());
        await_answers(prober, order->rtt_ns + SWEEP_NS);
    }
    probe_log_export(&prober->log, clock_now_ns(), &trace);
    struct hop_survey survey = { .request = order->request };
    for (; survey.hop_count < min_u64(trace.hop_count, TRACE_MAX_HOPS); survey.hop_count++)
        survey.hops[survey.hop_count] = trace.hops[survey.hop_count];
    job_answer(fd, &survey, sizeof survey);
}

/* Returns whether a requirement could not be judged. */
static bool describe_miss(const struct result *result, char miss[ERROR_TEXT_BYTES])
{
    const struct requirements *const list = &result->criteria.requirements;
    const struct summary *const summary = &result->summary;
    const struct gate_part part = { .pattern = PATTERN_STREAM, .summary = summary };
    bool unjudged = false;
    miss[0] = '\0';
    if (result->criteria.link_bits_per_second.known && verdict_falls_short(summary->verdict))
        text_format(miss, ERROR_TEXT_BYTES, "The test ran at %s, %s of what --link allows",
                    format_rate(summary->bits_per_second.mean.value).text,
                    format_percent(summary->share.value).text);
    for (size_t i = 0; i < list->count; i++) {
        if (!(TEST_GAUGES & GAUGE_BIT(list->items[i].gauge)))
            continue;
        const struct requirement_outcome outcome = requirement_judge(&list->items[i], &part);
        unjudged |= outcome.outcome == STANDING_UNMEASURED;
        if (outcome.outcome == STANDING_MISSED)
            text_format(miss, ERROR_TEXT_BYTES, "In this test %s", outcome.statement);
    }
    return unjudged;
}

/* The experiments take longer than the test, so a figure that is as it should be gets none. */
static void run_test(const struct test_order *order, struct plan *plan, struct result *result,
                     struct test_report *report)
{
    const struct progress_sink silent = { .update = NULL };
    result_free(result);
    struct test_run *const test = test_run_open(plan, &silent, result);
    if (!test)
        return;
    TEXT_COPY(result->hosts[END_SERVER].name, order->server->contact.server);
    while (!test_run_done(test))
        test_run_step(test);
    const bool in_doubt = describe_miss(result, report->miss) || report->miss[0] ||
                          result->summary.bits_per_second.mean.value <
                              f64_or(order->request.floor_bits_per_second, 0);
    plan->no_probe |= !order->request.diagnoses && !in_doubt;
    report->diagnosed = !plan->no_probe;
    test_run_finish(test);
    plan->no_probe = order->plan->no_probe;
}

static void fill_report(const struct result *result, struct test_report *report)
{
    const struct summary *const summary = &result->summary;
    report->summary = *summary;
    TEXT_COPY(report->test.error, result->error);
    /* A path that connects and delivers nothing has a capacity, and that is none. */
    if (!result->partial && (!result->error[0] || summary->trials > 0))
        report->test.bits_per_second = summary->bits_per_second.mean;
    report->test.loaded_rtt_ns = summary->loaded_rtt_ns;
    describe_miss(result, report->miss);
    for (size_t i = 0; i < result->finding_count; i++) {
        const struct finding *const finding = &result->findings[i];
        report->disturbed |= finding->cause == CAUSE_OVERLAPPING_TEST ||
                             (finding->cause == CAUSE_STALL && finding->role == ROLE_LIMIT);
        if (report->diagnosed && report->finding_count < REPORT_FINDINGS)
            report->findings[report->finding_count++] = *finding;
    }
}

void test_job(const void *context, int fd)
{
    const struct test_order *const order = context;
    struct plan plan = *order->plan;
    plan.target = order->server->target;
    plan.target.notice = NULL;
    plan.spec.direction = order->request.direction;
    struct test_report report = { .test.direction = order->request.direction };
    struct result result = { .partial = false };
    for (unsigned attempt = 0; attempt < ROOM_ATTEMPTS && !interrupted(); attempt++) {
        run_test(order, &plan, &result, &report);
        TEXT_COPY(report.test.error, result.error);
        const struct opt_u64 limit = refusal_rate_limit(result.error);
        if (limit.known && !report.test.paced_bits_per_second.known)
            report.test.paced_bits_per_second = plan.spec.rate_bits_per_second =
                known_u64(round_u64(WITHIN_LIMIT * (double)limit.value));
        else if (!order->awaits_room || !refusal_is_no_room(result.error))
            break;
        (void)io_poll(NULL, 0, clock_now_ns() + ROOM_PAUSE_NS);
    }
    fill_report(&result, &report);
    job_answer(fd, &report, sizeof report);
}
