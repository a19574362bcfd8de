/* Finds every result in a text, whichever tools printed them. Time is linear in its length. */
#ifndef NETPROOF_IMPORT_READ_H
#define NETPROOF_IMPORT_READ_H

#include "import/parsed_test.h"

/* Fills a zeroed paste in the order of the text, which may hold any bytes. Fails, naming the cause,
 * when there are none or too many. It needs paste_free either way. */
int paste_read(const char *text, size_t length, struct paste *paste, struct error *err);

#endif
