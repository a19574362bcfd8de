/* The figures, the ceiling and the verdict. */
#ifndef NETPROOF_DIAGNOSE_SUMMARIZE_H
#define NETPROOF_DIAGNOSE_SUMMARIZE_H

#include "diagnose/facts.h"

struct summary summary_of(const struct facts *facts);

#endif
