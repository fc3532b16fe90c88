/* A kernel from the inside: its family's table row, and how errors pass through it.
 *
 * Throughout, u is the profile's argument, r the scaled distance (sqrt(u), or u itself for the
 * Laplacian), and L = -ln k the level of a pair. */
#ifndef KDELB_SRC_FAMILY_H
#define KDELB_SRC_FAMILY_H

#include <string.h>

#include <kdelb/kernel.h>

#include "lib/exact/exp_table.h"
#include "lib/numeric/random.h"
#include "lib/numeric/rounding.h"

typedef enum geometry {
    GEOMETRY_EUCLIDEAN, /* u = scale |x - y|^2 */
    GEOMETRY_MANHATTAN, /* u = scale |x - y|_1 */
    GEOMETRY_DOT        /* u = scale <x, y> */
} geometry;

/* The profiles that the pair tile has vector code for. */
typedef enum vector_profile {
    PROFILE_ARGUMENT, /* u itself */
    PROFILE_EXPONENTIAL,
    PROFILE_RATIONAL,
    PROFILE_STUDENT,
    PROFILE_STUDENT_SLOPE,
    PROFILE_MATERN,
    PROFILE_POLYWEIGHT
} vector_profile;

/* Constants that each family derives for its profile. An edge is bounded apart from these. */
typedef struct sensitivity {
    double slope, holder; /* moving r by h changes L by at most slope (1 + L) h^holder */
    double fixed_elasticity, elasticity; /* r |dL/dr| <= fixed_elasticity + elasticity L */
    double slope_in_u;                   /* |dL/du| at most; infinite at a cusp */
    /* The vector profile is within fixed + growing L roundings, besides its exponential's error;
     * `logarithm` is within logarithm_roundings (1 + |L|), or without the |L| if it carries its
     * exponent exactly. */
    double fixed_roundings, growing_roundings, logarithm_roundings;
    bool has_exact_exponent;
} sensitivity;

/* -f'(u) = factor * profile(u) / divisor, where the profile is another row's. The gradient's size
 * peaks where u is `steepest`. */
typedef struct derivative {
    double factor, divisor, steepest;
    const struct family_row *family;
    double shape;
} derivative;

/* Along any line through any point at distance r or more, the kernel's Taylor coefficients from one
 * order on are at most size, size * ratio, size * ratio^2, and so on. */
typedef struct line_bound {
    double size, ratio;
} line_bound;

enum {
    MOST_EXPANSION_ORDER = 24
};

/* Intervals of scratch that a row's functions may use. */
enum {
    FAMILY_SCRATCH = 4
};

/* The ways to choose a counting matrix's nodes; src/counting/nodes.c defines them. */
typedef enum node_rule {
    NODES_GRID,
    NODES_REFLECTED_GRID,
    NODES_EVEN_IN_VALUE,
    NODES_CHEBYSHEV,
    NODES_CHEBYSHEV_IN_VALUE,
    NODES_CHEBYSHEV_IN_POWER,
    NODES_CHEBYSHEV_RATIONAL,
    NODES_REFLECTED_RATIONAL,
    NODES_STAIRCASE
} node_rule;

/* What a counting matrix f(c_l + alpha_l p) may rely on. All zeros suit any profile. */
typedef struct counting_traits {
    node_rule paper_nodes, best_nodes;
    double shared_end;   /* c + alpha D, under NODES_REFLECTED_RATIONAL */
    bool is_exponential; /* f(u) = exp(-u) */
    bool is_binomial;    /* f(u) is a negative power of 1 + u */
    double cauchy_power; /* f(u) = 1 / (1 + u^cauchy_power); zero if it is not of that form */
} counting_traits;

/* All that differs between families. A null entry is something that the family does not have. */
typedef struct family_row {
    kdelb_family id;
    const char *name;
    geometry geometry;
    vector_profile profile;
    bool has_edge; /* f is zero from u = 1 on, and not smooth there */
    double cost;   /* of the vector profile in multiply-adds, apart from any power of the shape */
    bool takes_power;
    double shape_offset; /* added to the shape, for a sum that is not a double */
    /* The u of a density, over z^T H^-1 z. */
    double density_scale;

    /* Returns null for a legal shape, or else the legal ones in words. */
    const char *(*check_shape)(double shape);
    sensitivity (*sensitivity)(double shape);
    /* False where the gradient is unbounded. */
    bool (*derivative)(double shape, derivative *out);

    /* ln f(u), with minus infinity for zero. */
    twofold (*logarithm)(const kdelb_kernel *kernel, twofold u);
    /* f(u) = factor * exp(exponent), a form that no distance makes underflow. */
    void (*enclose)(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch);

    /* Whether f has a Taylor series about u. */
    bool (*is_analytic_at)(double shape, twofold u);
    /* Completes that series, given its first coefficient f(u). */
    kdelb_status (*series)(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch);
    /* Whether the series about an analytic `centre` converges to f from there to `end`. Null if it
     * always does. */
    bool (*series_reaches)(double shape, double centre, double end);

    /* The same series in double, for multipole expansions. Coefficient j is within 8 j + 100
     * roundings of sizes[j], the rounding of u included. */
    void (*fast_series)(double shape, double u, size_t count, double *coefficients, double *sizes);
    /* Sets the bounds for the orders from 1 to below `count`; infinite where there is none. */
    void (*line_bounds)(double shape, double r, size_t count, line_bound *bounds);

    /* The logarithm of f's integral over R^dim at scale 1; false where that is infinite. */
    bool (*log_volume)(double shape, size_t dim, interval *out, interval *scratch);
    /* Draws ln r for a point whose density is proportional to f. Null where the axes are
     * independent. */
    double (*draw_log_radius)(double shape, size_t dim, random_stream *stream);

    counting_traits (*counting)(const kdelb_kernel *kernel, size_t max_distance);
    /* The paper's bound on tau for its own nodes; false outside its hypotheses. */
    bool (*tau_bound)(const kdelb_kernel *kernel, size_t max_distance, interval *out,
                      interval *scratch);

    const struct approximation_row *approximation;
} family_row;

struct kdelb_kernel {
    const family_row *family;
    double scale, shape;
    double stretch; /* r over the distance */
    double cost;    /* of the vector profile, in multiply-adds */
    sensitivity sensitivity;
    kdelb_profile_fn custom;
    void *custom_user;
    const exp_table *exponentials; /* null, or one that speeds up `enclose` during one call */
};

kdelb_status kernel_make(scope *call, kdelb_family id, double scale, double shape,
                         kdelb_kernel *out);
kdelb_kernel kernel_of(const family_row *row, double scale, double shape);
kdelb_kernel kernel_rescaled(const kdelb_kernel *kernel, double scale);

/* The gradient in the target is -steepness * profile(u) * direction / peak, where the direction is
 * stretch (x - y), or its signs for the Laplacian, and steepness is sup |grad k|. */
typedef struct kernel_slope {
    kdelb_kernel profile;
    double factor, divisor; /* steepness = factor stretch peak / divisor */
    double peak, steepest_radius, steepness;
    bool is_bounded; /* the profile is at most 1 */
} kernel_slope;

bool kernel_slope_of(const kdelb_kernel *kernel, kernel_slope *out);

/* r for a given u, which rounding may have made negative. */
static inline double kernel_radius(const kdelb_kernel *kernel, double u)
{
    return kernel->family->geometry == GEOMETRY_MANHATTAN ? u : sqrt(greater(u, 0));
}

/* ln k and k at scaled distance r. A distance kernel falls with r, so these bound it on a range. */
double kernel_log_at(const kdelb_kernel *kernel, double r);
double kernel_at(const kdelb_kernel *kernel, double r);
/* ln of the greatest |grad k| / steepness at distance r or more. */
double kernel_log_slope_beyond(const kernel_slope *slope, double r);
/* A distance beyond which k is at most `value`, within a thousandth of the least such. */
double kernel_reach(const kdelb_kernel *kernel, double value);

/* Bounds on r between points of two boxes, their own rounding allowed for. The second box is
 * its least coordinates, then its greatest. */
typedef struct distance_range {
    double least, greatest;
} distance_range;

distance_range kernel_box_range(const kdelb_kernel *kernel, size_t dim, const double *least_a,
                                const double *greatest_a, const double *box_b);

/* exp_table_new, if the kernel's values take an exponential or a general power. */
kdelb_status kernel_tabulate_exp(scope *call, const kdelb_kernel *kernel, size_t bits, double uses,
                                 const exp_table **out);

/* Runs a custom profile, and checks what it returns. */
kdelb_status kernel_call_profile(scope *call, const kdelb_kernel *kernel, kdelb_array u,
                                 kdelb_array values);

/* How far a computed pair may be from the true one: r by distance + relative r, then u by square.
 */
typedef struct drift {
    double distance, relative, square;
} drift;

/* A computed kernel value is within k (fixed + growth L) + floor of the true k. */
typedef struct pair_error {
    double fixed, growth, floor;
} pair_error;

/* The range that true distances lie in, when computed ones lie in `range`. */
static inline distance_range range_widened(distance_range range, drift moved)
{
    return (distance_range){greater(range.least * (1 - moved.relative) - moved.distance, 0),
                            range.greatest * (1 + moved.relative) + moved.distance};
}

/* At least 1 + ln(larger / smaller), from the exponents' bits alone. */
static inline double level_between(double larger, double smaller)
{
    int64_t bits[2];
    memcpy(bits, (double[]){larger, smaller}, sizeof bits);
    return 1 + M_LN2 * greater((double)((bits[0] >> 52) - (bits[1] >> 52) + 1), 0);
}

/* The absolute error in any pair whose value is at most `greatest`: k (1 + L) rises with k. */
static inline double pair_error_below(pair_error error, double greatest)
{
    return greatest * (error.fixed + error.growth * level_between(1, greatest)) + error.floor;
}

/* Below this size exp(x) - 1 <= 1.06 x, and the margin covers products of two small errors too. */
static const double GREATEST_LOG_ERROR = 0.1;
static const double LOG_ERROR_MARGIN = 1.125;

/* First-order terms. pair_error_settled adds the rest. */
pair_error kernel_drift_error(const kdelb_kernel *kernel, drift moved);
/* Covers the higher-order terms up to `greatest_level`, or makes `fixed` infinite if it cannot. */
pair_error pair_error_settled(pair_error first_order, double greatest_level);
/* How far u may be from its computed value, near an edge. */
double drift_edge_band(drift moved);

#endif
