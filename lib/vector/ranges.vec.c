#include "lib/vector/ranges.h"

#include "lib/vector/wide.h"

enum {
    MOST_NARROW_COLUMNS = 7
};

/* Both scans return the sum of 0 x, which is NaN unless every x is finite. */

/* Narrow rows: the columns repeat their pattern across lanes every `cols` vectors. */
SPECIALISED double scan_narrow(const double *values, size_t groups, size_t cols, double *least,
                               double *greatest)
{
    vec low[MOST_NARROW_COLUMNS];
    vec high[MOST_NARROW_COLUMNS];
    vec probe = {0};
    for (size_t v = 0; v < cols; v++) {
        low[v] = vec_all(INFINITY);
        high[v] = vec_all(-INFINITY);
    }
    for (size_t group = 0; group < groups; group++) {
        vec residue = {0};
        for (size_t v = 0; v < cols; v++) {
            const vec x = vec_load(values + (group * cols + v) * LANES);
            low[v] = vec_min(low[v], x);
            high[v] = vec_max(high[v], x);
            residue = vec_fma(x, (vec){0}, residue);
        }
        probe += residue;
    }
    for (size_t col = 0; col < cols; col++) {
        for (size_t at = col; at < cols * LANES; at += cols) {
            const double below = low[at / LANES][at % LANES];
            const double above = high[at / LANES][at % LANES];
            least[col] = below < least[col] ? below : least[col];
            greatest[col] = above > greatest[col] ? above : greatest[col];
        }
    }
    return vec_sum(probe);
}

/* Wide rows: the last vector of a row overlaps the one before it. */
static double scan_wide(const double *values, size_t rows, size_t cols, double *least,
                        double *greatest)
{
    vec probe = {0};
    for (size_t start = 0; start < rows; start += LANES) {
        const size_t end = start + LANES < rows ? start + LANES : rows;
        for (size_t next = 0; next < cols; next += LANES) {
            const size_t col = next + LANES <= cols ? next : cols - LANES;
            vec low = vec_load(least + col);
            vec high = vec_load(greatest + col);
            vec residue = {0};
            for (size_t row = start; row < end; row++) {
                const vec x = vec_load(values + row * cols + col);
                low = vec_min(low, x);
                high = vec_max(high, x);
                residue = vec_fma(x, (vec){0}, residue);
            }
            vec_store(least + col, low);
            vec_store(greatest + col, high);
            probe += residue;
        }
    }
    return vec_sum(probe);
}

bool VECTOR_NAME(column_ranges)(const double *values, size_t rows, size_t cols, double *least,
                                double *greatest)
{
    for (size_t col = 0; col < cols; col++) {
        least[col] = INFINITY;
        greatest[col] = -INFINITY;
    }
    if (cols >= LANES) {
        return scan_wide(values, rows, cols, least, greatest) == 0;
    }
    const size_t groups = rows / LANES;
    double probe = cols == 1   ? scan_narrow(values, groups, 1, least, greatest)
                   : cols == 2 ? scan_narrow(values, groups, 2, least, greatest)
                   : cols == 3 ? scan_narrow(values, groups, 3, least, greatest)
                               : scan_narrow(values, groups, cols, least, greatest);
    for (size_t row = groups * LANES; row < rows; row++) {
        for (size_t col = 0; col < cols; col++) {
            const double x = values[row * cols + col];
            least[col] = x < least[col] ? x : least[col];
            greatest[col] = x > greatest[col] ? x : greatest[col];
            probe += 0 * x;
        }
    }
    return probe == 0;
}

SPECIALISED double greatest_of(const double *values, size_t rows, size_t cols, const double *centre,
                               bool is_manhattan)
{
    double greatest = 0;
    for (size_t row = 0; row < rows; row++) {
        const double distance = wide_distance(values + row * cols, centre, cols, is_manhattan);
        greatest = distance > greatest ? distance : greatest;
    }
    return is_manhattan ? greatest : sqrt(greatest);
}

double VECTOR_NAME(greatest_distance)(const double *values, size_t rows, size_t cols,
                                      const double *centre, bool is_manhattan)
{
    return is_manhattan ? greatest_of(values, rows, cols, centre, true)
           : cols == 1  ? greatest_of(values, rows, 1, centre, false)
           : cols == 2  ? greatest_of(values, rows, 2, centre, false)
           : cols == 3  ? greatest_of(values, rows, 3, centre, false)
                        : greatest_of(values, rows, cols, centre, false);
}
