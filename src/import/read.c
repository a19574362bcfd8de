/* Tries every reader at every word of a paste. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "import/readers.h"

/* Newlines before the text, so that a reader may look a little way back from anywhere. */
enum { MARGIN_BYTES = 2 };

struct readers {
    struct netperf_reader netperf;
    struct iperf_reader iperf;
    struct iperf_json_reader json;
    struct nuttcp_reader nuttcp;
};

static bool read_here(struct readers *readers, const char **at)
{
    const char before = (*at)[-1];

    if (**at == '[')
        return is_word_start((*at)[1 + strspn(*at + 1, " \n*>#|")]) &&
               iperf_read(&readers->iperf, at);
    return iperf_read(&readers->iperf, at) ||
           ((before == '"' || before == '\'') && iperf_json_read(&readers->json, at)) ||
           nuttcp_read(&readers->nuttcp, at) || netperf_read(&readers->netperf, at);
}

static void read_all(struct readers *readers, const char *at, struct paste *paste)
{
    readers->netperf.paste = readers->iperf.run.paste = paste;
    readers->json.paste = readers->nuttcp.paste = paste;
    while (*at && !paste->overflowed) {
        if (!is_word_start(*at) && *at != '[') {
            at++;
        } else if (!read_here(readers, &at)) {
            /* A slash ends a word here, to find a program at the end of its path. */
            const bool bracket = *at++ == '[';
            while (!bracket && (is_word_start(*at) || *at == '_' || *at == '.'))
                at++;
        }
    }
    netperf_finish(&readers->netperf);
    iperf_finish(&readers->iperf);
    iperf_json_finish(&readers->json);
    nuttcp_finish(&readers->nuttcp);
}

static int by_position(const void *left, const void *right)
{
    const struct parsed_test *a = left;
    const struct parsed_test *b = right;

    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return (int)a->direction - (int)b->direction;
}

static int explain_nothing(const struct paste *paste, const char *text, struct error *err)
{
    if (paste->problem[0])
        return error_set(err, "no result in the input: %s", paste->problem);
    if (!*skip_noise(text))
        return error_set(err, "no result in the input: it is empty");
    return error_set(err, "no result in the input: it holds no table, summary or interval line "
                          "of netperf, iperf, iperf3 or nuttcp");
}

int paste_read(const char *text, size_t length, struct paste *paste, struct error *err)
{
    char *copy = malloc(MARGIN_BYTES + length + 1);
    struct readers *readers = calloc(1, sizeof *readers);
    int status = 0;

    if (!copy || !readers) {
        status = error_sys(err, ENOMEM, "read the input");
        goto out;
    }
    memset(copy, '\n', MARGIN_BYTES);
    memcpy(copy + MARGIN_BYTES, text, length);
    scan_clean(copy + MARGIN_BYTES, length);
    read_all(readers, copy + MARGIN_BYTES, paste);
    if (paste->overflowed)
        status =
            error_set(err, "the input holds more than %d results, which is the limit: split it",
                      PASTE_MAX_RESULTS);
    else if (paste->count == 0)
        status = explain_nothing(paste, copy, err);
    else
        qsort(paste->items, paste->count, sizeof *paste->items, by_position);
out:
    free(readers);
    free(copy);
    return status;
}
