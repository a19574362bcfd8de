/* The server ran other tests meanwhile. */
#include "diagnose/rule.h"

static bool warning(const struct facts *facts, struct finding *finding)
{
    uint64_t others = 0;
    for (size_t i = 0; i < facts->result->trial_count; i++)
        others = max_u64(others, u64_or(facts->result->trials[i].overlapping_tests, 0));
    if (others == 0)
        return false;
    finding->end = END_SERVER;
    HEADLINE(finding, "%s ran %s at the same time", host_name(facts, END_SERVER),
             others == 1 ? "another test" : phrase_of("%s other tests", COUNT(others)).text);
    add_evidence(finding, "They shared its link and its CPU.");
    add_advice(finding, "Test again when it is free, or serve with `--max-clients 1`.");
    return true;
}

const struct cause_rules overlapping_test_rules = { .warning = warning };
