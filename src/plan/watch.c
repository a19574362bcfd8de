#include "plan/watch.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "net/interrupt.h"
#include "net/io.h"
#include "os/clock.h"
#include "plan/watch_link.h"
#include "proto/refusal.h"
#include "report/report.h"
#include "stats/percentile.h"
#include "watch/history.h"

#define TICK_NS (200 * NS_PER_MS)
/* What was normal longer ago may be of another season. */
#define RESUME_MS (7 * UINT64_C(86400000))

enum { JOB_FDS = 4 };

struct watch_run {
    const struct watch_request *request;
    struct document *document;
    struct history history;
    struct watcher watcher;
    struct trickle *trickle;
    struct watch_link link;
    struct error told_method; /* these two so that each is noted once */
    struct error told_failure;
    uint64_t shown_ns;

    struct prober *prober; /* NULL until it is needed, or if this system cannot probe */
    struct job survey_job;
    struct hop_survey survey;
    struct job test_job;
    struct test_order test_order;
    struct test_report report;
    bool has_failed_test; /* that counts against the requirements */
};

static struct moment moment_now(void)
{
    return (struct moment){ clock_now_ns(), clock_unix_ns() / NS_PER_MS };
}

static void take_entry(void *context, enum entry_type type, const void *body)
{
    struct watch_run *const run = context;
    const struct entry_sink history = history_sink(&run->history);
    if (run->request->log)
        watch_log_append(run->request->log, type, body);
    history.take(history.context, type, body);
    run->request->observer.take(run->request->observer.context, type, body);
}

static void detach(void *context)
{
    struct watch_run *const run = context;
    trickle_close(run->trickle);
    metrics_server_close(run->request->metrics);
    watch_link_close(&run->link);
    job_stop(&run->survey_job);
    job_stop(&run->test_job);
}

static void note_method(struct watch_run *run)
{
    const struct contact_answer *const server = &run->link.server;
    const char *const reason = run->link.has_echo ? "" : server->no_echo.text;
    if (strcmp(reason, run->told_method.text) == 0)
        return;
    TEXT_COPY(run->told_method.text, reason);
    if (run->link.has_echo)
        watcher_note(&run->watcher, NOTE_METHOD,
                     "The server's echo tells the two ways apart again");
    else
        watcher_note(&run->watcher, NOTE_METHOD,
                     "TCP handshakes stand in for probes, and cannot tell the two ways apart: %s",
                     server->no_echo.code == ENOTSUP ? "only a recent `netproof serve` has an echo"
                                                     : reason);
}

static void use_link(struct watch_run *run, int echo_fd)
{
    const struct contact_answer *const server = &run->link.server;
    const struct watch_contact *const old = &run->watcher.contact;
    if (strcmp(old->client_address, server->contact.client_address) != 0 ||
        strcmp(old->server_address, server->contact.server_address) != 0) {
        prober_close(run->prober);
        run->prober = NULL;
    }
    trickle_aim(run->trickle, &server->server, &server->source);
    trickle_use_echo(run->trickle, echo_fd);
    watcher_take_contact(&run->watcher, &server->contact);
    note_method(run);
    run->told_failure.text[0] = '\0';
}

/* The trickle tells of a path or a port that fails. A refusal is news: a changed key, say. */
static void tend_link(struct watch_run *run)
{
    int echo_fd = -1;
    const bool down = watcher_server_is_down(&run->watcher);
    const enum link_event event = watch_link_read(&run->link, &echo_fd);
    const struct error *const failure = &run->link.failure;
    if (event == LINK_MADE)
        use_link(run, echo_fd);
    if (event == LINK_FAILED && run->link.was_reachable && failure->code == 0 &&
        strcmp(failure->text, run->told_failure.text) != 0) {
        run->told_failure = *failure;
        watcher_note(&run->watcher, NOTE_METHOD, "No new connection: %s", failure->text);
    }
    watch_link_review(&run->link, run->trickle, down,
                      run->test_job.fd < 0 || !run->test_order.awaits_room);
}

static int start_survey(struct watch_run *run, const struct survey_request *request,
                        struct error *err)
{
    const struct contact_answer *const server = &run->link.server;
    const struct prober_setup setup = { .flow_fd = -1,
                                        .to = server->server,
                                        .from = server->source,
                                        .tos = run->request->plan->spec.ends[END_CLIENT].tos };
    if (!run->prober && !(run->prober = prober_open(&setup, err)))
        return -1;
    const struct survey_order order = { *request, run->prober,
                                        u64_or(run->watcher.last_window.most_rtt_ns, 0) };
    return job_start(&run->survey_job, &(struct job_work){ detach, run, survey_job, &order }, err);
}

static void tend_survey(struct watch_run *run)
{
    struct survey_request request = { .aim = run->watcher.surveys.aim };
    struct error err = { "its process has ended", 0 };
    if (watcher_drops_survey(&run->watcher))
        job_stop(&run->survey_job);
    int status = job_read(&run->survey_job, &run->survey, sizeof run->survey);
    if (status == 0 && watcher_wants_survey(&run->watcher, &request))
        status = start_survey(run, &request, &err);
    if (status == 0)
        return;
    if (status < 0) {
        run->survey = (struct hop_survey){ .request = request };
        TEXT_COPY(run->survey.failure, err.text);
    }
    job_stop(&run->survey_job);
    watcher_take_survey(&run->watcher, &run->survey);
}

static int start_test(struct watch_run *run, struct error *err)
{
    trickle_set_loaded(run->trickle, true);
    return job_start(&run->test_job, &(struct job_work){ detach, run, test_job, &run->test_order },
                     err);
}

/* A test that failed meets no requirement. One that met others is left to its repeat. */
static void judge_test(struct watch_run *run)
{
    const struct test_report *const report = &run->report;
    const struct phrase name =
        phrase_of("the test of %s",
                  format_date(run->watcher.now.unix_ms -
                                  (run->watcher.now.ns - run->watcher.tests.started_ns) / NS_PER_MS,
                              DATE_SECONDS)
                      .text);
    if (report->disturbed || refusal_is_busy(report->test.error) ||
        report->test.direction != run->request->plan->spec.direction)
        return;
    const char *const error = report->test.bits_per_second.known ? NULL
                              : report->test.error[0]            ? report->test.error
                                                                 : "it gave no figure";
    run->has_failed_test |= error != NULL;
    run->history.out_of_memory |=
        gate_add(&run->document->gate, &run->request->plan->criteria.requirements,
                 &(struct gate_part){ name.text, PATTERN_STREAM, &report->summary, error,
                                      TEST_GAUGES }) < 0;
}

/* At a server with no room for another client, the echo gives its place to the test. */
static void tend_test(struct watch_run *run)
{
    struct test_order *const order = &run->test_order;
    struct error err = { "its process has ended", 0 };
    int status = job_read(&run->test_job, &run->report, sizeof run->report);
    if (status > 0 && refusal_is_no_room(run->report.test.error) && run->link.has_echo &&
        !order->awaits_room) {
        job_stop(&run->test_job);
        watch_link_drop(&run->link, run->trickle);
        order->awaits_room = true;
        status = start_test(run, &err);
    } else if (status == 0 && !run->link.stale &&
               watcher_wants_test(&run->watcher, &order->request)) {
        order->awaits_room = !run->link.has_echo;
        status = start_test(run, &err);
    }
    if (status == 0)
        return;
    if (status < 0) {
        run->report = (struct test_report){ .test.direction = order->request.direction };
        TEXT_COPY(run->report.test.error, err.text);
    }
    job_stop(&run->test_job);
    run->link.stale |= !run->link.has_echo && !run->report.test.bits_per_second.known;
    judge_test(run);
    watcher_take_test(&run->watcher, &run->report);
}

/* The document as it would be now, with the last window as its last period. */
static int write_metrics(void *context, FILE *out)
{
    struct watch_run *const run = context;
    history_conclude(&run->history);
    struct document now = *run->document;
    struct watch_period open = tally_period(&run->watcher.period);
    struct watch_period latest = watcher_latest(&run->watcher);
    open.started_unix_ms = run->watcher.now.unix_ms;
    open.duration_ns = run->watcher.probed_ns - run->watcher.period_began_ns;
    period_merge(&now.as.watch.whole, &open);
    now.as.watch.periods = &latest;
    now.as.watch.period_count = 1;
    now.as.watch.normal = normal_export(&run->watcher.normal, run->watcher.now.unix_ms);
    now.as.watch.server_down = watcher_server_is_down(&run->watcher);
    struct error ignored;
    return report_write(out, FORMAT_PROMETHEUS, &now, 1, &(struct report_style){ 0 }, &ignored);
}

static void show(struct watch_run *run)
{
    const struct watcher *const watcher = &run->watcher;
    if (watcher->now.ns < run->shown_ns + NS_PER_S)
        return;
    run->shown_ns = watcher->now.ns;
    const struct watch_period latest = watcher_latest(watcher);
    run->request->show(watcher->now.ns - watcher->began_ns, &latest,
                       watcher->run.is_outage                         ? "no answer"
                       : watcher->tests.running                       ? "testing"
                       : watcher_server_is_down(watcher)              ? "the server is down"
                       : watcher->path.open || watcher->capacity.open ? "in an incident"
                                                                      : "");
}

static void await_event(const struct watch_run *run, uint64_t deadline_ns)
{
    struct pollfd fds[1 + JOB_FDS + TRICKLE_MAX_FDS + METRICS_MAX_FDS];
    const int own[1 + JOB_FDS] = { interrupt_fd(), run->link.holder.fd, run->link.attempt.fd,
                                   run->survey_job.fd, run->test_job.fd };
    size_t count = 0;
    for (; count < COUNT_OF(own); count++)
        fds[count] = (struct pollfd){ .fd = own[count], .events = POLLIN };
    count += trickle_list_fds(run->trickle, fds + count);
    count += metrics_server_list_fds(run->request->metrics, fds + count);
    deadline_ns =
        min_u64(min_u64(deadline_ns, trickle_due_ns(run->trickle)), clock_now_ns() + TICK_NS);
    (void)poll(fds, (nfds_t)count, clock_ms_until(deadline_ns));
}

static void step(struct watch_run *run)
{
    struct watcher *const watcher = &run->watcher;
    if (watcher_tick(watcher, moment_now(), trickle_heard_ns(run->trickle))) {
        job_stop(&run->survey_job);
        job_stop(&run->test_job);
        watch_link_drop(&run->link, run->trickle);
    }
    trickle_set_loaded(run->trickle, watcher_loads_path(watcher));
    trickle_step(run->trickle);
    const uint64_t normals = watcher->new_normals;
    for (struct probe_outcome probe; trickle_take(run->trickle, &probe);)
        watcher_take_probe(watcher, &probe);
    if (watcher->new_normals != normals)
        ledger_forget_least(trickle_ledger(run->trickle));
    tend_link(run);
    tend_survey(run);
    tend_test(run);
    metrics_server_step(run->request->metrics, &(struct metrics_source){ write_metrics, run });
    jobs_reap(false);
    show(run);
}

/* A host that the log has seen answer is no mistake in typing, so its silence is worth recording.
 */
static int recall_server(struct watch_run *run, struct error *err)
{
    const struct watch_contact *const known = &run->request->earlier.contact;
    struct contact_answer *const server = &run->link.server;
    struct address_list addresses;
    struct error ignored;
    *err = run->link.failure;
    if (!known->server_address[0] || known->port > UINT16_MAX ||
        address_resolve(known->server_address, (uint16_t)known->port,
                        run->request->plan->target.family, &addresses, &ignored) < 0 ||
        target_source(&run->request->plan->target, &server->source, &ignored) < 0)
        return -1;
    server->server = addresses.items[0];
    server->contact = *known;
    TEXT_COPY(server->contact.workload, contact_of_plan(run->request->plan).workload);
    return 0;
}

static int reach_server(struct watch_run *run, int *echo_fd, struct error *err)
{
    enum link_event event = LINK_NO_NEWS;
    if (watch_link_attempt(&run->link, err) < 0)
        return -1;
    while (event == LINK_NO_NEWS) {
        if (io_wait(run->link.attempt.fd, POLLIN, NO_DEADLINE, err) < 0)
            return -1;
        event = watch_link_read(&run->link, echo_fd);
    }
    return event == LINK_MADE ? 0 : recall_server(run, err);
}

static struct watch_normal resumed_normal(const struct log_tail *earlier,
                                          const struct watch_contact *contact, uint64_t unix_ms)
{
    struct watch_normal normal = earlier->normal;
    if (excess_u64(unix_ms, normal.unix_ms) > RESUME_MS ||
        strcmp(earlier->contact.client_address, contact->client_address) != 0 ||
        strcmp(earlier->contact.server_address, contact->server_address) != 0)
        return (struct watch_normal){ .unix_ms = 0 };
    if (strcmp(earlier->contact.workload, contact->workload) != 0)
        normal.bits_per_second = UNKNOWN_F64;
    return normal;
}

static int begin(struct watch_run *run, struct error *err)
{
    const struct watch_request *const request = run->request;
    const struct contact_answer *const server = &run->link.server;
    int echo_fd = -1;
    if (reach_server(run, &echo_fd, err) < 0)
        return -1;
    run->trickle = trickle_open(&(struct trickle_setup){ server->server, server->source,
                                                         request->plan->spec.ends[END_CLIENT].tos,
                                                         WATCH_ECHOES_PER_SECOND,
                                                         WATCH_HANDSHAKES_PER_SECOND },
                                err);
    if (!run->trickle) {
        io_close(&echo_fd);
        return -1;
    }
    const struct moment now = moment_now();
    struct watcher_setup setup = {
        .sink = { take_entry, run },
        .every_ns = request->every_ns,
        .for_ns = request->for_ns,
        .diagnoses_by_load = !request->plan->no_probe,
        .direction = request->plan->spec.direction,
        .resumed = resumed_normal(&request->earlier, &server->contact, now.unix_ms),
    };
    randombytes_buf(&setup.seed, sizeof setup.seed);
    watcher_begin(&run->watcher, &setup, &server->contact, now);
    if (run->link.failure.text[0])
        watcher_note(&run->watcher, NOTE_METHOD, "No connection yet: %s", run->link.failure.text);
    else
        use_link(run, echo_fd);
    return 0;
}

static void conclude(struct watch_run *run)
{
    struct watch_result *const watch = &run->document->as.watch;
    const bool owes_test = watcher_owes_test(&run->watcher);
    watcher_end(&run->watcher);
    history_conclude(&run->history);
    struct trial whole = { .status = TRIAL_COMPLETE };
    whole.ends[END_CLIENT].latency = &run->watcher.rtts;
    watch->summary.latency = latency_of_trials((struct trial_list){ &whole, 1 });
    watch->summary.idle_rtt_ns = watch->summary.latency.p50_ns;
    const struct requirements *const list = &run->request->plan->criteria.requirements;
    struct gate_part part = { .pattern = PATTERN_RR,
                              .summary = &watch->summary,
                              .gauges = ~(unsigned)TEST_GAUGES };
    struct gate *const gate = &run->document->gate;
    const struct gate_part untested = { .error = watch->summary.trials == 0
                                                     ? "no capacity test gave a figure"
                                                     : "the last test that was due gave no figure",
                                        .gauges = TEST_GAUGES };
    /* A failed test has told why already. */
    if ((watch->summary.trials == 0 || owes_test) && !run->has_failed_test)
        run->history.out_of_memory |= gate_add(gate, list, &untested) < 0;
    if (gate_add(gate, list, &part) < 0 || run->history.out_of_memory)
        TEXT_COPY(watch->error, "memory ran short, so the report is not whole");
}

/* Time asleep counts, though the monotonic clock may leave it out. */
static void watch_until_done(struct watch_run *run)
{
    const uint64_t for_ns = run->request->for_ns;
    const struct moment began = run->watcher.now;
    const uint64_t ends_ns = for_ns > 0 ? began.ns + for_ns : NO_DEADLINE;
    while (!interrupted() && run->watcher.now.ns < ends_ns &&
           (for_ns == 0 || run->watcher.now.unix_ms <= end_unix_ms(began.unix_ms, for_ns))) {
        await_event(run, ends_ns);
        step(run);
    }
}

void watch_run(const struct watch_request *request, struct document *document)
{
    struct watch_result *const watch = &document->as.watch;
    struct watch_run *const run = calloc(1, sizeof *run);
    watch->contact = contact_of_plan(request->plan);
    if (!run) {
        TEXT_COPY(watch->error, "not enough memory for a watch");
        return;
    }
    run->request = request;
    run->document = document;
    run->history = (struct history){ .watch = watch, .limits = HISTORY_OF_RUN };
    run->link = watch_link_begin(request->plan, &(struct job_work){ detach, run, NULL, NULL });
    run->survey_job = run->test_job = NO_JOB;
    run->test_order = (struct test_order){ .plan = request->plan, .server = &run->link.server };
    struct error err;
    if (begin(run, &err) == 0) {
        watch_until_done(run);
        conclude(run);
    } else if (!interrupted()) {
        TEXT_COPY(watch->error, err.text);
    }
    watch->partial = interrupted();
    job_stop(&run->survey_job);
    job_stop(&run->test_job);
    watch_link_close(&run->link);
    trickle_close(run->trickle);
    prober_close(run->prober);
    jobs_reap(true);
    free(run);
}
