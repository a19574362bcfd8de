/* Any bytes as a saved result: they load or give a reason, and what loads draws in every format. */
#include "diagnose/diagnose.h"
#include "fuzz.h"
#include "report/report.h"
#include "json/json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct document document;
    struct error err;
    if (document_parse_json((const char *)data, size, &document, &err) < 0) {
        require_printable(err.text);
    } else {
        /* A result is also what a server reports, and that reaches the rules. */
        if (document.kind == KIND_TEST && size % 2 == 0)
            diagnose(&document.as.test);
        if (size % 3 == 0)
            redact_documents(&document, 1);
        for (unsigned format = FORMAT_TEXT; format < FORMAT_JSON; format++)
            report_write(sink(), format, &document, 1, &(struct report_style){ 0 }, &err);
    }
    document_free(&document);
    return 0;
}
