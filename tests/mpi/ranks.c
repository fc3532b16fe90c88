/* Run by mpirun. Every rank makes the same problem, and checks its own targets. */
#include <kdelb/mpi.h>

#include "tests/support/reference.h"

static size_t rank;
static size_t ranks;

static kdelb_status sum_over_world(const kdelb_context *context, const kdelb_kernel *kernel,
                                   kdelb_array sources, kdelb_array weights, kdelb_array targets,
                                   const kdelb_kde_options *options, kdelb_array out,
                                   kdelb_kde_info *info)
{
    return kdelb_mpi_sum(MPI_COMM_WORLD, context, kernel, share_of(sources, rank, ranks),
                         share_of(weights, rank, ranks), targets, options, out, info);
}

static sum_case shared_case(kernel_choice kernel, size_t sources, size_t targets, uint64_t *seed)
{
    sum_case problem = {.kernel = kernel, .scale = 3, .sum = sum_over_world};
    problem.sources = make_points(CLOUD_NORMAL, sources, 2, 0, seed);
    problem.weights = make_weights(WEIGHTS_POSITIVE, sources, 2, seed);
    problem.targets =
        share_of(make_points(CLOUD_HEAVY_TAILED, targets, 2, 0, seed), ranks - 1 - rank, ranks);
    return problem;
}

TEST(every_output_keeps_the_promise)
{
    uint64_t seed = 1;
    for (kdelb_kde_output output = KDELB_OUTPUT_SUM; output <= KDELB_OUTPUT_MEAN; output++) {
        for (size_t k = 0; k < 2; k++) {
            sum_case problem = shared_case(EVERY_KERNEL[k], 40, 30, &seed);
            problem.output = output;
            sweep_tolerances(&problem, KDELB_KDE_AUTO);
            const truth expected = truth_by_definition(&problem);
            assert_promise(&problem, &expected, 0, (kdelb_kde_options){0},
                           scratch_array(KDELB_MPFR, case_rows(&problem), 2, 300));
        }
    }
}

/* Messages this long wait for their receiver, which shows any exchange that is out of order. */
TEST(long_messages_pass)
{
    uint64_t seed = 2;
    sum_case problem = shared_case(EVERY_KERNEL[1], 50, 30000, &seed);
    problem.sum = NULL;
    double error = 0;
    const truth expected = truth_by_direct_engine(&problem, &error);
    problem.sum = sum_over_world;
    assert_promise(&problem, &expected, error, (kdelb_kde_options){.eps = 1e-8},
                   scratch_array(KDELB_F64, case_rows(&problem), 2, 0));
}

static int cancel_on_last_rank(void *user, double fraction)
{
    (void)user;
    (void)fraction;
    return rank == ranks - 1;
}

TEST(one_ranks_failure_reaches_all)
{
    uint64_t seed = 3;
    sum_case problem = shared_case(EVERY_KERNEL[0], 40, 30, &seed);
    const kdelb_array out = scratch_array(KDELB_F64, case_rows(&problem), 2, 0);
    const kdelb_kde_options defaults = {0};
    problem.context = scratch_context((kdelb_context_options){.progress = cancel_on_last_rank});
    assert_refused(run_case(&problem, defaults, out, NULL), KDELB_ERROR_CANCELLED, "cancelled");
    problem.context = scratch_context((kdelb_context_options){.memory_limit = rank ? 0 : 64});
    assert_refused(run_case(&problem, defaults, out, NULL), KDELB_ERROR_LIMIT, "on rank 0");
    problem.context = NULL;
    assert_ok(run_case(&problem, defaults, out, NULL));
    values_of(problem.sources)[79] = NAN;
    assert_refused(run_case(&problem, defaults, out, NULL), KDELB_ERROR_ARGUMENT, "has a NaN");
    assert_refused(kdelb_mpi_sum(MPI_COMM_NULL, NULL, NULL, out, out, out, NULL, out, NULL),
                   KDELB_ERROR_ARGUMENT, "intracommunicator");
}

int main(void)
{
    const kdelb_array none = kdelb_none();
    assert_refused(kdelb_mpi_sum(MPI_COMM_WORLD, NULL, NULL, none, none, none, NULL, none, NULL),
                   KDELB_ERROR_ARGUMENT, "MPI is not running");
    int number = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &number);
    rank = (size_t)number;
    MPI_Comm_size(MPI_COMM_WORLD, &number);
    ranks = (size_t)number;
    const struct CMUnitTest tests[] = {CASE(every_output_keeps_the_promise),
                                       CASE(long_messages_pass),
                                       CASE(one_ranks_failure_reaches_all)};
    if (cmocka_run_group_tests(tests, NULL, NULL) != 0) {
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}
