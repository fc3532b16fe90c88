/* Marching squares. A loop is followed from one crossed edge of the grid to the next, with the
 * region always on the same side. Outside the grid counts as below, so every loop closes. */
#include "contour.h"

#include <math.h>
#include <stdbool.h>

#include "example.h"

/* A vertex is left out if it is nearer than this to the line that replaces it. */
static const double FLATNESS = 0.6;

typedef struct node {
    int row, col;
} node;

typedef struct crossing {
    node inside, outside;
} crossing;

typedef struct position {
    double x, y;
} position;

static double value_at(const grid *field, node at)
{
    const bool is_on_grid =
        at.row >= 0 && at.row < field->rows && at.col >= 0 && at.col < field->cols;
    return is_on_grid ? field->values[at.row * field->cols + at.col] : -INFINITY;
}

static position locate(const grid *field, double level, crossing edge)
{
    const double inside = value_at(field, edge.inside);
    const double share = (inside - level) / (inside - value_at(field, edge.outside));
    return (position){
        field->spacing * (edge.inside.col + share * (edge.outside.col - edge.inside.col)),
        field->spacing * (edge.inside.row + share * (edge.outside.row - edge.inside.row))};
}

/* Crosses the cell ahead, leaving by one side, by the other, or straight on. */
static crossing advance(const grid *field, double level, crossing edge)
{
    const node ahead = {edge.outside.col - edge.inside.col, edge.inside.row - edge.outside.row};
    const crossing far = {{edge.inside.row + ahead.row, edge.inside.col + ahead.col},
                          {edge.outside.row + ahead.row, edge.outside.col + ahead.col}};
    if (value_at(field, far.inside) <= level) {
        return (crossing){edge.inside, far.inside};
    }
    return value_at(field, far.outside) > level ? (crossing){far.outside, edge.outside} : far;
}

static bool is_flat(position from, position through, position to)
{
    const double across = to.x - from.x;
    const double down = to.y - from.y;
    return fabs((through.x - from.x) * down - (through.y - from.y) * across) <
           FLATNESS * hypot(across, down);
}

/* `traced` marks each node whose edge to the left has been crossed. */
static void write_loop(FILE *out, const grid *field, double level, crossing edge, bool *traced)
{
    position pen = locate(field, level, edge);
    position pending = pen;
    (void)fprintf(out, "M%ld %ldl0 0", lround(pen.x), lround(pen.y));
    for (bool is_closed = false; !is_closed;) {
        if (edge.outside.col < edge.inside.col) {
            traced[edge.inside.row * field->cols + edge.inside.col] = true;
        }
        edge = advance(field, level, edge);
        is_closed = edge.outside.col < edge.inside.col &&
                    traced[edge.inside.row * field->cols + edge.inside.col];
        const position next = locate(field, level, edge);
        if (!is_flat(pen, pending, next)) {
            (void)fprintf(out, "% ld% ld", lround(pending.x) - lround(pen.x),
                          lround(pending.y) - lround(pen.y));
            pen = pending;
        }
        pending = next;
    }
    (void)fputc('z', out);
}

void contour_write(FILE *out, const grid *field, double level)
{
    bool *traced = allocate((size_t)field->rows * (size_t)field->cols, sizeof *traced);
    for (int row = 0; row < field->rows; row++) {
        for (int col = 0; col < field->cols; col++) {
            const crossing edge = {{row, col}, {row, col - 1}};
            if (value_at(field, edge.inside) > level && value_at(field, edge.outside) <= level &&
                !traced[row * field->cols + col]) {
                write_loop(out, field, level, edge, traced);
            }
        }
    }
    free(traced);
}
