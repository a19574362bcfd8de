/* One parsed test under review: what the steps and the rules share. */
#ifndef NETPROOF_IMPORT_REVIEW_H
#define NETPROOF_IMPORT_REVIEW_H

#include "diagnose/framing.h"
#include "import/parsed_test.h"
#include "model/check.h"

enum {
    DEFAULT_MSS_BYTES = 536,      /* what TCP assumes when none was agreed (RFC 9293) */
    USUAL_MSS_BYTES = 1448,       /* of an MTU of 1500, with IPv4 and timestamps */
    LEAST_USUAL_MSS_BYTES = 1428, /* with IPv6 */
    MOST_USUAL_MSS_BYTES = 1460,  /* with IPv4 and no timestamps */
};

struct review {
    const struct parsed_test *parsed;
    struct result *result;
    struct reading *reading;
    struct summary *summary; /* the result's */
    struct figure headline;
    double rate; /* the headline's */
    struct opt_u64 rtt_ns;
    struct framing framing;
    struct finding spare; /* written to in place of a finding that is not kept */
    char ruled_out[400];  /* sentences on the causes that the paste speaks against */
};

/* Appends a finding for the caller to word. Rules run in the order of their rank. */
struct finding *review_add_finding(struct review *review, enum cause cause, enum role role,
                                   enum end end, enum confidence confidence);
/* The slowest standard link that can carry the headline; 0 if there is none. */
uint64_t review_slowest_link(const struct review *review);
double review_share_of(const struct review *review, uint64_t link_bits_per_second);

/* Chooses the headline, and fills the result and the reading with all but the judgement. */
void review_describe(struct review *review);
/* Whether the figure can be believed at all. Returns true if that settles the verdict. */
bool review_soundness(struct review *review);
/* Why the figure falls short, or the candidates if the paste cannot tell. */
void review_causes(struct review *review);
void review_warnings(struct review *review);
/* The links that the figure fits, and what the paste leaves unseen. */
void review_context(struct review *review);

#endif
