#include "import/nuttcp.h"

#include "import/command_line.h"
#include "import/iperf_run.h"

void nuttcp_finish(struct nuttcp_reader *reader)
{
    reader->claim.tool = "nuttcp";
    iperf_infer_datagram_size(&reader->claim);
    claims_add(reader->claims, &reader->claim);
    reader->claim = reader->setup;
}

static bool read_command(struct nuttcp_reader *reader, const char **at)
{
    struct command_line command;
    struct token host;
    struct claim *setup = &reader->setup;
    const bool has_options = command_line_read(&command, *at, "nuttcp");
    const char *end = *at;

    if (!scan(&end, "nuttcp", NULL) || *end != ' ')
        return false;
    *setup = (struct claim){ 0 };
    if (has_options && command_line_option(&command, 'r', NULL))
        setup->direction = DIRECTION_REVERSE;
    if (has_options && command_line_option(&command, 'u', NULL))
        setup->transport = TRANSPORT_UDP;
    /* nuttcp's options carry their values with them, so the first other word is the host. */
    for (size_t i = 0; has_options && i < command.count && command.words[i].text[0] == '-'; i++)
        end = command.words[i].text + command.words[i].length;
    if (scan(&end, " %h", &host) && (has_options || !scan_sees(host.text, "%w %w")))
        claim_set_address(setup, END_SERVER, host);
    nuttcp_finish(reader);
    *at = skip_word(*at);
    return true;
}

static struct figure figure_from(struct token megabytes, struct token seconds, struct token rate)
{
    struct figure figure = figure_of(rate, 1e6, "Mbps");

    figure.bytes = amount_of(megabytes, (double)MIB);
    figure.seconds = amount_of(seconds, 1);
    return figure;
}

/* Reads what follows a rate. Returns whether it shows CPU use, as only the last line does. */
static bool read_details(struct claim *claim, const char **at)
{
    const enum end sender = claim_sender(claim);
    struct token t[3];
    bool last = false;

    for (int details = 0; details < 8; details++) {
        if (scan(at, " %i %%TX %i %%RX", t) || scan(at, " tx_cpu %i rx_cpu %i", t)) {
            claim->cpu_share[sender] = known_f64(t[0].value / 100);
            claim->cpu_share[other_end(sender)] = known_f64(t[1].value / 100);
            claim->retransmissions = UNKNOWN_U64;
            claim->datagrams = claim->lost_datagrams = UNKNOWN_U64;
            last = true;
        } else if (scan(at, " retrans=%i", t) || scan(at, " %i retrans", t)) {
            claim->retransmissions = opt_sum(claim->retransmissions, whole_of(t[0], 1));
        } else if (scan(at, " %n msRTT", t) || scan(at, " rtt_ms %n", t)) {
            claim->rtt_ns = whole_of(t[0], 1e6);
        } else if (scan(at, " %i / %i drop/pkt", t) || scan(at, " drop %i pkt %i", t)) {
            claim->transport = TRANSPORT_UDP;
            claim->lost_datagrams = opt_sum(claim->lost_datagrams, whole_of(t[0], 1));
            claim->datagrams = opt_sum(claim->datagrams, whole_of(t[1], 1));
        } else if (!scan(at, " %i KB-cwnd", t) && !scan(at, " cwnd %i", t) &&
                   !scan(at, " %i host-retrans", t)) {
            break;
        }
    }
    return last;
}

static bool read_brief(struct nuttcp_reader *reader, const char **at)
{
    struct claim *claim = &reader->claim;
    struct token t[4];
    bool last = false;

    if (scan(at, "megabytes %d real_seconds %d rate_Mbps %d", t))
        last = true;
    else if (!scan(at, "%d MB / %d sec %d Mbps", t) &&
             !scan(at, "megabytes %d real_sec %d rate_Mbps %d", t))
        return false;
    if (claim->received.per_second.known || claim->sent.per_second.known)
        nuttcp_finish(reader);
    if (!claim->position)
        claim->position = t[0].text;

    const struct figure figure = figure_from(t[0], t[1], t[2]);
    /* A line that covers all the time so far is the last, even with its end cut off. */
    last |= claim->timeline.count > 1 && figure.seconds.value > 0.9 * claim->timeline.seconds;
    if (read_details(claim, at) || last)
        claim->received = figure;
    else
        timeline_add(&claim->timeline, &figure, UNKNOWN_U64, UNKNOWN_U64);
    return true;
}

static bool read_verbose(struct nuttcp_reader *reader, const char **at)
{
    struct claim *claim = &reader->claim;
    struct token t[5];

    if (scan(at, "nuttcp-%w %d MB in %d real seconds %d KB/sec %d Mbps", t)) {
        struct figure *figure = token_is(t[0], "t") ? &claim->sent : &claim->received;
        if (figure->per_second.known)
            nuttcp_finish(reader);
        *figure = figure_from(t[1], t[2], t[4]);
        if (!claim->position)
            claim->position = t[0].text;
    } else if (scan(at, "nuttcp-%w buflen %i nstream %i port %i %w", t)) {
        if (claim->sent.per_second.known && claim->received.per_second.known)
            nuttcp_finish(reader);
        claim->message_bytes = whole_of(t[1], 1);
        claim->streams = u64_or(whole_of(t[2], 1), 0);
        claim->transport = token_is(t[4], "udp") ? TRANSPORT_UDP : TRANSPORT_TCP;
    } else if (scan(at, "nuttcp-t connect to %h with mss %i", t)) {
        claim_set_address(claim, END_SERVER, t[0]);
        claim->mss_bytes = whole_of(t[1], 1);
        if (scan(at, " RTT %n ms", t))
            claim->rtt_ns = whole_of(t[0], 1e6);
    } else if (scan(at, "nuttcp-t retrans %i", t)) {
        claim->retransmissions = whole_of(t[0], 1);
    } else {
        return false;
    }
    return true;
}

bool nuttcp_read(struct nuttcp_reader *reader, const char **at)
{
    if (**at == 'n')
        return read_verbose(reader, at) || read_command(reader, at);
    return read_brief(reader, at);
}
