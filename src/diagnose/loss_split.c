#include "diagnose/loss_split.h"

#include "diagnose/thresholds.h"

#define GOOD_LOSS_SHARE 0.25 /* of the bad flows' loss, at most: no fault that all of them meet */
#define GOOD_TCP_LOSS_SHARE 0.1 /* TCP loses in clumps, so its counts differ more by chance */

static struct flow_loss loss_of_flow(const struct facts *facts, const struct flow_metrics *paths,
                                     size_t index)
{
    const struct observation *const ends = paths->last->ends;
    const struct flow_figures *const from = &ends[facts->sender].flows[index];
    const struct opt_u64 port = ends[END_CLIENT].flows[index].local_port;
    const double needed = needed_retransmission_share(&ends[facts->sender].tcp);
    if (transport_is_stream(paths->spec->transport))
        return (struct flow_loss){ (double)u64_or(from->sent_segments, 0),
                                   needed * (double)u64_or(from->retransmitted_segments, 0), port };
    const double datagram_bytes = (double)packet_cost_of(&paths->framing).payload_bytes;
    const uint64_t lost_bytes = excess_u64(from->bytes, ends[facts->receiver].flows[index].bytes);
    return (struct flow_loss){ (double)from->bytes / datagram_bytes,
                               (double)lost_bytes / datagram_bytes, port };
}

static size_t list_flows(const struct facts *facts, const struct flow_metrics *paths,
                         struct flow_loss flows[PATH_FLOWS])
{
    if (!paths->known ||
        f64_or(paths->receiver_drops, 0) > GOOD_LOSS_SHARE * f64_or(paths->lost, 0))
        return 0;
    const struct observation *const ends = paths->last->ends;
    const enum end counter = transport_is_stream(paths->spec->transport) ? END_CLIENT : END_SERVER;
    const uint64_t count =
        min_u64(min_u64(PATH_FLOWS, ends[END_CLIENT].flow_count),
                min_u64(ends[facts->sender].flow_count, ends[counter].flow_count));
    for (size_t i = 0; i < count; i++) {
        const struct flow_loss flow = loss_of_flow(facts, paths, i);
        size_t place = i;
        for (; place > 0 && flows[place - 1].lost * flow.sent < flow.lost * flows[place - 1].sent;
             place--)
            flows[place] = flows[place - 1];
        flows[place] = flow;
    }
    return (size_t)count;
}

static double log_likelihood(struct flow_loss group)
{
    return group.lost > 0 && group.sent > 0 ? group.lost * log(group.lost / group.sent) : 0;
}

struct loss_split loss_split_of(const struct facts *facts)
{
    struct loss_split split = { .of_tcp = facts->tried[VARY_MANY_TCP_PATHS] };
    struct flow_loss all = { 0 }, bad = { 0 };
    split.count = list_flows(
        facts, &facts->with[split.of_tcp ? VARY_MANY_TCP_PATHS : VARY_MANY_PATHS], split.flows);
    /* One timeout sends a whole window again, so a lone flow's count proves nothing. */
    if (split.of_tcp && split.count > 1)
        split.flows[0].lost =
            split.flows[0].sent * split.flows[1].lost / fmax(split.flows[1].sent, 1);
    for (size_t i = 0; i < split.count; i++) {
        all.sent += split.flows[i].sent;
        all.lost += split.flows[i].lost;
    }
    const double good_share = split.of_tcp ? GOOD_TCP_LOSS_SHARE : GOOD_LOSS_SHARE;
    for (size_t i = 0; i + 1 < split.count; i++) {
        bad.sent += split.flows[i].sent;
        bad.lost += split.flows[i].lost;
        const struct flow_loss good = { .sent = all.sent - bad.sent, .lost = all.lost - bad.lost };
        const double likelihood =
            2 * (log_likelihood(bad) + log_likelihood(good) - log_likelihood(all));
        if (likelihood > split.likelihood &&
            good.lost * bad.sent <= good_share * bad.lost * good.sent) {
            split.likelihood = likelihood;
            split.bad_count = i + 1;
            split.bad = bad;
            split.good = good;
        }
    }
    return split;
}

size_t loss_counts_made(const struct facts *facts, bool of_tcp)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->result->experiment_count; i++) {
        const struct experiment *const experiment = &facts->result->experiments[i];
        count += experiment->change == CHANGE_MANY_PATHS &&
                 transport_is_stream(experiment->spec.transport) == of_tcp;
    }
    return count;
}

/* Bit errors strike a smaller packet less often. */
static double light_packet_share(const struct facts *facts, const struct flow_metrics *light)
{
    struct framing framing = facts->test.framing;
    const double full_bytes = (double)packet_cost_of(&framing).ip_bytes;
    framing.payload_bytes = light->spec->ends[facts->sender].send_bytes;
    return fmin((double)packet_cost_of(&framing).ip_bytes / full_bytes, 1);
}

enum answer light_tcp_loses(const struct facts *facts)
{
    const struct flow_metrics *const light = &facts->with[VARY_MANY_TCP_PATHS];
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    if (!light->lost.known)
        return ANSWER_UNKNOWN;
    if (light->lost.value >= fmax(MIN_LOST_DATAGRAMS, loss * light->packets / LOSS_SPREAD))
        return ANSWER_YES;
    const double least_loss = loss * light_packet_share(facts, light);
    /* One of the flows may have taken the test's own, bad path. */
    struct flow_loss flows[PATH_FLOWS];
    const bool one_lost =
        list_flows(facts, light, flows) > 0 &&
        flows[0].lost >= fmax(MIN_LOST_DATAGRAMS, least_loss * flows[0].sent / LOSS_SPREAD);
    return !one_lost && poisson_upper_bound(light->lost.value) <= least_loss * light->packets &&
                   LOSS_SPREAD * light->lost.value <= least_loss * light->packets
               ? ANSWER_NO
               : ANSWER_UNKNOWN;
}
