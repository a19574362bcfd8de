/* Any lines as the arguments of netperf and of netserver, and any text as a list of selectors. */
#include "cmd/netperf/netserver.h"
#include "cmd/netperf/options.h"
#include "cmd/netperf/selectors.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct output_selection selection;
    static struct netperf_options client;
    static struct netserver_options server;
    struct error err;
    char *items[FUZZ_MAX_WORDS];
    char *const text = text_of(data, size);
    if (selection_parse(text, &selection, &err) < 0)
        require_printable(err.text);

    const struct args start = { "netperf", items, split_lines(text, items), 0, sink(), &err };
    struct args args = start;
    if (netperf_parse(&args, &client) != PARSED)
        require_printable(err.text);
    args = start;
    if (netserver_parse(&args, &server) < 0)
        require_printable(err.text);
    free(text);
    return 0;
}
