/* Shapes, the handle that holds one, and the module's limits. Rows and columns count from 0. */
#ifndef KDELB_SRC_SHAPE_H
#define KDELB_SRC_SHAPE_H

#include <kdelb/schur.h>

#include "lib/call/memory.h"

/* The longest that one value may be estimated to take on one core. */
static const double MOST_SCHUR_SECONDS = 300;
/* Of cells and of variables: a sum of two such numbers fits int64_t. */
static const int64_t MOST_SCHUR_COUNT = INT64_C(1) << 62;

typedef struct shape {
    const int64_t *parts; /* descending */
    size_t length;        /* every row below it has a cell */
    int64_t cut;          /* columns that have been taken off the left of `parts` */
    int64_t cells;
} shape;

struct kdelb_schur {
    shape form;
    kdelb_context settings;
    arena memory;
};

static inline int64_t shape_part(shape form, size_t row)
{
    return row < form.length ? form.parts[row] - form.cut : 0;
}

/* The number of cells in a column. */
static inline size_t shape_height(shape form, int64_t col)
{
    size_t least = 0;
    size_t most = form.length;
    while (least < most) {
        const size_t middle = (least + most) / 2;
        if (shape_part(form, middle) > col) {
            least = middle + 1;
        } else {
            most = middle;
        }
    }
    return least;
}

/* The shape without its columns of full height, each of which only multiplies the polynomial by
 * the product of the variables. There are no fewer variables than parts. */
static inline shape shape_trimmed(shape form, size_t variables)
{
    const int64_t full = variables > 0 ? shape_part(form, variables - 1) : 0;
    return (shape){form.parts, shape_height(form, full), form.cut + full,
                   form.cells - full * (int64_t)variables};
}

/* Checks a list of at most `most` numbers that are not negative. */
kdelb_status schur_check_list(scope *call, const char *name, const int64_t *list, size_t count,
                              size_t most);

/* For choosing among routes, and for what GMP will allocate. A megabyte is not worth asking the
 * system about. */
static inline bool schur_has_memory(const scope *call, double bytes)
{
    return bytes < 1e6 || bytes <= (double)memory_available(call);
}

static inline void schur_begin(scope *call, const kdelb_schur *schur)
{
    scope_begin(call, schur ? &schur->settings : NULL);
}

#endif
