#include "plot.h"

#include <math.h>
#include <stdbool.h>

enum {
    CHART_WIDTH = 900,
    RIGHT_MARGIN = 28,
    LEGEND_ROW = 20
};

static const double PANEL_ASPECT = 0.6;
static const char *const PALETTE[] = {"#0969da", "#d4760a", "#1a7f37",
                                      "#cf222e", "#8250df", "#57606a"};

static const char *colour_of(const series *data)
{
    return PALETTE[data->colour % (sizeof PALETTE / sizeof *PALETTE)];
}

static void put_vertex(FILE *out, const frame *area, const char *command, double x, double y)
{
    svg_put(out, "%s%.1f %.1f", command,
            area->width * (x - area->x.low) / (area->x.high - area->x.low),
            area->height * (area->y.high - y) / (area->y.high - area->y.low));
}

/* Ends a path's data, and gives it the series' look. A point is a line of no length. */
static void put_style(FILE *out, const series *data)
{
    if (data->style == MARK_BAND) {
        svg_put(out, "z' fill='%s' opacity='.22'/>\n", colour_of(data));
        return;
    }
    svg_put(out, "' fill='none' stroke='%s' stroke-width='%d' stroke-linecap='round'%s/>\n",
            colour_of(data), data->style == MARK_POINTS ? 7 : 2,
            data->style == MARK_DASHES ? " stroke-dasharray='6 6'" : "");
}

static void put_series(FILE *out, const frame *area, const series *data)
{
    const bool is_points = data->style == MARK_POINTS;
    svg_put(out, "<path d='");
    for (size_t i = 0; i < data->count; i++) {
        put_vertex(out, area, i == 0 || is_points ? "M" : "L", data->x[i], data->y[i]);
        svg_put(out, "%s", is_points ? "h0" : "");
    }
    for (size_t i = data->count; data->style == MARK_BAND && i-- > 0;) {
        put_vertex(out, area, "L", data->x[i], data->y_low ? data->y_low[i] : area->y.low);
    }
    put_style(out, data);
}

/* Below the axes, where it hides no data. */
static void put_legend(FILE *out, const frame *area, const panel *part)
{
    int y = area->height + SVG_BOTTOM_MARGIN + LEGEND_ROW / 2;
    for (const series *data = part->series; data < part->series + part->series_count; data++) {
        if (data->label) {
            svg_put(out, "<path d='M0 %d%s", y,
                    data->style == MARK_BAND     ? "m0 -6h22v12h-22"
                    : data->style == MARK_POINTS ? "m11 0h0"
                                                 : "h22");
            put_style(out, data);
            svg_label(out, 30, y + 4, "font-size='13'", data->label);
            y += LEGEND_ROW;
        }
    }
}

static void put_panel(FILE *out, const frame *area, const panel *part, int left, int top)
{
    svg_put(out, "<g transform='translate(%d %d)'>\n", left, top);
    svg_put(out, "<svg width='%d' height='%d'>\n", area->width, area->height);
    for (size_t i = 0; i < part->series_count; i++) {
        put_series(out, area, &part->series[i]);
    }
    svg_put(out, "</svg>\n<path d='M0 0V%dH%d' fill='none' stroke='#57606a'/>\n", area->height,
            area->width);
    svg_axes(out, area);
    put_legend(out, area, part);
    svg_put(out, "</g>\n");
}

static int legend_height(const panel *part)
{
    int height = LEGEND_ROW / 2;
    for (size_t i = 0; i < part->series_count; i++) {
        height += part->series[i].label ? LEGEND_ROW : 0;
    }
    return height;
}

void plot_write(const plot *chart, const char *path)
{
    const size_t columns = chart->columns ? chart->columns : 1;
    const int across = CHART_WIDTH / (int)columns;
    const int height = (int)(PANEL_ASPECT * (across - 100));
    int left = 0;
    int legend = 0;
    for (const panel *part = chart->panels; part < chart->panels + chart->panel_count; part++) {
        left = (int)fmax(left, svg_left_margin(&(frame){.height = height, .y = part->y}));
        legend = (int)fmax(legend, legend_height(part));
    }
    const int down = height + SVG_BOTTOM_MARGIN + legend;
    const int rows = (int)((chart->panel_count + columns - 1) / columns);
    FILE *out = svg_open(path, CHART_WIDTH, SVG_TOP_MARGIN + rows * down, left, chart->title,
                         chart->caption);
    for (size_t i = 0; i < chart->panel_count; i++) {
        const panel *part = &chart->panels[i];
        const frame area = {across - left - RIGHT_MARGIN, height, part->x, part->y, "#000"};
        put_panel(out, &area, part, (int)(i % columns) * across, (int)(i / columns) * down);
    }
    svg_close(out, path);
}
