/* replay FILE: judges a saved test again with today's rules, and prints it as JSON. */
#include <stdlib.h>

#include "cmd/output.h"
#include "diagnose/diagnose.h"
#include "json/json.h"

static int replay(const char *path, struct document *document, struct error *err)
{
    if (input_read_document(path, document, err) < 0)
        return -1;
    if (document->kind != KIND_TEST)
        return error_set(err, "%s is not the result of a test", path);
    diagnose(&document->as.test);
    return document_write_json(stdout, document, err);
}

int main(int argc, char **argv)
{
    struct error err = { 0 };
    struct document document;
    document_init(&document, KIND_TEST);
    const int status =
        argc == 2 ? replay(argv[1], &document, &err) : error_set(&err, "usage: replay FILE");
    document_free(&document);
    if (status < 0)
        (void)fprintf(stderr, "replay: %s\n", err.text);
    return status < 0 || fflush(stdout) != 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
