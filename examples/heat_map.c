#include "heat_map.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "contour.h"
#include "example.h"

enum {
    BANDS = 24,
    UNITS_PER_PIXEL = 8, /* of the contours, whose whole numbers keep the file small */
    TOP_MARGIN = 72,
    BOTTOM_MARGIN = 60,
    RIGHT_MARGIN = 124,
    SCALE_LEFT = PLOT_WIDTH + 20,
    SCALE_WIDTH = 14,
    DIGIT_WIDTH = 8,
    LABEL_BYTES = 32,
    MOST_CHARACTERS = 110,
    REPLACEMENT_CHARACTER = 0xFFFD
};

/* From night blue to pale yellow, lighter at every step. */
static const double COLOURS[][3] = {{11, 16, 38},    {36, 38, 104},  {92, 44, 140},
                                    {164, 52, 132},  {226, 84, 96},  {250, 148, 70},
                                    {253, 212, 112}, {255, 250, 214}};

/* A failed write stays flagged on the stream, which is checked once at the end. */
__attribute__((format(printf, 2, 3))) static void put(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(out, format, arguments);
    va_end(arguments);
}

/* Writes the user's text so that it stays text, and replaces what XML cannot hold. */
static void put_text(FILE *out, const char *text)
{
    for (int written = 0; *text && written < MOST_CHARACTERS; written++) {
        wchar_t character = 0;
        const size_t length = mbrtowc(&character, text, strlen(text), &(mbstate_t){0});
        const bool is_decoded = length <= strlen(text);
        const long code = is_decoded ? (long)character : REPLACEMENT_CHARACTER;
        const bool is_legal = (code >= ' ' && code < 0xD800) || (code >= 0xE000 && code < 0xFFFE) ||
                              (code >= 0x10000 && code < 0x110000);
        if (code >= ' ' && code <= '~' && !strchr("<>&", (int)code)) {
            put(out, "%c", (int)code);
        } else {
            put(out, "&#%ld;", is_legal ? code : REPLACEMENT_CHARACTER);
        }
        text += is_decoded ? length : 1;
    }
    put(out, "%s", *text ? "&#8230;" : "");
}

static void put_label(FILE *out, double x, double y, const char *attributes, const char *text)
{
    put(out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    put_text(out, text);
    put(out, "</text>\n");
}

static void put_fill(FILE *out, int band)
{
    const size_t last = sizeof COLOURS / sizeof *COLOURS - 1;
    const double along = (double)last * band / (BANDS - 1);
    const size_t below = (size_t)fmin(along, (double)last - 1);
    const double share = along - (double)below;
    put(out, " fill='#");
    for (size_t channel = 0; channel < 3; channel++) {
        const double mixed =
            (1 - share) * COLOURS[below][channel] + share * COLOURS[below + 1][channel];
        put(out, "%02x", (unsigned)lround(mixed));
    }
    put(out, "'/>\n");
}

/* Bands are even in the density's square root, so that thin regions show beside dense ones. */
static void put_bands(FILE *out, const heat_map *map)
{
    const grid field = {map->density, GRID_ROWS, GRID_COLS, GRID_STEP * UNITS_PER_PIXEL};
    put(out, "<rect width='%d' height='%d'", PLOT_WIDTH, PLOT_HEIGHT);
    put_fill(out, 0);
    put(out, "<g transform='scale(%g)' fill-rule='evenodd'>\n", 1.0 / UNITS_PER_PIXEL);
    for (int band = 1; band < BANDS; band++) {
        put(out, "<path d='");
        contour_write(out, &field, map->peak * pow((double)band / BANDS, 2));
        put(out, "'");
        put_fill(out, band);
    }
    put(out, "</g>\n");
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    const double power = pow(10, floor(log10(least)));
    const double leading = least / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/* Enough significant digits to tell ticks apart, however far the axis is from zero. */
static int tick_digits(axis range)
{
    const double size = fmax(fabs(range.low), fabs(range.high));
    return (int)fmax(6, ceil(log10(size / (range.high - range.low))) + 2);
}

/* Sets the tick's label, and returns its share of the way along the axis. */
static double tick_at(axis range, int most_ticks, int index, char label[LABEL_BYTES])
{
    const double step = round_step((range.high - range.low) / most_ticks);
    const double value = (ceil(range.low / step) + index) * step;
    (void)snprintf(label, LABEL_BYTES, "%.*g", tick_digits(range), value);
    return (value - range.low) / (range.high - range.low);
}

static int widest_label(axis range, int most_ticks)
{
    char label[LABEL_BYTES];
    int widest = 0;
    for (int index = 0; tick_at(range, most_ticks, index, label) <= 1; index++) {
        const int width = DIGIT_WIDTH * (int)strlen(label);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void put_axis(FILE *out, axis range, int most_ticks, bool is_vertical)
{
    for (int index = 0;; index++) {
        char label[LABEL_BYTES];
        const double along = tick_at(range, most_ticks, index, label);
        if (along > 1) {
            return;
        }
        const double x = is_vertical ? 0 : along * PLOT_WIDTH;
        const double y = is_vertical ? (1 - along) * PLOT_HEIGHT : PLOT_HEIGHT;
        put(out, "<path d='M%.1f %.1f%s' stroke='#57606a'/>", x, y, is_vertical ? "h-5" : "v5");
        put(out, "<path d='M%.1f %.1f%s%d' stroke='#fff' opacity='.08'/>", x, y,
            is_vertical ? "H" : "V", is_vertical ? PLOT_WIDTH : 0);
        if (is_vertical) {
            put_label(out, x - 9, y + 4, "text-anchor='end'", label);
        } else {
            put_label(out, x, y + 20, "text-anchor='middle'", label);
        }
    }
}

static void put_scale_tick(FILE *out, double value, double peak)
{
    const double y = PLOT_HEIGHT * (1 - sqrt(value / peak));
    char label[LABEL_BYTES];
    (void)snprintf(label, sizeof label, "%.2g", value);
    put(out, "<path d='M%d %.1fh5' stroke='#57606a'/>", SCALE_LEFT + SCALE_WIDTH, y);
    put_label(out, SCALE_LEFT + SCALE_WIDTH + 9, y + 4, "", label);
}

static void put_scale(FILE *out, double peak)
{
    for (int band = 0; band < BANDS; band++) {
        put(out, "<rect x='%d' width='%d' height='%.1f'", SCALE_LEFT, SCALE_WIDTH,
            PLOT_HEIGHT * (1 - (double)band / BANDS));
        put_fill(out, band);
    }
    put(out, "<rect x='%d' width='%d' height='%d' fill='none' stroke='#57606a' stroke-width='.5'/>",
        SCALE_LEFT, SCALE_WIDTH, PLOT_HEIGHT);
    put_scale_tick(out, 0, peak);
    put_scale_tick(out, peak, peak);
    double value = round_step(peak / 50);
    /* Stop short of the top, which has the peak's own label. */
    while (value <= 0.9 * peak) {
        put_scale_tick(out, value, peak);
        value = round_step(1.5 * value);
    }
    put_label(out, PLOT_HEIGHT / -2.0, PLOT_WIDTH + RIGHT_MARGIN - 18,
              "transform='rotate(-90)' text-anchor='middle' font-size='14'", "probability density");
}

void heat_map_write(const heat_map *map, const char *path)
{
    FILE *out = fopen(path, "w");
    if (!out) {
        stop("%s: %s", path, strerror(errno));
    }
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* for put_text */
    const int y_ticks = 9;
    const int x_ticks = PLOT_WIDTH / (widest_label(map->x, 12) + 4 * DIGIT_WIDTH);
    const int left = widest_label(map->y, y_ticks) + 52;
    const int width = left + PLOT_WIDTH + RIGHT_MARGIN;
    const int height = TOP_MARGIN + PLOT_HEIGHT + BOTTOM_MARGIN;
    put(out,
        "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
        "font-family='Helvetica, Arial, sans-serif' font-size='12' fill='#424a53'>\n",
        width, height, width, height);
    put(out, "<rect width='100%%' height='100%%' rx='8' fill='#fff'/>\n");
    put(out, "<g transform='translate(%d %d)'>\n", left, TOP_MARGIN);
    put_label(out, 0, -38, "font-size='19' font-weight='bold' fill='#1f2328'", map->title);
    put_label(out, 0, -16, "font-size='13'", map->caption);
    put_bands(out, map);
    put_axis(out, map->x, x_ticks, false);
    put_axis(out, map->y, y_ticks, true);
    put_label(out, PLOT_WIDTH / 2.0, PLOT_HEIGHT + 44, "text-anchor='middle' font-size='14'",
              map->x.name);
    put_label(out, PLOT_HEIGHT / -2.0, 28 - left,
              "transform='rotate(-90)' text-anchor='middle' font-size='14'", map->y.name);
    put_scale(out, map->peak);
    put(out, "</g>\n</svg>\n");
    const bool has_failed = ferror(out);
    if (fclose(out) != 0 || has_failed) {
        stop("%s: %s", path, strerror(errno));
    }
}
