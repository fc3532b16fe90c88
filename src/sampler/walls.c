#include "src/sampler/walls.h"

#include "lib/call/memory.h"
#include "lib/numeric/rounding.h"
#include "src/sampler/rows.h"

/* A move stops this share of the way to a wall. */
static const double APPROACH = 0.9;

static kdelb_status add_face(scope *call, const target *known, size_t face, walls *domain)
{
    const size_t dim = known->dim;
    const double *normal = known->a + face * dim;
    size_t largest = 0;
    size_t nonzero = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        largest = fabs(normal[axis]) > fabs(normal[largest]) ? axis : largest;
        nonzero += normal[axis] != 0;
    }
    if (nonzero == 0) {
        REQUIRE(call, known->b[face] >= 0, "the polytope is empty: face %zu asks for 0 <= %g", face,
                known->b[face]);
    } else if (nonzero == 1 && normal[largest] > 0) {
        domain->upper[largest] = fmin(domain->upper[largest], known->b[face] / normal[largest]);
    } else if (nonzero == 1) {
        domain->lower[largest] = fmax(domain->lower[largest], known->b[face] / normal[largest]);
    } else {
        const int exponent = -ilogb(normal[largest]);
        const double bound = scalbn(known->b[face], exponent);
        REQUIRE(call, bound > -INFINITY, "the polytope is empty: no double is inside face %zu",
                face);
        for (size_t axis = 0; axis < dim; axis++) {
            domain->normals[domain->faces * dim + axis] = scalbn(normal[axis], exponent);
        }
        domain->lower[dim + domain->faces] = -INFINITY;
        domain->upper[dim + domain->faces] = bound;
        domain->faces += bound < INFINITY;
    }
    return KDELB_OK;
}

kdelb_status walls_new(scope *call, const target *known, walls *out)
{
    const size_t dim = known->dim;
    *out = (walls){.dim = dim};
    ALLOCATE(call, out->lower, dim + known->faces);
    ALLOCATE(call, out->upper, dim + known->faces);
    ALLOCATE(call, out->normals, size_product(known->faces, dim));
    for (size_t axis = 0; axis < dim; axis++) {
        out->lower[axis] = known->lower ? known->lower[axis] : -INFINITY;
        out->upper[axis] = known->upper ? known->upper[axis] : INFINITY;
    }
    for (size_t face = 0; face < known->faces; face++) {
        TRY(add_face(call, known, face, out));
    }
    out->levels = dim + out->faces;
    out->exist = out->faces > 0;
    for (size_t axis = 0; axis < dim; axis++) {
        const double lower = out->lower[axis];
        const double upper = out->upper[axis];
        REQUIRE(call, nextafter(lower, INFINITY) < upper,
                "the domain is %s: it asks for %.17g <= x[%zu] <= %.17g",
                lower > upper ? "empty" : "flat", lower, axis, upper);
        out->exist |= isfinite(lower) || isfinite(upper);
    }
    return KDELB_OK;
}

void walls_levels(const walls *domain, size_t count, const double *points, double *room,
                  double *out)
{
    const size_t dim = domain->dim;
    const size_t faces = domain->faces;
    if (faces > 0) {
        sampler_product(as_stored(points, count, dim), transpose_of(domain->normals, faces, dim), 0,
                        room);
    }
    for (size_t row = 0; row < count; row++) {
        row_copy(points + row * dim, out + row * domain->levels, dim);
        row_copy(room + row * faces, out + row * domain->levels + dim, faces);
    }
}

double walls_rounding(const walls *domain, size_t face, const double *point)
{
    const size_t dim = domain->dim;
    double size = fabs(domain->upper[dim + face]);
    for (size_t axis = 0; axis < dim; axis++) {
        size += fabs(domain->normals[face * dim + axis] * point[axis]);
    }
    return 16 * DOUBLE_ROUNDING * size;
}

double walls_slack(const walls *domain, size_t face, const double *point)
{
    const size_t dim = domain->dim;
    return domain->upper[dim + face] - row_dot(domain->normals + face * dim, point, dim);
}

bool walls_contain(const walls *domain, const double *point, bool is_strict)
{
    for (size_t axis = 0; axis < domain->dim; axis++) {
        const double slack =
            lesser(point[axis] - domain->lower[axis], domain->upper[axis] - point[axis]);
        if (is_strict ? !(slack > 0) : !(slack >= 0)) {
            return false;
        }
    }
    for (size_t face = 0; face < domain->faces; face++) {
        const double slack = walls_slack(domain, face, point);
        const double rounding = walls_rounding(domain, face, point);
        if (is_strict ? !(slack > rounding) : !(slack >= -rounding)) {
            return false;
        }
    }
    return true;
}

void walls_move_inside(const walls *domain, double *offset, double *point)
{
    const size_t dim = domain->dim;
    /* Each axis is squeezed smoothly, so that long offsets do not all end at one place. */
    for (size_t axis = 0; axis < dim; axis++) {
        const double room = offset[axis] > 0 ? domain->upper[axis] - point[axis]
                                             : point[axis] - domain->lower[axis];
        offset[axis] = room > 0 ? offset[axis] / (1 + fabs(offset[axis]) / (APPROACH * room)) : 0;
    }
    double share = 1;
    for (size_t face = 0; face < domain->faces; face++) {
        const double rise = row_dot(domain->normals + face * dim, offset, dim);
        if (rise > 0) {
            share = lesser(share, APPROACH * greater(walls_slack(domain, face, point), 0) / rise);
        }
    }
    row_add(share, offset, point, dim);
}

double walls_unit_at(double coordinate)
{
    return fmax(1, 0x1p-20 * fabs(coordinate));
}
