#include "src/hard/base.h"

#include "lib/numeric/rounding.h"
#include "lib/vector/row.h"

/* The envelope of max(|x| - M, 0) is Huber's function of the excess. */
static double wall(const chain *f, double radius)
{
    const double excess = radius - f->radius;
    return excess <= 0             ? 0
           : excess < f->smoothing ? excess * excess / (2 * f->smoothing)
                                   : excess - f->smoothing / 2;
}

static double wall_slope(const chain *f, double radius)
{
    const double excess = radius - f->radius;
    return excess <= 0 ? 0 : excess < f->smoothing ? excess / f->smoothing : 1;
}

/* How far the radius's log density lies below its value at the mode. */
static double drop(const base_law *law, double radius)
{
    const chain *f = &law->shape.whole;
    const double step = radius - law->mode;
    return wall(f, radius) - wall(f, law->mode) +
           (law->shape.has_quadratic ? step * (radius + law->mode) / 2 : 0) -
           ((double)law->shape.dim - 1) * log1p(step / law->mode);
}

static bool is_past_mode(const base_law *law, double radius)
{
    const double pull = wall_slope(&law->shape.whole, radius) + law->shape.has_quadratic * radius;
    return pull * radius > (double)law->shape.dim - 1;
}

/* The last radius at which the density still rises. The wall's kink defeats interpolation. */
static double find_mode(const base_law *law)
{
    const chain *f = &law->shape.whole;
    double low = 0;
    double high = 2 * (f->radius + f->smoothing + (double)law->shape.dim);
    double middle = high / 2;
    while (middle > low && middle < high) {
        if (is_past_mode(law, middle)) {
            high = middle;
        } else {
            low = middle;
        }
        middle = (low + high) / 2;
    }
    return low;
}

/* A radius on one side of the mode at which the density has fallen by a factor of at least e, and
 * no more than twice as far out as need be. The density vanishes at zero. */
static double find_edge(const base_law *law, double direction)
{
    double step = 2 * DOUBLE_ROUNDING * law->mode;
    while (law->mode + direction * step > 0 && drop(law, law->mode + direction * step) < 1) {
        step *= 2;
    }
    return greater(law->mode + direction * step, 0);
}

/* By concavity, the log density beyond an edge lies below the chord from the mode through it. */
void hard_base_new(const hard_shape *shape, base_law *out)
{
    *out = (base_law){.shape = *shape};
    if (shape->is_box) {
        return;
    }
    out->mode = find_mode(out);
    double mass = 0;
    for (size_t side = 0; side < 2; side++) {
        const double edge = find_edge(out, side ? 1 : -1);
        const double fall = drop(out, edge);
        out->edges[side] = edge;
        out->rates[side] = fall / (edge - out->mode);
        mass += exp(-fall) / fabs(out->rates[side]);
        out->cumulative[side] = mass;
    }
    out->cumulative[2] = mass + (out->edges[1] - out->edges[0]);
}

static double draw_radius(const base_law *law, random_stream *stream)
{
    for (;;) {
        const size_t part = random_index(stream, law->cumulative, 3);
        const double uniform = random_uniform(stream);
        const double radius = part < 2 ? law->edges[part] - log(uniform) / law->rates[part]
                                       : law->edges[0] + uniform * (law->edges[1] - law->edges[0]);
        const double hat_drop = part < 2 ? law->rates[part] * (radius - law->mode) : 0;
        if (radius > 0 && log(random_uniform(stream)) < hat_drop - drop(law, radius)) {
            return radius;
        }
    }
}

double hard_base_draw(const base_law *law, random_stream *stream, double *point)
{
    const size_t dim = law->shape.dim;
    if (law->shape.is_box) {
        for (size_t j = 0; j < dim; j++) {
            point[j] = 2 * random_uniform(stream) - 1;
        }
        return 0;
    }
    const double radius = draw_radius(law, stream);
    random_normals(stream, dim, point);
    const double scale = radius / sqrt(row_dot(point, point, dim));
    for (size_t j = 0; j < dim; j++) {
        point[j] *= scale;
    }
    return wall(&law->shape.whole, radius) + (law->shape.has_quadratic ? radius * radius / 2 : 0);
}
