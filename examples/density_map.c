/* density_map FILE OUT.svg: the density of points in the plane, as a heat map.
 *
 * FILE is two numbers a line, separated by blanks or a comma, with an optional header. The sums
 * are taken in the plot's pixels, so that the Gaussian kernel is round on the page. */
#include <math.h>
#include <string.h>

#include "example.h"
#include "heat_map.h"
#include "table.h"

static const double MAP_EPS = 1e-6;
static const double PLOT_AREA = (double)PLOT_WIDTH * PLOT_HEIGHT;
static const double MARGIN = 0.04;
/* The plot leaves out points that are further from the middle 80% than this many of its widths. */
static const double FENCE = 1.5;
/* In pixels. The grid would not resolve a narrower kernel. */
static const double NARROWEST = 1.5 * GRID_STEP;
static const double WIDEST = PLOT_HEIGHT / 8.0;

static size_t read_points(table *file, double *points, const char *names[2])
{
    size_t count = 0;
    for (bool is_first = true; table_next_row(file); is_first = false) {
        table_require_fields(file, 2);
        if (is_first && table_is_header(file)) {
            names[0] = file->fields[0];
            names[1] = file->fields[1];
        } else {
            points[2 * count] = table_number(file, 0);
            points[2 * count + 1] = table_number(file, 1);
            count++;
        }
    }
    if (count < 2) {
        stop("%s: a map needs at least two points, but there are %zu", file->path, count);
    }
    return count;
}

static int compare_numbers(const void *left, const void *right)
{
    const double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* The range of a column, without the far outliers that would shrink the rest to a dot. */
static axis choose_axis(const double *points, size_t count, size_t column, const char *name)
{
    double *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        sorted[i] = points[2 * i + column];
    }
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    const size_t tail = (count + 5) / 10;
    const double inner_low = sorted[tail];
    const double inner_high = sorted[count - 1 - tail];
    const double reach = inner_high > inner_low ? FENCE * (inner_high - inner_low) : INFINITY;
    double low = inner_low;
    double high = inner_high;
    for (size_t i = 0; i < count; i++) {
        if (inner_low - sorted[i] <= reach && sorted[i] - inner_high <= reach) {
            low = fmin(low, sorted[i]);
            high = fmax(high, sorted[i]);
        }
    }
    free(sorted);

    const double width = high - low;
    if (width <= 1e-13 * fabs(low)) {
        stop("column %zu is constant, at %g, so the points cover no area", column + 1, low);
    }
    /* The density is in units of one over the product of two widths, which must fit a double. */
    if (width < 1e-100 || width > 1e100) {
        stop("column %zu spans %g, outside 1e-100 to 1e100: rescale it", column + 1, width);
    }
    return (axis){name, low - MARGIN * width, high + MARGIN * width};
}

/* Turns points into pixels, and returns how many are outside the plot. */
static size_t place_points(double *points, size_t count, axis x, axis y)
{
    size_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        const double across = (points[2 * i] - x.low) / (x.high - x.low);
        const double down = (y.high - points[2 * i + 1]) / (y.high - y.low);
        outside += across < 0 || across > 1 || down < 0 || down > 1;
        /* Ten plots away, the widest kernel is below the least double. So this changes no value on
         * the plot, and no pixel overflows. */
        points[2 * i] = PLOT_WIDTH * fmax(-10, fmin(across, 11));
        points[2 * i + 1] = PLOT_HEIGHT * fmax(-10, fmin(down, 11));
    }
    return outside;
}

static kdelb_kde *prepare(kdelb_array points, double bandwidth, double eps)
{
    const kdelb_kde_options options = {.size = sizeof options, .eps = eps};
    kdelb_kernel *kernel = NULL;
    kdelb_kde *kde = NULL;
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 1 / (2 * bandwidth * bandwidth), 0, &kernel));
    check(kdelb_kde_new(NULL, kernel, points, kdelb_none(), &options, &kde));
    kdelb_kernel_free(kernel);
    return kde;
}

/* The bandwidth of best leave-one-out likelihood, where a rule of thumb would blur the detail. One
 * more point is spread evenly over the plot, so that isolated points cannot decide the choice. */
static double choose_bandwidth(kdelb_array points)
{
    double *sums = allocate(points.rows, sizeof *sums);
    double best = NARROWEST;
    double best_score = -INFINITY;
    for (int step = 0; NARROWEST * exp2(step / 2.0) <= WIDEST; step++) {
        const double bandwidth = NARROWEST * exp2(step / 2.0);
        const double volume = 2 * PI * bandwidth * bandwidth;
        const double background = volume / PLOT_AREA;
        kdelb_kde *kde = prepare(points, bandwidth, 0.01 * background / (double)points.rows);
        check(kdelb_kde_leave_one_out(kde, kdelb_f64(sums, points.rows, 1), NULL));
        kdelb_kde_free(kde);
        double score = 0;
        for (size_t i = 0; i < points.rows; i++) {
            score += log((sums[i] + background) / volume);
        }
        if (score > best_score) {
            best = bandwidth;
            best_score = score;
        }
    }
    free(sums);
    return best;
}

static kdelb_kde_info sum_on_grid(kdelb_array points, double bandwidth, double *sums)
{
    double *nodes = allocate(GRID_NODES, 2 * sizeof *nodes);
    for (int row = 0; row < GRID_ROWS; row++) {
        for (int col = 0; col < GRID_COLS; col++) {
            nodes[2 * (row * GRID_COLS + col)] = GRID_STEP * col;
            nodes[2 * (row * GRID_COLS + col) + 1] = GRID_STEP * row;
        }
    }
    kdelb_kde_info info = {.size = sizeof info};
    kdelb_kde *kde = prepare(points, bandwidth, MAP_EPS);
    check(kdelb_kde_eval(kde, kdelb_f64(nodes, GRID_NODES, 2), kdelb_f64(sums, GRID_NODES, 1),
                         &info));
    kdelb_kde_free(kde);
    free(nodes);
    return info;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        stop("usage: density_map FILE OUT.svg");
    }
    table file = table_open(argv[1]);
    const char *names[2] = {"x", "y"};
    double *points = allocate(file.most_rows, 2 * sizeof *points);
    const size_t count = read_points(&file, points, names);
    const axis x = choose_axis(points, count, 0, names[0]);
    const axis y = choose_axis(points, count, 1, names[1]);
    const size_t outside = place_points(points, count, x, y);

    const double start = seconds_now();
    const double bandwidth = choose_bandwidth(kdelb_f64(points, count, 2));
    const double chosen = seconds_now();
    double *density = allocate(GRID_NODES, sizeof *density);
    const kdelb_kde_info info = sum_on_grid(kdelb_f64(points, count, 2), bandwidth, density);
    const double summed = seconds_now();

    /* Each sum is within info.eps * count, so each density is within info.eps * kernel_peak. */
    const double x_bandwidth = bandwidth * (x.high - x.low) / PLOT_WIDTH;
    const double y_bandwidth = bandwidth * (y.high - y.low) / PLOT_HEIGHT;
    const double kernel_peak = 1 / (2 * PI * x_bandwidth * y_bandwidth);
    double peak = 0;
    for (size_t i = 0; i < GRID_NODES; i++) {
        density[i] *= kernel_peak / (double)count;
        peak = fmax(peak, density[i]);
    }

    char caption[160];
    (void)snprintf(caption, sizeof caption,
                   "%zu points, %zu outside the plot. Gaussian kernel of bandwidth %.3g by %.3g.",
                   count, outside, x_bandwidth, y_bandwidth);
    const char *folder_end = strrchr(argv[1], '/');
    const char *title = folder_end ? folder_end + 1 : argv[1];
    heat_map_write(&(heat_map){title, caption, x, y, density, peak}, argv[2]);

    printf("points            %zu, of which %zu outside the plot\n", count, outside);
    printf("bandwidth         %.6g by %.6g\n", x_bandwidth, y_bandwidth);
    printf("peak density      %.4g\n", peak);
    printf("engine            %s\n", kdelb_kde_method_name(info.method));
    printf("CPU path          %s\n", kdelb_cpu_path());
    /* Two digits may round a bound down by 5%. */
    printf("guaranteed error  %.2g at each of %d grid points\n", 1.05 * info.eps * kernel_peak,
           GRID_NODES);
    printf("time              %.1f ms, after %.1f ms to choose the bandwidth\n",
           1e3 * (summed - chosen), 1e3 * (chosen - start));
    printf("map               %s\n", argv[2]);
    free(density);
    free(points);
    table_close(&file);
    return EXIT_SUCCESS;
}
