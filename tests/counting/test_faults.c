/* Failed allocations and cancellation, through each solver. */
#include "tests/counting/matrices.h"
#include "tests/support/faults.h"

enum {
    DISTANCE = 2,
    SIZE = DISTANCE + 1
};

typedef struct exercise {
    const kdelb_kernel *kernel;
    kdelb_counting_options options;
    kdelb_array rhs, square, one;
    bool has_series, is_singular;
} exercise;

static kdelb_status use_everything(const kdelb_context *context, void *state)
{
    const exercise *chosen = state;
    kdelb_counting *m = NULL;
    kdelb_status status =
        kdelb_counting_new(context, chosen->kernel, DISTANCE, &chosen->options, &m);
    status = status ? status : kdelb_counting_det(m, chosen->one);
    status = status ? status : kdelb_counting_matrix(m, chosen->square);
    if (!chosen->is_singular) {
        status = status ? status : kdelb_counting_tau(m, chosen->one);
        status = status ? status : kdelb_counting_inverse(m, chosen->square);
        status = status ? status : kdelb_counting_solve(m, chosen->rhs, chosen->square);
    }
    status = status || !chosen->has_series ? status : kdelb_counting_series(m, 4, chosen->one);
    kdelb_counting_free(m);
    return status;
}

TEST(every_solver_survives)
{
    const struct {
        kernel_choice kernel;
        kdelb_nodes nodes;
        kdelb_type type;
        bool has_series, is_singular;
    } cases[] = {{{KDELB_KERNEL_GAUSSIAN, 0}, KDELB_NODES_BEST, KDELB_F64, true, false},
                 {{KDELB_KERNEL_STUDENT, 2}, KDELB_NODES_BEST, KDELB_MPFR, false, false},
                 {{KDELB_KERNEL_MATERN, 1.5}, KDELB_NODES_BEST, KDELB_F64, false, false},
                 {{KDELB_KERNEL_MATERN, 1.5}, KDELB_NODES_GIVEN, KDELB_MPFR, false, false},
                 {{KDELB_KERNEL_RATIONAL_QUADRATIC, 2}, KDELB_NODES_PAPER, KDELB_MPQ, true, false},
                 {{KDELB_KERNEL_POLYWEIGHT, 1}, KDELB_NODES_PAPER, KDELB_F64, false, true}};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        exercise chosen = {.kernel =
                               scratch_kernel(cases[i].kernel.family, 1, cases[i].kernel.shape),
                           .options = {.size = sizeof chosen.options, .nodes = cases[i].nodes},
                           .rhs = make_points(CLOUD_NORMAL, SIZE, SIZE, 0, &seed),
                           .square = scratch_array(cases[i].type, SIZE, SIZE, 100),
                           .one = scratch_array(cases[i].type, 1, 1, 100),
                           .has_series = cases[i].has_series,
                           .is_singular = cases[i].is_singular};
        if (cases[i].nodes == KDELB_NODES_GIVEN) {
            chosen.options.alpha = grid_nodes(DISTANCE);
        }
        assert_survives_faults(use_everything, &chosen);
    }
}

RUN_TESTS(CASE(every_solver_survives))
