#include "diagnose/verdict.h"

void judge_paced(struct summary *summary, const struct facts *facts)
{
    (void)summary;
    (void)facts;
}
