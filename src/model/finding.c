#include "model/finding.h"

#define CAUSE_WORD(constant, word, rules) word,
DEFINE_NAMES(cause, CAUSES(CAUSE_WORD));
DEFINE_NAMES(role, "limit", "warning");
DEFINE_NAMES(confidence, "possible", "likely", "confirmed");

DEFINE_RECORD(finding, CHOICE(finding, cause, cause_names), CHOICE(finding, role, role_names),
              CHOICE(finding, end, end_names), CHOICE(finding, confidence, confidence_names),
              TEXT(finding, headline), TEXT(finding, evidence), TEXT(finding, advice));

const struct finding *findings_diagnosis(const struct finding *findings, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (findings[i].role == ROLE_LIMIT)
            return &findings[i];
    return NULL;
}
