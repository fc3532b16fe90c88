/* closest_pair_by_kde [N DIMENSION [SHORTFALL]]: exact distances from an inexact KDE.
 *
 * Two sets of N random 0/1 points meet only inside an oracle, which keeps just the bits that its
 * tolerance calls for, less SHORTFALL. A few too few, and the counts fall apart. To test a KDE of
 * your own, call it in `coarse_oracle`. */
#include <kdelb/reduction.h>

#include "arguments.h"

typedef struct coarseness {
    size_t shortfall;
    size_t calls, bits;
} coarseness;

/* A sum is at most n, so rounding it to -log2_eps bits keeps the promise. */
static int coarse_oracle(void *user, const kdelb_kernel *kernel, const kdelb_array *sources,
                         const kdelb_array *targets, double log2_eps, const kdelb_array *out)
{
    coarseness *oracle = user;
    oracle->calls++;
    oracle->bits = (size_t)fmax(ceil(-log2_eps) - (double)oracle->shortfall, 1);
    kdelb_array fine;
    kdelb_array coarse;
    check(kdelb_array_new(KDELB_MPFR, out->rows, 1, oracle->bits + 20, &fine));
    check(kdelb_array_new(KDELB_MPFR, out->rows, 1, oracle->bits, &coarse));
    check(kdelb_kde_sum(NULL, kernel, *sources, kdelb_none(), *targets, NULL, fine, NULL));
    check(kdelb_array_copy(fine, coarse));
    check(kdelb_array_copy(coarse, *out));
    kdelb_array_free(fine);
    kdelb_array_free(coarse);
    return 0;
}

/* Knuth's linear congruential generator, whose top bit is its best. */
static uint8_t *random_bits(size_t count, uint64_t *state)
{
    uint8_t *bits = allocate(count, sizeof *bits);
    for (size_t i = 0; i < count; i++) {
        *state = *state * 6364136223846793005U + 1442695040888963407U;
        bits[i] = (uint8_t)(*state >> 63);
    }
    return bits;
}

/* Prints how many pairs lie at the least few distances, and returns the least, with the first
 * row of x that has it. */
static size_t report_counts(const int64_t *counts, size_t count, size_t dim, size_t *row)
{
    size_t least = SIZE_MAX;
    printf("\ndistance  pairs\n");
    for (size_t p = 0; p <= dim && (least == SIZE_MAX || p < least + 4); p++) {
        int64_t pairs = 0;
        for (size_t i = count; i-- > 0;) {
            pairs += counts[i * (dim + 1) + p];
            *row = least >= p && counts[i * (dim + 1) + p] > 0 ? i : *row;
        }
        least = pairs > 0 && least > p ? p : least;
        if (least <= p) {
            printf("%8zu  %5lld\n", p, (long long)pairs);
        }
    }
    return least;
}

int main(int argc, char **argv)
{
    if (argc == 2 || argc > 4) {
        stop("usage: closest_pair_by_kde [N DIMENSION [SHORTFALL]]");
    }
    const size_t count = argc > 1 ? whole_argument("N", argv[1], 1, 1e5) : 1000;
    const size_t dim = argc > 2 ? whole_argument("DIMENSION", argv[2], 1, 80) : 32;
    coarseness oracle = {.shortfall = argc > 3 ? whole_argument("SHORTFALL", argv[3], 0, 1000) : 0};
    uint64_t state = 1;
    uint8_t *bits = random_bits(2 * count * dim, &state);
    const kdelb_array x = kdelb_view(KDELB_U8, bits, count, dim);
    const kdelb_array y = kdelb_view(KDELB_U8, bits + count * dim, count, dim);

    kdelb_kernel *kernel = NULL;
    kdelb_counting *m = NULL;
    double tau = 0;
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 1, 0, &kernel));
    check(kdelb_counting_new(NULL, kernel, dim, NULL, &m));
    check(kdelb_counting_tau(m, kdelb_f64(&tau, 1, 1)));
    printf("%zu points a side in %zu dimensions, Gaussian kernel\ntau               %.3g\n", count,
           dim, tau);

    int64_t *counts = allocate(count * (dim + 1), sizeof *counts);
    const double start = seconds_now();
    check(kdelb_distance_counts(m, coarse_oracle, &oracle, x, y,
                                kdelb_view(KDELB_I64, counts, count, dim + 1)));
    printf("bits of each sum  %zu\noracle calls      %zu\nseconds           %.2f\n", oracle.bits,
           oracle.calls, seconds_now() - start);
    size_t row = 0;
    const size_t least = report_counts(counts, count, dim, &row);

    size_t direct_row = 0;
    double direct = 0;
    check(kdelb_closest_pair(NULL, KDELB_METRIC_SQUARED_EUCLIDEAN, x, y, &direct_row, NULL,
                             kdelb_f64(&direct, 1, 1)));
    printf("\nthrough KDE       %zu, from row %zu of x\ndirectly          %g, from row %zu of x\n",
           least, row, direct, direct_row);
    if ((double)least != direct || row != direct_row) {
        stop("the oracle broke its promise, and the answers differ");
    }
    free(counts);
    free(bits);
    kdelb_counting_free(m);
    kdelb_kernel_free(kernel);
    return EXIT_SUCCESS;
}
