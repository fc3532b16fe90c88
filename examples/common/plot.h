/* Writes charts as SVG: a grid of panels, each with axes, series and a legend. */
#ifndef KDELB_EXAMPLES_PLOT_H
#define KDELB_EXAMPLES_PLOT_H

#include "svg.h"

typedef enum mark {
    MARK_LINE,
    MARK_DASHES,
    MARK_POINTS,
    MARK_BAND /* shades from `y_low`, or from the panel's floor if that is null, up to `y` */
} mark;

/* Values are finite. What lies outside the axes is clipped. */
typedef struct series {
    const char *label; /* null: not in the legend */
    mark style;
    size_t colour; /* an index into the palette: blue, orange, green, red, purple, grey */
    size_t count;
    const double *x, *y, *y_low;
} series;

typedef struct panel {
    axis x, y; /* each with low < high */
    const series *series;
    size_t series_count;
} panel;

typedef struct plot {
    const char *title, *caption;
    const panel *panels;
    size_t panel_count, columns;
} plot;

void plot_write(const plot *chart, const char *path);

#endif
