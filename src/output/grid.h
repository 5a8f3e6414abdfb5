/* Aligned columns, and colour, for the writers that people read. */
#ifndef OUTPUT_GRID_H
#define OUTPUT_GRID_H

#include "output/output.h"

enum style { STYLE_PLAIN, STYLE_HEAD, STYLE_FAINT, STYLE_GOOD, STYLE_WARN, STYLE_BAD };

struct cell {
    const char *text;
    enum style style;
    bool to_right;
};

/* The cells fill a grid row by row. */
struct grid {
    size_t columns;
    int indent;
    struct cell *cells;
    size_t count;
};

/* Each adds cells: any one, one on the left, one on the right, and a row of titles. */
void grid_add(struct grid *grid, struct cell cell);
void grid_text(struct grid *grid, enum style style, const char *text);
void grid_right(struct grid *grid, enum style style, const char *text);
void grid_titles(struct grid *grid, const char *const titles[]);

void grid_write(const struct output_context *output, const struct grid *grid);

/* Returns a grid of one cell with the folded names, or an empty one if there are none. */
struct grid hostlist_grid(struct strvec hosts, enum style style);

/* Writes an empty line, the title and the grid, unless the grid is empty. */
void write_section(const struct output_context *output, const char *title, struct grid grid);

/* These write the text, made printable, in the style if colour is on. A heading ends its line. */
void write_styled(const struct output_context *output, enum style style, const char *text);
void write_heading(const struct output_context *output, const char *text);

/* Returns the style for the subject's value of the field. */
enum style field_style(const struct field *field, const struct subject *subject);

#endif
