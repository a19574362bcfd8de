/* The rules. Each is a pure function that fills a finding and returns whether it applies. */
#ifndef NETPROOF_DIAGNOSE_RULE_H
#define NETPROOF_DIAGNOSE_RULE_H

#include "base/units.h"
#include "diagnose/advice.h"
#include "diagnose/symptoms.h"

/* The finding comes with its cause and role set, at the path, and `likely`. The result's summary is
 * up to date. */
typedef bool rule(const struct facts *facts, struct finding *finding);

/* host_rules.c */
rule rule_asked_rate, rule_shaper, rule_small_writes, rule_sender_cpu, rule_receiver_cpu,
    rule_cross_traffic, rule_slow_card;
/* buffer_rules.c */
rule rule_send_buffer, rule_receive_window;
/* path_rules.c */
rule rule_black_hole, rule_duplex_mismatch, rule_reverse_path, rule_policer,
    rule_policer_without_udp, rule_narrow_link, rule_narrow_link_ahead, rule_loss, rule_reordering;
/* undetermined.c */
rule rule_undetermined;
/* link_warnings.c */
rule warn_link_speed, warn_half_duplex, warn_link_errors, warn_loss, warn_bufferbloat,
    warn_small_mtu, warn_fragmentation, warn_loopback, warn_wireless;
/* test_warnings.c */
rule warn_above_link, warn_unstable, warn_stall, warn_too_short, warn_buffer_clamped,
    warn_overlapping_test;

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

/* False for BBR, which goes by delivery rate and delay. */
bool backs_off_on_loss(const struct facts *facts);

/* An interface counter, named by its offset, summed over the trials. */
uint64_t counted_at(const struct facts *facts, enum end end, size_t counter_offset);
#define COUNTED(facts, end, counter)                                                               \
    counted_at(facts, end, offsetof(struct interface_counters, counter))

#endif
