/* Reports for a terminal of 80 columns. */
#include <string.h>

#include "report/matrix.h"
#include "report/page.h"
#include "report/wrap.h"

enum { INDENT = 2, GUTTER = 2, BAR_COLUMNS = 22, SHORT_BAR_COLUMNS = 10 };

static const char BOLD[] = "1";
static const char *const tone_colours[] = {
    [TONE_PLAIN] = NULL, [TONE_GOOD] = "1;32", [TONE_WARNING] = "1;33", [TONE_BAD] = "1;31"
};

static size_t width_of(const char *text)
{
    return text_columns(text, strlen(text));
}

static void pad(struct report_page *page, size_t columns)
{
    fprintf(page->out, "%*s", (int)columns, "");
}

static void put_line(struct report_page *page, const char *colour, struct text_line line)
{
    if (page->colour && colour)
        fprintf(page->out, "\033[%sm%.*s\033[0m", colour, (int)line.length, line.text);
    else
        fwrite(line.text, 1, line.length, page->out);
}

static void put(struct report_page *page, const char *colour, const char *text)
{
    put_line(page, colour, (struct text_line){ text, strlen(text) });
}

static void begin_block(struct report_page *page)
{
    if (page->started)
        fputc('\n', page->out);
    page->started = true;
}

/* Continues a line of which `used` columns are taken, and ends it. */
static void flow(struct report_page *page, const char *colour, const char *text, size_t used)
{
    for (;; used = INDENT) {
        put_line(page, colour, wrap_next(&text, excess_u64(TERMINAL_COLUMNS, used), true));
        fputc('\n', page->out);
        if (*text == '\0')
            return;
        pad(page, INDENT);
    }
}

static void put_indented(struct report_page *page, const char *text)
{
    if (!text || text[0] == '\0')
        return;
    pad(page, INDENT);
    flow(page, NULL, text, INDENT);
}

/* A command that ends the text loses its backticks and full stop, to be copied as it stands. */
static void put_prose(struct report_page *page, const char *text)
{
    struct text_span last = { 0 };
    const char *rest = text ? text : "";
    while (strcmp(rest, ".") != 0 && span_next(&rest, &last)) {
    }
    if (!last.is_command || last.text - text < 3 || strncmp(last.text - 3, ": ", 2) != 0) {
        put_indented(page, text);
        return;
    }
    const struct sentence lead = sentence_of("%.*s", (int)(last.text - text - 2), text);
    const struct sentence whole = sentence_of("%s %.*s", lead.text, (int)last.length, last.text);
    if (INDENT + width_of(whole.text) <= TERMINAL_COLUMNS) {
        put_indented(page, whole.text);
        return;
    }
    put_indented(page, lead.text);
    fprintf(page->out, "    %.*s\n", (int)last.length, last.text);
}

static void text_title(struct report_page *page, const char *title, const char *aside)
{
    begin_block(page);
    if (aside[0] && width_of(title) + 3 + width_of(aside) <= TERMINAL_COLUMNS) {
        put(page, BOLD, title);
        fprintf(page->out, "   %s\n", aside);
        return;
    }
    flow(page, BOLD, title, 0);
    if (aside[0])
        flow(page, NULL, aside, 0);
}

static void text_section(struct report_page *page, const char *title)
{
    text_title(page, title, "");
    page->started = false; /* what follows belongs directly under it */
}

static void text_paragraph(struct report_page *page, const char *text)
{
    begin_block(page);
    put_prose(page, text);
}

static void put_bar(struct report_page *page, const struct headline_figure *figure, size_t columns)
{
    char bar[BAR_COLUMNS + 1] = "";
    const size_t filled = round_u64(unit_clamp(figure->share.value) * (double)columns);
    memset(bar, '#', filled);
    fputs("  [", page->out);
    put(page, tone_colours[figure->tone], bar);
    memset(bar, '.', BAR_COLUMNS);
    fprintf(page->out, "%.*s]", (int)(columns - filled), bar);
}

static void text_figure(struct report_page *page, const struct headline_figure *figure)
{
    struct sentence value = sentence_of("%s %s", figure->value.text, figure->unit);
    sentence_join(&value, " ", figure->margin.text);
    size_t used = INDENT + width_of(value.text);
    const size_t standing = GUTTER + width_of(figure->standing.text);

    begin_block(page);
    pad(page, INDENT);
    put(page, BOLD, value.text);
    if (figure->share.known) {
        const size_t frame = GUTTER + 2;
        const size_t columns = clamp_u64(excess_u64(TERMINAL_COLUMNS, used + frame + standing),
                                         SHORT_BAR_COLUMNS, BAR_COLUMNS);
        put_bar(page, figure, columns);
        used += frame + columns;
    }
    if (used + standing > TERMINAL_COLUMNS || figure->standing.text[0] == '\0')
        fputc('\n', page->out);
    put_indented(page, figure->standing.text);
    for (size_t i = 0; i < figure->note_count; i++)
        put_indented(page, figure->notes[i].text);
}

static void text_notice(struct report_page *page, const struct notice *notice)
{
    begin_block(page);
    put(page, notice->tone == TONE_PLAIN ? BOLD : tone_colours[notice->tone], notice->badge);
    pad(page, GUTTER);
    flow(page, NULL, notice->headline, width_of(notice->badge) + GUTTER);
    put_prose(page, notice->evidence);
    put_prose(page, notice->advice);
}

/* Narrows the widest column until the table fits; its cells then take several lines. */
static void fit_columns(const struct table *table, size_t widths[TABLE_MAX_COLUMNS])
{
    const size_t columns = table_columns(table);
    size_t total = INDENT + GUTTER * (columns - 1);
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < table_rows(table); row++)
            widths[column] =
                max_u64(widths[column], width_of(table_cell(table, row, column)->text));
        total += widths[column];
    }
    for (; total > TERMINAL_COLUMNS; total--) {
        size_t widest = 0;
        for (size_t column = 1; column < columns; column++)
            if (widths[column] > widths[widest])
                widest = column;
        widths[widest]--;
    }
}

static void put_row(struct report_page *page, const struct table *table, size_t row,
                    const size_t *widths)
{
    const size_t columns = table_columns(table);
    const char *rest[TABLE_MAX_COLUMNS];
    for (size_t column = 0; column < columns; column++)
        rest[column] = table_cell(table, row, column)->text;
    for (bool more = true; more; fputc('\n', page->out)) {
        more = false;
        size_t owed = INDENT; /* spaces are written only before text, so that none trail */
        for (size_t column = 0; column < columns; column++) {
            const struct text_line line = wrap_next(&rest[column], widths[column], false);
            const size_t slack = excess_u64(widths[column], text_columns(line.text, line.length));
            const size_t before = table->alignment[column] == 'r' ? slack : 0;
            const enum tone tone = table_cell(table, row, column)->tone;
            owed += before;
            if (line.length > 0) {
                pad(page, owed);
                put_line(page, table->has_header && row == 0 ? BOLD : tone_colours[tone], line);
                owed = 0;
            }
            owed += slack - before + GUTTER;
            more = more || *rest[column];
        }
    }
}

static void text_table(struct report_page *page, const struct table *table)
{
    size_t widths[TABLE_MAX_COLUMNS] = { 0 };
    fit_columns(table, widths);
    begin_block(page);
    for (size_t row = 0; row < table_rows(table); row++)
        put_row(page, table, row, widths);
}

static void text_matrix(struct report_page *page, const struct matrix *matrix)
{
    if (matrix_fits_table(matrix, TERMINAL_COLUMNS - INDENT)) {
        struct table table = matrix_table(matrix);
        page_table(page, NULL, &table);
        text_paragraph(page, matrix_table_legend(matrix).text);
    } else {
        begin_block(page);
        matrix_write_grid(page->out, matrix, INDENT);
        text_paragraph(page, matrix_grid_legend);
    }
}

const struct renderer text_renderer = {
    .depth = DEPTH_BRIEF,
    .arrows = { "->", "<-", "<->" },
    .title = text_title,
    .section = text_section,
    .paragraph = text_paragraph,
    .figure = text_figure,
    .notice = text_notice,
    .table = text_table,
    .matrix = text_matrix,
};
