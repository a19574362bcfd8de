#include "report/table.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"

struct table table_with_header(const char *alignment, const char *const *titles)
{
    struct table table = { .has_header = true };
    TEXT_COPY(table.alignment, alignment);
    for (size_t column = 0; alignment[column]; column++)
        table_add(&table, titles[column]);
    return table;
}

struct table table_of_facts(void)
{
    return (struct table){ .alignment = "ll" };
}

void table_add(struct table *table, const char *text)
{
    struct cell *cell = LIST_GROW(table->cells, table->cell_count);
    if (cell)
        cell->text = strdup(text);
    if (!cell || !cell->text)
        table->out_of_memory = true;
}

void table_add_all(struct table *table, const char *const *texts)
{
    for (; *texts; texts++)
        table_add(table, *texts);
}

void table_mark(struct table *table, enum tone tone, struct opt_f64 bar)
{
    if (table->out_of_memory)
        return;
    table->cells[table->cell_count - 1].tone = tone;
    table->cells[table->cell_count - 1].bar = bar;
}

void table_add_fact(struct table *table, const char *label, const char *text)
{
    if (text[0])
        TABLE_ADD(table, label, text);
}

size_t table_columns(const struct table *table)
{
    return strlen(table->alignment);
}

size_t table_rows(const struct table *table)
{
    return table->cell_count / table_columns(table);
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
    return &table->cells[row * table_columns(table) + column];
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->cells);
    table->cells = NULL;
    table->cell_count = 0;
}
