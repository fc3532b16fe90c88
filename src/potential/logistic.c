/* A row labelled 1 is stored negated, since ln(1 + exp(z)) - z = ln(1 + exp(-z)). Every term is
 * then positive, and nothing cancels. */
#include "src/potential/formula.h"

#include <cblas.h>

#include "lib/array/check.h"
#include "lib/numeric/rounding.h"
#include "lib/vector/row.h"

enum {
    MOST_SLABS = 64,
    MOST_PARTIAL_SUMS = 1 << 20
};

/* The prior's precision must not overflow. */
static const double LEAST_PRIOR_SD = 1e-150;
static const double SECONDS_PER_TERM = 0.3e-9;
/* Multiply-adds that the Gram matrix may take, about 0.1 s, before a looser bound replaces it. */
static const double MOST_GRAM_WORK = 4e9;

/* The observations are cut into slabs by their number alone. Threads share out the slabs, whose
 * sums are then added in order. */
typedef struct logistic {
    panels design; /* transposed */
    size_t panels_per_slab, slabs;
    double inverse_sd, seconds_per_point;
} logistic;

typedef struct logistic_job {
    const logistic *f;
    point_batch batch;
    double *values, *gradients; /* of each slab in turn */
} logistic_job;

static kdelb_status make_slopes(scope *call, const void *shared, void *workspace)
{
    const logistic_job *work = shared;
    double **slopes = workspace;
    ALLOCATE(call, *slopes,
             size_min(work->batch.count, PANEL_POINTS) * LOGISTIC_CHUNK_PANELS * PANEL);
    return KDELB_OK;
}

static kdelb_status run_slab(scope *call, const void *shared, void *workspace, size_t task)
{
    const logistic_job *work = shared;
    const logistic *f = work->f;
    const size_t dim = work->batch.dim;
    const size_t slab = task % f->slabs;
    const span points = piece_at(work->batch.count, PANEL_POINTS, task / f->slabs);
    const span all = piece_at(pieces_of(f->design.cols, PANEL), f->panels_per_slab, slab);
    const size_t first = slab * work->batch.count + points.first;
    double *values = work->values + first;
    double *gradients = work->gradients ? work->gradients + first * dim : NULL;
    memset(values, 0, points.count * sizeof *values);
    if (gradients) {
        memset(gradients, 0, points.count * dim * sizeof *gradients);
    }
    logistic_chunk_fn *add_chunk = CPU_SELECT(potential_logistic_chunk);
    for (size_t done = 0; done < all.count; done += LOGISTIC_CHUNK_PANELS) {
        const span chunk = {all.first + done, size_min(LOGISTIC_CHUNK_PANELS, all.count - done)};
        add_chunk(&f->design, chunk, work->batch.points + points.first * dim, points.count,
                  *(double **)workspace, values, gradients);
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static void set_prior(const logistic *f, point_batch batch)
{
    for (size_t i = 0; i < batch.count; i++) {
        double squares = 0;
        for (size_t at = i * batch.dim; at < (i + 1) * batch.dim; at++) {
            const double scaled = batch.points[at] * f->inverse_sd;
            squares += scaled * scaled;
        }
        batch.values[i] = squares / 2;
    }
    for (size_t at = 0; batch.gradients && at < batch.count * batch.dim; at++) {
        batch.gradients[at] = batch.points[at] * f->inverse_sd * f->inverse_sd;
    }
}

static void add_slabs(double *restrict totals, const double *parts, size_t count, size_t slabs)
{
    for (size_t slab = 0; slab < slabs; slab++) {
        for (size_t i = 0; i < count; i++) {
            totals[i] += parts[slab * count + i];
        }
    }
}

static kdelb_status evaluate(scope *call, const void *state, point_batch batch)
{
    const logistic *f = state;
    const size_t sums_per_point = f->slabs * (batch.gradients ? batch.dim + 1 : 1);
    const size_t wave =
        size_min(batch.count,
                 pieces_of(MOST_PARTIAL_SUMS, (sums_per_point + 1) * PANEL_POINTS) * PANEL_POINTS);
    logistic_job work = {.f = f};
    ALLOCATE(call, work.values, wave * sums_per_point);
    work.gradients = batch.gradients ? work.values + wave * f->slabs : NULL;
    for (size_t index = 0; index * wave < batch.count; index++) {
        work.batch = batch_part(batch, piece_at(batch.count, wave, index));
        const size_t count = work.batch.count;
        TRY(parallel_for(call, &(job){.tasks = f->slabs * pieces_of(count, PANEL_POINTS),
                                      .seconds = f->seconds_per_point * (double)count,
                                      .shared = &work,
                                      .set_up = make_slopes,
                                      .workspace_size = sizeof(double *),
                                      .run = run_slab}));
        set_prior(f, work.batch);
        add_slabs(work.batch.values, work.values, count, f->slabs);
        if (batch.gradients) {
            add_slabs(work.batch.gradients, work.gradients, count * batch.dim, f->slabs);
        }
    }
    return KDELB_OK;
}

/* The greatest eigenvalue of the smaller of the design's two Gram matrices. */
static kdelb_status squared_spectral_norm(scope *call, const double *design, size_t rows,
                                          size_t dim, double *out)
{
    const size_t order = size_min(rows, dim);
    double *gram = NULL;
    ALLOCATE(call, gram, order * order);
    cblas_dsyrk(CblasRowMajor, CblasLower, rows < dim ? CblasNoTrans : CblasTrans, (int)order,
                (int)size_max(rows, dim), 1, design, (int)dim, 0, gram, (int)order);
    for (size_t row = 0; row < order; row++) {
        for (size_t col = 0; col < row; col++) {
            gram[col * order + row] = gram[row * order + col];
        }
    }
    return potential_greatest_eigenvalue(call, gram, order, out);
}

/* A term's first derivative in z is at most 1, and its second at most 1/4. */
static kdelb_status find_constants(scope *call, const logistic *f, const double *design,
                                   target *known)
{
    const size_t rows = f->design.cols;
    const size_t dim = known->dim;
    double squares = 0;
    double norms = 0;
    for (size_t row = 0; row < rows; row++) {
        const double *entries = design + row * dim;
        const double square = row_dot(entries, entries, dim);
        squares += square * BOUND_SLACK;
        norms += sqrt(square) * BOUND_SLACK;
    }
    const double gram_work = (double)rows * (double)dim * (double)size_min(rows, dim);
    if (rows > 0 && rows <= INT32_MAX && isfinite(squares) && gram_work <= MOST_GRAM_WORK) {
        double spectral = 0;
        TRY(squared_spectral_norm(call, design, rows, dim, &spectral));
        squares = lesser(squares, spectral);
    }
    const double smoothness = squares / 4 + f->inverse_sd * f->inverse_sd;
    known->smoothness = isfinite(smoothness) ? smoothness : 0;
    known->lipschitz = f->inverse_sd == 0 && isfinite(norms) ? norms : 0;
    return KDELB_OK;
}

static kdelb_status take_data(scope *call, kdelb_array design, kdelb_array labels, logistic *f,
                              target *known)
{
    const double *entries = NULL;
    const double *classes = NULL;
    TRY(potential_read(call, "design", design, &entries));
    TRY(potential_read(call, "labels", labels, &classes));
    panels_fill_transposed(&f->design, entries);
    for (size_t row = 0; row < design.rows; row++) {
        REQUIRE(call, classes[row] == 0 || classes[row] == 1,
                "labels is %.17g at row %zu, but a label is 0 or 1", classes[row], row);
        for (size_t axis = 0; classes[row] == 1 && axis < design.cols; axis++) {
            *panel_entry(&f->design, axis, row) *= -1;
        }
    }
    return find_constants(call, f, entries, known);
}

static kdelb_status logistic_new(scope *call, kdelb_array design, kdelb_array labels,
                                 double prior_sd, kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    TRY(array_check(call, "design", design));
    TRY(potential_check_dim(call, "design", design.cols));
    TRY(array_check_shape(call, "labels", &labels, design.rows, 1));
    REQUIRE(call, prior_sd >= LEAST_PRIOR_SD,
            "prior_sd is %g, but it must be at least %g, or infinite for a flat prior", prior_sd,
            LEAST_PRIOR_SD);

    logistic *f = NULL;
    ALLOCATE(call, f, 1);
    TRY(panels_allocate(call, design.cols, design.rows, &f->design));
    const size_t count = pieces_of(design.rows, PANEL);
    f->panels_per_slab =
        pieces_of(count, MOST_SLABS * LOGISTIC_CHUNK_PANELS) * LOGISTIC_CHUNK_PANELS;
    f->slabs = count ? pieces_of(count, f->panels_per_slab) : 0;
    f->inverse_sd = 1 / prior_sd;
    f->seconds_per_point = (double)design.rows *
                           (SECONDS_PER_TERM + 2 * SECONDS_PER_PANEL_ENTRY * (double)design.cols);
    kdelb_potential contents = {.f = {evaluate, f, f->seconds_per_point, true},
                                .known = {.dim = design.cols}};
    const size_t mark = memory_mark(call);
    TRY(take_data(call, design, labels, f, &contents.known));
    memory_release(call, mark);
    return potential_finish(call, &contents, NULL, out);
}

kdelb_status kdelb_potential_logistic(kdelb_array design, kdelb_array labels, double prior_sd,
                                      kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, logistic_new(&call, design, labels, prior_sd, out));
}
