/* Results made up by hand, for what the lab cannot emulate. */
#ifndef NETPROOF_TESTS_MADE_UP_H
#define NETPROOF_TESTS_MADE_UP_H

#include "base/list.h"
#include "base/text.h"
#include "diagnose/diagnose.h"
#include "unit.h"

#define MBIT UINT64_C(1000000)

/* Two Linux hosts, web1 and db2, on one subnet. Cards of 0 report no speed. */
static inline struct result two_hosts(uint64_t card_mbit)
{
    struct result result = { .spec = spec_default(), .family = FAMILY_IPV4 };
    for (size_t end = 0; end < END_COUNT; end++) {
        struct host *host = &result.hosts[end];
        TEXT_COPY(host->name, end == END_CLIENT ? "web1" : "db2");
        TEXT_COPY(host->system, "Linux");
        host->link = (struct link){ .name = "eth0",
                                    .device = "eth0",
                                    .kind = LINK_ETHERNET,
                                    .bits_per_second = { card_mbit * MBIT, card_mbit > 0 },
                                    .mtu_bytes = known_u64(1500),
                                    .queue = "fq_codel",
                                    .peer_on_link = ANSWER_YES };
    }
    return result;
}

/* One second at this rate in each direction that the spec sends in, with a round trip of 6.4 ms. */
static inline void fill_trial(struct trial *trial, const struct spec *spec, double mbit)
{
    trial->delays =
        (struct delays){ known_u64(6400000), known_u64(6400000), known_u64(0), known_u64(0) };
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        struct observation *seen = &trial->ends[end];
        const uint64_t bytes = round_u64(mbit * 1e6 / 8);
        seen->elapsed_ns = seen->steady.length_ns = NS_PER_S;
        seen->totals.sent_bytes = spec_sends(spec, end) ? bytes : 0;
        seen->totals.received_bytes = spec_receives(spec, end) ? bytes : 0;
        seen->steady.totals = seen->totals;
    }
}

static inline struct trial *add_trial(struct result *result, double mbit)
{
    struct trial *trial = LIST_GROW(result->trials, result->trial_count);
    assert_non_null(trial);
    fill_trial(trial, &result->spec, mbit);
    return trial;
}

static inline struct trial *add_experiment(struct result *result, enum change change,
                                           const struct spec *spec, double mbit)
{
    struct experiment *experiment = LIST_GROW(result->experiments, result->experiment_count);
    assert_non_null(experiment);
    *experiment = (struct experiment){ .change = change, .spec = *spec };
    fill_trial(&experiment->trial, spec, mbit);
    return &experiment->trial;
}

/* Forward UDP in full datagrams. Rates are of payload. */
static inline void add_udp_step(struct result *result, double asked_mbit, double mbit,
                                uint64_t queue_ns)
{
    struct spec spec = spec_default();
    spec.transport = TRANSPORT_UDP;
    spec.rate_bits_per_second = known_u64(round_u64(asked_mbit * 1e6));
    struct trial *trial = add_experiment(result, CHANGE_PACED_UDP, &spec, mbit);
    struct observation *to = &trial->ends[END_SERVER];
    trial->ends[END_CLIENT].steady.totals.sent_bytes = spec.rate_bits_per_second.value / 8;
    to->totals.received_datagrams = to->totals.received_bytes / 1472;
    to->datagrams.missing = known_u64(round_u64((asked_mbit - mbit) * 1e6 / 8 / 1472));
    to->datagrams.queue_delay_ns = known_u64(queue_ns);
}

#endif
