/* learn_blocks OUT.svg [DIM]: a hard instance gives up one block of its partition in each round.
 *
 * The learner runs once for each budget of rounds. The oracle's observer audits every query, as it
 * could those of any other parallel algorithm. */
#include <math.h>

#include <kdelb/hard.h>

#include "example.h"
#include "plot.h"

enum {
    USUAL_DIM = 10000,
    MOST_DIM = 20000,
    MOST_ROUNDS = 32, /* the paper's blocks are fewer than this up to MOST_DIM */
    DRAWS = 100
};

static const kdelb_hard_kind KIND = KDELB_HARD_BOX_SMOOTH;

typedef struct auditor {
    const kdelb_hard *hard;
    double leaks;
} auditor;

static int audit_round(void *user, uint64_t round, const kdelb_array *points,
                       const kdelb_array *values)
{
    (void)values;
    auditor *state = user;
    kdelb_audit_info found = {.size = sizeof found};
    check(kdelb_hard_audit(state->hard, round, *points, &found));
    state->leaks += (double)found.leaks;
    return 0;
}

static kdelb_oracle *audited_oracle(auditor *state, uint64_t max_rounds)
{
    const kdelb_oracle_options options = {.size = sizeof options,
                                          .max_rounds = max_rounds,
                                          .observer = audit_round,
                                          .observer_user = state};
    kdelb_potential *f = NULL;
    kdelb_oracle *oracle = NULL;
    check(kdelb_hard_potential(state->hard, 0, &f));
    check(kdelb_oracle_new(NULL, f, &options, &oracle));
    kdelb_potential_free(f);
    return oracle;
}

/* How many blocks' worth of coordinates the learner places rightly within this budget. */
static double learn(const kdelb_hard *hard, const kdelb_hard_options *truth, uint64_t rounds)
{
    const size_t dim = truth->partition.cols;
    int64_t *guess = allocate(dim, sizeof *guess);
    auditor state = {hard, 0};
    kdelb_oracle *oracle = audited_oracle(&state, rounds);
    /* It is told the kind, and that the parameters are the defaults, but not the seed. */
    const kdelb_status status =
        kdelb_hard_learn(oracle, KIND, NULL, 0, kdelb_view(KDELB_I64, guess, 1, dim), NULL);
    check(kdelb_oracle_rounds(oracle) == rounds && status == KDELB_ERROR_LIMIT ? KDELB_OK : status);
    size_t placed = 0;
    for (size_t j = 0; j < dim; j++) {
        placed += guess[j] == ((const int64_t *)truth->partition.data)[j];
    }
    const double blocks = (double)placed / (double)truth->block_size;
    printf("%6.0f  %7.0f  %6g  %5.0f\n", (double)rounds, (double)kdelb_oracle_queries(oracle),
           blocks, state.leaks);
    kdelb_oracle_free(oracle);
    free(guess);
    return blocks;
}

static void sample(const kdelb_hard *hard, size_t dim)
{
    double *draws = allocate(DRAWS * dim, sizeof *draws);
    auditor state = {hard, 0};
    kdelb_oracle *oracle = audited_oracle(&state, 1);
    uint64_t accepted = 0;
    check(kdelb_hard_draw(oracle, KIND, NULL, 1, 0, kdelb_f64(draws, DRAWS, dim), &accepted));
    printf("\nYet one round gives %d exact draws, with %.0f leaks.\nacceptance %.2f\n", DRAWS,
           state.leaks, (double)accepted / (double)kdelb_oracle_queries(oracle));
    kdelb_oracle_free(oracle);
    free(draws);
}

static void draw_chart(const double *rounds, const double *blocks, size_t count,
                       const char *caption, const char *path)
{
    const series lines[] = {
        {"most that hiding allows", MARK_DASHES, 5, count, rounds, rounds, NULL},
        {"the learner", MARK_POINTS, 0, count, rounds, blocks, NULL},
    };
    const panel area = {
        {"rounds", 0, (double)count}, {"blocks learnt", 0, (double)count}, lines, 2};
    plot_write(&(plot){"One block a round", caption, &area, 1, 1}, path);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const double given = argc == 3 ? strtod(argv[2], &end) : USUAL_DIM;
    if (argc < 2 || argc > 3 || (end && *end) || !(given >= 1 && given <= MOST_DIM) ||
        given != floor(given)) {
        stop("usage: learn_blocks OUT.svg [DIM], with a whole DIM up to %d", MOST_DIM);
    }
    const size_t dim = (size_t)given;
    kdelb_hard *hard = NULL;
    kdelb_hard_options options = {.size = sizeof options, .seed = 2024};
    kdelb_certificate_info proved = {.size = sizeof proved};
    check(kdelb_hard_new(NULL, KIND, dim, &options, &hard));
    check(kdelb_hard_parameters(hard, &options));
    check(kdelb_hard_certificate(hard, 0, &proved));
    char caption[128];
    (void)snprintf(caption, sizeof caption, "The smooth box: %zu dimensions, blocks of %zu", dim,
                   options.block_size);
    printf("%s.\nThe chance that any of %.3g queries leaks is at most %.3g.\n\n", caption,
           (double)proved.query_budget, proved.leak_probability);

    printf("rounds  queries  blocks  leaks\n");
    double rounds[MOST_ROUNDS] = {0};
    double blocks[MOST_ROUNDS] = {0};
    for (uint64_t budget = 1; budget <= proved.rounds + 1; budget++) {
        rounds[budget] = (double)budget;
        blocks[budget] = learn(hard, &options, budget);
    }
    sample(hard, dim);
    draw_chart(rounds, blocks, proved.rounds + 2, caption, argv[1]);
    kdelb_hard_free(hard);
    return EXIT_SUCCESS;
}
