#include "report/matrix.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "diagnose/ceiling.h"
#include "report/wrap.h"

enum { LABEL_COLUMNS = 10, SPACED_GRID_HOSTS = 32 };

const char matrix_grid_legend[] =
    "Rows send and columns receive. A dot is a sound pair, a digit a slow one (in tenths of what "
    "it should reach), x a failure and a blank not tested.";

bool matrix_init(struct matrix *matrix, const struct mesh *mesh, struct display_unit unit)
{
    const size_t size = mesh->host_count;
    *matrix = (struct matrix){ mesh, size, calloc(size * size, sizeof *matrix->pairs), unit };
    for (size_t i = 0; matrix->pairs && i < mesh->pair_count; i++)
        if (mesh->pairs[i].from_index < size && mesh->pairs[i].to_index < size)
            matrix->pairs[mesh->pairs[i].from_index * size + mesh->pairs[i].to_index] = i + 1;
    return matrix->pairs != NULL;
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->pairs);
    matrix->pairs = NULL;
}

struct matrix_cell matrix_cell(const struct matrix *matrix, size_t from, size_t to)
{
    const size_t slot = matrix->pairs[from * matrix->size + to];
    if (slot == 0)
        return (struct matrix_cell){ .state = CELL_UNTESTED };
    const struct mesh *mesh = matrix->mesh;
    const struct mesh_pair *pair = &mesh->pairs[slot - 1];
    const struct opt_f64 rate = mesh_pair_rate(mesh, pair);
    if (!pair_measured(mesh, pair))
        return (struct matrix_cell){ .state = CELL_FAILED, .tone = TONE_BAD };
    const double norm = f64_or(mesh->norm_per_second, 0);
    const double of_norm = norm > 0 ? rate.value / norm : 1;
    const double share = unit_clamp(f64_or(pair->summary.share, of_norm));
    if (!pair->slow)
        return (struct matrix_cell){ CELL_SOUND, TONE_PLAIN, rate.value, share };
    /* A card that negotiated a low speed meets its own ceiling, and is still slow for the fleet. */
    const double least = fmin(share, unit_clamp(of_norm));
    return (struct matrix_cell){ CELL_SLOW, least < DEGRADED_SHARE ? TONE_BAD : TONE_WARNING,
                                 rate.value, least };
}

struct phrase matrix_label(const struct matrix *matrix, size_t host, size_t columns)
{
    const char *name = matrix->mesh->hosts[host].name;
    size_t length = strlen(name);
    if (text_columns(name, length) > columns && !isdigit((unsigned char)name[0]))
        length = strcspn(name, ".");
    if (text_columns(name, length) <= columns)
        return phrase_of("%.*s", (int)length, name);
    const struct text_line tail = text_tail((struct text_line){ name, length }, columns - 1);
    return phrase_of("~%.*s", (int)tail.length, tail.text);
}

static struct phrase cell_text(const struct matrix *matrix, size_t from, size_t to)
{
    const struct matrix_cell cell = matrix_cell(matrix, from, to);
    if (cell.state == CELL_UNTESTED || cell.state == CELL_FAILED)
        return phrase_of("%s", cell.state == CELL_FAILED ? "failed" : "-");
    return phrase_of("%s%s", cell.state == CELL_SLOW ? "*" : "",
                     number_in(matrix->unit, cell.rate).text);
}

bool matrix_fits_table(const struct matrix *matrix, size_t columns)
{
    if (matrix->size >= TABLE_MAX_COLUMNS)
        return false;
    size_t used = 0;
    size_t widest_label = 0;
    for (size_t to = 0; to < matrix->size; to++) {
        size_t width = strlen(matrix_label(matrix, to, LABEL_COLUMNS).text);
        widest_label = max_u64(widest_label, width);
        for (size_t from = 0; from < matrix->size; from++)
            width = max_u64(width, strlen(cell_text(matrix, from, to).text));
        used += width + 2;
    }
    return used + widest_label <= columns;
}

struct table matrix_table(const struct matrix *matrix)
{
    struct table table = { .alignment = "l", .has_header = true };
    memset(table.alignment + 1, 'r', matrix->size);
    table_add(&table, "");
    for (size_t to = 0; to < matrix->size; to++)
        table_add(&table, matrix_label(matrix, to, LABEL_COLUMNS).text);
    for (size_t from = 0; from < matrix->size; from++) {
        table_add(&table, matrix_label(matrix, from, LABEL_COLUMNS).text);
        for (size_t to = 0; to < matrix->size; to++) {
            table_add(&table, cell_text(matrix, from, to).text);
            table_mark(&table, matrix_cell(matrix, from, to).tone, UNKNOWN_F64);
        }
    }
    return table;
}

struct sentence matrix_table_legend(const struct matrix *matrix)
{
    return sentence_of("In %s. Rows send and columns receive; a star marks a slow pair.",
                       matrix->unit.name);
}

static char symbol_at(const struct matrix *matrix, size_t from, size_t to)
{
    const struct matrix_cell cell = matrix_cell(matrix, from, to);
    if (cell.state == CELL_SLOW)
        return "01234567899"[round_u64(cell.share * 10)];
    return " . x"[cell.state];
}

void matrix_write_grid(FILE *out, const struct matrix *matrix, int indent)
{
    const int step = matrix->size <= SPACED_GRID_HOSTS ? 2 : 1;
    const int margin = indent + LABEL_COLUMNS + 3 + (step == 1);
    fprintf(out, "%*s", margin, "");
    for (size_t number = 10; number <= matrix->size; number += 10)
        fprintf(out, "%*zu", 10 * step, number / 10);
    fprintf(out, "\n%*s", margin, "");
    for (size_t number = 1; number <= matrix->size; number++)
        fprintf(out, "%*zu", step, number % 10);
    for (size_t from = 0; from < matrix->size; from++) {
        const struct phrase label = matrix_label(matrix, from, LABEL_COLUMNS);
        const int slack = LABEL_COLUMNS - (int)text_columns(label.text, strlen(label.text));
        fprintf(out, "\n%*s%s%*s %2zu", indent, "", label.text, slack, "", from + 1);
        int owed = step == 1;
        for (size_t to = 0; to < matrix->size; to++) {
            owed += step;
            if (symbol_at(matrix, from, to) != ' ') {
                fprintf(out, "%*c", owed, symbol_at(matrix, from, to));
                owed = 0;
            }
        }
    }
    fputc('\n', out);
}
