/* Plain loops, which the compiler vectorises for each instruction set. */
#include "lib/numeric/lattice.h"

#include <string.h>

#include "lib/vector/vector.h"

enum {
    /* Their running distances stay in the first cache. */
    POINTS_PER_BLOCK = 2048
};

void VECTOR_NAME(lattice_distances)(lattice_points from, size_t index, lattice_points to,
                                    bool is_squared, uint32_t *out)
{
    memset(out, 0, to.count * sizeof *out);
    for (size_t first = 0; first < to.count; first += POINTS_PER_BLOCK) {
        const size_t end =
            first + POINTS_PER_BLOCK < to.count ? first + POINTS_PER_BLOCK : to.count;
        for (size_t axis = 0; axis < to.dim; axis++) {
            const int16_t own = from.coordinates[axis * from.count + index];
            const int16_t *others = to.coordinates + axis * to.count;
            for (size_t j = first; is_squared && j < end; j++) {
                const int16_t apart = (int16_t)(others[j] - own);
                out[j] += (uint32_t)(apart * apart);
            }
            for (size_t j = first; !is_squared && j < end; j++) {
                out[j] += (uint32_t)(others[j] > own ? others[j] - own : own - others[j]);
            }
        }
    }
}
