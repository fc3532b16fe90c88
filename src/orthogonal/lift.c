/* Theorem B.6: integer orthogonal vectors as closest pair. */
#include <stdlib.h>

#include "lib/array/check.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "src/closest_pair/match.h"
#include "src/orthogonal/encoder.h"

enum {
    MOST_LIFTED_COLUMNS = 1024,
    /* Then the products of two coordinates fit I64. */
    NARROW_COORDINATE_BITS = 31
};

/* One of the two sets. `sign` is that of its lifted rows. */
typedef struct side {
    const char *name;
    kdelb_array points;
    int sign;
} side;

static kdelb_status check_sides(scope *call, kdelb_array x, kdelb_array y)
{
    TRY(points_check(call, "x", x, 0));
    TRY(points_check(call, "y", y, x.rows > 0 ? x.cols : 0));
    if (x.cols > MOST_LIFTED_COLUMNS || y.cols > MOST_LIFTED_COLUMNS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "x and y have %zu and %zu columns, past the limit of %d", x.cols, y.cols,
                    MOST_LIFTED_COLUMNS);
    }
    return KDELB_OK;
}

/* `numbers` has room for a point and a product. */
static kdelb_status lift_row(scope *call, side from, size_t row, interval *numbers,
                             const char *name, kdelb_array out, size_t out_row)
{
    const size_t dim = from.points.cols;
    interval *product = &numbers[dim];
    for (size_t col = 0; col < dim; col++) {
        TRY(integer_read(call, from.name, from.points, row, col, &numbers[col]));
    }
    for (size_t at = 0; at < dim * dim; at++) {
        interval_multiply(product, &numbers[at / dim], &numbers[at % dim]);
        mpz_mul_si(integer_of(product), integer_of(product), from.sign);
        TRY(integer_write(call, name, out, out_row, at, product));
    }
    return scope_poll(call);
}

static bool lift_quickly(side from, span rows, kdelb_array out)
{
    const size_t dim = from.points.cols;
    double values[OV_QUICK_VALUES];
    double products[OV_QUICK_VALUES];
    if (dim * dim > OV_QUICK_VALUES ||
        !ov_read_quickly(from.points, rows, -0x1p25, 0x1p25, values)) {
        return false;
    }
    for (size_t at = 0; at < dim * dim; at++) {
        const double *left = values + at / dim;
        const double *right = values + at % dim;
        /* Adding zero leaves no negative zero. */
        for (size_t row = 0; row < rows.count; row++) {
            products[row * dim * dim + at] = from.sign * left[row * dim] * right[row * dim] + 0.0;
        }
    }
    return ov_write_quickly(products, out, rows, dim * dim);
}

static kdelb_status lift_side(scope *call, side from, const char *name, kdelb_array out)
{
    interval *numbers = NULL;
    TRY(intervals_new(call, from.points.cols + 1, EXACT, &numbers));
    const size_t step = size_max(OV_QUICK_VALUES / size_max(out.cols, 1), 1);
    for (size_t piece = 0; piece < pieces_of(out.rows, step); piece++) {
        const span rows = piece_at(out.rows, step, piece);
        const bool is_done = lift_quickly(from, rows, out);
        for (size_t row = rows.first; !is_done && row < rows.first + rows.count; row++) {
            TRY(lift_row(call, from, row, numbers, name, out, row));
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status lift(scope *call, kdelb_array x, kdelb_array y, kdelb_array left,
                         kdelb_array right)
{
    TRY(check_sides(call, x, y));
    TRY(ov_check_output(call, "left", &left, x.rows, x.cols * x.cols, x, y));
    TRY(ov_check_output(call, "right", &right, y.rows, y.cols * y.cols, x, y));
    TRY(array_check_apart(call, "right", right, "left", left));
    TRY(lift_side(call, (side){"x", x, 1}, "left", left));
    return lift_side(call, (side){"y", y, -1}, "right", right);
}

typedef struct ranked_row {
    interval *norm; /* squared, of the lifted row */
    size_t row;
} ranked_row;

/* Lifted rows in order of norm, and then of row. */
typedef struct grouped {
    kdelb_array lifted;
    ranked_row *ranks;
} grouped;

static int compare_ranks(const void *left, const void *right)
{
    const ranked_row *a = left;
    const ranked_row *b = right;
    const int by_norm = mpq_cmp(a->norm->ratio, b->norm->ratio);
    return by_norm ? by_norm : (a->row > b->row) - (a->row < b->row);
}

static kdelb_status group_side(scope *call, side from, grouped *out)
{
    const size_t rows = from.points.rows;
    const size_t dim = from.points.cols;
    interval *numbers = NULL;
    interval *norms = NULL;
    TRY(intervals_new(call, dim + 1, EXACT, &numbers));
    TRY(intervals_new(call, rows, EXACT, &norms));
    ALLOCATE(call, out->ranks, rows);
    kdelb_type type = KDELB_I64;
    for (size_t row = 0; row < rows; row++) {
        for (size_t col = 0; col < dim; col++) {
            TRY(integer_read(call, from.name, from.points, row, col, numbers));
            type =
                mpz_sizeinbase(integer_of(numbers), 2) > NARROW_COORDINATE_BITS ? KDELB_MPQ : type;
            mpz_addmul(integer_of(&norms[row]), integer_of(numbers), integer_of(numbers));
        }
        mpz_pow_ui(integer_of(&norms[row]), integer_of(&norms[row]), 2);
        out->ranks[row] = (ranked_row){&norms[row], row};
        TRY(scope_poll(call));
    }
    qsort(out->ranks, rows, sizeof *out->ranks, compare_ranks);
    TRY(array_allocate(call, type, rows, dim * dim, 0, &out->lifted));
    for (size_t rank = 0; rank < rows; rank++) {
        TRY(lift_row(call, from, out->ranks[rank].row, numbers, "the lifting", out->lifted, rank));
    }
    return KDELB_OK;
}

/* The rows of equal norm that start at `first`. */
static kdelb_array group_at(const grouped *set, size_t first)
{
    size_t end = first + 1;
    while (end < set->lifted.rows &&
           mpq_equal(set->ranks[end].norm->ratio, set->ranks[first].norm->ratio)) {
        end++;
    }
    return kdelb_view(set->lifted.type, element_at(set->lifted, first, 0), end - first,
                      set->lifted.cols);
}

/* Leaves `least` alone if no pair is orthogonal. */
static kdelb_status find(scope *call, kdelb_array x, kdelb_array y, match *least)
{
    TRY(check_sides(call, x, y));
    grouped left = {0};
    grouped right = {0};
    interval *excess = NULL;
    TRY(group_side(call, (side){"x", x, 1}, &left));
    TRY(group_side(call, (side){"y", y, -1}, &right));
    TRY(intervals_new(call, 1, EXACT, &excess));
    kdelb_array us;
    kdelb_array vs;
    for (size_t a = 0; a < x.rows; a += us.rows) {
        us = group_at(&left, a);
        for (size_t b = 0; b < y.rows; b += vs.rows) {
            vs = group_at(&right, b);
            const size_t mark = memory_mark(call);
            match closest;
            TRY(closest_euclidean(call, us, vs, &closest, excess));
            memory_release(call, mark);
            interval_subtract(excess, excess, left.ranks[a].norm);
            interval_subtract(excess, excess, right.ranks[b].norm);
            const match pair = {left.ranks[a + closest.i].row, right.ranks[b + closest.j].row};
            if (interval_is_zero(excess) && match_precedes(pair, *least)) {
                *least = pair;
            }
        }
    }
    return KDELB_OK;
}

kdelb_status kdelb_ov_lift(const kdelb_context *context, kdelb_array x, kdelb_array y,
                           kdelb_array left, kdelb_array right)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, lift(&call, x, y, left, right));
}

static kdelb_status report_found(scope *call, kdelb_array x, kdelb_array y, int32_t *found,
                                 size_t *i, size_t *j)
{
    REQUIRE(call, found, "found is null");
    match least = {SIZE_MAX, SIZE_MAX};
    TRY(find(call, x, y, &least));
    *found = least.i != SIZE_MAX;
    if (*found) {
        match_report(least, i, j);
    }
    return KDELB_OK;
}

kdelb_status kdelb_ov_find(const kdelb_context *context, kdelb_array x, kdelb_array y,
                           int32_t *found, size_t *i, size_t *j)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, report_found(&call, x, y, found, i, j));
}
