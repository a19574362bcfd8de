/* What each file in rules/ provides, and what it may use. All of it is pure. */
#ifndef NETPROOF_DIAGNOSE_RULE_H
#define NETPROOF_DIAGNOSE_RULE_H

#include "base/units.h"
#include "diagnose/advice.h"
#include "diagnose/bottleneck.h"
#include "diagnose/survey.h"
#include "diagnose/symptoms.h"

/* Fills the finding and returns whether it applies. The finding comes with its cause and role set,
 * at the path, and `likely`. The result's summary is up to date. */
typedef bool rule(const struct facts *facts, struct finding *finding);

/* When a cause may ask for an experiment. Within a turn the causes ask in order of rank. */
enum turn {
    TURN_REPORTED,  /* what the test and the hosts report may be enough */
    TURN_SUSPECTED, /* the test's own evidence points at this cause */
    TURN_SURVEY,    /* the path is measured apart from TCP */
    TURN_REVIEW,    /* what has been learned may be enough */
    TURN_RIVALS,    /* causes that look alike are told apart */
    TURN_LAST,      /* whatever could not be ruled out */
    TURN_HEALTHY,   /* the only turn of a healthy result: a fault that costs nothing here */
    TURN_COUNT,
};

/* All that is known of one cause. Any member may be NULL. A rule judges its own evidence only:
 * which finding explains another is for ranking.c to say. */
struct cause_rules {
    rule *limit;   /* whether it holds the figure down */
    rule *warning; /* whether it is worth knowing about, where it is not a limit */
    chooser *experiments[TURN_COUNT];
    /* In place of the above where a test is judged by latency. Without it, only `warning` applies.
     */
    const struct cause_rules *transactions;
};

#define DECLARE_RULES(constant, word, rules) extern const struct cause_rules rules##_rules;
CAUSES(DECLARE_RULES)

/* For the member `transactions` of causes whose own files are about streams. */
extern const struct cause_rules loss_in_transactions, sender_cpu_in_transactions,
    receiver_cpu_in_transactions, receive_window_in_transactions, undetermined_in_transactions,
    unstable_in_transactions;

/* Each adds a sentence to that part of the finding. */
void add_evidence(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void add_advice(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define HEADLINE(finding, ...) TEXT_FORMAT((finding)->headline, __VA_ARGS__)

/* Quantities as text, valid within the statement that uses them. */
#define RATE(bits_per_second) (format_rate((double)(bits_per_second)).text)
#define BYTES(bytes) (format_bytes(round_u64((double)(bytes))).text)
#define TIME(ns) (format_duration(round_u64((double)(ns))).text)
#define PERCENT(share) (format_percent(share).text)
#define COUNT(count) (format_count(round_u64((double)(count))).text)

static inline const char *host_name(const struct facts *facts, enum end end)
{
    return result_host_name(facts->result, end);
}

static inline const struct link *link_at(const struct facts *facts, enum end end)
{
    return &facts->result->hosts[end].link;
}

/* Adds when something began, `at_ns` into a trial: "It began at 10:42:07.351 UTC, 3 s into
 * trial 2."
 */
void describe_moment(const struct facts *facts, const char *subject, size_t trial, uint64_t at_ns,
                     struct finding *finding);
/* Adds the share of the segments that the test lost. */
void describe_tcp_loss(const struct facts *facts, struct finding *finding);
/* Adds what the ramp's overloaded step showed. */
void describe_overload(const struct facts *facts, struct finding *finding);
/* Adds which other kinds of plateau were ruled out, or that none was. */
void describe_plateau_unit(const struct facts *facts, struct finding *finding);
/* Adds how much a hypervisor or other work held a host up, if that was notable. */
void describe_holdup(const struct facts *facts, struct finding *finding);
/* Advises the sender to stay just below that rate. */
void advise_shaping(const struct facts *facts, double bits_per_second, struct finding *finding);
/* The end that counts the headline's bits or transactions, and its count at a sample. */
const struct observation *counting_end(const struct facts *facts, const struct trial *trial);
uint64_t progress_of(const struct facts *facts, const struct sample *sample);

/* An interface counter, named by its offset, summed over the trials. */
uint64_t counted_at(const struct facts *facts, enum end end, size_t counter_offset);
#define COUNTED(facts, end, counter)                                                               \
    counted_at(facts, end, offsetof(struct interface_counters, counter))

#endif
