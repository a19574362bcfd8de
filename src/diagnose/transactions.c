#include "diagnose/verdict.h"

void judge_transactions(struct summary *summary, const struct facts *facts)
{
    (void)summary;
    (void)facts;
}
