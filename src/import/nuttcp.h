/* Reads nuttcp's brief, verbose and -fparse output. */
#ifndef NETPROOF_IMPORT_NUTTCP_H
#define NETPROOF_IMPORT_NUTTCP_H

#include "import/claim.h"

/* Starts zeroed but for `claims`. */
struct nuttcp_reader {
    struct claims *claims;
    struct claim setup; /* what the command line says */
    struct claim claim;
};

/* Returns whether it moved `*at` past something that nuttcp prints. */
bool nuttcp_read(struct nuttcp_reader *reader, const char **at);
void nuttcp_finish(struct nuttcp_reader *reader);

#endif
