/* The kernel sum as its definition reads, in plain MPFR, and the promise held against it. */
#ifndef KDELB_TESTS_REFERENCE_H
#define KDELB_TESTS_REFERENCE_H

#include "tests/support/support.h"

enum {
    REFERENCE_BITS = 384
};

typedef enum question {
    ASK_SUM,
    ASK_EVAL,
    ASK_APPLY,
    ASK_LEAVE_ONE_OUT,
    ASK_GRADIENT,
    QUESTION_COUNT
} question;

typedef struct sum_case {
    const kdelb_context *context;
    kernel_choice kernel;
    double scale;
    kdelb_array sources, weights,
        targets; /* of any type; the targets are unused in leave-one-out */
    question asked;
    kdelb_kde_output output;
    __typeof__(kdelb_kde_sum) *sum; /* what answers ASK_SUM, if not kdelb_kde_sum */
} sum_case;

/* The promise for each result is eps * eps_units + rel_eps * rel_units. All three are MPFR. */
typedef struct truth {
    kdelb_array values, eps_units, rel_units;
} truth;

/* Sets `value` to the kernel at two MPFR points. */
void reference_kernel(kernel_choice kernel, double scale, mpfr_srcptr x, mpfr_srcptr y, size_t dim,
                      mpfr_ptr value);
/* Sets the gradient in x, and after it its length. */
void reference_gradient(const sum_case *problem, mpfr_srcptr x, mpfr_srcptr y, size_t dim,
                        mpfr_ptr gradient);
/* sup |grad k|. */
double reference_steepness(const sum_case *problem);

/* A scale at which unit-spread points in this dimension are `reach` bandwidths apart. */
double scale_for(kernel_choice kernel, size_t dim, double reach);
sum_case random_case(kernel_choice kernel, uint64_t *seed);

size_t case_rows(const sum_case *problem);
size_t case_cols(const sum_case *problem);
bool case_has_gradient(const sum_case *problem);

truth truth_by_definition(const sum_case *problem);
/* For sizes that MPFR is too slow for: the direct engine, good to `*error` times the units. */
truth truth_by_direct_engine(const sum_case *problem, double *error);

kdelb_status run_case(const sum_case *problem, kdelb_kde_options options, kdelb_array out,
                      kdelb_kde_info *info);

/* The greatest error in `out`, over what eps and rel_eps allow. */
double worst_share(const truth *expected, kdelb_array out, double eps, double rel_eps);

/* Runs the case into `out`, and asserts both the promise and the tighter one that `info` makes. */
kdelb_kde_info assert_promise(const sum_case *problem, const truth *expected, double truth_error,
                              kdelb_kde_options options, kdelb_array out);

/* The same in F64, against the definition, for tolerances of every kind. */
void sweep_tolerances(const sum_case *problem, kdelb_kde_method method);

#endif
