/* Breaks text into the lines of a terminal. A character counts as one column. */
#ifndef NETPROOF_REPORT_WRAP_H
#define NETPROOF_REPORT_WRAP_H

#include <stdbool.h>
#include <stddef.h>

enum { TERMINAL_COLUMNS = 80 };

struct text_line {
    const char *text;
    size_t length;
};

size_t text_columns(const char *text, size_t length);
/* The last `columns` characters. */
struct text_line text_tail(struct text_line line, size_t columns);

/* Takes a line of at most `columns` off `*text`, breaking at a space where there is one. With
 * `keep_commands`, what backticks enclose stays whole, even if that makes the line too long. */
struct text_line wrap_next(const char **text, size_t columns, bool keep_commands);

#endif
