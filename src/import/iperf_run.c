#include "import/iperf_run.h"

#include <string.h>

/* More than a socket buffer can swallow without the receiver seeing any of it. */
#define UNBUFFERABLE_BYTES (16.0 * (double)MIB)
/* Interim lines come each second unless someone asks otherwise. */
#define LONGEST_USUAL_INTERVAL_SECONDS 1.5
#define SHORTEST_USUAL_RUN_SECONDS 5
#define LARGEST_UNFRAGMENTED_BYTES 1472.0

static bool row_known(const struct iperf_row *row)
{
    return row->figure.per_second.known;
}

static bool is_iperf3(const struct iperf_run *run)
{
    return run->setup.tool && strcmp(run->setup.tool, "iperf3") == 0;
}

static struct iperf_stream *find_stream(struct iperf_run *run, int64_t id, bool inbound)
{
    for (size_t i = 0; i < run->stream_count; i++) {
        struct iperf_stream *stream = &run->streams[i];
        if (stream->id == id && (id != IPERF_SUM || stream->inbound == inbound))
            return stream;
    }
    /* The last two places are kept for the totals. */
    if (run->stream_count >= IPERF_MAX_STREAMS - (id == IPERF_SUM ? 0 : 2)) {
        run->too_many = true;
        return NULL;
    }
    struct iperf_stream *stream = &run->streams[run->stream_count++];
    *stream = (struct iperf_stream){ .id = id, .inbound = inbound };
    return stream;
}

void iperf_run_connect(struct iperf_run *run, int64_t id, bool inbound)
{
    if (run->has_rows)
        iperf_run_end(run);
    run->connections[inbound]++;
    find_stream(run, id, inbound);
}

/* The end whose account a summary is, when the row does not say. */
static enum side unmarked_side(const struct iperf_run *run, const struct iperf_stream *stream)
{
    if (!is_iperf3(run))
        return stream->inbound ? SIDE_RECEIVER : SIDE_SENDER;
    return row_known(&stream->totals[SIDE_SENDER]) && run->setup.transport == TRANSPORT_TCP
               ? SIDE_RECEIVER
               : SIDE_SENDER;
}

static bool has_total(const struct iperf_stream *stream)
{
    return row_known(&stream->totals[SIDE_SENDER]) || row_known(&stream->totals[SIDE_RECEIVER]);
}

/* Returns false if the stream has had such a row already. */
static bool stream_take(struct iperf_run *run, struct iperf_stream *stream,
                        const struct iperf_row *row)
{
    const double seconds = row->figure.seconds.value;
    const bool from_start = row->start_seconds == 0;
    const bool lone_first = stream->timeline.count == 1 && row_known(&stream->first);

    if (row->side == SIDE_UNMARKED && from_start) {
        if (stream->timeline.count > 0 && seconds < 0.9 * stream->end_seconds)
            return false;
        if (lone_first && stream->end_seconds > LONGEST_USUAL_INTERVAL_SECONDS &&
            (seconds < 1.5 * stream->end_seconds ||
             stream->end_seconds >= SHORTEST_USUAL_RUN_SECONDS))
            return false;
    }
    if (row->side != SIDE_UNMARKED ||
        (from_start && (stream->timeline.count > 0 || has_total(stream)))) {
        const enum side side = row->side == SIDE_UNMARKED ? unmarked_side(run, stream) : row->side;
        /* The receiver's row is the last of a run. */
        if (row_known(&stream->totals[side]) || row_known(&stream->totals[SIDE_RECEIVER]))
            return false;
        stream->totals[side] = *row;
        return true;
    }
    if (has_total(stream) || row->start_seconds + seconds < stream->end_seconds)
        return false;
    if (from_start)
        stream->first = *row;
    else
        stream->first.retransmissions =
            opt_sum(stream->first.retransmissions, row->retransmissions);
    stream->end_seconds = row->start_seconds + seconds;
    timeline_add(&stream->timeline, &row->figure, row->cwnd_bytes, row->rtt_ns);
    return true;
}

static bool run_take(struct iperf_run *run, const struct iperf_row *row)
{
    const bool usual = row->id == IPERF_SUM && run->has_rows ? run->last_inbound : run->inbound;
    const bool inbound = row->inbound == ANSWER_UNKNOWN ? usual : row->inbound == ANSWER_YES;
    struct iperf_stream *stream = find_stream(run, row->id, inbound);

    if (!stream)
        return true;
    if (row->inbound != ANSWER_UNKNOWN)
        stream->inbound = inbound;
    if (!stream_take(run, stream, row))
        return false;
    if (!stream->position)
        stream->position = row->position;
    if (!run->has_rows)
        run->setup.position = row->position;
    if (row->jitter_ns.known)
        run->setup.transport = TRANSPORT_UDP;
    run->has_rows = true;
    run->last_inbound = stream->inbound;
    return true;
}

void iperf_run_add(struct iperf_run *run, const struct iperf_row *row)
{
    if (run_take(run, row))
        return;
    iperf_run_end(run);
    run_take(run, row);
}

/* A single row from the start is the summary of a run that had no interim lines. */
static void settle_lone_row(const struct iperf_run *run, struct iperf_stream *stream)
{
    if (stream->timeline.count != 1 || !row_known(&stream->first))
        return;
    if (is_iperf3(run) &&
        (has_total(stream) || stream->end_seconds <= LONGEST_USUAL_INTERVAL_SECONDS))
        return;
    const enum side side = unmarked_side(run, stream);
    if (row_known(&stream->totals[side]))
        return;
    stream->totals[side] = stream->first;
    timeline_free(&stream->timeline);
}

/* The streams of one direction. */
struct lane {
    struct iperf_stream *sum;
    struct iperf_stream *single;
    uint64_t streams;
    struct iperf_row totals[2];
    uint64_t total_counts[2];
    struct figure interim; /* the mean rates of the streams, added up */
};

static void add_row(struct iperf_row *total, const struct iperf_row *row)
{
    figure_add(&total->figure, &row->figure);
    total->side = row->side;
    total->retransmissions = opt_sum(total->retransmissions, row->retransmissions);
    total->lost_datagrams = opt_sum(total->lost_datagrams, row->lost_datagrams);
    total->datagrams = opt_sum(total->datagrams, row->datagrams);
    if (row->jitter_ns.known)
        total->jitter_ns = row->jitter_ns;
    if (row->rtt_ns.known)
        total->rtt_ns = row->rtt_ns;
}

static struct lane gather_lane(struct iperf_run *run, bool inbound, size_t first, size_t count)
{
    struct lane lane = { 0 };

    for (size_t i = first; i < first + count; i++) {
        struct iperf_stream *stream = &run->streams[i];
        const struct timeline *timeline = &stream->timeline;
        if (stream->inbound != inbound || (timeline->count == 0 && !has_total(stream)))
            continue;
        settle_lone_row(run, stream);
        if (stream->id == IPERF_SUM) {
            lane.sum = stream;
            continue;
        }
        lane.single = stream;
        lane.streams++;
        for (enum side side = SIDE_SENDER; side <= SIDE_RECEIVER; side++) {
            if (row_known(&stream->totals[side])) {
                add_row(&lane.totals[side], &stream->totals[side]);
                lane.total_counts[side]++;
            }
        }
        if (timeline->seconds > 0)
            figure_add(&lane.interim,
                       &(struct figure){ amount_exact(timeline->work / timeline->seconds),
                                         .seconds = amount_exact(timeline->seconds) });
    }
    return lane;
}

/* One end's total: as printed, or added up if no stream is missing. */
static struct iperf_row lane_total(const struct lane *lane, enum side side, uint64_t streams)
{
    if (lane->sum && row_known(&lane->sum->totals[side]))
        return lane->sum->totals[side];
    return lane->total_counts[side] == streams ? lane->totals[side] : (struct iperf_row){ 0 };
}

static void take_totals(struct claim *claim, const struct lane *lane)
{
    const struct iperf_row sent = lane_total(lane, SIDE_SENDER, claim->streams);
    const struct iperf_row received = lane_total(lane, SIDE_RECEIVER, claim->streams);
    const struct iperf_row *counted = u64_or(received.datagrams, 0) > 0 ? &received : &sent;
    const enum side leading = row_known(&received) ? SIDE_RECEIVER : SIDE_SENDER;

    claim->sent = sent.figure;
    claim->received = received.figure;
    claim->retransmissions = sent.retransmissions;
    if (sent.rtt_ns.known)
        claim->rtt_ns = sent.rtt_ns;
    /* A sender's row shows no loss whatever happened, except the one summary of an old iperf3. */
    const bool old_summary = sent.side == SIDE_UNMARKED && strcmp(claim->tool, "iperf3") == 0;
    if (u64_or(counted->datagrams, 0) > 0 && (counted == &received || old_summary)) {
        claim->datagrams = counted->datagrams;
        claim->lost_datagrams = counted->lost_datagrams;
        claim->jitter_ns = counted->jitter_ns;
    }
    if (lane->sum && lane->total_counts[leading] == claim->streams)
        claim->streams_per_second = lane->totals[leading].figure.per_second;
}

static void take_timeline(struct claim *claim, const struct lane *lane)
{
    struct iperf_stream *stream = claim->streams == 1 ? lane->single : NULL;

    if (lane->sum && lane->sum->timeline.count > 0)
        stream = lane->sum;
    if (stream) {
        claim->timeline = stream->timeline;
        stream->timeline = (struct timeline){ 0 };
        if (!claim->retransmissions.known)
            claim->retransmissions = stream->first.retransmissions;
    } else if (lane->streams == claim->streams && !claim_has_figure(claim)) {
        timeline_add(&claim->timeline, &lane->interim, UNKNOWN_U64, UNKNOWN_U64);
    }
}

void iperf_drop_placeholders(struct claim *claim, bool far_end_silent)
{
    const bool moved =
        claim->received.bytes.value > 0 || (claim->timeline.work > 0 && !claim->timeline_at_sender);
    const bool flowed = claim->sent.bytes.value > UNBUFFERABLE_BYTES ||
                        (claim->timeline.count > 2 && claim->timeline.idle_seconds < 1);

    if (claim->sent.per_second.known && claim->sent.bytes.value == 0 && moved)
        claim->sent = (struct figure){ 0 };
    if (claim->received.per_second.known && claim->received.bytes.value == 0 &&
        claim->sent.bytes.value > 0 &&
        (far_end_silent || (claim->transport == TRANSPORT_TCP && flowed)))
        claim->received = (struct figure){ 0 };
}

void iperf_infer_datagram_size(struct claim *claim)
{
    const double sent = (double)u64_or(claim->datagrams, 0);
    const double arrived = sent - (double)u64_or(claim->lost_datagrams, 0);
    double bytes = 0;

    if (claim->message_bytes.known || sent == 0)
        return;
    if (claim->sent.bytes.known)
        bytes = claim->sent.bytes.value / sent;
    else if (arrived > 0)
        bytes = claim->received.bytes.value / arrived;
    /* Rounding must not push a full datagram over the edge of a packet. */
    if (bytes > LARGEST_UNFRAGMENTED_BYTES && bytes < 1.02 * LARGEST_UNFRAGMENTED_BYTES)
        bytes = LARGEST_UNFRAGMENTED_BYTES;
    if (bytes >= 1 && bytes <= (double)SPEC_MAX_DATAGRAM_BYTES)
        claim->message_bytes = known_u64(round_u64(bytes));
}

static void end_lane(struct iperf_run *run, struct lane *lane, bool inbound, bool two_way)
{
    struct claim claim = run->setup;
    /* iperf3 does not say which way a connection runs, and has as many each way. */
    const uint64_t connections =
        is_iperf3(run) ? (run->connections[0] + run->connections[1]) / (two_way ? 2 : 1)
                       : run->connections[inbound];

    /* iperf 2 adds both directions into one total. */
    if (two_way && !is_iperf3(run))
        lane->sum = NULL;
    claim.two_way = two_way;
    claim.direction = inbound == run->at_server ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    claim.streams = max_u64(max_u64(lane->streams, connections), lane->sum ? 2 : 1);
    claim.timeline_at_sender = !inbound;
    if (run->too_many)
        *lane = (struct lane){ .sum = lane->sum };
    take_totals(&claim, lane);
    take_timeline(&claim, lane);
    /* People trim the streams and keep their total. */
    const struct figure *total = claim.received.per_second.known ? &claim.received : &claim.sent;
    if (lane->sum && connections < 2 &&
        claim.streams_per_second.value < 0.9 * total->per_second.value) {
        claim.streams = 0;
        claim.streams_per_second.known = false;
    }
    if (is_iperf3(run))
        iperf_drop_placeholders(&claim, run->at_server || run->interrupted);
    if (claim.transport == TRANSPORT_UDP)
        iperf_infer_datagram_size(&claim);
    if (!claims_add(run->claims, &claim))
        claims_trouble(run->claims, "iperf's output has only some of its parallel streams, and no "
                                    "[SUM] line: paste all of it");
}

/* Rows with nothing to tie them together may come from different runs, and must not be added. */
static void end_each_stream(struct iperf_run *run, bool inbound)
{
    for (size_t i = 0; i < run->stream_count; i++) {
        struct lane lane = gather_lane(run, inbound, i, 1);
        run->setup.position = run->streams[i].position;
        if (lane.streams > 0)
            end_lane(run, &lane, inbound, false);
    }
}

static void end_lanes(struct iperf_run *run)
{
    struct lane lanes[2] = { gather_lane(run, false, 0, run->stream_count),
                             gather_lane(run, true, 0, run->stream_count) };
    const bool used[2] = { lanes[0].streams > 0 || lanes[0].sum,
                           lanes[1].streams > 0 || lanes[1].sum };
    const bool tied = run->rows_name_sockets || run->connections[0] + run->connections[1] > 0 ||
                      (used[0] && used[1]);

    for (size_t i = 0; i < 2; i++) {
        const bool inbound = i == 1;
        if (used[i] && (tied || lanes[i].sum))
            end_lane(run, &lanes[i], inbound, used[!inbound]);
        else if (used[i])
            end_each_stream(run, inbound);
    }
}

void iperf_run_end(struct iperf_run *run)
{
    if (run->has_rows && !run->echo)
        end_lanes(run);
    for (size_t i = 0; i < run->stream_count; i++)
        timeline_free(&run->streams[i].timeline);
    run->echo &= !run->has_rows;
    run->stream_count = 0;
    run->connections[0] = run->connections[1] = 0;
    run->has_rows = run->too_many = run->interrupted = false;
    run->setup.cpu_share[END_CLIENT] = run->setup.cpu_share[END_SERVER] = UNKNOWN_F64;
}
