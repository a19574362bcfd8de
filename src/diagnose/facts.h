/* Everything that rules and the choice of experiments go by, gathered once from a result. */
#ifndef NETPROOF_DIAGNOSE_FACTS_H
#define NETPROOF_DIAGNOSE_FACTS_H

#include "diagnose/udp_ramp.h"

/* A trial with one thing changed, as far as it was tried and could be measured. */
enum variation {
    VARY_SEND_BUFFER,
    VARY_RECEIVE_BUFFER,
    VARY_BOTH_BUFFERS,
    VARY_MORE_FLOWS,
    VARY_LARGER_MESSAGES,
    VARY_PACED_TCP,
    VARY_BOTH_WAYS, /* from here on they load the path in a way of their own */
    VARY_SPREAD_LOAD,
    VARY_BURSTS,
    VARY_MANY_PATHS,
    VARY_MANY_TCP_PATHS,
    VARY_COUNT,
};

/* The sizes of IP packet between which a search has closed in; 0 for none yet. */
struct size_search {
    size_t attempts;
    bool refused;
    uint64_t passed_bytes;
    uint64_t vanished_bytes;
};

/* What a plateau counts, as an experiment with several flows of smaller packets showed it. */
enum plateau_unit { PLATEAU_UNTESTED, PLATEAU_OF_BITS, PLATEAU_OF_PACKETS, PLATEAU_OF_EACH_FLOW };

/* The nature of the narrowest place. Whether it queues or drops is the ramp's `overflow`. */
struct bottleneck {
    enum plateau_unit unit;
    bool udp_restricted;        /* UDP has a lower limit of its own, so the ramp was set aside */
    bool queue_unseen;          /* too short to show as delay, so it may be a policer's bucket */
    struct opt_f64 burst_bytes; /* how much of a burst it took in, beyond its rate */
    struct opt_f64 queue_bytes;
};

/* Of a two-way test these describe the slower direction. Rates of links are on the wire, and 0
 * when unknown. */
struct facts {
    const struct result *result;
    const struct spec *spec;
    enum end sender;
    enum end receiver;
    bool tcp_stream;
    bool nothing_arrived;
    bool several_routes; /* carried MPTCP's data; the rules and experiments know only one */
    struct opt_u64 idle_rtt_ns;
    double asked_bits_per_second; /* payload, if the user limited it; else 0 */

    struct flow_metrics test;
    bool tried[VARY_COUNT];
    struct flow_metrics with[VARY_COUNT];
    struct flow_metrics both_ways_back; /* the other direction of that experiment */
    struct udp_ramp ramp;
    struct udp_ramp return_ramp;
    struct size_search sizes;
    struct bottleneck bottleneck;

    double link_bits_per_second; /* as stated, or as the cards and shapers have it */
    enum ceiling_source link_source;
    double shaper_bits_per_second; /* the sender's, whether or not it is the ceiling */
    double best_bits_per_second;   /* that the test or a variation of it put on the wire */
    double capacity_bits_per_second;
    bool routed;
};

struct facts facts_of(const struct result *result);

/* The speed of the link, as `link_bits_per_second` has it, for the data that `sender` sends. */
double facts_link_from(const struct facts *facts, enum end sender);
/* The speed of the narrowest hop as far as it is known, else 0. */
double facts_path_bits_per_second(const struct facts *facts);
/* Whether that speed is only the cards', which say little of a path beyond a router. */
bool facts_only_cards_tell(const struct facts *facts);
/* Whether netproof is what sends, and so can time its packets and count each flow's losses. */
bool facts_sender_is_netproof(const struct facts *facts);
/* Whether the path carries clearly less than the link should. */
bool facts_hop_is_narrow(const struct facts *facts);
/* The larger of the other traffic through the two cards, and where. */
double facts_other_bits_per_second(const struct facts *facts, enum end *end);
/* The mean delay that the path adds one way with no queue of ours, or else the most to allow for.
 */
double facts_jitter_ns(const struct facts *facts);
/* Whether TCP kept a queue standing on the data's way, clear of the path's own jitter. */
bool facts_queue_stands(const struct facts *facts, const struct flow_metrics *metrics);
/* Whether that queue is also longer than any on the way back. */
bool facts_queue_ahead(const struct facts *facts, const struct flow_metrics *metrics);
/* How many experiments made that change. */
size_t facts_attempts(const struct facts *facts, enum change change);
/* An experiment's rate over the test's best trial; 0 if it was not measured. */
double facts_gain(const struct facts *facts, enum variation variation);
/* The data that must be in flight to fill the path; 0 when unknown. */
double facts_bdp_bytes(const struct facts *facts);
/* The data that one flow of the test moved in a round trip. */
double facts_flight_bytes(const struct facts *facts);

/* The largest packet that the test put on the wire: of a fragmented datagram, one fragment. */
uint64_t facts_largest_packet_bytes(const struct facts *facts);
/* The IP packet that an experiment with smaller packets sends. */
uint64_t packet_bytes_of(const struct result *result, const struct spec *spec, enum end sender);

#endif
