/* Draws from a density: a point by its weight, plus the kernel's own noise. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/numeric/normal_quantile.h"
#include "src/density/estimate.h"

enum {
    VARIATES_PER_TASK = 1024
};

static const double SECONDS_PER_VARIATE = 8e-9;

typedef struct drawing {
    const frame *space;
    packed points;
    const double *cumulative; /* null for equal weights */
    uint64_t seed;
    kdelb_array out;
    size_t rows_per_task;
} drawing;

/* Turns uniforms into independent variates, with the density exp(-x^2 / 2) or exp(-|x|). */
static void shape_axes(geometry form, double *noise, size_t count)
{
    if (form != GEOMETRY_MANHATTAN) {
        normal_quantiles(noise, count);
        return;
    }
    for (size_t at = 0; at < count; at++) {
        const double centred = 2 * noise[at] - 1;
        noise[at] = copysign(log(fabs(centred)), centred);
    }
}

/* What takes those variates to the kernel's own. They have a uniform direction already. */
static double noise_gain(const frame *space, const double *noise, random_stream *stream)
{
    const kdelb_kernel *kernel = &space->given;
    if (!kernel->family->draw_log_radius) {
        return (kernel->family->geometry == GEOMETRY_MANHATTAN ? 1 : M_SQRT1_2) / kernel->stretch;
    }
    double square = 0;
    for (size_t axis = 0; axis < space->dim; axis++) {
        square += noise[axis] * noise[axis];
    }
    return exp(kernel->family->draw_log_radius(kernel->shape, space->dim, stream)) /
           (kernel->stretch * sqrt(square));
}

/* Replaces the noise by the draw, from the last axis, since the factor is lower triangular. */
static bool place_draw(const drawing *work, random_stream *stream, double *noise)
{
    const frame *space = work->space;
    const size_t dim = space->dim;
    const size_t count = work->points.rows;
    const size_t chosen = work->cumulative ? random_index(stream, work->cumulative, count)
                                           : random_bits(stream) % count;
    const double gain = noise_gain(space, noise, stream);
    bool is_finite = true;
    for (size_t axis = dim; axis-- > 0;) {
        double move = space->is_diagonal ? noise[axis] / space->map[axis].high : 0;
        for (size_t col = 0; !space->is_diagonal && col <= axis; col++) {
            move += space->factor[axis * dim + col] * noise[col];
        }
        noise[axis] = work->points.values[chosen * dim + axis] + gain * move;
        is_finite &= isfinite(noise[axis]) != 0;
    }
    return is_finite && !work->points.exceeds_double;
}

static kdelb_status draw_rows(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const drawing *work = shared;
    const size_t dim = work->space->dim;
    const span rows = piece_at(work->out.rows, work->rows_per_task, task);
    double *draws = NULL;
    random_stream *streams = NULL;
    ALLOCATE(call, draws, rows.count * dim);
    ALLOCATE(call, streams, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        streams[i] = random_start(work->seed, rows.first + i);
        for (size_t axis = 0; axis < dim; axis++) {
            draws[i * dim + axis] = random_uniform(&streams[i]);
        }
    }
    shape_axes(work->space->given.family->geometry, draws, rows.count * dim);
    for (size_t i = 0; i < rows.count; i++) {
        if (!place_draw(work, &streams[i], draws + i * dim)) {
            return FAIL(call, KDELB_ERROR_RANGE, "draw %zu does not fit F64", rows.first + i);
        }
    }
    return store(call, work->out, (row_list){.first = rows.first, .count = rows.count}, 0, dim,
                 draws);
}

static kdelb_status density_draw(scope *call, const kdelb_density *density, uint64_t seed,
                                 kdelb_array out)
{
    REQUIRE(call, density, "density is null");
    const kde_oracle *oracle = &density->oracle;
    const size_t dim = oracle->frame.dim;
    TRY(array_check_double_output(call, "out", &out,
                                  dim == 1 && out.rows == 1 ? out.cols : out.rows, dim,
                                  "draws are F64 or F32"));
    drawing work = {.space = &oracle->frame,
                    .points = density->points,
                    .cumulative = density->cumulative,
                    .seed = seed,
                    .out = out,
                    .rows_per_task = pieces_of(VARIATES_PER_TASK, dim)};
    const double seconds = SECONDS_PER_VARIATE * (double)out.rows * (double)(dim + 3);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = pieces_of(out.rows, work.rows_per_task),
                                     .seconds = seconds,
                                     .shared = &work,
                                     .run = draw_rows});
}

kdelb_status kdelb_density_draw(const kdelb_density *density, uint64_t seed, kdelb_array out)
{
    scope call;
    scope_begin(&call, density ? &density->settings : NULL);
    return scope_end(&call, density_draw(&call, density, seed, out));
}
