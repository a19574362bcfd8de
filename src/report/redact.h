/* Replaces host names and addresses, in every text of a document, by host-1, address-1 and so on.
 */
#ifndef NETPROOF_REPORT_REDACT_H
#define NETPROOF_REPORT_REDACT_H

#include "model/document.h"

/* A name has the same alias in all the documents. Should memory run short, texts are emptied. */
void redact_documents(struct document *documents, size_t count);
void redact_document(struct document *document);

#endif
