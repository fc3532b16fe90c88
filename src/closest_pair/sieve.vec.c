#define VECTOR_SINGLE
#include "src/closest_pair/sieve.h"

#include "lib/numeric/rounding.h"
#include "lib/vector/wide.h"

typedef float narrow __attribute__((vector_size(VECTOR_BYTES / 2)));

SPECIALISED void store_narrowed(float *to, wide values)
{
    const narrow rounded = __builtin_convertvector(values, narrow);
    memcpy(to, &rounded, sizeof rounded);
}

/* Each strip of the panel is one row of STRIP numbers per axis. */
static void set_panel(sieve *self, const double *points)
{
    const size_t dim = self->dim;
    const size_t count = self->panel_count;
    const size_t padded = pieces_of(count, STRIP) * STRIP;
    for (size_t first = 0; first < padded; first += WIDE_LANES) {
        size_t starts[WIDE_LANES];
        for (size_t lane = 0; lane < WIDE_LANES; lane++) {
            starts[lane] = size_min(first + lane, count - 1) * dim;
        }
        float *to = self->panel + first / STRIP * STRIP * dim + first % STRIP;
        wide norms = {0};
        for (size_t axis = 0; axis < dim; axis++) {
            const wide offsets =
                (wide_gather(points + axis, starts) - self->centre[axis]) * self->scale;
            store_narrowed(to + axis * STRIP, offsets);
            norms += offsets * offsets;
        }
        store_narrowed(self->panel_norms + first, norms * self->norm_share);
    }
    for (size_t lane = count; lane < padded; lane++) {
        self->panel_norms[lane] = INFINITY;
    }
}

SPECIALISED double lanes_total(wide values)
{
    double total = 0;
    UNROLL
    for (size_t lane = 0; lane < WIDE_LANES / 2; lane++) {
        total += values[lane] + values[WIDE_LANES / 2 + lane];
    }
    return total;
}

SPECIALISED wide positive_part(wide values)
{
    return (wide)((__typeof__(values > 0))values & (values > 0));
}

SPECIALISED double gap_to_box(const sieve *self, const double *point, size_t dim)
{
    wide gaps = {0};
    size_t axis = 0;
    for (; axis + WIDE_LANES <= dim; axis += WIDE_LANES) {
        const wide at = wide_load(point + axis);
        const wide gap = positive_part(wide_load(self->least + axis) - at) +
                         positive_part(at - wide_load(self->greatest + axis));
        gaps += gap * gap;
    }
    double total = axis > 0 ? lanes_total(gaps) : 0;
    for (; axis < dim; axis++) {
        const double gap =
            point[axis] - lesser(greater(point[axis], self->least[axis]), self->greatest[axis]);
        total += gap * gap;
    }
    return total;
}

/* Returns the squared norm. */
SPECIALISED double set_row(const sieve *self, const double *point, size_t dim, float *to)
{
    wide norms = {0};
    size_t axis = 0;
    for (; axis + WIDE_LANES <= dim; axis += WIDE_LANES) {
        const wide offsets =
            (wide_load(self->centre + axis) - wide_load(point + axis)) * self->scale;
        store_narrowed(to + axis, offsets);
        norms += offsets * offsets;
    }
    double norm = axis > 0 ? lanes_total(norms) : 0;
    for (; axis < dim; axis++) {
        const double offset = (self->centre[axis] - point[axis]) * self->scale;
        to[axis] = (float)offset;
        norm += offset * offset;
    }
    return norm;
}

SPECIALISED void set_rows_of(sieve *self, const double *points, size_t count, size_t dim,
                             double reach)
{
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        self->row_numbers[kept] = (uint32_t)row;
        kept += gap_to_box(self, points + row * dim, dim) <= reach;
    }
    for (size_t row = 0; row < kept; row++) {
        self->row_norms[row] =
            self->norm_share *
            set_row(self, points + self->row_numbers[row] * dim, dim, self->rows + row * dim);
    }
    self->row_count = kept;
}

static void set_rows(sieve *self, const double *points, size_t count, double reach)
{
    if (self->dim == 2) {
        set_rows_of(self, points, count, 2, reach);
    } else if (self->dim == 3) {
        set_rows_of(self, points, count, 3, reach);
    } else {
        set_rows_of(self, points, count, self->dim, reach);
    }
    self->next_lane = 0;
    self->next_row = 0;
    self->has_scouted = false;
}

/* Lists the pairs that pass their thresholds by as much as `margin`. */
static void list_hits(sieve *self, const float *totals, size_t rows, float margin)
{
    const size_t lanes = size_min(STRIP, self->panel_count - self->next_lane);
    self->hit_count = 0;
    for (size_t row = 0; row < rows; row++) {
        const float threshold = self->thresholds[self->next_row + row];
        for (size_t first = 0; first < lanes; first += LANES) {
            const vec margins = vec_load(totals + row * STRIP + first) - threshold;
            for (size_t lane = 0; vec_any(margins <= margin) && lane < LANES; lane++) {
                self->hits[self->hit_count].lane = (uint16_t)(self->next_lane + first + lane);
                self->hits[self->hit_count].row = (uint16_t)(self->next_row + row);
                self->hit_count += margins[lane] <= margin;
            }
        }
    }
}

SPECIALISED bool sift_group(sieve *self, size_t rows)
{
    const size_t dim = self->dim;
    const float *strip = self->panel + self->next_lane * dim;
    const float *group = self->rows + self->next_row * dim;
    vec totals[SIEVE_GROUP][STRIP_VECTORS];
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        FOR_STRIP (v) {
            totals[row][v] = vec_load(self->panel_norms + self->next_lane + v * LANES);
        }
    }
    for (size_t axis = 0; axis < dim; axis++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            FOR_STRIP (v) {
                totals[row][v] =
                    vec_fma(vec_all(group[row * dim + axis]),
                            vec_load(strip + axis * STRIP + v * LANES), totals[row][v]);
            }
        }
    }
    vec margin = vec_all(INFINITY);
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        vec least = totals[row][0];
        FOR_STRIP (v) {
            least = v > 0 ? vec_min(least, totals[row][v]) : least;
        }
        margin = vec_min(margin, least - self->thresholds[self->next_row + row]);
    }
    const bool has_hits = vec_any(margin <= 0);
    const bool scouts = has_hits && !self->has_scouted;
    if (has_hits) {
        float spilled[SIEVE_GROUP * STRIP];
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            FOR_STRIP (v) {
                vec_store(spilled + row * STRIP + v * LANES, totals[row][v]);
            }
        }
        list_hits(self, spilled, rows, scouts ? vec_least(margin) : 0);
    }
    self->has_scouted = scouts;
    self->next_row += scouts ? 0 : rows;
    return has_hits;
}

static bool sift(sieve *self)
{
    for (; self->next_lane < self->panel_count; self->next_lane += STRIP) {
        while (self->next_row < self->row_count) {
            const size_t left = self->row_count - self->next_row;
            if (left >= SIEVE_GROUP ? sift_group(self, SIEVE_GROUP)
                : left >= 2         ? sift_group(self, 2)
                                    : sift_group(self, 1)) {
                return true;
            }
        }
        self->next_row = 0;
    }
    return false;
}

const sieve_routines VECTOR_NAME(closest_sieve) = {set_panel, set_rows, sift};
