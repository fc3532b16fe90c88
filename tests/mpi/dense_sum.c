/* Run by mpirun for the benchmark. Prints the least seconds of a dense sum, on a thread a rank. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <kdelb/mpi.h>

enum {
    POINTS = 60000,
    DIM = 8,
    REPEATS = 5
};

int main(void)
{
    static double points[POINTS * DIM];
    static double sums[POINTS];
    int rank = 0;
    int ranks = 1;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const size_t count = POINTS / (size_t)ranks;
    for (size_t at = 0; at < count * DIM; at++) {
        points[at] = sin(pow((double)(at + (size_t)rank * count * DIM), 2));
    }
    const kdelb_array share = kdelb_f64(points, count, DIM);
    const kdelb_context_options one = {.size = sizeof one, .threads = 1};
    const kdelb_kde_options direct = {.size = sizeof direct, .method = KDELB_KDE_DIRECT};
    kdelb_context *context = NULL;
    kdelb_kernel *kernel = NULL;
    kdelb_status status = kdelb_context_new(&one, &context);
    status |= kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 0.5, 0, &kernel);
    double least = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = MPI_Wtime();
        status |= kdelb_mpi_sum(MPI_COMM_WORLD, context, kernel, share, kdelb_none(), share,
                                &direct, kdelb_f64(sums, count, 1), NULL);
        least = fmin(least, MPI_Wtime() - start);
    }
    if (rank == 0) {
        printf("%g %.17g\n", least, sums[0]);
    }
    kdelb_kernel_free(kernel);
    kdelb_context_free(context);
    MPI_Finalize();
    return status == KDELB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
