/* Readies a worker and its sockets, so that the measured loop only moves data and counts. */
#include <errno.h>
#include <stdlib.h>

#include "base/random.h"
#include "net/io.h"
#include "os/os.h"
#include "run/io/tuning.h"
#include "run/worker.h"

#define ALL_DATAGRAM_BUFFERS_BYTES (64 * MIB)
#define MOST_DATAGRAM_BUFFER_BYTES (16 * MIB)

static const struct end_spec *own_spec(const struct worker *worker)
{
    return &worker->job->spec.ends[worker->job->setup.end];
}

static void tune_datagram_socket(struct worker *worker, struct flow *flow)
{
    const struct layout *layout = &worker->job->layout;
    const enum duty duty = worker->team->duty;
    flow->unconnected = address_of_peer(flow->fd).length == 0;
    if (duty == DUTY_SEND && !layout->native)
        (void)os_option_set(flow->fd, OS_OPTION_REPORT_SEND_ERRORS, 1);
    if (duty == DUTY_ASK && worker->team->blocking)
        tune_receive_timeout(flow->fd, layout->timeout_ns);
    if (duty != DUTY_SEND && layout->native && !own_spec(worker)->receive_buffer_bytes.known)
        tune_grow_buffer(flow->fd, SO_RCVBUF,
                         min_u64(ALL_DATAGRAM_BUFFERS_BYTES / worker->team->flow_count,
                                 MOST_DATAGRAM_BUFFER_BYTES));
    if (worker->sender.way == TECHNIQUE_SEGMENT &&
        path_segment_sends(flow->fd, layout->send_bytes) < 0)
        worker->sender.way = TECHNIQUE_SEND;
    /* A coalesced read does not tell its source, so the socket has to do the filtering. */
    if (worker->receiver.way == TECHNIQUE_COALESCE &&
        (flow->unconnected || path_coalesce_receives(flow->fd) < 0))
        worker->receiver.way = TECHNIQUE_RECV;
}

static void tune_stream_socket(struct worker *worker, const struct flow *flow)
{
    const struct layout *layout = &worker->job->layout;
    const struct end_spec *own = own_spec(worker);
    /* The runner chose these small writes, and Nagle's rule would bunch them up again. */
    if (worker->team->duty == DUTY_SEND && layout->native && layout->pace.ns_per_unit > 0 &&
        !own->send_bytes.known)
        tune_no_delay(flow->fd);
}

static void tune_sockets(struct worker *worker)
{
    const struct job *job = worker->job;
    for (struct flow *flow = worker->flows; flow < worker->flows + worker->flow_count; flow++) {
        if (flow->fd < 0)
            continue;
        io_set_blocking(flow->fd, worker->team->blocking);
        if (job->layout.datagrams)
            tune_datagram_socket(worker, flow);
        else
            tune_stream_socket(worker, flow);
    }
    if (worker->team->duty == DUTY_ACCEPT) {
        io_set_blocking(job->setup.listener, worker->team->blocking);
        worker->sender.flags = job->layout.tuned ? path_more_flag() : 0;
    }
}

static void allow_batching(struct worker *worker)
{
    const struct layout *layout = &worker->job->layout;
    struct batching *batching = &worker->batching;
    if (worker->job->spec.busy_poll || !layout->tuned || own_spec(worker)->receive_bytes.known)
        return;
    if (worker->receiver.way == TECHNIQUE_COALESCE) {
        batching->nap_policy = NAP_IF_BUFFERED; /* the kernel's stamps keep jitter true */
    } else if (worker->receiver.way == TECHNIQUE_DISCARD) {
        batching->may_mark = worker->team->blocking;
        if (worker->flow_count > CROWD_FLOWS)
            batching->nap_policy = NAP_IF_BUSY;
        else if (layout->pace.ns_per_unit == 0)
            batching->nap_policy = NAP_IF_FASTER;
    }
}

int worker_open(struct worker *worker, struct error *err)
{
    const struct job *job = worker->job;
    if (sender_open(&worker->sender, &worker->team->sender, job->setup.payload_fd, err) < 0 ||
        receiver_open(&worker->receiver, &worker->team->receiver, err) < 0)
        return -1;
    if (worker->flow_count > 1 &&
        (poller_open(&worker->poller, worker->flow_count, job->spec.engine == ENGINE_PORTABLE,
                     err) < 0 ||
         timers_open(&worker->timers, (uint32_t)worker->flow_count, err) < 0))
        return -1;
    if (job->layout.timed) {
        worker->latency = calloc(1, sizeof *worker->latency);
        if (!worker->latency)
            return error_sys(err, ENOMEM, "cannot allocate a histogram");
    }
    /* Starting anywhere keeps clear of the ports that the last run used. */
    worker->port_turn = (uint32_t)random_next(&(struct random){ clock_now_ns() });
    tune_sockets(worker);
    allow_batching(worker);
    return 0;
}

void worker_close(struct worker *worker)
{
    sender_close(&worker->sender);
    receiver_close(&worker->receiver);
    poller_close(&worker->poller);
    timers_close(&worker->timers);
    free(worker->latency);
    worker->latency = NULL;
}
