#include "heat_map.h"

#include <math.h>

#include "contour.h"

enum {
    BANDS = 24,
    UNITS_PER_PIXEL = 8, /* of the contours, whose whole numbers keep the file small */
    RIGHT_MARGIN = 124,
    SCALE_LEFT = PLOT_WIDTH + 20,
    SCALE_WIDTH = 14
};

/* From night blue to pale yellow, lighter at every step. */
static const double COLOURS[][3] = {{11, 16, 38},    {36, 38, 104},  {92, 44, 140},
                                    {164, 52, 132},  {226, 84, 96},  {250, 148, 70},
                                    {253, 212, 112}, {255, 250, 214}};

static void put_fill(FILE *out, int band)
{
    const size_t last = sizeof COLOURS / sizeof *COLOURS - 1;
    const double along = (double)last * band / (BANDS - 1);
    const size_t below = (size_t)fmin(along, (double)last - 1);
    const double share = along - (double)below;
    svg_put(out, " fill='#");
    for (size_t channel = 0; channel < 3; channel++) {
        const double mixed =
            (1 - share) * COLOURS[below][channel] + share * COLOURS[below + 1][channel];
        svg_put(out, "%02x", (unsigned)lround(mixed));
    }
    svg_put(out, "'/>\n");
}

/* Bands are even in the density's square root, so that thin regions show beside dense ones. */
static void put_bands(FILE *out, const heat_map *map)
{
    const grid field = {map->density, GRID_ROWS, GRID_COLS, GRID_STEP * UNITS_PER_PIXEL};
    svg_put(out, "<rect width='%d' height='%d'", PLOT_WIDTH, PLOT_HEIGHT);
    put_fill(out, 0);
    svg_put(out, "<g transform='scale(%g)' fill-rule='evenodd'>\n", 1.0 / UNITS_PER_PIXEL);
    for (int band = 1; band < BANDS; band++) {
        svg_put(out, "<path d='");
        contour_write(out, &field, map->peak * pow((double)band / BANDS, 2));
        svg_put(out, "'");
        put_fill(out, band);
    }
    svg_put(out, "</g>\n");
}

static void put_scale_tick(FILE *out, double value, double peak)
{
    const double y = PLOT_HEIGHT * (1 - sqrt(value / peak));
    char label[SVG_LABEL_BYTES];
    (void)snprintf(label, sizeof label, "%.2g", value);
    svg_put(out, "<path d='M%d %.1fh5' stroke='#57606a'/>", SCALE_LEFT + SCALE_WIDTH, y);
    svg_label(out, SCALE_LEFT + SCALE_WIDTH + 9, y + 4, "", label);
}

static void put_scale(FILE *out, double peak)
{
    for (int band = 0; band < BANDS; band++) {
        svg_put(out, "<rect x='%d' width='%d' height='%.1f'", SCALE_LEFT, SCALE_WIDTH,
                PLOT_HEIGHT * (1 - (double)band / BANDS));
        put_fill(out, band);
    }
    svg_put(out,
            "<rect x='%d' width='%d' height='%d' fill='none' stroke='#57606a' stroke-width='.5'/>",
            SCALE_LEFT, SCALE_WIDTH, PLOT_HEIGHT);
    put_scale_tick(out, 0, peak);
    put_scale_tick(out, peak, peak);
    double value = svg_round_step(peak / 50);
    /* Stop short of the top, which has the peak's own label. */
    while (value <= 0.9 * peak) {
        put_scale_tick(out, value, peak);
        value = svg_round_step(1.5 * value);
    }
    svg_label(out, PLOT_HEIGHT / -2.0, PLOT_WIDTH + RIGHT_MARGIN - 18,
              "transform='rotate(-90)' text-anchor='middle' font-size='14'", "probability density");
}

void heat_map_write(const heat_map *map, const char *path)
{
    const frame area = {PLOT_WIDTH, PLOT_HEIGHT, map->x, map->y, "#fff"};
    const int left = svg_left_margin(&area);
    FILE *out =
        svg_open(path, left + PLOT_WIDTH + RIGHT_MARGIN,
                 SVG_TOP_MARGIN + PLOT_HEIGHT + SVG_BOTTOM_MARGIN, left, map->title, map->caption);
    put_bands(out, map);
    svg_axes(out, &area);
    put_scale(out, map->peak);
    svg_close(out, path);
}
