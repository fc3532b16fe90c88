/* The polynomial method: a kernel as a short sum of products, each of a function of the target and
 * a function of the source. Every form of it is
 *
 *     k(x, y) ~ a(x) * sum over n <= degree of  b_n(y) <z(x), w(y)>^n,
 *
 * and the multinomial theorem separates each power into monomials of z times those of w.
 *
 * In the general form a polynomial P stands for the profile. With both points centred, u is
 * |y|^2 + <z, w> for z = (x, |x|^2) and w = (-2 y, 1), and the b_n are P's Taylor coefficients at
 * |y|^2. In the split form an exponential kernel is a(x) b(y) exp(<z, w>), with one variable fewer,
 * and the polynomial stands for the last factor. */
#ifndef KDELB_SRC_EXPANSION_H
#define KDELB_SRC_EXPANSION_H

#include "lib/vector/cpu.h"
#include "src/kernel/approximation/approximation.h"
#include "src/kernel/frame.h"

enum {
    MOST_TERMS = 1 << 22,
    BLOCK_VECTORS = 8
};

/* Where the points are, in scaled distances. The centre is the targets'; only for a dot product do
 * the sources have their own. */
typedef struct extent {
    const double *target_centre, *source_centre;
    double target_radius, source_radius;
    double source_gap; /* no source is nearer to the centre */
} extent;

/* Looks at no more than `most_points` of each set, so that the radii may be too small unless that
 * is all of them. */
kdelb_status extent_measure(scope *call, const pairing *pairs, size_t most_points, extent *out);

typedef struct expansion_request {
    const pairing *pairs;
    const kdelb_kernel *profile;
    extent where;
    double error;               /* for one pair: absolute, or for a dot product relative */
    bool counts_rounded_points; /* the error is to cover the working coordinates' own */
    /* The terms are added in any order. Otherwise `evaluate` nests them, after moments that have
     * lost this many roundings. */
    bool is_sum_flat;
    double moment_roundings;
} expansion_request;

/* With s = unit (point - centre), the variables are gain s. The general form has |s|^2 - offset as
 * a target's last variable, and as the place of a source's Taylor coefficients. The split form has
 * the factor exp(offset - |s|^2), or with a tilt exp(offset + <tilt, s>). */
typedef struct expansion_side {
    const double *centre, *tilt;
    double unit, gain, offset;
} expansion_side;

typedef struct expansion {
    bool is_split;
    size_t dim, variables, degree, terms;
    double error; /* as in the request, rounding included */
    expansion_side targets, sources;
    double coefficients[MOST_COEFFICIENTS]; /* of powers */
} expansion;

/* Fails, with the reason, for a kernel that has no expansion on any points. */
kdelb_status expansion_admit(scope *call, const kdelb_kernel *kernel);

/* The form with the fewest terms that meets the request. */
kdelb_status expansion_new(scope *call, const expansion_request *request, expansion *out);

/* A monomial is its parent times a variable no earlier than the parent's own. After the constant
 * come a monomial's children together, and then the descendants of each in turn. */
typedef struct monomial {
    uint32_t parent, variable, degree;
    double multinomial;
} monomial;

kdelb_status expansion_monomials(scope *call, const expansion *form, const monomial **out);

/* Points staged one to a vector lane, in rows of `size` values. */
typedef struct point_block {
    size_t size;
    double *variables;
    double *factors; /* a, or each b_n */
    double *squares; /* |s|^2 */
    double *spare;   /* a row for the caller */
} point_block;

kdelb_status point_block_new(scope *call, const expansion *form, point_block *out);

typedef struct expansion_loops {
    size_t lanes; /* a block is BLOCK_VECTORS times as many points */
    /* Stages from one row up to a block of them, and pads with the last. */
    void (*stage)(const expansion *form, bool are_sources, const double *points, row_list rows,
                  const point_block *out);
    /* Adds weight b_n w^m to `lanes` running sums for each monomial m. */
    void (*add_moments)(const expansion *form, const point_block *sources, const double *weights,
                        double *sums);
    /* Sets `values` to a times the sum of moments[m] z^m. */
    void (*evaluate)(const expansion *form, const point_block *targets, const double *moments,
                     double *values);
} expansion_loops;

CPU_DECLARE(const expansion_loops, expansion_loops);

#endif
