/* What every picture is made of: the file, text that stays text, and a pair of axes. */
#ifndef KDELB_EXAMPLES_SVG_H
#define KDELB_EXAMPLES_SVG_H

#include <stdio.h>

enum {
    SVG_TOP_MARGIN = 72,
    SVG_BOTTOM_MARGIN = 60,
    SVG_DIGIT_WIDTH = 8,
    SVG_LABEL_BYTES = 32
};

typedef struct axis {
    const char *name;
    double low, high;
} axis;

/* In pixels, from the origin at its top left corner. */
typedef struct frame {
    int width, height;
    axis x, y;
    const char *grid_colour;
} frame;

/* The origin is below the title and caption, at `left`. */
FILE *svg_open(const char *path, int width, int height, int left, const char *title,
               const char *caption);
void svg_close(FILE *out, const char *path);

__attribute__((format(printf, 2, 3))) void svg_put(FILE *out, const char *format, ...);
void svg_label(FILE *out, double x, double y, const char *attributes, const char *text);

void svg_axes(FILE *out, const frame *area);
/* The room that the vertical axis takes. */
int svg_left_margin(const frame *area);

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
double svg_round_step(double least);

#endif
