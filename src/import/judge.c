#include "import/judge.h"

#include <errno.h>

#include "base/list.h"
#include "import/review.h"
#include "model/document.h"

struct finding *review_add_finding(struct review *review, enum cause cause, enum role role,
                                   enum end end, enum confidence confidence)
{
    struct finding *finding = LIST_GROW(review->result->findings, review->result->finding_count);

    if (!finding)
        finding = &review->spare;
    *finding =
        (struct finding){ .cause = cause, .role = role, .end = end, .confidence = confidence };
    return finding;
}

/* A stated MTU comes first. A printed MSS near the usual one adds nothing: systems differ on
 * whether it has the TCP options taken off. */
static struct framing framing_of(const struct review *review)
{
    const struct parsed_test *parsed = review->parsed;
    const struct opt_u64 stated = review->result->criteria.mtu_bytes;
    const uint64_t mss = u64_or(parsed->mss_bytes, 0);
    struct framing framing = { .transport = parsed->transport,
                               .family = review->result->family,
                               .mtu_bytes = stated.known ? stated : parsed->mtu_bytes };

    if (parsed->transport == TRANSPORT_UDP)
        framing.payload_bytes = parsed->message_bytes;
    else if (!framing.mtu_bytes.known && mss > DEFAULT_MSS_BYTES &&
             (mss < LEAST_USUAL_MSS_BYTES || mss > MOST_USUAL_MSS_BYTES))
        framing.payload_bytes = parsed->mss_bytes;
    return framing;
}

static void set_ceiling(struct review *review)
{
    struct summary *summary = review->summary;
    const struct opt_u64 link = review->result->criteria.link_bits_per_second;
    const struct amount rate = review->headline.per_second;

    if (!link.known || review->parsed->pattern != PATTERN_STREAM)
        return;
    const double goodput = (double)link.value * wire_efficiency(&review->framing);
    summary->ceiling =
        (struct ceiling){ known_f64((double)link.value), known_f64(goodput), CEILING_STATED };
    summary->share = known_f64(rate.value / goodput);
    summary->verdict = verdict_of(summary->share);
    /* A figure is not impossible if only its rounding is. */
    if (summary->verdict == VERDICT_IMPLAUSIBLE &&
        verdict_of(known_f64((rate.value - rate.step / 2) / goodput)) != VERDICT_IMPLAUSIBLE)
        summary->verdict = VERDICT_HEALTHY;
}

static void judge(const struct parsed_test *parsed, struct result *result, struct reading *reading)
{
    struct review review = {
        .parsed = parsed, .result = result, .reading = reading, .summary = &result->summary
    };

    review.rtt_ns = result->criteria.rtt_ns.known ? result->criteria.rtt_ns : parsed->rtt_ns;
    review_describe(&review);
    review.framing = framing_of(&review);
    set_ceiling(&review);
    if (!review_soundness(&review))
        review_causes(&review);
    review_warnings(&review);
    review_context(&review);
}

static int judge_all(const struct paste *paste, const struct criteria *criteria,
                     struct check *check, struct error *err)
{
    for (size_t i = 0; i < paste->count; i++) {
        struct result *result = LIST_GROW(check->results, check->result_count);
        struct reading *reading = LIST_GROW(check->readings, check->reading_count);
        if (!result || !reading)
            return error_sys(err, ENOMEM, "judge the input");
        result->criteria = *criteria;
        judge(&paste->items[i], result, reading);
    }
    const struct result *first = &check->results[0];
    check->summary = first->summary;
    if (findings_append(&check->findings, &check->finding_count, first->findings,
                        first->finding_count) < 0)
        return error_sys(err, ENOMEM, "judge the input");
    if (paste->problem[0])
        TEXT_FORMAT(check->notice, "Part of the input gave no result: %s.", paste->problem);
    return 0;
}

int paste_judge(const char *text, size_t length, const struct criteria *criteria,
                struct check *check)
{
    struct paste paste = { 0 };
    struct error err = { 0 };
    int status = paste_read(text, length, &paste, &err);

    if (status == 0)
        status = judge_all(&paste, criteria, check, &err);
    if (status < 0)
        TEXT_COPY(check->error, err.text);
    paste_free(&paste);
    return status;
}
