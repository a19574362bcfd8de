#include "import/judge.h"

#include <errno.h>

#include "base/list.h"
#include "import/audit.h"
#include "import/read.h"

struct finding *audit_find(struct audit *audit, enum cause cause, enum role role, enum end end,
                           enum confidence confidence)
{
    struct finding *finding = LIST_GROW(audit->result->findings, audit->result->finding_count);

    if (!finding)
        finding = &audit->spare;
    *finding =
        (struct finding){ .cause = cause, .role = role, .end = end, .confidence = confidence };
    return finding;
}

bool audit_falls_short(const struct audit *audit)
{
    const enum verdict verdict = audit->result->summary.verdict;
    return verdict == VERDICT_DEGRADED || verdict == VERDICT_RED_FLAG;
}

/* A stated MTU comes first. A printed MSS near the usual one adds nothing: systems differ on
 * whether it has the TCP options taken off. */
static struct framing framing_of(const struct audit *audit)
{
    const struct claim *claim = audit->claim;
    const struct opt_u64 stated = audit->result->criteria.mtu_bytes;
    const uint64_t mss = u64_or(claim->mss_bytes, 0);
    struct framing framing = { .transport = claim->transport,
                               .family = audit->result->family,
                               .mtu_bytes = stated.known ? stated : claim->mtu_bytes };

    if (claim->transport == TRANSPORT_UDP)
        framing.payload_bytes = claim->message_bytes;
    else if (!framing.mtu_bytes.known && mss > 536 && (mss < 1428 || mss > 1460))
        framing.payload_bytes = claim->mss_bytes;
    return framing;
}

static void set_ceiling(struct audit *audit)
{
    struct summary *summary = &audit->result->summary;
    const struct opt_u64 link = audit->result->criteria.link_bits_per_second;
    const struct amount rate = audit->headline.per_second;

    if (!link.known || audit->claim->pattern != PATTERN_STREAM)
        return;
    const double goodput = (double)link.value * wire_efficiency(&audit->framing);
    summary->ceiling =
        (struct ceiling){ known_f64((double)link.value), known_f64(goodput), CEILING_STATED };
    summary->share = known_f64(rate.value / goodput);
    summary->verdict = verdict_of(summary->share);
    /* A figure is not impossible if only its rounding is. */
    if (summary->verdict == VERDICT_IMPLAUSIBLE &&
        verdict_of(known_f64((rate.value - rate.step / 2) / goodput)) != VERDICT_IMPLAUSIBLE)
        summary->verdict = VERDICT_HEALTHY;
}

static void judge(const struct claim *claim, struct result *result, struct reading *reading)
{
    struct audit audit = { .claim = claim, .result = result, .reading = reading };

    audit.rtt_ns = result->criteria.rtt_ns.known ? result->criteria.rtt_ns : claim->rtt_ns;
    audit_describe(&audit);
    audit.framing = framing_of(&audit);
    set_ceiling(&audit);
    if (!audit_soundness(&audit))
        audit_causes(&audit);
    audit_warnings(&audit);
    audit_context(&audit);
}

static int judge_all(const struct claims *claims, const struct criteria *criteria,
                     struct check *check, struct error *err)
{
    for (size_t i = 0; i < claims->count; i++) {
        struct result *result = LIST_GROW(check->results, check->result_count);
        struct reading *reading = LIST_GROW(check->readings, check->reading_count);
        if (!result || !reading)
            return error_sys(err, ENOMEM, "judge the input");
        result->criteria = *criteria;
        judge(&claims->items[i], result, reading);
        if (i > 0)
            continue;
        check->summary = result->summary;
        for (size_t f = 0; f < result->finding_count; f++) {
            struct finding *copy = LIST_GROW(check->findings, check->finding_count);
            if (!copy)
                return error_sys(err, ENOMEM, "judge the input");
            *copy = result->findings[f];
        }
    }
    if (claims->trouble[0])
        TEXT_FORMAT(check->notice, "Part of the input gave no result: %s.", claims->trouble);
    return 0;
}

int paste_judge(const char *text, size_t length, const struct criteria *criteria,
                struct check *check)
{
    struct claims claims = { 0 };
    struct error err = { 0 };
    int status = claims_read(text, length, &claims, &err);

    if (status == 0)
        status = judge_all(&claims, criteria, check, &err);
    if (status < 0)
        TEXT_COPY(check->error, err.text);
    claims_free(&claims);
    return status;
}
