/* Turns a claim into the result that a live test of one trial would have left. */
#include <string.h>

#include "base/list.h"
#include "base/units.h"
#include "import/audit.h"

static bool counts_tell(const struct figure *figure)
{
    return figure->bytes.known && figure->seconds.value > 0;
}

static struct figure figure_from_counts(struct figure figure)
{
    figure.per_second = amount_exact(8 * figure.bytes.value / figure.seconds.value);
    return figure;
}

static struct figure figure_from_timeline(const struct timeline *timeline)
{
    return (struct figure){
        .per_second = { timeline->work / timeline->seconds, 2 * timeline->doubt / timeline->seconds,
                        true },
        .seconds = amount_exact(timeline->seconds),
    };
}

/* The receiver's word comes first: a sender counts what its kernel took, not what arrived. */
static enum basis choose_headline(const struct claim *claim, struct figure *headline)
{
    const struct opt_f64 loss = opt_ratio(claim->lost_datagrams, claim->datagrams);
    const struct timeline *timeline = &claim->timeline;

    if (claim->received.per_second.known) {
        *headline = claim->received;
        return BASIS_RECEIVER;
    }
    if (counts_tell(&claim->received)) {
        *headline = figure_from_counts(claim->received);
        return BASIS_COUNTS;
    }
    const bool has_sent = claim->sent.per_second.known || counts_tell(&claim->sent);
    const bool whole_run_received =
        !claim->timeline_at_sender && timeline->seconds > 0.9 * claim->sent.seconds.value;
    if (!has_sent || (timeline->seconds > 0 && whole_run_received)) {
        *headline = figure_from_timeline(timeline);
        return BASIS_INTERVALS;
    }
    *headline = claim->sent.per_second.known ? claim->sent : figure_from_counts(claim->sent);
    if (!loss.known)
        return BASIS_SENDER;
    headline->per_second.value *= fmax(0, 1 - loss.value);
    return BASIS_SENDER_LOSS;
}

static void write_title(const struct claim *claim, const struct spec *spec, struct reading *reading)
{
    TEXT_FORMAT(reading->title, "%s %s", claim->tool, claim->test ? claim->test : spec_title(spec));
    if (claim->test && strcmp(claim->test, "OMNI") == 0)
        TEXT_APPEND(reading->title, ", %s", spec_title(spec));
    if (claim->streams > 1)
        TEXT_APPEND(reading->title, ", %s streams", format_count(claim->streams).text);
    if (claim->two_way)
        TEXT_APPEND(reading->title, ", two-way");
    if (claim->direction == DIRECTION_REVERSE)
        TEXT_APPEND(reading->title, ", server to client");
    else if (claim->two_way)
        TEXT_APPEND(reading->title, ", client to server");
}

static void note_basis(const struct claim *claim, struct reading *reading)
{
    const struct phrase sent = format_rate(claim->sent.per_second.value);

    switch (reading->basis) {
    case BASIS_RECEIVER:
        if (claim->sent.per_second.known)
            TEXT_APPEND(reading->note, " This is the receiver's figure; the sender's is %s.",
                        sent.text);
        break;
    case BASIS_SENDER_LOSS:
        TEXT_APPEND(reading->note,
                    " Only the sending rate is printed; this is what arrived after "
                    "%s of the datagrams were lost.",
                    format_percent(opt_ratio(claim->lost_datagrams, claim->datagrams).value).text);
        break;
    case BASIS_INTERVALS:
        TEXT_APPEND(reading->note, " This is the mean of the interim lines, which cover %s.",
                    format_duration(round_u64(claim->timeline.seconds * 1e9)).text);
        break;
    case BASIS_COUNTS:
        TEXT_APPEND(reading->note, " The rate has no unit, so this comes from the message count.");
        break;
    case BASIS_SENDER:
        break;
    }
}

static void write_note(const struct audit *audit)
{
    static const char *const binary_units[][2] = { { "KBytes/", "A KByte here is 2^10" },
                                                   { "MBytes/", "An MByte here is 2^20" },
                                                   { "GBytes/", "A GByte here is 2^30" } };
    const struct claim *claim = audit->claim;
    struct reading *reading = audit->reading;
    const struct amount rate = audit->headline.per_second;

    for (size_t i = 0; i < COUNT_OF(binary_units); i++) {
        if (strstr(reading->printed, binary_units[i][0]))
            TEXT_APPEND(reading->note, " %s bytes.", binary_units[i][1]);
    }
    note_basis(claim, reading);
    if (claim->unit_from_command)
        TEXT_APPEND(reading->note, " The unit is taken from the command line.");
    if (claim->in_bytes)
        TEXT_APPEND(reading->note, " The bit rate is divided by the size of a transaction.");
    if (rate.value > 0 && rate.step > 0.04 * rate.value)
        TEXT_APPEND(reading->note, " So few digits leave it in doubt by %s.",
                    format_percent(rate.step / 2 / rate.value).text);
    if (reading->note[0])
        memmove(reading->note, reading->note + 1, strlen(reading->note));
}

static void fill_request(const struct claim *claim, struct result *result)
{
    struct spec *spec = &result->spec;

    *spec = spec_default();
    spec->transport = claim->transport;
    spec->pattern = claim->pattern;
    spec->direction = claim->direction;
    spec->streams = max_u64(claim->streams, 1);
    spec->request_bytes = u64_or(claim->request_bytes, 0);
    spec->response_bytes = u64_or(claim->response_bytes, 0);
    spec->ends[claim_sender(claim)].send_bytes = claim->message_bytes;
    TEXT_COPY(result->tool, claim->tool);
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const char *address = claim->addresses[end].text;
        TEXT_COPY(result->hosts[end].address, address);
        result->hosts[end].link.kind = claim->loopback ? LINK_LOOPBACK : LINK_UNKNOWN;
        if (strchr(address, ':') && !strchr(address, '.'))
            result->family = FAMILY_IPV6;
    }
    result->hosts[claim_sender(claim)].link.mtu_bytes = claim->mtu_bytes;
}

static void fill_summary(const struct audit *audit)
{
    const struct claim *claim = audit->claim;
    struct summary *summary = &audit->result->summary;
    const struct opt_f64 rate = known_f64(audit->headline.per_second.value);
    const struct estimate estimate = { .mean = rate, .min = rate, .max = rate };

    *(claim->pattern == PATTERN_STREAM ? &summary->bits_per_second
                                       : &summary->transactions_per_second) = estimate;
    summary->trials = 1;
    summary->loaded_rtt_ns = claim->rtt_ns;
    summary->retransmitted_segments = claim->retransmissions;
    summary->latency = claim->latency;
    TEXT_COPY(summary->congestion, claim->congestion);
    if (claim->pattern != PATTERN_STREAM)
        return;
    const double bytes = rate.value * audit->headline.seconds.value / 8;
    const double segments = bytes / (double)max_u64(u64_or(claim->mss_bytes, 1448), 536);
    const double again = (double)u64_or(claim->retransmissions, 0);
    if (claim->retransmissions.known && segments > 0)
        summary->retransmitted_share = known_f64(again / (segments + again));
    if (claim->transport != TRANSPORT_UDP)
        return;
    summary->datagrams = (struct datagram_summary){
        .offered_bits_per_second =
            claim->sent.per_second.known ? known_f64(claim->sent.per_second.value) : UNKNOWN_F64,
        .sent = claim->datagrams,
        .lost = claim->lost_datagrams,
        .loss_share = opt_ratio(claim->lost_datagrams, claim->datagrams),
        .jitter_ns = claim->jitter_ns,
    };
}

static void fill_samples(const struct claim *claim, struct observation *end)
{
    for (size_t i = 0; i < claim->timeline.moment_count; i++) {
        const struct moment *moment = &claim->timeline.moments[i];
        struct sample *sample = LIST_GROW(end->samples, end->sample_count);
        if (!sample)
            return;
        *sample = (struct sample){ .at_ns = round_u64(moment->seconds * 1e9),
                                   .rtt_ns = moment->rtt_ns,
                                   .cwnd_bytes = moment->cwnd_bytes };
        if (claim->pattern != PATTERN_STREAM)
            sample->transactions = round_u64(moment->work);
        else
            *(claim->timeline_at_sender ? &sample->sent_bytes : &sample->received_bytes) =
                round_u64(moment->work / 8);
    }
}

/* Without a duration there is a rate but no trial to record. */
static void fill_trial(const struct audit *audit)
{
    const struct claim *claim = audit->claim;
    const double seconds = audit->headline.seconds.value;
    const double work = audit->headline.per_second.value * seconds;
    struct trial *trial =
        seconds > 0 ? LIST_GROW(audit->result->trials, audit->result->trial_count) : NULL;

    if (!trial)
        return;
    struct observation *sender = &trial->ends[claim_sender(claim)];
    struct observation *receiver = &trial->ends[other_end(claim_sender(claim))];
    audit->result->spec.duration_ns = round_u64(seconds * 1e9);
    sender->elapsed_ns = receiver->elapsed_ns = audit->result->spec.duration_ns;
    if (claim->pattern != PATTERN_STREAM) {
        trial->ends[END_CLIENT].totals.transactions = round_u64(work);
        fill_samples(claim, &trial->ends[END_CLIENT]);
        return;
    }
    receiver->totals.received_bytes = round_u64(work / 8);
    sender->totals.sent_bytes =
        round_u64(claim->sent.bytes.known ? claim->sent.bytes.value : work / 8);
    sender->send_bytes = claim->message_bytes;
    sender->socket_end.send_buffer_bytes = claim->send_buffer_bytes;
    sender->socket_end.mss_bytes = claim->mss_bytes;
    receiver->socket_end.receive_buffer_bytes = claim->receive_buffer_bytes;
    fill_samples(claim, claim->timeline_at_sender ? sender : receiver);
}

void audit_describe(struct audit *audit)
{
    struct reading *reading = audit->reading;

    reading->basis = choose_headline(audit->claim, &audit->headline);
    TEXT_COPY(reading->printed, audit->headline.printed.text);
    fill_request(audit->claim, audit->result);
    fill_summary(audit);
    fill_trial(audit);
    write_title(audit->claim, &audit->result->spec, reading);
    write_note(audit);
}
