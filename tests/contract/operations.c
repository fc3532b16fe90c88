#include "tests/contract/operations.h"

/* Every type holds these exactly, but for U8 and I64. */
static const double REALS[] = {0.5,   1.25,   0.75,  0.25,   1.5,    1,     0.125,
                               1.75,  0.375,  0.625, 2,      1.125,  0.875, 1.375,
                               1.625, 0.0625, 1.875, 0.3125, 1.4375, 0.5625};
static const double BITS[] = {0, 1, 1, 0, 1, 1, 0, 0, 1, 0, 1, 1};
static const double DEFINITE[] = {2, 0.5, 0.5, 1};
static const double NODES[] = {0, 0.25, 0.5};
static const double ZEROS[4] = {0};
static const double BLOCKS[] = {0, 1, 2, 0, 1, 2};

static const kdelb_hard_options SMALL_INSTANCE = {
    .size = sizeof SMALL_INSTANCE, .block_size = 2, .slope = 0.1, .threshold = 0.5};

handles handles_new(const kdelb_context *context)
{
    handles h = {.context = context};
    const kdelb_array points = kdelb_f64(REALS, 5, 2);
    assert_ok(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 0.5, 0, &h.kernel));
    assert_ok(kdelb_kde_new(context, h.kernel, points, kdelb_none(), NULL, &h.kde));
    assert_ok(kdelb_density_new(context, points, kdelb_none(), NULL, &h.density));
    assert_ok(kdelb_schur_new(context, (int64_t[]){2, 1}, 2, &h.schur));
    assert_ok(kdelb_counting_new(context, h.kernel, 2,
                                 &(kdelb_counting_options){.size = sizeof(kdelb_counting_options),
                                                           .nodes = KDELB_NODES_PAPER},
                                 &h.counting));
    assert_ok(kdelb_ov_new(context, 4, 2, NULL, 0, &h.ov));
    assert_ok(
        kdelb_potential_gaussian(kdelb_f64(REALS, 1, 2), kdelb_f64(DEFINITE, 2, 2), &h.potential));
    assert_ok(kdelb_hard_new(context, KDELB_HARD_COMPOSITE, 6, &SMALL_INSTANCE, &h.hard));
    assert_ok(kdelb_hard_potential(h.hard, 0, &h.hard_potential));
    return h;
}

void handles_free(handles *all)
{
    kdelb_kernel_free(all->kernel);
    kdelb_kde_free(all->kde);
    kdelb_density_free(all->density);
    kdelb_schur_free(all->schur);
    kdelb_counting_free(all->counting);
    kdelb_ov_free(all->ov);
    kdelb_potential_free(all->potential);
    kdelb_potential_free(all->hard_potential);
    kdelb_hard_free(all->hard);
}

/* Handles and results that a call makes and the test does not keep. */
typedef struct made {
    handles kept;
    kdelb_oracle *oracle;
    kdelb_sampler *sampler;
    kdelb_tableaux *tableaux;
    kdelb_array left, right;
    size_t size;
    int32_t answer;
} made;

static kdelb_status discard(kdelb_status status, made *new)
{
    handles_free(&new->kept);
    kdelb_oracle_free(new->oracle);
    kdelb_sampler_free(new->sampler);
    kdelb_tableaux_free(new->tableaux);
    kdelb_array_free(new->left);
    kdelb_array_free(new->right);
    return status;
}

/* In a call, h is the handles, a the arrays, and new the room for what it makes. */
#define OPERATION(id, needs_handle, call, ...)                                                     \
    static kdelb_status run_##id(const handles *h, const kdelb_array *a)                           \
    {                                                                                              \
        made new = {0};                                                                            \
        kdelb_status status = KDELB_OK;                                                            \
        (void)h;                                                                                   \
        (void)a;                                                                                   \
        status = (call);                                                                           \
        return discard(status, &new);                                                              \
    }
#define THEN(first, second) ((status = (first)) ? status : (second))
#define OPTIONS(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#include "tests/contract/operations.def"
#undef OPERATION

#define IN(name, rows, cols, values, traits)                                                       \
    {                                                                                              \
        name, rows, cols, values, traits                                                           \
    }
#define OUT(name, rows, cols, traits)                                                              \
    {                                                                                              \
        name, rows, cols, NULL, traits                                                             \
    }
#define NO_ARRAYS                                                                                  \
    {                                                                                              \
        NULL, 0, 0, NULL, 0                                                                        \
    }
#define OPERATION(id, needs_handle, call, ...) {#id, run_##id, needs_handle, {__VA_ARGS__}},
const operation OPERATIONS[] = {
#include "tests/contract/operations.def"
};
const size_t OPERATION_COUNT = COUNT_OF(OPERATIONS);

void arguments_set(const operation *call, arguments *out)
{
    memset(out, 0, sizeof *out);
    for (size_t k = 0; call->arguments[k].name; k++) {
        const argument *listed = &call->arguments[k];
        out->arrays[k] = kdelb_f64(out->values[k], listed->rows, listed->cols);
        for (size_t at = 0; listed->values && at < MOST_ELEMENTS; at++) {
            out->values[k][at] = listed->values[at % (listed->rows * listed->cols)];
        }
    }
}

void arguments_make_precise(const operation *call, arguments *out)
{
    arguments_set(call, out);
    for (size_t k = 0; call->arguments[k].name; k++) {
        if (call->arguments[k].traits & PRECISE) {
            out->arrays[k] =
                scratch_array(KDELB_MPFR, out->arrays[k].rows, out->arrays[k].cols, 100);
        }
    }
}

bool arguments_equal(const arguments *left, const arguments *right)
{
    bool are_equal = true;
    for (size_t k = 0; k < MOST_ARGUMENTS; k++) {
        for (size_t at = 0; at < MOST_ELEMENTS; at++) {
            are_equal &= left->values[k][at] == right->values[k][at];
        }
    }
    return are_equal;
}

void arguments_answer(const operation *call, const handles *with, arguments *out)
{
    arguments_set(call, out);
    if (call->run(with, out->arrays) != KDELB_OK) {
        fail_msg("%s: %s", call->name, kdelb_last_error());
    }
}
