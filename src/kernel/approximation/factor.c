/* Low-rank factors of the kernel matrix: an expansion's terms, written out for every point. */
#include "lib/array/check.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "src/kernel/approximation/expansion.h"

static const double SECONDS_PER_ENTRY = 2e-9;

typedef struct factor_job {
    const expansion *form;
    const monomial *monomials;
    bool are_sources;
    const packed *points;
    double *out;
} factor_job;

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    return point_block_new(call, ((const factor_job *)shared)->form, workspace);
}

static kdelb_status fill_block(scope *call, const void *shared, void *workspace, size_t task)
{
    const factor_job *work = shared;
    const point_block *block = workspace;
    const monomial *monomials = work->monomials;
    const size_t terms = work->form->terms;
    const span rows = piece_at(work->points->rows, block->size, task);
    const expansion_loops *loops = CPU_SELECT(expansion_loops);
    loops->stage(work->form, work->are_sources, work->points->values,
                 (row_list){.first = rows.first, .count = rows.count}, block);
    for (size_t i = 0; i < rows.count; i++) {
        double *row = work->out + (rows.first + i) * terms;
        row[0] = work->are_sources ? 1 : block->factors[i];
        for (size_t term = 1; term < terms; term++) {
            row[term] = row[monomials[term].parent] *
                        block->variables[monomials[term].variable * block->size + i];
        }
        for (size_t term = 0; work->are_sources && term < terms; term++) {
            row[term] *= monomials[term].multinomial *
                         block->factors[monomials[term].degree * block->size + i];
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status fill_factor(scope *call, const factor_job *work)
{
    const size_t block_size = BLOCK_VECTORS * CPU_SELECT(expansion_loops)->lanes;
    const double entries = (double)work->points->rows * (double)work->form->terms;
    return parallel_for(call, &(job){.tasks = pieces_of(work->points->rows, block_size),
                                     .seconds = SECONDS_PER_ENTRY * entries,
                                     .shared = work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(point_block),
                                     .run = fill_block});
}

/* The factors outlive the call, but count against its limit. */
static kdelb_status make_factors(scope *call, size_t left_rows, size_t right_rows, size_t rank,
                                 kdelb_array *left, kdelb_array *right)
{
    const size_t bytes = size_product(left_rows + right_rows, rank * sizeof(double));
    if (bytes > memory_available(call)) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "factors of rank %zu need %zu bytes, past the call's memory limit", rank,
                    bytes);
    }
    kdelb_status status = kdelb_array_new(KDELB_F64, left_rows, rank, 0, left);
    if (status == KDELB_OK) {
        status = kdelb_array_new(KDELB_F64, right_rows, rank, 0, right);
    }
    return status == KDELB_OK
               ? status
               : FAIL(call, status, "there is no room for factors of rank %zu", rank);
}

static kdelb_status kernel_factor(scope *call, const kdelb_kernel *kernel, kdelb_array x,
                                  kdelb_array y, double eps, kdelb_array *left, kdelb_array *right)
{
    REQUIRE(call, kernel, "kernel is null");
    REQUIRE(call, isfinite(eps) && eps > 0, "eps is %g, but it must be finite and positive", eps);
    TRY(points_check(call, "x", x, 0));
    TRY(points_check(call, "y", y, x.rows > 0 ? x.cols : 0));
    TRY(expansion_admit(call, kernel));
    frame space;
    point_set sources;
    point_set targets;
    TRY(frame_new(call, kernel, kdelb_none(), "y", y, &space, &sources));
    TRY(frame_place(call, &space, "x", x, &targets));
    if (x.rows == 0 || y.rows == 0) {
        return make_factors(call, x.rows, y.rows, 0, left, right);
    }
    if (sources.is_wild || targets.is_wild) {
        return FAIL(call, KDELB_ERROR_RANGE,
                    "%s has a coordinate beyond the range of the polynomial method",
                    sources.is_wild ? "y" : "x");
    }
    const pairing pairs = pairing_of(&space, &sources, &targets);
    expansion_request request = {.pairs = &pairs,
                                 .profile = &space.kernel,
                                 .error = eps,
                                 .counts_rounded_points = true,
                                 .is_sum_flat = true};
    TRY(extent_measure(call, &pairs, SIZE_MAX, &request.where));
    expansion form;
    const monomial *monomials = NULL;
    TRY(expansion_new(call, &request, &form));
    TRY(expansion_monomials(call, &form, &monomials));
    TRY(make_factors(call, x.rows, y.rows, form.terms, left, right));
    scope_expect(call, SECONDS_PER_ENTRY * (double)(x.rows + y.rows) * (double)form.terms);
    TRY(fill_factor(call, &(factor_job){&form, monomials, false, &targets.working, left->data}));
    return fill_factor(call, &(factor_job){&form, monomials, true, &sources.working, right->data});
}

static kdelb_status factor_or_nothing(scope *call, const kdelb_kernel *kernel, kdelb_array x,
                                      kdelb_array y, double eps, kdelb_array *left,
                                      kdelb_array *right)
{
    kdelb_array *const outputs[] = {left, right};
    for (size_t i = 0; i < 2; i++) {
        if (outputs[i]) {
            *outputs[i] = kdelb_none();
        }
    }
    REQUIRE(call, left && right, "%s is null", left ? "right" : "left");
    REQUIRE(call, left != right, "left and right are the same output");
    const kdelb_status status = kernel_factor(call, kernel, x, y, eps, left, right);
    for (size_t i = 0; status != KDELB_OK && i < 2; i++) {
        kdelb_array_free(*outputs[i]);
        *outputs[i] = kdelb_none();
    }
    return status;
}

kdelb_status kdelb_kernel_factor(const kdelb_context *context, const kdelb_kernel *kernel,
                                 kdelb_array x, kdelb_array y, double eps, kdelb_array *left,
                                 kdelb_array *right)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, factor_or_nothing(&call, kernel, x, y, eps, left, right));
}
