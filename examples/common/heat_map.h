/* Writes a density as an SVG heat map, with axes and a colour scale. */
#ifndef KDELB_EXAMPLES_HEAT_MAP_H
#define KDELB_EXAMPLES_HEAT_MAP_H

#include "svg.h"

/* In pixels, from the plot's top left corner. The density is sampled every GRID_STEP. */
enum {
    PLOT_WIDTH = 780,
    PLOT_HEIGHT = 500,
    GRID_STEP = 2,
    GRID_COLS = PLOT_WIDTH / GRID_STEP + 1,
    GRID_ROWS = PLOT_HEIGHT / GRID_STEP + 1,
    GRID_NODES = GRID_ROWS * GRID_COLS
};

typedef struct heat_map {
    const char *title, *caption;
    axis x, y;
    const double *density; /* GRID_ROWS x GRID_COLS, from the top */
    double peak;
} heat_map;

void heat_map_write(const heat_map *map, const char *path);

#endif
