/* Times tableau enumeration beside lrcalc, and Kostka numbers beside Symmetrica.
 *
 *     bench_schur_counts tableaux|kostka PARTS CONTENT
 *
 * Both lists are separated by commas; for tableaux the second is the number of variables. Prints
 * our seconds and count, then the peer's if it was found when the build was configured. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <kdelb/schur.h>

#if defined(WITH_PEERS)
/* Both peers have a `mult`. Only Symmetrica's is needed, and it is linked first. */
#define mult lrcalc_mult
#include <lrcalc/symfcn.h>
#undef mult

#include <symmetrica.h>
#endif

enum {
    MOST_ENTRIES = 256,
    MOST_RUNS = 1000
};

static const double SECONDS_FOR_RUNS = 0.3;

typedef struct numbers {
    size_t count;
    int64_t at[MOST_ENTRIES];
} numbers;

typedef double count_fn(const numbers *parts, const numbers *content);

static numbers parse(char *text)
{
    numbers all = {0};
    while (*text && all.count < MOST_ENTRIES) {
        all.at[all.count++] = strtol(text, &text, 10);
        text += *text == ',';
    }
    return all;
}

static void require(kdelb_status status)
{
    if (status != KDELB_OK) {
        (void)fprintf(stderr, "%s\n", kdelb_last_error());
        exit(EXIT_FAILURE);
    }
}

static double our_tableaux(const numbers *parts, const numbers *content)
{
    kdelb_schur *schur = NULL;
    kdelb_tableaux *tableaux = NULL;
    require(kdelb_schur_new(NULL, parts->at, parts->count, &schur));
    require(kdelb_tableaux_new(schur, (size_t)content->at[0], &tableaux));
    size_t count = 0;
    while (kdelb_tableaux_next(tableaux)) {
        count++;
    }
    kdelb_tableaux_free(tableaux);
    kdelb_schur_free(schur);
    return (double)count;
}

static double our_kostka(const numbers *parts, const numbers *content)
{
    kdelb_schur *schur = NULL;
    double count = 0;
    require(kdelb_schur_new(NULL, parts->at, parts->count, &schur));
    require(kdelb_schur_kostka(schur, content->at, content->count, kdelb_f64(&count, 1, 1)));
    kdelb_schur_free(schur);
    return count;
}

#if defined(WITH_PEERS)
/* Littlewood-Richardson tableaux, after a content so steep that every filling is one. */
static double lrcalc_tableaux(const numbers *parts, const numbers *content)
{
    const int variables = (int)content->at[0];
    vector *outer = v_new((int)parts->count);
    vector *inner = v_new_zero((int)parts->count);
    vector *steep = v_new(variables);
    for (size_t i = 0; i < parts->count; i++) {
        v_elem(outer, i) = (int)parts->at[i];
    }
    for (int i = 0; i < variables; i++) {
        v_elem(steep, i) = (variables - i) * v_sum(outer);
    }
    skewtab *tableau = st_new(outer, inner, steep, variables);
    size_t count = 1;
    /* The last call frees the tableau. */
    while (st_next(tableau)) {
        count++;
    }
    v_free1(steep);
    v_free1(inner);
    v_free1(outer);
    return (double)count;
}

static OP partition_of(const numbers *descending)
{
    OP entries = callocobject();
    OP partition = callocobject();
    m_il_v((INT)descending->count, entries);
    for (size_t i = 0; i < descending->count; i++) {
        m_i_i((INT)descending->at[i], s_v_i(entries, (INT)i));
    }
    m_v_pa(entries, partition);
    freeall(entries);
    return partition;
}

/* For counts that fit its small integers. */
static double symmetrica_kostka(const numbers *parts, const numbers *content)
{
    OP outline = partition_of(parts);
    OP weight = partition_of(content);
    OP result = callocobject();
    kostka_number(weight, outline, result);
    const double count = s_o_k(result) == INTEGER ? (double)s_i_i(result) : -1;
    freeall(result);
    freeall(weight);
    freeall(outline);
    return count;
}
#endif

static double seconds_now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

static void report(count_fn *counter, const numbers *parts, const numbers *content)
{
    const double end = seconds_now() + SECONDS_FOR_RUNS;
    double best = 0;
    double count = 0;
    for (int run = 0; run < MOST_RUNS && seconds_now() < end; run++) {
        const double start = seconds_now();
        count = counter(parts, content);
        const double taken = seconds_now() - start;
        best = run == 0 || taken < best ? taken : best;
    }
    printf("%g %.0f\n", best, count);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        (void)fputs("usage: bench_schur_counts tableaux|kostka PARTS CONTENT\n", stderr);
        return EXIT_FAILURE;
    }
    const int is_kostka = strcmp(argv[1], "kostka") == 0;
    const numbers parts = parse(argv[2]);
    const numbers content = parse(argv[3]);
    report(is_kostka ? our_kostka : our_tableaux, &parts, &content);
#if defined(WITH_PEERS)
    anfang();
    report(is_kostka ? symmetrica_kostka : lrcalc_tableaux, &parts, &content);
#endif
    return EXIT_SUCCESS;
}
