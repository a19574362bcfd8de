#include "run/worker_set.h"

#include <errno.h>
#include <stdlib.h>

enum { POLLED_FLOW_BYTES = 32, READ_ATTEMPTS = 8 };

static bool keeps_ledgers(const struct layout *layout, const struct team *team)
{
    return layout->numbered && team->duty == DUTY_RECEIVE;
}

uint64_t roster_memory_bytes(const struct layout *layout)
{
    uint64_t bytes = 0;
    for (const struct team *team = layout->teams; team < layout->teams + layout->team_count;
         team++) {
        uint64_t worker_bytes = sizeof(struct worker) + ring_memory_bytes(&team->sender.ring) +
                                ring_memory_bytes(&team->receiver.ring);
        uint64_t flow_bytes = sizeof(struct flow) + POLLED_FLOW_BYTES;
        if (team->sender.way == TECHNIQUE_SPLICE)
            worker_bytes += PAGE_SOURCE_MEMORY_BYTES;
        if (layout->timed)
            worker_bytes += sizeof(struct histogram);
        if (team->duty == DUTY_ASK)
            flow_bytes += layout->request_slots * sizeof(struct request);
        if (keeps_ledgers(layout, team))
            flow_bytes += sizeof(struct ledger) + layout->ledger_span / 8;
        bytes += worker_bytes * team->worker_count + flow_bytes * team->flow_count;
    }
    return bytes;
}

/* At most one team of a run asks, and at most one keeps ledgers. */
static bool equip_flows(struct roster *roster, const struct team *team)
{
    const struct job *job = roster->job;
    const struct layout *layout = &job->layout;
    const size_t slots = (size_t)layout->request_slots;
    const size_t words = (size_t)layout->ledger_span / 64;
    if (team->duty == DUTY_ASK) {
        roster->requests = calloc(team->flow_count, slots * sizeof *roster->requests);
        if (!roster->requests)
            return false;
    } else if (keeps_ledgers(layout, team)) {
        roster->ledgers = calloc(team->flow_count, sizeof *roster->ledgers);
        roster->ledger_words = calloc(team->flow_count, words * sizeof *roster->ledger_words);
        if (!roster->ledgers || !roster->ledger_words)
            return false;
    }
    for (size_t i = 0; i < team->flow_count; i++) {
        struct flow *flow = &roster->flows[team->first_flow + i];
        flow->fd = job->setup.fd_count > 0 ? job->setup.fds[team->first_flow + i] : -1;
        if (team->duty == DUTY_ASK) {
            flow->requests =
                requests_begin(roster->requests + i * slots, slots, layout->number_bytes);
        } else if (keeps_ledgers(layout, team)) {
            flow->ledger = &roster->ledgers[i];
            flow->ledger->seen = roster->ledger_words + i * words;
            flow->ledger->span = layout->ledger_span;
        }
    }
    return true;
}

static int open_team(struct roster *roster, const struct team *team, struct error *err)
{
    if (!equip_flows(roster, team))
        return error_sys(err, ENOMEM, "cannot prepare %zu flows", team->flow_count);
    struct flow *next_flow = roster->flows + team->first_flow;
    for (size_t rank = 0; rank < team->worker_count; rank++) {
        struct worker *worker = &roster->workers[roster->worker_count++];
        worker->job = roster->job;
        worker->team = team;
        worker->rank = rank;
        worker->flows = next_flow;
        worker->flow_count = (team->flow_count - rank - 1) / team->worker_count + 1;
        next_flow += worker->flow_count;
        if (worker_open(worker, err) < 0)
            return -1;
    }
    return 0;
}

int roster_open(struct roster *roster, const struct job *job, struct error *err)
{
    const struct layout *layout = &job->layout;
    const struct team *teams = layout->teams;
    *roster = (struct roster){
        .job = job,
        .workers = calloc(teams[0].worker_count + teams[1].worker_count, sizeof *roster->workers),
        .flows = calloc(teams[0].flow_count + teams[1].flow_count, sizeof *roster->flows),
    };
    if (!roster->workers || !roster->flows)
        return error_sys(err, ENOMEM, "cannot prepare the flows");
    for (size_t i = 0; i < layout->team_count; i++) {
        if (open_team(roster, &teams[i], err) < 0)
            return -1;
    }
    return 0;
}

void roster_close(struct roster *roster)
{
    for (size_t i = 0; i < roster->worker_count; i++)
        worker_close(&roster->workers[i]);
    free(roster->workers);
    free(roster->flows);
    free(roster->requests);
    free(roster->ledgers);
    free(roster->ledger_words);
    *roster = (struct roster){ 0 };
}

/* The team whose work is the result at this end: the receivers, if it has any. */
static const struct team *judging_team(const struct layout *layout)
{
    const bool second = layout->team_count == 2 && layout->teams[1].duty == DUTY_RECEIVE;
    return &layout->teams[second];
}

/* Returns the time of the counts. A date that moved while they were read does not fit them. */
static uint64_t add_tally(const struct tally *tally, struct totals *totals)
{
    struct totals sum = *totals;
    uint64_t progress_ns = 0;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        const uint64_t before_ns = tally->progress_ns;
        sum = (struct totals){
            .sent_bytes = totals->sent_bytes + tally->sent_bytes,
            .received_bytes = totals->received_bytes + tally->received_bytes,
            .send_calls = totals->send_calls + tally->send_calls,
            .receive_calls = totals->receive_calls + tally->receive_calls,
            .failed_sends = totals->failed_sends + tally->failed_sends,
            .transactions = totals->transactions + tally->transactions,
            .timeouts = totals->timeouts + tally->timeouts,
            .sent_datagrams = totals->sent_datagrams + tally->sent_datagrams,
            .received_datagrams = totals->received_datagrams + tally->received_datagrams,
        };
        progress_ns = tally->progress_ns;
        if (progress_ns == before_ns)
            break;
    }
    *totals = sum;
    return progress_ns;
}

struct mark roster_mark(const struct roster *roster)
{
    const struct job *job = roster->job;
    const struct team *judges = judging_team(&job->layout);
    struct mark mark = { 0 };
    for (size_t i = 0; i < roster->worker_count; i++) {
        const uint64_t progress_ns = add_tally(&roster->workers[i].tally, &mark.totals);
        if (roster->workers[i].team == judges)
            mark.progress_ns = max_u64(mark.progress_ns, excess_u64(progress_ns, job->start_ns));
    }
    mark.at_ns = excess_u64(clock_now_ns(), job->start_ns);
    return mark;
}

static void report_flows(const struct roster *roster, struct observation *observation)
{
    const struct team *team = judging_team(&roster->job->layout);
    if (roster->ledgers)
        observation->datagrams = ledger_faults(roster->ledgers, team->flow_count);
    if (roster->job->spec.pattern == PATTERN_CONNECT)
        return;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t i = 0; i < team->flow_count; i++) {
        least = min_u64(least, roster->flows[team->first_flow + i].moved_bytes);
        most = max_u64(most, roster->flows[team->first_flow + i].moved_bytes);
    }
    observation->slowest_flow_bytes = known_u64(least);
    observation->fastest_flow_bytes = known_u64(most);
}

static uint64_t demand_ns(const struct worker *worker)
{
    return u64_or(opt_sum(worker->running_ns, worker->waiting_ns), 0);
}

void roster_report(const struct roster *roster, struct observation *observation)
{
    const struct worker *busiest = roster->workers;
    unsigned techniques = 0;
    if (roster->job->layout.timed)
        observation->latency = calloc(1, sizeof *observation->latency);
    for (size_t i = 0; i < roster->worker_count; i++) {
        const struct worker *worker = &roster->workers[i];
        techniques |= worker->techniques;
        if (demand_ns(worker) > demand_ns(busiest))
            busiest = worker;
        if (observation->latency)
            histogram_merge(observation->latency, worker->latency);
    }
    if (observation->latency && observation->latency->count == 0) {
        free(observation->latency);
        observation->latency = NULL;
    }
    techniques_text(techniques, observation->engine, sizeof observation->engine);
    observation->workers = roster->worker_count;
    observation->cpu.worker_ns = busiest->running_ns;
    observation->cpu.worker_wait_ns = busiest->waiting_ns;
    observation->cpu.spinning = techniques & TECHNIQUE_SPINNING;
    if (busiest->connection.send_buffer_bytes.known)
        observation->socket_end = busiest->connection;
    report_flows(roster, observation);
}
