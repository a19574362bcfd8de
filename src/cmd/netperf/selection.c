#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/typo.h"
#include "cmd/netperf/selectors.h"

enum { NAME_BYTES = 64, VALUE_BYTES = 8192 };

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char padding[] = " \t\r\"";

static struct phrase csv_header(const struct selector *selector)
{
    struct phrase header = phrase_of("%s", selector->header);
    for (char *at = header.text; (at = strchr(at, ';'));)
        *at = ' ';
    return header;
}

/* By name, or by the header of its CSV column, since a header line may serve as a file. */
static const struct selector *find(const char *text, size_t length)
{
    for (const struct selector *s = selectors; s < selectors + selector_count; s++) {
        const struct phrase header = csv_header(s);
        if ((strlen(s->name) == length && strncasecmp(text, s->name, length) == 0) ||
            (strlen(header.text) == length && strncasecmp(text, header.text, length) == 0))
            return s;
    }
    return NULL;
}

bool selection_is_inline(const char *argument)
{
    return strpbrk(argument, ",;") || strcasecmp(argument, "all") == 0 ||
           find(argument, strlen(argument));
}

static size_t selection_size(const struct output_selection *selection)
{
    return selection->block_count ? selection->block_ends[selection->block_count - 1] : 0;
}

static int add(struct output_selection *selection, const struct selector *selector, bool *new_block,
               struct error *err)
{
    const size_t size = selection_size(selection);
    if (size == SELECTION_MAX)
        return error_set(err, "more than %d output selectors", SELECTION_MAX);
    if (*new_block && selection->block_count == SELECTOR_BLOCKS)
        return error_set(err, "more than %d lines of output selectors", SELECTOR_BLOCKS);
    selection->block_count += *new_block;
    *new_block = false;
    selection->items[size] = selector;
    selection->block_ends[selection->block_count - 1] = size + 1;
    return 0;
}

static int refuse_name(const char *text, size_t length, struct error *err)
{
    char name[NAME_BYTES] = "";
    for (size_t i = 0; i < length && i + 1 < sizeof name; i++)
        name[i] = (char)toupper((unsigned char)text[i]);
    struct suggestion best = { .typed = name };
    for (size_t i = 0; i < selector_count; i++)
        suggestion_consider(&best, selectors[i].name);
    if (best.name)
        return error_set(err, "'%s' is not an output selector; did you mean %s?", name, best.name);
    return error_set(err, "'%s' is not an output selector; -- -k '?' lists them", name);
}

/* A field between commas is one header, or names separated by spaces. */
static int add_field(struct output_selection *selection, const char *at, const char *end,
                     bool *new_block, struct error *err)
{
    while (end > at && strchr(padding, end[-1]))
        end--;
    while ((at += strspn(at, padding)) < end) {
        size_t length = (size_t)(end - at);
        const struct selector *selector = find(at, length);
        if (!selector) {
            length = min_u64(length, strcspn(at, padding));
            selector = find(at, length);
        }
        if (!selector)
            return refuse_name(at, length, err);
        if (add(selection, selector, new_block, err) < 0)
            return -1;
        at += length;
    }
    return 0;
}

int selection_parse(const char *text, struct output_selection *selection, struct error *err)
{
    bool new_block = true;
    selection->block_count = 0;
    if (strcasecmp(text, "all") == 0) {
        for (size_t i = 1; i < selector_count; i++) {
            new_block = new_block || selectors[i].starts_block;
            (void)add(selection, &selectors[i], &new_block, err);
        }
        return 0;
    }
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    while (*text) {
        const char *end = text + strcspn(text, ",;\r\n");
        if (add_field(selection, text, end, &new_block, err) < 0)
            return -1;
        new_block = new_block || *end != ',';
        text = *end ? end + 1 : end;
    }
    return selection->block_count ? 0 : error_set(err, "no output selector is named");
}

void selection_default(const struct netperf_options *options, struct output_selection *selection)
{
    const char *sizes = "LSS_SIZE_END,LSR_SIZE_END,RSR_SIZE_END,RSS_SIZE_END,REQUEST_SIZE,"
                        "RESPONSE_SIZE";
    if (options->spec.pattern == PATTERN_STREAM)
        sizes = options->spec.direction == DIRECTION_REVERSE
                    ? "RSS_SIZE_END,LSR_SIZE_END,REMOTE_SEND_SIZE"
                    : "LSS_SIZE_END,RSR_SIZE_END,LOCAL_SEND_SIZE";
    char list[1024];
    TEXT_FORMAT(list, "%s,ELAPSED_TIME,THROUGHPUT,THROUGHPUT_UNITS", sizes);
    if (options->measure_cpu[END_CLIENT] || options->measure_cpu[END_SERVER]) {
        static const char *const parts[] = { "UTIL",           "PERCENT_USER", "PERCENT_SYSTEM",
                                             "PERCENT_IOWAIT", "PERCENT_IRQ",  "PERCENT_SWINTR",
                                             "METHOD" };
        for (size_t i = 0; i < END_COUNT * COUNT_OF(parts); i++)
            TEXT_APPEND(list, ",%s_CPU_%s", i < COUNT_OF(parts) ? "LOCAL" : "REMOTE",
                        parts[i % COUNT_OF(parts)]);
        TEXT_APPEND(list, ",LOCAL_SD,REMOTE_SD,SD_UNITS");
    }
    struct error err;
    (void)selection_parse(list, selection, &err);
}

bool selection_needs_timing(const struct output_selection *selection)
{
    for (size_t i = 0; i < selection_size(selection); i++)
        if (strstr(selection->items[i]->header, "Microseconds"))
            return true;
    return false;
}

/* Returns false for a selector that has no value. */
static bool format_value(const struct selector *selector, const struct figures *figures,
                         char to[VALUE_BYTES])
{
    const void *field = (const char *)figures + selector->offset;
    to[0] = '\0';
    switch (selector->format) {
    case SELECT_INTEGER:
        text_format(to, VALUE_BYTES, "%" PRId64, *(const int64_t *)field);
        break;
    case SELECT_HEX:
        text_format(to, VALUE_BYTES, "0x%02" PRIx32, (uint32_t)(*(const int64_t *)field));
        break;
    case SELECT_REAL:
        text_format(to, VALUE_BYTES, "%.*f", selector->decimals, *(const double *)field);
        break;
    case SELECT_TEXT:
        text_copy(to, VALUE_BYTES, *(const char *const *)field);
        break;
    case SELECT_QUOTED:
        if (!*(const char *const *)field)
            return false;
        text_format(to, VALUE_BYTES, "\"%.*s\"", VALUE_BYTES - 3, *(const char *const *)field);
        break;
    case SELECT_FIXED:
        text_copy(to, VALUE_BYTES, selector->fixed);
        break;
    }
    return true;
}

static void print_keys(FILE *to, const struct output_selection *selection,
                       const struct figures *figures)
{
    char value[VALUE_BYTES];
    for (size_t i = 0; i < selection_size(selection); i++)
        if (format_value(selection->items[i], figures, value))
            (void)fprintf(to, "%s=%s\n", selection->items[i]->name, value);
}

static void print_csv(FILE *to, const struct output_selection *selection, bool headers,
                      const struct figures *figures)
{
    const size_t size = selection_size(selection);
    for (size_t i = 0; headers && i < size; i++)
        (void)fprintf(to, "%s%c", csv_header(selection->items[i]).text, i + 1 < size ? ',' : '\n');
    char value[VALUE_BYTES];
    for (size_t i = 0; i < size; i++) {
        if (format_value(selection->items[i], figures, value))
            (void)fprintf(to, "%s%c", value, i + 1 < size ? ',' : '\n');
        else
            (void)fputs(i + 1 < size ? ", " : ",\n", to);
    }
}

static struct phrase header_line(const struct selector *selector, size_t line)
{
    const char *at = selector->header;
    for (size_t i = 0; i < line; i++) {
        at += strcspn(at, ";");
        at += *at != '\0';
    }
    return phrase_of("%.*s", (int)strcspn(at, ";"), at);
}

/* The line after the headers holds the values. */
static void print_cell(FILE *to, const struct selector *selector, size_t line,
                       const struct figures *figures)
{
    char value[VALUE_BYTES];
    (void)format_value(selector, figures, value);
    size_t width = strlen(value) + 1;
    for (size_t i = 0; i < SELECTOR_HEADER_LINES; i++)
        width = max_u64(width, strlen(header_line(selector, i).text));
    const struct phrase header = header_line(selector, line);
    (void)fprintf(to, "%-*s ", (int)width, line < SELECTOR_HEADER_LINES ? header.text : value);
}

static void print_columns(FILE *to, const struct output_selection *selection, bool headers,
                          const struct figures *figures)
{
    size_t first = 0;
    for (size_t block = 0; block < selection->block_count; block++) {
        if (block > 0)
            (void)fputc('\n', to);
        for (size_t line = headers ? 0 : SELECTOR_HEADER_LINES; line <= SELECTOR_HEADER_LINES;
             line++) {
            for (size_t i = first; i < selection->block_ends[block]; i++)
                print_cell(to, selection->items[i], line, figures);
            (void)fputc('\n', to);
        }
        first = selection->block_ends[block];
    }
}

void selection_print(FILE *to, const struct output_selection *selection, enum netperf_style style,
                     bool headers, const struct figures *figures)
{
    if (style == STYLE_KEYS)
        print_keys(to, selection, figures);
    else if (style == STYLE_CSV)
        print_csv(to, selection, headers, figures);
    else
        print_columns(to, selection, headers, figures);
}

void selectors_print_names(FILE *to, enum netperf_style style)
{
    for (size_t i = 0; i < selector_count; i++)
        (void)fprintf(to, "%s%c", selectors[i].name, style == STYLE_COLUMNS ? '\n' : ',');
    (void)fputs("OUTPUT_END\n", to);
}
