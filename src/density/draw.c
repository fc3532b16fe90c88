/* Draws from a density: a point by its weight, plus the kernel's own noise. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "src/density/estimate.h"

enum {
    DRAWS_PER_TASK = 512
};

static const double SECONDS_PER_VARIATE = 30e-9;

typedef struct drawing {
    const frame *space;
    packed points;
    const double *cumulative; /* null for equal weights */
    uint64_t seed;
    kdelb_array out;
} drawing;

/* A uniform direction in the kernel's own norm, at the family's random radius. */
static void draw_whitened(const frame *space, random_stream *stream, double *noise)
{
    const kdelb_kernel *kernel = &space->given;
    const bool is_manhattan = kernel->family->geometry == GEOMETRY_MANHATTAN;
    double size = 0;
    for (size_t axis = 0; axis < space->dim; axis++) {
        if (is_manhattan) {
            const double uniform = 2 * random_uniform(stream) - 1;
            noise[axis] = copysign(log(fabs(uniform)), uniform);
        } else {
            noise[axis] = random_normal(stream);
        }
        size += is_manhattan ? fabs(noise[axis]) : noise[axis] * noise[axis];
    }
    const double radius = exp(kernel->family->draw_log_radius(kernel->shape, space->dim, stream));
    const double gain = radius / kernel->stretch / (is_manhattan ? size : sqrt(size));
    for (size_t axis = 0; axis < space->dim; axis++) {
        noise[axis] *= gain;
    }
}

static kdelb_status draw_rows(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const drawing *work = shared;
    const frame *space = work->space;
    const size_t dim = space->dim;
    const size_t count = work->points.rows;
    const span rows = piece_at(work->out.rows, DRAWS_PER_TASK, task);
    double *noise = NULL;
    ALLOCATE(call, noise, 2 * dim);
    double *draw = noise + dim;
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        random_stream stream = random_start(work->seed, row);
        const size_t chosen = work->cumulative ? random_index(&stream, work->cumulative, count)
                                               : random_bits(&stream) % count;
        draw_whitened(space, &stream, noise);
        for (size_t axis = 0; axis < dim; axis++) {
            double move = space->is_diagonal ? noise[axis] / space->map[axis].high : 0;
            for (size_t col = 0; !space->is_diagonal && col <= axis; col++) {
                move += space->factor[axis * dim + col] * noise[col];
            }
            draw[axis] = work->points.values[chosen * dim + axis] + move;
            if (!isfinite(draw[axis]) || work->points.exceeds_double) {
                return FAIL(call, KDELB_ERROR_RANGE, "draw %zu does not fit F64", row);
            }
        }
        TRY(store(call, work->out, (row_list){.first = row, .count = 1}, 0, dim, draw));
    }
    return KDELB_OK;
}

static kdelb_status density_draw(scope *call, const kdelb_density *density, uint64_t seed,
                                 kdelb_array out)
{
    REQUIRE(call, density, "density is null");
    const kde_oracle *oracle = &density->oracle;
    const size_t dim = oracle->frame.dim;
    TRY(array_check_output(call, "out", &out, dim == 1 && out.rows == 1 ? out.cols : out.rows,
                           dim));
    if (!element_is_hardware_float(out.type)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "out is %s, but draws are F64 or F32",
                    element_type_name(out.type));
    }
    drawing work = {.space = &oracle->frame,
                    .points = density->points,
                    .cumulative = density->cumulative,
                    .seed = seed,
                    .out = out};
    const double seconds = SECONDS_PER_VARIATE * (double)out.rows * (double)(dim + 3);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = pieces_of(out.rows, DRAWS_PER_TASK),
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
