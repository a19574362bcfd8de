/* Finds every result in a text, whichever tools printed them. Time is linear in its length. */
#ifndef NETPROOF_IMPORT_READ_H
#define NETPROOF_IMPORT_READ_H

#include "import/claim.h"

/* Fills zeroed claims in the order of the text, which may hold any bytes. Fails, naming the cause,
 * when there are none or too many. They need claims_free either way. */
int claims_read(const char *text, size_t length, struct claims *claims, struct error *err);

#endif
