/* The partition is random, so one point's coordinates must be scattered singly. Several points are
 * transposed instead, a lane to each, and one vector addition then serves them all. */
#include "src/hard/blocks.h"

#include "lib/call/parallel.h"
#include "lib/vector/wide.h"

enum {
    /* Sums are taken in stretches, which keeps their rounding small. A stretch is long enough to
     * hide the cost of ending it. */
    LEAST_STRETCH = 4096,
    STRETCH_PER_SLOT = 64,
    /* The hardware does not keep up with so many rows at once. */
    FETCH_AHEAD = 96
};

/* Fewer points than this are faster one by one than in a vector with idle lanes. */
static const size_t LEAST_TOGETHER = LANES > 4 ? 4 : 2;

/* Idle lanes repeat the last point. */
SPECIALISED void set_starts(size_t dim, size_t count, size_t starts[LANES])
{
    for (size_t lane = 0; lane < LANES; lane++) {
        starts[lane] = size_min(lane, count - 1) * dim;
    }
}

SPECIALISED size_t ahead_of(size_t j, size_t dim)
{
    return size_min(j + FETCH_AHEAD, dim);
}

SPECIALISED void add_tail(const block_map *map, const double *x, block_summary *out)
{
    for (size_t j = map->dim / LANES * LANES; j < map->dim; j++) {
        out->sums[map->slots[j] / map->copies] += x[j];
        out->squares += x[j] * x[j];
        out->peak = fabs(x[j]) > out->peak ? fabs(x[j]) : out->peak;
    }
}

/* Lane i of squares[k] is the sum for point i over coordinates k, k + LANES and so on. */
static void add_together(const block_map *map, const double *points, size_t count, span stretch,
                         double *running, block_summary *out)
{
    size_t starts[LANES];
    set_starts(map->dim, count, starts);
    const uint32_t *slots = map->slots;
    vec squares[LANES] = {0};
    vec peaks = {0};
    for (size_t j = stretch.first; j < stretch.first + stretch.count; j += LANES) {
        vec columns[LANES];
        wide_gather_square(points + j, starts, columns);
        vec peak = {0};
        UNROLL
        for (size_t k = 0; k < LANES; k++) {
            __builtin_prefetch(points + starts[k] + ahead_of(j, map->dim));
            double *sum = running + (size_t)slots[j + k] * LANES;
            vec_store(sum, vec_load(sum) + columns[k]);
            squares[k] = vec_fma(columns[k], columns[k], squares[k]);
            peak = vec_max(peak, vec_abs(columns[k]));
        }
        peaks = vec_max(peaks, peak);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < LANES; k++) {
            out[i].squares += squares[k][i];
        }
        out[i].peak = peaks[i] > out[i].peak ? peaks[i] : out[i].peak;
    }
}

static void add_alone(const block_map *map, const double *x, span stretch, double *running,
                      block_summary *out)
{
    const uint32_t *slots = map->slots;
    vec squares = {0};
    vec peaks = {0};
    for (size_t j = stretch.first; j < stretch.first + stretch.count; j += LANES) {
        const vec row = vec_load(x + j);
        squares = vec_fma(row, row, squares);
        peaks = vec_max(peaks, vec_abs(row));
        UNROLL
        for (size_t k = 0; k < LANES; k++) {
            running[slots[j + k]] += x[j + k];
        }
    }
    for (size_t k = 0; k < LANES; k++) {
        out->squares += squares[k];
        out->peak = peaks[k] > out->peak ? peaks[k] : out->peak;
    }
}

static void sum_points(const block_map *map, const double *points, size_t count, double *running,
                       block_summary *out)
{
    const size_t slots = map->blocks * map->copies;
    const size_t width = count > 1 ? LANES : 1;
    const size_t whole = map->dim / LANES * LANES;
    const size_t length = size_max(LEAST_STRETCH, STRETCH_PER_SLOT * slots);
    for (size_t i = 0; i < count; i++) {
        memset(out[i].sums, 0, map->blocks * sizeof(double));
        out[i].squares = 0;
        out[i].peak = 0;
        add_tail(map, points + i * map->dim, out + i);
    }
    for (size_t index = 0; index * length < whole; index++) {
        memset(running, 0, slots * width * sizeof *running);
        if (count > 1) {
            add_together(map, points, count, piece_at(whole, length, index), running, out);
        } else {
            add_alone(map, points, piece_at(whole, length, index), running, out);
        }
        for (size_t i = 0; i < count; i++) {
            for (size_t block = 0; block < map->blocks; block++) {
                double sum = 0;
                for (size_t copy = 0; copy < map->copies; copy++) {
                    sum += running[(block * map->copies + copy) * width + i];
                }
                out[i].sums[block] += sum;
            }
        }
    }
}

static size_t next_count(size_t left)
{
    return left < LEAST_TOGETHER ? 1 : size_min(left, LANES);
}

void VECTOR_NAME(hard_block_sums)(const block_map *map, const double *points, size_t count,
                                  double *scratch, block_summary *out)
{
    for (size_t done = 0; done < count; done += next_count(count - done)) {
        sum_points(map, points + done * map->dim, next_count(count - done), scratch, out + done);
    }
}

SPECIALISED void spread_together(const block_map *map, const double *points, size_t count,
                                 const double *radial, const double *table, double *gradients)
{
    const size_t dim = map->dim;
    const uint32_t *slots = map->slots;
    for (size_t j = 0; j + LANES <= dim; j += LANES) {
        size_t at[LANES];
        UNROLL
        for (size_t k = 0; k < LANES; k++) {
            at[k] = (size_t)slots[j + k] * LANES;
        }
        vec rows[LANES];
        wide_gather_square(table, at, rows);
        UNROLL
        for (size_t i = 0; i < LANES; i++) {
            if (i < count) {
                __builtin_prefetch(points + i * dim + ahead_of(j, dim));
                __builtin_prefetch(gradients + i * dim + ahead_of(j, dim), 1);
                const vec x = vec_load(points + i * dim + j);
                vec_store(gradients + i * dim + j, vec_fma(vec_all(radial[i]), x, rows[i]));
            }
        }
    }
}

static void spread_alone(const block_map *map, const double *x, double radial, const double *table,
                         double *gradient)
{
    const size_t dim = map->dim;
    const uint32_t *slots = map->slots;
    for (size_t j = 0; j + LANES <= dim; j += LANES) {
        size_t at[LANES];
        UNROLL
        for (size_t k = 0; k < LANES; k++) {
            at[k] = slots[j + k];
        }
        vec_store(gradient + j, vec_fma(vec_all(radial), vec_load(x + j), wide_gather(table, at)));
    }
}

static void spread_points(const block_map *map, const double *points, size_t count,
                          const double *radial, const double *slopes, double *table,
                          double *gradients)
{
    const size_t width = count > 1 ? LANES : 1;
    double *entry = table;
    for (size_t block = 0; block < map->blocks; block++) {
        for (size_t copy = 0; copy < map->copies; copy++) {
            for (size_t i = 0; i < width; i++) {
                *entry++ = i < count ? slopes[i * map->blocks + block] : 0;
            }
        }
    }
    if (count == 1) {
        spread_alone(map, points, *radial, table, gradients);
    } else {
        spread_together(map, points, count, radial, table, gradients);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t j = map->dim / LANES * LANES; j < map->dim; j++) {
            gradients[i * map->dim + j] =
                radial[i] * points[i * map->dim + j] + table[map->slots[j] * width + i];
        }
    }
}

void VECTOR_NAME(hard_block_spread)(const block_map *map, const double *points, size_t count,
                                    const double *radial, const double *slopes, double *scratch,
                                    double *gradients)
{
    for (size_t done = 0; done < count; done += next_count(count - done)) {
        spread_points(map, points + done * map->dim, next_count(count - done), radial + done,
                      slopes + done * map->blocks, scratch, gradients + done * map->dim);
    }
}
