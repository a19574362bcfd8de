/* The pairs of a mesh as a grid: senders down, receivers across. */
#ifndef NETPROOF_REPORT_MATRIX_H
#define NETPROOF_REPORT_MATRIX_H

#include <stdio.h>

#include "model/mesh.h"
#include "report/figures.h"
#include "report/table.h"

enum { MATRIX_MAX_TEXT_HOSTS = 64, MATRIX_MAX_HOSTS = 128 };

struct matrix {
    const struct mesh *mesh;
    size_t size;
    size_t *pairs; /* row by row: one more than the index of the pair, or 0 */
    struct display_unit unit;
};

enum cell_state { CELL_UNTESTED, CELL_SOUND, CELL_SLOW, CELL_FAILED };

struct matrix_cell {
    enum cell_state state;
    enum tone tone;
    double rate;
    double share; /* from 0 to 1, of the pair's ceiling or else of the fleet's norm */
};

/* False when memory is short. The mesh must have at most MATRIX_MAX_HOSTS hosts. */
bool matrix_init(struct matrix *matrix, const struct mesh *mesh, struct display_unit unit);
void matrix_free(struct matrix *matrix);

struct matrix_cell matrix_cell(const struct matrix *matrix, size_t from, size_t to);
/* The host's name in at most `columns` characters, keeping the end, where hosts tend to differ. */
struct phrase matrix_label(const struct matrix *matrix, size_t host, size_t columns);

/* Whether the figures of all pairs fit side by side in so many columns. */
bool matrix_fits_table(const struct matrix *matrix, size_t columns);
struct table matrix_table(const struct matrix *matrix);
struct sentence matrix_table_legend(const struct matrix *matrix);

/* One character for each pair, within a terminal's width for up to MATRIX_MAX_TEXT_HOSTS. */
void matrix_write_grid(FILE *out, const struct matrix *matrix, int indent);
extern const char matrix_grid_legend[];

/* A heat map, as a <figure> for the style sheet of the HTML page. */
void matrix_write_svg(FILE *out, const struct matrix *matrix);

#endif
