#include "svg.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#include "example.h"

enum {
    MOST_CHARACTERS = 110,
    REPLACEMENT_CHARACTER = 0xFFFD,
    PIXELS_PER_TICK = 55
};

/* A failed write stays flagged on the stream, which is checked once at the end. */
void svg_put(FILE *out, const char *format, ...)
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
            svg_put(out, "%c", (int)code);
        } else {
            svg_put(out, "&#%ld;", is_legal ? code : REPLACEMENT_CHARACTER);
        }
        text += is_decoded ? length : 1;
    }
    svg_put(out, "%s", *text ? "&#8230;" : "");
}

void svg_label(FILE *out, double x, double y, const char *attributes, const char *text)
{
    svg_put(out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    put_text(out, text);
    svg_put(out, "</text>\n");
}

double svg_round_step(double least)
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
static double tick_at(axis range, int most_ticks, int index, char label[SVG_LABEL_BYTES])
{
    const double step = svg_round_step((range.high - range.low) / most_ticks);
    const double value = (ceil(range.low / step) + index) * step;
    (void)snprintf(label, SVG_LABEL_BYTES, "%.*g", tick_digits(range), value);
    return (value - range.low) / (range.high - range.low);
}

static int widest_label(axis range, int most_ticks)
{
    char label[SVG_LABEL_BYTES];
    int widest = 0;
    for (int index = 0; tick_at(range, most_ticks, index, label) <= 1; index++) {
        const int width = SVG_DIGIT_WIDTH * (int)strlen(label);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void put_ticks(FILE *out, const frame *area, int most_ticks, bool is_vertical)
{
    for (int index = 0;; index++) {
        char label[SVG_LABEL_BYTES];
        const double along = tick_at(is_vertical ? area->y : area->x, most_ticks, index, label);
        if (!(along <= 1)) {
            return;
        }
        const double x = is_vertical ? 0 : along * area->width;
        const double y = is_vertical ? (1 - along) * area->height : area->height;
        svg_put(out, "<path d='M%.1f %.1f%s' stroke='#57606a'/>", x, y, is_vertical ? "h-5" : "v5");
        svg_put(out, "<path d='M%.1f %.1f%s%d' stroke='%s' opacity='.08'/>", x, y,
                is_vertical ? "H" : "V", is_vertical ? area->width : 0, area->grid_colour);
        if (is_vertical) {
            svg_label(out, x - 9, y + 4, "text-anchor='end'", label);
        } else {
            svg_label(out, x, y + 20, "text-anchor='middle'", label);
        }
    }
}

static int vertical_ticks(const frame *area)
{
    return (int)fmax(5, (double)area->height / PIXELS_PER_TICK);
}

int svg_left_margin(const frame *area)
{
    return widest_label(area->y, vertical_ticks(area)) + 52;
}

void svg_axes(FILE *out, const frame *area)
{
    put_ticks(out, area, area->width / (widest_label(area->x, 12) + 4 * SVG_DIGIT_WIDTH), false);
    put_ticks(out, area, vertical_ticks(area), true);
    svg_label(out, area->width / 2.0, area->height + 44, "text-anchor='middle' font-size='14'",
              area->x.name);
    svg_label(out, area->height / -2.0, 28 - svg_left_margin(area),
              "transform='rotate(-90)' text-anchor='middle' font-size='14'", area->y.name);
}

FILE *svg_open(const char *path, int width, int height, int left, const char *title,
               const char *caption)
{
    FILE *out = fopen(path, "w");
    if (!out) {
        stop("%s: %s", path, strerror(errno));
    }
    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* for put_text */
    svg_put(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='Helvetica, Arial, sans-serif' font-size='12' fill='#424a53'>\n",
            width, height, width, height);
    svg_put(out, "<rect width='100%%' height='100%%' rx='8' fill='#fff'/>\n");
    svg_put(out, "<g transform='translate(%d %d)'>\n", left, SVG_TOP_MARGIN);
    svg_label(out, 0, -38, "font-size='19' font-weight='bold' fill='#1f2328'", title);
    svg_label(out, 0, -16, "font-size='13'", caption);
    return out;
}

void svg_close(FILE *out, const char *path)
{
    svg_put(out, "</g>\n</svg>\n");
    const bool has_failed = ferror(out);
    if (fclose(out) != 0 || has_failed) {
        stop("%s: %s", path, strerror(errno));
    }
}
