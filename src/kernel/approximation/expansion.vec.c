/* An expansion's arithmetic, on a block of points at a time. Both sweeps walk the tree of monomials
 * depth first, so that a block's state stays in registers and only the moments stream past. */
#include "src/kernel/approximation/expansion.h"
#include "lib/vector/elementary.h"
#include "lib/vector/wide.h"

enum {
    BLOCK = BLOCK_VECTORS * LANES
};

#define FOR_BLOCK(v)                                                                               \
    UNROLL                                                                                         \
    for (size_t v = 0; (v) < BLOCK_VECTORS; (v)++)

SPECIALISED vec load_part(const double *rows, size_t row, size_t part)
{
    return vec_load(rows + row * BLOCK + part * LANES);
}

SPECIALISED void store_part(double *rows, size_t row, size_t part, vec value)
{
    vec_store(rows + row * BLOCK + part * LANES, value);
}

/* Stages the variables of one vector of points, and leaves minus the split form's exponent in the
 * first row of factors. */
SPECIALISED void stage_part(const expansion_side *side, size_t dim, const double *points,
                            const size_t at[LANES], size_t part, const point_block *out)
{
    vec square = {0};
    vec tilted = {0};
    for (size_t axis = 0; axis < dim; axis++) {
        const vec scaled = (wide_gather(points + axis, at) - side->centre[axis]) * side->unit;
        square = vec_fma(scaled, scaled, square);
        if (side->tilt) {
            tilted = vec_fma(scaled, vec_all(-side->tilt[axis]), tilted);
        }
        store_part(out->variables, axis, part, scaled * side->gain);
    }
    store_part(out->squares, 0, part, square);
    store_part(out->factors, 0, part, (side->tilt ? tilted : square) - side->offset);
}

SPECIALISED void set_split_factors(const expansion *form, bool are_sources, double *factors)
{
    const exp_plan plan = exp_plan_for(exp_polynomial_within(DOUBLE_ROUNDING), M_LOG2E);
    vec outer[BLOCK_VECTORS];
    FOR_BLOCK (v) {
        outer[v] = load_part(factors, 0, v);
    }
    for (size_t first = 0; first < BLOCK_VECTORS; first += STRIP_VECTORS) {
        strip_decay(&plan, outer + first);
    }
    for (size_t power = 0; power <= (are_sources ? form->degree : 0); power++) {
        const double coefficient = are_sources ? form->coefficients[power] : 1;
        FOR_BLOCK (v) {
            store_part(factors, power, v, outer[v] * coefficient);
        }
    }
}

/* Replaces each source's place by the polynomial's Taylor coefficients there, by repeated Horner.
 */
SPECIALISED void set_taylor_factors(const expansion *form, double *factors)
{
    vec place[BLOCK_VECTORS];
    FOR_BLOCK (v) {
        place[v] = load_part(factors, 0, v);
    }
    for (size_t power = 0; power <= form->degree; power++) {
        FOR_BLOCK (v) {
            store_part(factors, power, v, vec_all(form->coefficients[power]));
        }
    }
    for (size_t done = 0; done < form->degree; done++) {
        vec running[BLOCK_VECTORS];
        FOR_BLOCK (v) {
            running[v] = vec_all(form->coefficients[form->degree]);
        }
        for (size_t power = form->degree; power-- > done;) {
            FOR_BLOCK (v) {
                running[v] = vec_fma(running[v], place[v], load_part(factors, power, v));
                store_part(factors, power, v, running[v]);
            }
        }
    }
}

static void stage(const expansion *form, bool are_sources, const double *points, row_list rows,
                  const point_block *out)
{
    const expansion_side side = are_sources ? form->sources : form->targets;
    const point_block block = *out;
    const size_t dim = form->dim;
    for (size_t part = 0; part < BLOCK_VECTORS; part++) {
        size_t at[LANES];
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t position = part * LANES + lane;
            at[lane] = dim * row_at(rows, position < rows.count ? position : rows.count - 1);
        }
        stage_part(&side, dim, points, at, part, &block);
    }
    if (form->is_split) {
        set_split_factors(form, are_sources, block.factors);
    } else if (are_sources) {
        FOR_BLOCK (v) {
            store_part(block.variables, dim, v, vec_all(1));
        }
        set_taylor_factors(form, block.factors);
    } else {
        FOR_BLOCK (v) {
            store_part(block.variables, dim, v, load_part(block.factors, 0, v));
            store_part(block.factors, 0, v, vec_all(1));
        }
    }
}

typedef struct sweep {
    const double *variables, *factors;
    size_t count, degree;
} sweep;

/* Adds to the sums of the children of a monomial, given it times their factor. */
SPECIALISED double *add_children(const double *variables, size_t first, size_t count,
                                 const vec scaled[BLOCK_VECTORS], double *sums)
{
    for (size_t variable = first; variable < count; variable++, sums += LANES) {
        vec halves[2] = {vec_load(sums), {0}};
        FOR_BLOCK (v) {
            halves[v % 2] = vec_fma(scaled[v], load_part(variables, variable, v), halves[v % 2]);
        }
        vec_store(sums, halves[0] + halves[1]);
    }
    return sums;
}

/* `parent` is the weights times a monomial whose children have this degree. */
static double *add_descendants(const sweep *walk, const vec parent[BLOCK_VECTORS], size_t first,
                               size_t degree, double *sums)
{
    const double *variables = walk->variables;
    const size_t count = walk->count;
    vec scaled[BLOCK_VECTORS];
    FOR_BLOCK (v) {
        scaled[v] = parent[v] * load_part(walk->factors, degree, v);
    }
    sums = add_children(variables, first, count, scaled, sums);
    if (degree + 1 == walk->degree) {
        /* Most monomials are of the last degree, and these need no call of their own. */
        vec last[BLOCK_VECTORS];
        FOR_BLOCK (v) {
            last[v] = parent[v] * load_part(walk->factors, degree + 1, v);
        }
        for (size_t variable = first; variable < count; variable++) {
            FOR_BLOCK (v) {
                scaled[v] = last[v] * load_part(variables, variable, v);
            }
            sums = add_children(variables, variable, count, scaled, sums);
        }
        return sums;
    }
    for (size_t variable = first; degree < walk->degree && variable < count; variable++) {
        vec child[BLOCK_VECTORS];
        FOR_BLOCK (v) {
            child[v] = parent[v] * load_part(variables, variable, v);
        }
        sums = add_descendants(walk, child, variable, degree + 1, sums);
    }
    return sums;
}

static void add_moments(const expansion *form, const point_block *sources, const double *weights,
                        double *sums)
{
    const sweep walk = {sources->variables, sources->factors, form->variables, form->degree};
    vec root[BLOCK_VECTORS];
    FOR_BLOCK (v) {
        root[v] = load_part(weights, 0, v);
    }
    sums = add_children(sources->factors, 0, 1, root, sums);
    if (form->degree > 0) {
        add_descendants(&walk, root, 0, 1, sums);
    }
}

/* Sets `total` to a monomial's own moment plus its children's, when these have none of theirs. */
SPECIALISED const double *sum_children(const double *variables, size_t first, size_t count,
                                       double own, const double *moments, vec total[BLOCK_VECTORS])
{
    FOR_BLOCK (v) {
        total[v] = vec_all(own);
    }
    for (size_t variable = first; variable < count; variable++, moments++) {
        FOR_BLOCK (v) {
            total[v] = vec_fma(load_part(variables, variable, v), vec_all(*moments), total[v]);
        }
    }
    return moments;
}

/* Horner's rule: sets `out` to the terms of a monomial and its descendants, divided by it. `levels`
 * of those remain, which is at least two. */
static const double *sum_descendants(const sweep *walk, size_t first, size_t levels, double own,
                                     const double *moments, vec out[BLOCK_VECTORS])
{
    const double *variables = walk->variables;
    const size_t count = walk->count;
    const double *children = moments;
    moments += count - first;
    vec total[BLOCK_VECTORS];
    FOR_BLOCK (v) {
        total[v] = vec_all(own);
    }
    for (size_t variable = first; levels == 2 && variable < count; variable++) {
        vec child[BLOCK_VECTORS];
        moments = sum_children(variables, variable, count, *children++, moments, child);
        FOR_BLOCK (v) {
            total[v] = vec_fma(load_part(variables, variable, v), child[v], total[v]);
        }
    }
    for (size_t variable = first; levels > 2 && variable < count; variable++) {
        moments = sum_descendants(walk, variable, levels - 1, *children++, moments, out);
        FOR_BLOCK (v) {
            total[v] = vec_fma(load_part(variables, variable, v), out[v], total[v]);
        }
    }
    FOR_BLOCK (v) {
        out[v] = total[v];
    }
    return moments;
}

static void evaluate(const expansion *form, const point_block *targets, const double *moments,
                     double *values)
{
    const sweep walk = {targets->variables, targets->factors, form->variables, form->degree};
    vec total[BLOCK_VECTORS];
    if (form->degree < 2) {
        sum_children(walk.variables, 0, form->terms - 1, moments[0], moments + 1, total);
    } else {
        sum_descendants(&walk, 0, form->degree, moments[0], moments + 1, total);
    }
    FOR_BLOCK (v) {
        store_part(values, 0, v, total[v] * load_part(targets->factors, 0, v));
    }
}

const expansion_loops VECTOR_NAME(expansion_loops) = {LANES, stage, add_moments, evaluate};
