#include "import/iperf_json.h"

#include <string.h>

#include "import/iperf_run.h"

enum { MAX_SUM_KEYS = 24 };

/* The flat object that iperf3 writes for an interval or a total. */
struct sum {
    struct figure figure;
    struct opt_u64 retransmissions;
    struct opt_u64 datagrams;
    struct opt_u64 lost_datagrams;
    struct opt_u64 jitter_ns;
    enum answer omitted; /* known only in an interval */
};

static void end_lane(struct iperf_json_reader *reader, struct claim *claim)
{
    const enum end here = reader->at_server ? END_SERVER : END_CLIENT;

    claim->tool = "iperf3";
    claim_set_address(claim, here, reader->local_host);
    claim_set_address(claim, other_end(here), reader->remote_host);
    claim->cpu_share[here] = reader->cpu_share[0];
    claim->cpu_share[other_end(here)] = reader->cpu_share[1];
    claim->timeline_at_sender = claim_sender(claim) == here;
    iperf_drop_placeholders(claim, reader->at_server || reader->failed);
    iperf_infer_datagram_size(claim);
    claims_add(reader->claims, claim);
}

void iperf_json_finish(struct iperf_json_reader *reader)
{
    struct claim *lanes = reader->lanes;

    if (reader->started && !claim_has_figure(&lanes[0]))
        claims_trouble(reader->claims, "iperf3's JSON ends before its first figure: the test "
                                       "failed or the paste was cut short");
    if (!reader->echo) {
        lanes[0].two_way = lanes[1].two_way = claim_has_figure(&lanes[1]);
        lanes[1].direction = DIRECTION_REVERSE;
        lanes[1].transport = lanes[0].transport;
        lanes[1].streams = lanes[0].streams;
        lanes[1].mss_bytes = lanes[0].mss_bytes;
        lanes[1].message_bytes = lanes[0].message_bytes;
        end_lane(reader, &lanes[0]);
        end_lane(reader, &lanes[1]);
    }
    timeline_free(&lanes[0].timeline);
    timeline_free(&lanes[1].timeline);
    *reader = (struct iperf_json_reader){ .claims = reader->claims };
}

static void set_number(struct sum *sum, struct token key, struct token value)
{
    if (token_is(key, "bits_per_second")) {
        sum->figure.per_second = amount_exact(value.value);
        sum->figure.printed = phrase_of("%.0f bits_per_second", value.value);
    } else if (token_is(key, "bytes")) {
        sum->figure.bytes = amount_exact(value.value);
    } else if (token_is(key, "seconds")) {
        sum->figure.seconds = amount_exact(value.value);
    } else if (token_is(key, "retransmits")) {
        sum->retransmissions = whole_of(value, 1);
    } else if (token_is(key, "packets")) {
        sum->datagrams = whole_of(value, 1);
    } else if (token_is(key, "lost_packets")) {
        sum->lost_datagrams = whole_of(value, 1);
    } else if (token_is(key, "jitter_ms")) {
        sum->jitter_ns = whole_of(value, 1e6);
    }
}

/* Fails on an object that is cut short. */
static bool read_sum(const char **at, struct sum *sum)
{
    struct token t[2];

    *sum = (struct sum){ 0 };
    for (int keys = 0; keys < MAX_SUM_KEYS; keys++) {
        if (scan(at, " }", t))
            return sum->figure.per_second.known;
        if (scan(at, " %w %n", t))
            set_number(sum, t[0], t[1]);
        else if (!scan(at, " %w %w", t))
            return false;
        else if (token_is(t[0], "omitted"))
            sum->omitted = answer_of(t[1].text[0] == 't' || t[1].text[0] == 'T');
    }
    return false;
}

static void take_loss(struct claim *claim, const struct sum *sum)
{
    if (u64_or(sum->datagrams, 0) == 0)
        return;
    claim->transport = TRANSPORT_UDP;
    claim->datagrams = sum->datagrams;
    claim->lost_datagrams = sum->lost_datagrams;
    claim->jitter_ns = sum->jitter_ns;
}

static bool read_sums(struct iperf_json_reader *reader, const char **at, struct token key)
{
    struct sum sum;
    const char *end = *at;
    const struct phrase name = token_phrase(key);
    const bool sent = strncmp(name.text, "sum_sent", 8) == 0;
    const bool received = strncmp(name.text, "sum_received", 12) == 0;
    const bool back = strstr(name.text, "_bidir_reverse") != NULL;
    struct claim *claim = &reader->lanes[back];

    if (!(sent || received || token_is(key, "sum") || token_is(key, "sum_bidir_reverse")) ||
        !scan(&end, " {", NULL) || !read_sum(&end, &sum))
        return false;
    if (received && claim->received.per_second.known)
        iperf_json_finish(reader);
    if (!claim->position)
        claim->position = key.text;
    if (received) {
        claim->received = sum.figure;
        take_loss(claim, &sum);
    } else if (sent) {
        claim->sent = sum.figure;
        claim->retransmissions = sum.retransmissions;
    } else if (sum.omitted == ANSWER_NO) {
        timeline_add(&claim->timeline, &sum.figure, back ? UNKNOWN_U64 : reader->cwnd_bytes,
                     back ? UNKNOWN_U64 : reader->rtt_ns);
    } else if (sum.omitted == ANSWER_UNKNOWN) {
        /* Before 3.11 a UDP test has only this total: the sender's rate and the receiver's loss. */
        claim->sent = sum.figure;
        take_loss(claim, &sum);
    }
    *at = end;
    return true;
}

static bool take_number(struct iperf_json_reader *reader, struct token key, struct token value)
{
    struct claim *claim = &reader->lanes[0];

    if (token_is(key, "num_streams"))
        claim->streams = u64_or(whole_of(value, 1), 0);
    else if (token_is(key, "blksize"))
        claim->message_bytes = whole_of(value, 1);
    else if (token_is(key, "reverse"))
        claim->direction = value.value > 0 ? DIRECTION_REVERSE : DIRECTION_FORWARD;
    else if (token_is(key, "tcp_mss_default") || token_is(key, "tcp_mss"))
        claim->mss_bytes = whole_of(value, 1);
    else if (token_is(key, "pmtu"))
        claim->mtu_bytes = whole_of(value, 1);
    else if (token_is(key, "sock_bufsize") && value.value > 0)
        claim->send_buffer_bytes = whole_of(value, 1);
    else if (token_is(key, "target_bitrate") && value.value > 0)
        claim->asked_bits_per_second = known_f64(value.value);
    else if (token_is(key, "rtt"))
        reader->rtt_ns = whole_of(value, 1e3);
    else if (token_is(key, "snd_cwnd"))
        reader->cwnd_bytes = whole_of(value, 1);
    else if (token_is(key, "min_rtt") && value.value > 0 && !claim->rtt_ns.known)
        claim->rtt_ns = whole_of(value, 1e3);
    else if (token_is(key, "host_total"))
        reader->cpu_share[0] = known_f64(value.value / 100);
    else if (token_is(key, "remote_total"))
        reader->cpu_share[1] = known_f64(value.value / 100);
    else
        return false;
    return true;
}

static void read_failure(struct iperf_json_reader *reader, const char *at)
{
    char sentence[200];
    int length = 0;

    while (length < 100 && at[length] && at[length] != '"' && at[length] != '\n')
        length++;
    reader->failed = true;
    if (reader->claims->trouble[0] || claim_has_figure(&reader->lanes[0]))
        return;
    TEXT_FORMAT(sentence, "iperf3 reports an error: %.*s", length, at);
    claims_trouble(reader->claims, sentence);
}

static bool take_word(struct iperf_json_reader *reader, struct token key, struct token value)
{
    if (token_is(key, "local_host"))
        reader->local_host = value;
    else if (token_is(key, "remote_host"))
        reader->remote_host = value;
    else if (token_is(key, "protocol"))
        reader->lanes[0].transport = token_is(value, "UDP") ? TRANSPORT_UDP : TRANSPORT_TCP;
    else if (token_is(key, "sender_tcp_congestion"))
        TEXT_COPY(reader->lanes[0].congestion, token_phrase(value).text);
    else if (token_is(key, "error") && reader->started)
        read_failure(reader, value.text);
    else
        return false;
    return true;
}

static bool take_section(struct iperf_json_reader *reader, struct token key)
{
    if (token_is(key, "connected")) {
        if (reader->started || claim_has_figure(&reader->lanes[0]))
            iperf_json_finish(reader);
        reader->started = true;
    } else if (token_is(key, "server_output_json")) {
        iperf_json_finish(reader);
        reader->echo = true;
    } else if (token_is(key, "accepted_connection")) {
        reader->at_server = true;
    } else {
        return false;
    }
    return true;
}

bool iperf_json_read(struct iperf_json_reader *reader, const char **at)
{
    struct token key;
    struct token value;
    const char *end = *at;

    if (!scan(&end, "%w :", &key) || end - key.text - (ptrdiff_t)key.length < 2)
        return false;
    const char *after = end;
    if (take_section(reader, key) || read_sums(reader, &end, key) ||
        (scan(&after, " %n", &value) && take_number(reader, key, value))) {
        *at = end;
        return true;
    }
    if (!scan(&end, " %h", &value) || !take_word(reader, key, value))
        return false;
    *at = end;
    return true;
}
