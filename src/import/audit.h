/* One claim under judgement: what the steps and the rules share. */
#ifndef NETPROOF_IMPORT_AUDIT_H
#define NETPROOF_IMPORT_AUDIT_H

#include "diagnose/ceiling.h"
#include "import/claim.h"
#include "model/check.h"

struct audit {
    const struct claim *claim;
    struct result *result;
    struct reading *reading;
    struct figure headline;
    struct opt_u64 rtt_ns;
    struct framing framing;
    struct finding spare; /* written to in place of a new finding when memory is short */
};

/* Appends a finding for the caller to word. Rules run in the order of their rank. */
struct finding *audit_find(struct audit *audit, enum cause cause, enum role role, enum end end,
                           enum confidence confidence);
/* Whether the verdict calls for an explanation. */
bool audit_falls_short(const struct audit *audit);
/* The slowest standard link that can carry the headline; 0 if there is none. */
uint64_t audit_slowest_link(const struct audit *audit);
double audit_share_of(const struct audit *audit, uint64_t link_bits_per_second);

/* Chooses the headline, and fills the result and the reading with all but the judgement. */
void audit_describe(struct audit *audit);
/* Whether the figure can be believed at all. Returns true if that settles the verdict. */
bool audit_soundness(struct audit *audit);
/* Why the figure falls short, or the candidates if the paste cannot tell. */
void audit_causes(struct audit *audit);
void audit_warnings(struct audit *audit);
/* The links that the figure fits, and what the paste leaves unseen. */
void audit_context(struct audit *audit);

#endif
