/* The kde module's interface to other modules, and the state behind a kdelb_kde. */
#ifndef KDELB_SRC_KDE_HANDLE_H
#define KDELB_SRC_KDE_HANDLE_H

#include "src/kde/weights.h"

enum {
    METHOD_COUNT = KDELB_KDE_CORESET + 1
};

/* Sources, ready to be summed. It must not move once made, since its plans point into it. */
typedef struct kde_oracle {
    kdelb_kde_options options;
    frame frame;
    point_set sources;
    weight_table weights;
    /* With a covariance, results are densities: divided by the weights' total and the kernel's
     * integral, and by default good to a relative tolerance. */
    bool is_density;
    twofold log_peak;
    const void *plans[METHOD_COUNT]; /* what each engine has prepared, if anything */
} kde_oracle;

/* Reads the options, and checks all that is not an element. */
kdelb_status oracle_check_inputs(scope *call, const kdelb_kernel *kernel, kdelb_array sources,
                                 kdelb_array *weights, const kdelb_kde_options *given,
                                 kdelb_kde_options *options);

/* Keeps views of the arrays. The sources and the weights have been checked for their shapes. */
kdelb_status oracle_new(scope *call, const kdelb_kernel *kernel, kdelb_array covariance,
                        const char *sources_name, kdelb_array sources, kdelb_array weights,
                        const kdelb_kde_options *options, kde_oracle *out);

/* Prepares the engines that are likely to serve targets spread like the sources. */
kdelb_status oracle_prepare(scope *call, kde_oracle *oracle);

typedef struct kde_query {
    kdelb_kde_output output;
    const char *targets_name;
    kdelb_array targets; /* none means the sources */
    const weight_table *other_weights;
    bool leaves_one_out, is_gradient;
    /* For a part of a sum over more sources, in F64. A target that double cannot serve gets a NaN
     * in its first column. A row of means is followed in memory by its denominator, as a mantissa
     * and a power of two, which may be zero. */
    bool is_part;
    kdelb_type
        profile_type; /* what a custom profile is told that the result is; none: `out`'s type */
    kdelb_array out;
    kdelb_kde_info *info;
} kde_query;

kdelb_status oracle_answer(scope *call, const kde_oracle *oracle, kde_query query);

/* The tolerances in force, both times 2^exponent. */
typedef struct tolerances {
    double eps, rel_eps;
    long exponent;
} tolerances;

tolerances oracle_tolerances(const kde_oracle *oracle, kdelb_kde_output output, kdelb_array out);

/* Tells the caller, who may not be asking, that a run used this share of the tolerances. */
void oracle_report(kdelb_kde_info *given, kdelb_array out, tolerances asked, double share,
                   kdelb_kde_method method);

/* Whether the weights for these options need their magnitudes summed too. */
bool oracle_is_relative(const kde_oracle *oracle);

kdelb_status tolerances_check(scope *call, double eps, double rel_eps);

#endif
