/* Giambelli's determinant of hooks: s = det s_(a_i | b_j), over the arms a and legs b of the
 * diagonal's cells. It is the Jacobi-Trudi determinant with its unit pivots already eliminated, so
 * its order is at most that of either Jacobi-Trudi form, and often half.
 *
 * With h_k the complete symmetric polynomials, f_k = (-1)^k e_k the signed elementary ones, and
 * n = a + b + 1, a hook has two expansions, of which a shape takes the shorter:
 *
 *     s_(a|b) = (-1)^b sum_(t <= b) f_t h_(n-t) = (-1)^(b+1) sum_(t <= a) h_t f_(n-t). */
#include "src/schur/formula.h"

#include "lib/call/parallel.h"

enum {
    TIMES_PER_POLL = 8
};

typedef struct hooks {
    shape form;
    bool is_tall; /* takes the second expansion */
    size_t order;
    size_t complete_count, elementary_count; /* terms of each series */
} hooks;

static hooks hooks_of(shape form)
{
    const size_t width = (size_t)shape_part(form, 0);
    hooks all = {.form = form, .is_tall = form.length > width};
    while (shape_part(form, all.order) > (int64_t)all.order) {
        all.order++;
    }
    all.complete_count = all.is_tall ? width : width + form.length;
    all.elementary_count = all.is_tall ? width + form.length : form.length;
    return all;
}

/* Hooks are indexed from the innermost, so that a determinant meets its short entries first. */
static size_t limb_length(const hooks *all, size_t index, bool is_arm)
{
    const size_t cell = all->order - 1 - index;
    return (is_arm ? (size_t)shape_part(all->form, cell) : shape_height(all->form, (int64_t)cell)) -
           cell - 1;
}

static workload measure(shape form, size_t variables)
{
    const hooks all = hooks_of(form);
    const double order = (double)all.order;
    const size_t series = all.complete_count + all.elementary_count;
    double terms = 0;
    for (size_t col = 0; col < all.order; col++) {
        terms += (double)limb_length(&all, col, all.is_tall) + 1;
    }
    return (workload){.numbers = series + all.order * all.order,
                      .steps = (double)variables * (double)series,
                      .products = order * terms,
                      .order = all.order,
                      .entry_degree = (double)size_max(all.complete_count, all.elementary_count),
                      .determinant_degree = (double)form.cells};
}

/* The series of prod 1 / (1 - x z) and of prod (1 - x z). */
static kdelb_status expand(scope *call, const ring *over, instance problem, const hooks *all,
                           number *complete, number *elementary)
{
    for (size_t k = 0; k < all->complete_count; k++) {
        over->set_integer(number_at(over, complete, k), k == 0);
    }
    for (size_t k = 0; k < all->elementary_count; k++) {
        over->set_integer(number_at(over, elementary, k), k == 0);
    }
    /* At each time, term k takes in variable time - k. So no product waits for the one before. */
    const size_t last = all->complete_count - 1;
    for (size_t time = 1; time < problem.variables + last; time++) {
        TRY(time % TIMES_PER_POLL ? KDELB_OK : scope_poll(call));
        const size_t least = time < problem.variables ? 1 : time + 1 - problem.variables;
        for (size_t k = size_min(time, last); k >= least; k--) {
            over->add_product(number_at(over, complete, k), number_at(over, complete, k - 1),
                              number_at(over, problem.x, time - k), false);
        }
    }
    for (size_t taken = 1; taken <= problem.variables; taken++) {
        TRY(taken % TIMES_PER_POLL ? KDELB_OK : scope_poll(call));
        for (size_t k = size_min(taken, all->elementary_count - 1); k > 0; k--) {
            over->add_product(number_at(over, elementary, k), number_at(over, elementary, k - 1),
                              number_at(over, problem.x, taken - 1), true);
        }
    }
    return KDELB_OK;
}

/* Sets a column of unsigned sums, sum_t leading_t trailing_(n-t). An entry continues the one in
 * the column before that has the same n, if there is one. */
static void fill_column(const ring *over, const hooks *all, const number *leading,
                        const number *trailing, number *matrix, size_t col)
{
    const size_t last = limb_length(all, col, all->is_tall);
    const size_t last_before = col > 0 ? limb_length(all, col - 1, all->is_tall) : 0;
    size_t match = col > 0 ? 0 : all->order;
    for (size_t row = 0; row < all->order; row++) {
        const size_t n = limb_length(all, row, !all->is_tall) + last + 1;
        while (match < all->order && limb_length(all, match, !all->is_tall) + last_before + 1 < n) {
            match++;
        }
        const bool continues =
            match < all->order && limb_length(all, match, !all->is_tall) + last_before + 1 == n;
        number *entry = number_at(over, matrix, row * all->order + col);
        over->set(entry, continues ? number_at(over, matrix, match * all->order + col - 1)
                                   : number_at(over, trailing, n));
        for (size_t t = continues ? last_before + 1 : 1; t <= last; t++) {
            over->add_product(entry, number_at(over, trailing, n - t), number_at(over, leading, t),
                              false);
        }
    }
}

static kdelb_status run(scope *call, const ring *over, instance problem, number *room, number *out)
{
    const hooks all = hooks_of(problem.form);
    number *complete = room;
    number *elementary = number_at(over, complete, all.complete_count);
    number *matrix = number_at(over, elementary, all.elementary_count);
    TRY(expand(call, over, problem, &all, complete, elementary));
    size_t signs = 0;
    for (size_t col = 0; col < all.order; col++) {
        TRY(scope_poll(call));
        fill_column(over, &all, all.is_tall ? complete : elementary,
                    all.is_tall ? elementary : complete, matrix, col);
        signs += limb_length(&all, col, false) + all.is_tall;
    }
    TRY(over->determinant(call, over, matrix, all.order, out));
    if (signs % 2) {
        over->set_integer(room, 0);
        over->subtract(out, room, out);
    }
    return KDELB_OK;
}

const formula SCHUR_GIAMBELLI = {measure, run, false};
