/* What the rules for requests and connections share. */
#ifndef NETPROOF_DIAGNOSE_TRANSACTION_RULES_H
#define NETPROOF_DIAGNOSE_TRANSACTION_RULES_H

#include "diagnose/rule.h"
#include "diagnose/transaction_timeouts.h"

static inline const char *transaction_noun(const struct facts *facts)
{
    return facts->spec->pattern == PATTERN_CONNECT ? "connection" : "transaction";
}

static inline void describe_typical(const struct facts *facts,
                                    const struct transaction_facts *known, struct finding *finding)
{
    add_evidence(finding, "A typical %s took %s, where the path needs %s.", transaction_noun(facts),
                 TIME(known->typical_ns), TIME(known->floor_ns));
}

#endif
