#include "model/document.h"

#include <string.h>

DEFINE_NAMES(kind, "test", "check", "compare", "sweep", "mesh");

void document_init(struct document *document, enum kind kind)
{
    memset(document, 0, sizeof *document);
    document->kind = kind;
}

const struct record *document_record(enum kind kind)
{
    static const struct record *const records[] = {
        [KIND_TEST] = &result_record,        [KIND_CHECK] = &check_record,
        [KIND_COMPARE] = &comparison_record, [KIND_SWEEP] = &sweep_record,
        [KIND_MESH] = &mesh_record,
    };
    return records[kind];
}

/* Every kind starts with OUTCOME_FIELDS, and so with its error. */
const char *document_error(const struct document *document)
{
    return (const char *)&document->as + document_record(document->kind)->fields[0].offset;
}

void document_free(struct document *document)
{
    record_free(document_record(document->kind), &document->as);
}
