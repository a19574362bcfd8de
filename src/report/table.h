/* A table of text, filled cell by cell along its rows. */
#ifndef NETPROOF_REPORT_TABLE_H
#define NETPROOF_REPORT_TABLE_H

#include <stddef.h>

#include "base/opt.h"

enum tone { TONE_PLAIN, TONE_GOOD, TONE_WARNING, TONE_BAD };
enum { TABLE_MAX_COLUMNS = 16 };

struct cell {
    char *text;
    enum tone tone;
    struct opt_f64 bar; /* a length from 0 to 1, for renderers that can draw one */
};

struct table {
    char alignment[TABLE_MAX_COLUMNS + 1]; /* 'l' or 'r' for each column */
    bool has_header;                       /* without one, the first column labels the second */
    struct cell *cells;
    size_t cell_count;
    bool out_of_memory;
};

/* `titles` holds one for each column. */
struct table table_with_header(const char *alignment, const char *const *titles);
struct table table_of_facts(void);

#define TABLE_WITH_HEADER(alignment, ...)                                                          \
    table_with_header(alignment, (const char *[]){ __VA_ARGS__ })

void table_add(struct table *table, const char *text);
/* `texts` ends in NULL. */
void table_add_all(struct table *table, const char *const *texts);
#define TABLE_ADD(table, ...) table_add_all(table, (const char *[]){ __VA_ARGS__, NULL })

/* Sets the look of the cell that was added last. */
void table_mark(struct table *table, enum tone tone, struct opt_f64 bar);
/* Adds a row to a table of facts, unless `text` is empty. */
void table_add_fact(struct table *table, const char *label, const char *text);

size_t table_columns(const struct table *table);
size_t table_rows(const struct table *table); /* with the header */
const struct cell *table_cell(const struct table *table, size_t row, size_t column);
void table_free(struct table *table);

#endif
