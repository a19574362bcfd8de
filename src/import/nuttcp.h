/* Reads nuttcp's brief, verbose and -fparse output. */
#ifndef NETPROOF_IMPORT_NUTTCP_H
#define NETPROOF_IMPORT_NUTTCP_H

#include "import/parsed_test.h"

/* Starts zeroed but for `paste`. */
struct nuttcp_reader {
    struct paste *paste;
    struct parsed_test setup; /* what the command line says */
    struct parsed_test parsed;
};

/* Returns whether it moved `*at` past something that nuttcp prints. */
bool nuttcp_read(struct nuttcp_reader *reader, const char **at);
void nuttcp_finish(struct nuttcp_reader *reader);

#endif
