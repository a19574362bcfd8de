/* What the rules build their experiments from: the test's own request, changed and made short. */
#ifndef NETPROOF_DIAGNOSE_EXPERIMENT_SPECS_H
#define NETPROOF_DIAGNOSE_EXPERIMENT_SPECS_H

#include "diagnose/diagnose.h"
#include "diagnose/facts.h"

#define MIN_UDP_BITS_PER_SECOND 100e3
#define RAMP_STEP_FACTOR 3 /* from one step to the next, while nothing overflows */

enum {
    MORE_FLOWS_FACTOR = 4,
    MAX_RAMP_STEPS = 11,
    STEP_DATAGRAMS = 200,    /* to time a step's rate to 1% */
    FEW_STEP_DATAGRAMS = 20, /* on a path so slow that more would take seconds */
};

/* What a cause makes of the facts when its turn comes. */
enum choice {
    CHOICE_PASS,    /* it has nothing to ask, or has had its answer */
    CHOICE_RUN,     /* it has filled in the plan */
    CHOICE_SETTLED, /* it explains the result, and no experiment would add anything */
};

typedef enum choice chooser(const struct facts *facts, struct experiment_plan *plan);

static inline enum choice choose(struct experiment_plan *plan, struct experiment_plan chosen)
{
    *plan = chosen;
    return CHOICE_RUN;
}

bool can_try_more_flows(const struct facts *facts);
/* Tries that many flows, or as many as an experiment may have. */
enum choice choose_flow_count(const struct facts *facts, uint64_t count,
                              struct experiment_plan *plan);
chooser choose_more_flows;

/* The test's own request, shortened. */
struct experiment_plan short_trial(const struct facts *facts, enum change change,
                                   const char *stage);
/* Runs for long enough to send `datagrams`, within bounds. The rate is on the wire. */
struct experiment_plan plan_paced_udp(const struct facts *facts, enum end sender,
                                      double bits_per_second, double datagrams);
/* The same with datagrams of that payload, or of the least that there can be. */
struct experiment_plan plan_smaller_udp(const struct facts *facts, enum end sender,
                                        double bits_per_second, double datagrams,
                                        uint64_t payload_bytes);
/* Paced TCP from the test's sender, whose small writes each leave at once, as datagrams would. */
struct experiment_plan plan_light_tcp(const struct facts *facts, double bits_per_second,
                                      double segments, uint64_t payload_bytes);
bool can_try_paced_tcp(const struct facts *facts);
/* The test with evenly spaced packets, clearly above that goodput. It must have lost some. */
struct experiment_plan plan_paced_tcp(const struct facts *facts, double bits_per_second);
uint64_t round_trips_ns(const struct facts *facts, uint64_t count);
/* The most that UDP may be sent at: just under the link, and no more than the user allowed. */
double udp_limit_bits_per_second(const struct facts *facts);
/* The most within that limit that was seen to arrive. */
double udp_room_bits_per_second(const struct facts *facts);

#endif
