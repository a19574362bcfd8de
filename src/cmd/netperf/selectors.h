/* netperf's output selectors: their table, the choice among them, and their three layouts. */
#ifndef NETPROOF_CMD_NETPERF_SELECTORS_H
#define NETPROOF_CMD_NETPERF_SELECTORS_H

#include "cmd/netperf/figures.h"

enum { SELECTOR_BLOCKS = 4, SELECTOR_HEADER_LINES = 4, SELECTION_MAX = 1024 };

enum selector_format {
    SELECT_INTEGER, /* int64_t */
    SELECT_HEX,     /* int64_t, as 32 bits */
    SELECT_REAL,    /* double */
    SELECT_TEXT,    /* const char * */
    SELECT_QUOTED,  /* const char *, which may be NULL */
    SELECT_FIXED,   /* netperf keeps the name, and always prints the same */
};

struct selector {
    const char *name;
    const char *header; /* its lines, separated by ';' */
    enum selector_format format;
    int decimals;
    size_t offset; /* in struct figures */
    const char *fixed;
    bool starts_block; /* in the selection `all` */
};

/* The first is the spacer OUTPUT_NONE, which `all` leaves out. */
extern const struct selector selectors[];
extern const size_t selector_count;

struct output_selection {
    const struct selector *items[SELECTION_MAX];
    size_t block_ends[SELECTOR_BLOCKS];
    size_t block_count;
};

/* Whether the argument of -k, -o or -O is a selection itself, and not the name of a file. */
bool selection_is_inline(const char *argument);
/* Reads such an argument, or a file's text. An unknown name is refused. */
int selection_parse(const char *text, struct output_selection *selection, struct error *err);
void selection_default(const struct netperf_options *options, struct output_selection *selection);
bool selection_needs_timing(const struct output_selection *selection);

void selection_print(FILE *to, const struct output_selection *selection, enum netperf_style style,
                     bool headers, const struct figures *figures);
void selectors_print_names(FILE *to, enum netperf_style style);

#endif
