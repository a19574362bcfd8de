/* Why a pasted figure may fall short. A paste allows no experiment, so nothing is confirmed, and
 * without evidence for one cause the diagnosis is a list of candidates. Each rule adds a cause
 * that the paste speaks for, or one that it leaves open, or tells what speaks against it. */
#include <string.h>

#include "diagnose/rule.h"
#include "import/review.h"

/* These differ from a live test's limits in diagnose/thresholds.h, since a paste shows less. */
#define HEAVY_LOSS 0.01 /* a paste cannot tell a bad link from a full queue, which drops less */
#define FULL_BUFFER_USE 0.45 /* about Linux's half; no timer of the system backs a smaller use */
#define TINY_WRITE_BYTES KIB /* with no sign of a busy sender, only these are suspects */

#define MOST_BUFFER_USE 1.5    /* Linux can overshoot a small buffer by this much */
#define IDLE_CPU 0.1           /* of a core: far from a limit, however the tool counts */
#define NETPERF_IDLE_CPU 0.01  /* netperf's share is of all cores, and a full one can hide in it */
#define MOST_OF_ASKED_RATE 1.1 /* a sender that goes faster was not paced to it */
#define FASTEST_HALF_DUPLEX 100e6            /* faster ports always negotiate */
#define LONGEST_LOCAL_RTT_NS (2 * NS_PER_MS) /* twice what a switch and two hosts ever take */
/* iperf's and nuttcp's default for UDP is 10^6 or 2^20 bit/s, and is printed to three digits. */
#define LEAST_DEFAULT_UDP_RATE 0.985e6
#define MOST_DEFAULT_UDP_RATE 1.065e6

static bool falls_short(const struct review *review)
{
    return verdict_falls_short(review->summary->verdict);
}

/* A cause that the paste speaks for. With no shortfall to explain it is a warning. */
static struct finding *likely(struct review *review, enum cause cause, enum end end)
{
    return review_add_finding(review, cause, falls_short(review) ? ROLE_LIMIT : ROLE_WARNING, end,
                              CONFIDENCE_LIKELY);
}

static struct finding *possible(struct review *review, enum cause cause, enum end end)
{
    return falls_short(review)
               ? review_add_finding(review, cause, ROLE_LIMIT, end, CONFIDENCE_POSSIBLE)
               : &review->spare;
}

static void consider_slower_link(struct review *review)
{
    const uint64_t link = review_slowest_link(review);

    if (!falls_short(review) || link == 0 ||
        (double)link >= review->summary->ceiling.link_bits_per_second.value)
        return;
    const double share = review_share_of(review, link);
    if (share >= HEALTHY_SHARE) {
        struct finding *found =
            (share >= FULL_SHARE ? likely : possible)(review, CAUSE_NARROW_LINK, END_PATH);
        TEXT_FORMAT(found->headline, "The rate sits at the ceiling of a %s link", RATE(link));
        TEXT_FORMAT(found->evidence, "It is %s of what such a link carries.", PERCENT(share));
        TEXT_COPY(found->advice, "If both cards run at full speed, the slow hop is a switch, an "
                                 "uplink or a shaper between them.");
    }
    struct finding *found = possible(review, CAUSE_LINK_SPEED, END_PATH);
    TEXT_FORMAT(found->headline, "A port may have negotiated only %s", RATE(link));
    TEXT_FORMAT(found->evidence, "The figure fits such a link, at %s of its ceiling.",
                PERCENT(share));
    TEXT_COPY(found->advice,
              "Read the speed with `ethtool DEVICE` at both ends, and on the switch.");
}

static void consider_pacing(struct review *review)
{
    const struct parsed_test *parsed = review->parsed;
    const double streams = (double)review->result->spec.streams;
    const double asked = f64_or(parsed->asked_bits_per_second, 0) * streams;
    const bool as_asked =
        review->rate >= HEALTHY_SHARE * asked && review->rate < MOST_OF_ASKED_RATE * asked;
    const bool paced = parsed->transport == TRANSPORT_UDP && strcmp(parsed->tool, "netperf") != 0;
    const double each = review->rate / streams;
    const bool by_default = paced && each > LEAST_DEFAULT_UDP_RATE && each < MOST_DEFAULT_UDP_RATE;

    if (review->summary->verdict == VERDICT_HEALTHY || (!as_asked && !paced) ||
        (!as_asked && f64_or(review->summary->datagrams.loss_share, 0) >= HEAVY_LOSS))
        return;
    struct finding *found = (as_asked || by_default ? likely : possible)(review, CAUSE_RATE_LIMIT,
                                                                         parsed_sender(parsed));
    TEXT_COPY(found->headline, as_asked || by_default ? "The sender was told to go no faster"
                                                      : "The sender may have been told this rate");
    if (as_asked)
        TEXT_FORMAT(found->evidence, "The test asked for %s.", RATE(asked));
    else
        TEXT_FORMAT(found->evidence, "%s paces UDP, at 1 Mbit/s unless given a rate.",
                    parsed->tool);
    TEXT_COPY(found->advice,
              "`netproof test HOST --udp` searches for the highest rate that passes.");
}

static void consider_datagram_loss(struct review *review)
{
    const struct datagram_summary *datagrams = &review->summary->datagrams;
    const double loss = f64_or(datagrams->loss_share, 0);

    if (loss < HEAVY_LOSS && (loss < NOTABLE_LOSS || datagrams->lost.value < MIN_LOST_DATAGRAMS))
        return;
    struct finding *found = likely(review, CAUSE_LOSS, END_PATH);
    /* UDP does not slow down for loss, so a little of it explains no shortfall. */
    if (loss < HEAVY_LOSS)
        found->role = ROLE_WARNING;
    TEXT_FORMAT(found->headline, "%s of the datagrams never arrived",
                PERCENT(datagrams->loss_share.value));
    TEXT_FORMAT(found->evidence,
                "%s of %s were lost: on the path, or in a full buffer at either end.",
                COUNT(datagrams->lost.value), COUNT(datagrams->sent.value));
    TEXT_COPY(found->advice,
              "Send more slowly: a faulty link loses at any rate, a full one only "
              "above its limit. `nstat UdpRcvbufErrors` shows the receiver's drops.");
}

static void consider_retransmissions(struct review *review)
{
    const struct opt_f64 share = review->summary->retransmitted_share;
    const bool heavy = share.known && share.value >= HEAVY_LOSS;

    if (review->parsed->retransmissions.known && review->parsed->retransmissions.value == 0) {
        TEXT_APPEND(review->ruled_out, " Nothing was sent twice, which rules out loss.");
        return;
    }
    struct finding *found = (heavy ? likely : possible)(review, CAUSE_LOSS, END_PATH);
    TEXT_COPY(found->headline, heavy ? "Packets are being lost" : "Packets may be getting lost");
    if (share.known)
        TEXT_FORMAT(found->evidence, "%s segments were sent again, about %s of all.",
                    COUNT(review->parsed->retransmissions.value), PERCENT(share.value));
    else
        TEXT_COPY(found->evidence, "The paste does not count retransmissions.");
    TEXT_COPY(found->advice, "Send UDP at a low rate with `netproof test HOST --udp --rate 10M`: "
                             "a faulty link loses at any rate, a full queue does not.");
    if (review->rate >= FASTEST_HALF_DUPLEX)
        return;
    found = possible(review, CAUSE_DUPLEX_MISMATCH, END_PATH);
    TEXT_COPY(found->headline, "Two ports may disagree on duplex");
    TEXT_COPY(found->evidence, "That happens at 10 and 100 Mbit/s, and data then collides with "
                               "acknowledgements.");
    TEXT_COPY(found->advice, "UDP one way would be clean and `--udp --bidir` would not; "
                             "`ip -s -s link` shows collisions and CRC errors.");
}

static void consider_buffer(struct review *review, bool sending, uint64_t bytes)
{
    const enum end end =
        sending ? parsed_sender(review->parsed) : other_end(parsed_sender(review->parsed));
    const enum cause cause = sending ? CAUSE_SEND_BUFFER : CAUSE_RECEIVE_WINDOW;
    const char *name = sending ? "send buffer" : "receive window";
    const double bits = 8 * (double)bytes * (double)review->result->spec.streams;
    const uint64_t implied_ns = round_u64(bits / review->rate * 1e9);
    const struct opt_u64 rtt_ns = review->rtt_ns;
    const double allowed = bits / seconds_of(max_u64(u64_or(rtt_ns, 1), 1));
    const double use = review->rate / allowed;
    const bool too_small = allowed < f64_or(review->summary->ceiling.goodput_bits_per_second, 0);

    review->reading->implied_rtt_ns = known_u64(implied_ns);
    if (rtt_ns.known && (use > MOST_BUFFER_USE || (use < MIN_BUFFER_USE && !too_small))) {
        TEXT_APPEND(review->ruled_out,
                    " The %s would be the limit at a round trip of %s, not at %s.", name,
                    TIME(implied_ns), TIME(rtt_ns.value));
        return;
    }
    const bool lossless =
        review->parsed->retransmissions.known && review->parsed->retransmissions.value == 0;
    const bool fits = rtt_ns.known && review->summary->verdict != VERDICT_HEALTHY &&
                      use >= (too_small && lossless ? MIN_BUFFER_USE : FULL_BUFFER_USE);
    struct finding *found = (fits ? likely : possible)(review, cause, end);
    TEXT_FORMAT(found->headline, fits ? "The %s limits this test" : "The %s may be too small",
                name);
    if (rtt_ns.known)
        TEXT_FORMAT(found->evidence, "%s per %s round trip allows %s at most.", BYTES(bytes),
                    TIME(rtt_ns.value), RATE(allowed));
    else
        TEXT_FORMAT(found->evidence, "%s would be the limit only at a round trip of %s.%s",
                    BYTES(bytes), TIME(implied_ns),
                    implied_ns > LONGEST_LOCAL_RTT_NS ? " A local switch takes well under 1 ms."
                                                      : "");
    TEXT_FORMAT(found->advice, "%sWith `netproof test HOST --buffer 16M` the rate would rise.",
                rtt_ns.known ? "" : "Give the time from `ping HOST` as `--rtt`. ");
}

static void consider_buffers(struct review *review)
{
    const uint64_t send = u64_or(review->parsed->send_buffer_bytes, 0);
    const uint64_t receive = u64_or(review->parsed->receive_buffer_bytes, 0);
    const struct opt_u64 rtt_ns = review->rtt_ns;

    if (review->rate <= 0)
        return;
    if (send > 0 && (receive == 0 || send <= receive)) {
        consider_buffer(review, true, send);
    } else if (receive > 0) {
        consider_buffer(review, false, receive);
    } else {
        struct finding *found =
            possible(review, CAUSE_RECEIVE_WINDOW, other_end(parsed_sender(review->parsed)));
        const double streams = (double)review->result->spec.streams;
        TEXT_COPY(found->headline, "A socket buffer may be too small for the round trip");
        TEXT_COPY(found->evidence, review->parsed->starting_buffers
                                       ? "The sizes printed are those at the start, and then grow."
                                       : "The paste does not show the buffers.");
        if (rtt_ns.known)
            TEXT_APPEND(found->evidence, " At %s this rate keeps %s in flight on each stream.",
                        TIME(rtt_ns.value),
                        BYTES(review->rate / 8 / streams * seconds_of(rtt_ns.value)));
        TEXT_COPY(found->advice,
                  "With `netproof test HOST --streams 4` the rate would rise in step.");
    }
}

static void consider_cpu(struct review *review)
{
    const enum end sender = parsed_sender(review->parsed);
    const struct opt_f64 *shares = review->parsed->cpu_share;
    const enum end busier = f64_or(shares[other_end(sender)], 0) > f64_or(shares[sender], 0)
                                ? other_end(sender)
                                : sender;
    const char *name = busier == sender ? "sender" : "receiver";
    const bool busy = f64_or(shares[busier], 0) >= SATURATED_CPU;

    if (review->summary->verdict == VERDICT_HEALTHY)
        return;
    if (shares[END_CLIENT].known && shares[END_SERVER].known &&
        shares[busier].value <
            (strcmp(review->parsed->tool, "netperf") == 0 ? NETPERF_IDLE_CPU : IDLE_CPU)) {
        TEXT_APPEND(review->ruled_out, " Neither end used more than %s of its CPU.",
                    PERCENT(shares[busier].value));
        return;
    }
    struct finding *found = (busy ? likely : possible)(
        review, busier == sender ? CAUSE_SENDER_CPU : CAUSE_RECEIVER_CPU, busier);
    if (busy)
        TEXT_FORMAT(found->headline, "The %s is out of CPU", name);
    else
        TEXT_COPY(found->headline, "A host may be short of CPU");
    if (shares[busier].known)
        TEXT_FORMAT(found->evidence, "The %s used %s.", name, PERCENT(shares[busier].value));
    else
        TEXT_COPY(found->evidence, "The paste does not show CPU use.");
    TEXT_COPY(found->advice,
              "Watch each core at both ends with `mpstat -P ALL 1` during the test.");
}

static bool is_small_write(const struct review *review, uint64_t bytes)
{
    const struct parsed_test *parsed = review->parsed;
    const bool sender_busy = f64_or(parsed->cpu_share[parsed_sender(parsed)], 0) >= BUSY_CPU;
    struct framing full = review->framing;

    full.payload_bytes = UNKNOWN_U64;
    if (transport_is_datagram(parsed->transport))
        return bytes < packet_cost_of(&full).payload_bytes / 2;
    return bytes < (sender_busy ? SMALL_WRITE_BYTES : TINY_WRITE_BYTES);
}

static void consider_small_writes(struct review *review)
{
    const struct opt_u64 bytes = review->parsed->message_bytes;

    if (u64_or(bytes, 0) == 0 || !is_small_write(review, bytes.value))
        return;
    struct finding *found = possible(review, CAUSE_SMALL_WRITES, parsed_sender(review->parsed));
    TEXT_COPY(found->headline, "The messages may be too small to fill the link");
    TEXT_FORMAT(found->evidence, "At %s each, this rate takes %s calls a second.",
                BYTES(bytes.value), COUNT(review->rate / 8 / (double)bytes.value));
    TEXT_COPY(found->advice, "Larger messages would raise the rate.");
}

static void consider_other_traffic(struct review *review)
{
    struct finding *found = possible(review, CAUSE_POLICER, END_PATH);

    TEXT_COPY(found->headline, "A shaper, a policer or other traffic may take the rest");
    TEXT_COPY(found->evidence, "A paste shows only its own flow.");
    TEXT_COPY(found->advice, "A set limit gives the same rate every time, with any number of "
                             "streams; `tc -s qdisc` shows a local one.");
}

enum rank { RANK_UNDETERMINED, RANK_LIKELY, RANK_POSSIBLE, RANK_WARNING };

static enum rank rank_of(const struct finding *finding)
{
    if (finding->role == ROLE_WARNING)
        return RANK_WARNING;
    if (finding->cause == CAUSE_UNDETERMINED)
        return RANK_UNDETERMINED;
    return finding->confidence == CONFIDENCE_LIKELY ? RANK_LIKELY : RANK_POSSIBLE;
}

/* By insertion, which keeps the rules' own order within a rank. */
static void rank(struct finding *findings, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        for (size_t j = i; j > 0 && rank_of(&findings[j]) < rank_of(&findings[j - 1]); j--) {
            const struct finding earlier = findings[j - 1];
            findings[j - 1] = findings[j];
            findings[j] = earlier;
        }
    }
}

static void conclude(struct review *review)
{
    struct result *result = review->result;

    rank(result->findings, result->finding_count);
    if (!falls_short(review) ||
        (result->finding_count > 0 && rank_of(&result->findings[0]) == RANK_LIKELY))
        return;
    struct finding *found = possible(review, CAUSE_UNDETERMINED, END_PATH);
    TEXT_COPY(found->headline, "The paste does not show why this falls short");
    TEXT_FORMAT(found->evidence,
                "It reaches %s of the %s possible, so it says little of what the "
                "systems can do.%s ",
                RATE(review->rate), RATE(review->summary->ceiling.goodput_bits_per_second.value),
                review->ruled_out);
    TEXT_COPY(found->advice, "`netproof test HOST` runs the experiments that tell them apart.");
    rank(result->findings, result->finding_count);
}

void review_causes(struct review *review)
{
    if (review->parsed->pattern != PATTERN_STREAM)
        return;
    consider_pacing(review);
    consider_slower_link(review);
    if (review->parsed->transport == TRANSPORT_UDP) {
        consider_datagram_loss(review);
    } else {
        consider_retransmissions(review);
        consider_buffers(review);
    }
    consider_cpu(review);
    consider_small_writes(review);
    consider_other_traffic(review);
    conclude(review);
}
