/* The handle, the caller's own potential, and what the constructors share. */
#include "src/potential/formula.h"

#include <lapacke.h>

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/pack.h"
#include "lib/call/sized.h"
#include "lib/numeric/rounding.h"
#include "lib/vector/row.h"

kdelb_status potential_finish(scope *call, const kdelb_potential *contents, const counted *kept,
                              kdelb_potential **out)
{
    kdelb_potential *potential = NULL;
    ALLOCATE(call, potential, 1);
    potential->f = contents->f;
    potential->known = contents->known;
    potential->is_restricted = contents->is_restricted;
    potential->face_normals = contents->face_normals;
    counted_begin(&potential->life, call, kept);
    *out = potential;
    return KDELB_OK;
}

kdelb_status potential_check_dim(scope *call, const char *name, size_t dim)
{
    REQUIRE(call, dim > 0, "%s gives no dimensions, but a potential needs at least one", name);
    if (dim > MOST_POTENTIAL_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "%s asks for %zu dimensions, past the limit of %d",
                    name, dim, MOST_POTENTIAL_DIMENSIONS);
    }
    return KDELB_OK;
}

kdelb_status potential_read(scope *call, const char *name, kdelb_array array, const double **out)
{
    const size_t count = array.rows * array.cols;
    *out = array.data;
    if (!potential_reads_in_place(array)) {
        double *copy = NULL;
        ALLOCATE(call, copy, count);
        TRY(array_convert(call, array, name, kdelb_f64(copy, array.rows, array.cols)));
        *out = copy;
    }
    if (row_is_finite(*out, count)) {
        return KDELB_OK;
    }
    /* Packing also finds each column's range, so it is kept for naming the bad element. */
    packed unused;
    return pack(call, name, kdelb_f64(*out, array.rows, array.cols), &unused);
}

/* Past this order, LAPACK's eigenvalues take longer than a constructor should. */
enum {
    MOST_ORDER_FOR_EIGENVALUES = 512
};

kdelb_status potential_greatest_eigenvalue(scope *call, double *matrix, size_t order, double *out)
{
    double row_norm = 0;
    for (size_t row = 0; row < order; row++) {
        double sum = 0;
        for (size_t col = 0; col < order; col++) {
            sum += fabs(matrix[row * order + col]);
        }
        row_norm = greater(row_norm, sum);
    }
    *out = row_norm * BOUND_SLACK;
    if (order > MOST_ORDER_FOR_EIGENVALUES || !isfinite(*out)) {
        return KDELB_OK;
    }
    const lapack_int size = (lapack_int)order;
    double *eigenvalues = NULL;
    ALLOCATE(call, eigenvalues, 4 * order);
    if (LAPACKE_dsyev_work(LAPACK_COL_MAJOR, 'N', 'U', size, matrix, size, eigenvalues,
                           eigenvalues + order, 3 * size) == 0) {
        *out = eigenvalues[order - 1] * BOUND_SLACK;
    }
    memory_free(call, eigenvalues);
    return KDELB_OK;
}

typedef struct callback {
    kdelb_potential_fn function;
    void *user;
} callback;

static kdelb_status call_back(scope *call, const void *state, point_batch batch)
{
    const callback *f = state;
    TRY(scope_poll(call));
    const int code =
        f->function(f->user, batch.count, batch.dim, batch.points, batch.values, batch.gradients);
    if (code != 0) {
        return FAIL(call, KDELB_ERROR_CALLBACK, "the potential's callback returned %d", code);
    }
    return KDELB_OK;
}

static kdelb_status potential_new(scope *call, size_t dim, callback given,
                                  const kdelb_potential_options *given_options,
                                  kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, given.function, "fn is null");
    TRY(potential_check_dim(call, "dim", dim));
    kdelb_potential_options options;
    TRY(sized_read(call, given_options, SIZE_THROUGH(kdelb_potential_options, reserved), &options,
                   sizeof options));
    REQUIRE(call, isfinite(options.smoothness) && options.smoothness >= 0,
            "options->smoothness is %g, but it must be finite and not negative",
            options.smoothness);
    REQUIRE(call, isfinite(options.lipschitz) && options.lipschitz >= 0,
            "options->lipschitz is %g, but it must be finite and not negative", options.lipschitz);
    REQUIRE(call, options.reserved == 0, "options->reserved is not zero");
    callback *state = NULL;
    ALLOCATE(call, state, 1);
    *state = given;
    const kdelb_potential contents = {.f = {.evaluate = call_back, .state = state},
                                      .known = {.dim = dim,
                                                .smoothness = options.smoothness,
                                                .lipschitz = options.lipschitz,
                                                .values_only = options.values_only != 0}};
    return potential_finish(call, &contents, NULL, out);
}

kdelb_status kdelb_potential_new(size_t dim, kdelb_potential_fn fn, void *user,
                                 const kdelb_potential_options *options, kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, potential_new(&call, dim, (callback){fn, user}, options, out));
}

void kdelb_potential_free(kdelb_potential *potential)
{
    if (potential) {
        counted_release(&potential->life);
    }
}

size_t kdelb_potential_dim(const kdelb_potential *potential)
{
    return potential ? potential->known.dim : 0;
}

static kdelb_status potential_constants(scope *call, const kdelb_potential *potential,
                                        double *smoothness, double *lipschitz)
{
    REQUIRE(call, potential, "potential is null");
    if (smoothness) {
        *smoothness = potential->known.smoothness;
    }
    if (lipschitz) {
        *lipschitz = potential->known.lipschitz;
    }
    return KDELB_OK;
}

kdelb_status kdelb_potential_constants(const kdelb_potential *potential, double *smoothness,
                                       double *lipschitz)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, potential_constants(&call, potential, smoothness, lipschitz));
}
