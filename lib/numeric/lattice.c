#include "lib/numeric/lattice.h"

typedef struct extent {
    int least, greatest;
} extent;

static extent extent_of(lattice_points points, size_t axis)
{
    const int16_t *values = points.coordinates + axis * points.count;
    extent found = {values[0], values[0]};
    for (size_t i = 1; i < points.count; i++) {
        found.least = values[i] < found.least ? values[i] : found.least;
        found.greatest = values[i] > found.greatest ? values[i] : found.greatest;
    }
    return found;
}

double lattice_reach(lattice_points from, lattice_points to, bool is_squared)
{
    double reach = 0;
    for (size_t axis = 0; axis < from.dim; axis++) {
        const extent a = extent_of(from, axis);
        const extent b = extent_of(to, axis);
        const int up = b.greatest - a.least;
        const int down = a.greatest - b.least;
        const double along = up > down ? up : down;
        reach += is_squared ? along * along : along;
    }
    return reach;
}
