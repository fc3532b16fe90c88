/* Spoils each argument of each operation in every way that a caller might. */
#include <float.h>

#include "tests/contract/operations.h"

typedef struct trial {
    const operation *call;
    const handles *with;
    size_t index; /* of the argument that is spoilt */
    arguments given;
} trial;

static size_t failures;

static kdelb_array *fresh(trial *t)
{
    arguments_set(t->call, &t->given);
    return &t->given.arrays[t->index];
}

static const argument *spoilt(const trial *t)
{
    return &t->call->arguments[t->index];
}

static void report(const trial *t, const char *how, kdelb_status status)
{
    print_error("%s with %s %s: %s \"%s\"\n", t->call->name, spoilt(t)->name, how,
                kdelb_status_name(status), status ? kdelb_last_error() : "");
    failures++;
}

/* A wrong size may be blamed on any argument that it fails to match. */
static bool names_an_argument(const trial *t)
{
    bool is_named = false;
    for (const argument *listed = t->call->arguments; listed->name; listed++) {
        is_named |= strstr(kdelb_last_error(), listed->name) != NULL;
    }
    return is_named;
}

/* `words` is null where any argument's name will do. A trait may excuse the refusal. */
static void expect_refusal(trial *t, const char *how, const char *words, unsigned excuse)
{
    const kdelb_status status = t->call->run(t->with, t->given.arrays);
    const bool is_named = words ? strstr(kdelb_last_error(), words) != NULL : names_an_argument(t);
    const bool is_refused = status == KDELB_ERROR_ARGUMENT || status == KDELB_ERROR_LIMIT;
    if (!(spoilt(t)->traits & excuse) && !(is_refused && is_named)) {
        report(t, how, status);
    }
}

static void spoil_view(trial *t)
{
    const char *name = spoilt(t)->name;
    *fresh(t) = kdelb_none();
    expect_refusal(t, "none", name, OPTIONAL);
    fresh(t)->data = NULL;
    expect_refusal(t, "null", name, 0);
    fresh(t)->type = 99;
    expect_refusal(t, "of no type", name, 0);
    fresh(t)->data = (char *)t->given.values[t->index] + 1;
    expect_refusal(t, "misaligned", name, 0);
}

static void spoil_shape(trial *t)
{
    fresh(t)->rows++;
    expect_refusal(t, "too tall", NULL, ANY_ROWS);
    *fresh(t) = kdelb_f64(t->given.values[t->index], spoilt(t)->rows, spoilt(t)->cols + 1);
    expect_refusal(t, "too wide", NULL, ANY_COLS);
    fresh(t)->rows = SIZE_MAX;
    expect_refusal(t, "larger than memory", NULL, 0);
    /* Strides of zero make views that are legal, yet far too large to work through. */
    for (int side = 0; side < 2; side++) {
        kdelb_array *array = fresh(t);
        *(side ? &array->rows : &array->cols) = (size_t)1 << 44;
        *(side ? &array->row_stride : &array->col_stride) = 0;
        const bool takes_one_element =
            strstr(t->call->name, "array_") && !t->call->arguments[1].name;
        expect_refusal(t, side ? "endless" : "endlessly wide", "",
                       takes_one_element ? ANY_SHAPE : 0);
    }
}

/* These may be served or refused, but never give a NaN. */
static void expect_sense(trial *t, const char *how)
{
    const kdelb_status status = t->call->run(t->with, t->given.arrays);
    bool has_nan = false;
    for (size_t at = 0; at < (size_t)MOST_ARGUMENTS * MOST_ELEMENTS; at++) {
        has_nan |= isnan(t->given.values[at / MOST_ELEMENTS][at % MOST_ELEMENTS]) != 0;
    }
    if (status == KDELB_OK ? has_nan : status == KDELB_ERROR_MEMORY) {
        report(t, how, status);
    }
}

static void spoil_values(trial *t)
{
    const size_t last = spoilt(t)->rows * spoilt(t)->cols - 1;
    values_of(*fresh(t))[last] = NAN;
    expect_refusal(t, "holding a NaN", spoilt(t)->name, ANY_NAN);
    values_of(*fresh(t))[last] = INFINITY;
    expect_refusal(t, "holding an infinity", spoilt(t)->name, ANY_INFINITY);
    values_of(*fresh(t))[last] = DBL_MAX;
    expect_sense(t, "huge");
    values_of(*fresh(t))[last] = DBL_TRUE_MIN;
    expect_sense(t, "tiny");
}

static void spoil_output(trial *t)
{
    kdelb_array *array = fresh(t);
    if (array->rows * array->cols > 1) {
        array->row_stride = 0;
        array->col_stride = 0;
        expect_refusal(t, "on top of itself", "overlaps", 0);
    }
    for (size_t other = 0; t->call->arguments[other].name; other++) {
        /* A sampler has its own copy of the start by the time that it draws. */
        if (other != t->index && strcmp(t->call->arguments[other].name, "start") != 0) {
            fresh(t)->data = t->given.values[other];
            expect_refusal(t, "on top of another", "overlaps", 0);
        }
    }
}

TEST(every_spoilt_array_is_refused_by_name)
{
    handles with = handles_new(NULL);
    for (const operation *call = OPERATIONS; call < OPERATIONS + OPERATION_COUNT; call++) {
        for (trial t = {.call = call, .with = &with}; spoilt(&t)->name; t.index++) {
            spoil_view(&t);
            spoil_shape(&t);
            (spoilt(&t)->values ? spoil_values : spoil_output)(&t);
            fresh(&t)->rows = 0;
            expect_sense(&t, "without rows");
            fresh(&t)->cols = 0;
            expect_sense(&t, "without columns");
        }
    }
    handles_free(&with);
    assert_int_equal(failures, 0);
}

TEST(a_null_handle_is_refused)
{
    for (const operation *call = OPERATIONS; call < OPERATIONS + OPERATION_COUNT; call++) {
        arguments given;
        arguments_set(call, &given);
        assert_refused(call->run(&(handles){0}, given.arrays),
                       call->needs_handle ? KDELB_ERROR_ARGUMENT : KDELB_OK,
                       call->needs_handle ? "is null" : "");
    }
}

/* Column-major and backwards, in the given type. */
static kdelb_array rearranged(kdelb_array plain, kdelb_type type)
{
    const kdelb_array room = scratch_array(type, plain.rows * plain.cols, 1, 70);
    const kdelb_array array = {row_start(room, room.rows - 1), plain.rows, plain.cols, -1,
                               -(ptrdiff_t)plain.rows,         type,       0};
    assert_ok(kdelb_array_copy(plain, array));
    return array;
}

TEST(types_and_strides_change_no_result)
{
    const kdelb_type types[] = {KDELB_F64, KDELB_F32, KDELB_MPFR, KDELB_MPQ};
    handles with = handles_new(NULL);
    for (size_t round = 0; round < OPERATION_COUNT * COUNT_OF(types); round++) {
        const operation *call = &OPERATIONS[round / COUNT_OF(types)];
        arguments expected;
        arguments plain;
        kdelb_array arrays[MOST_ARGUMENTS];
        arguments_answer(call, &with, &expected);
        arguments_set(call, &plain);
        for (size_t k = 0; call->arguments[k].name; k++) {
            arrays[k] =
                rearranged(plain.arrays[k],
                           call->arguments[k].values ? types[round % COUNT_OF(types)] : KDELB_F64);
        }
        assert_ok(call->run(&with, arrays));
        for (size_t k = 0; call->arguments[k].name; k++) {
            assert_ok(kdelb_array_copy(arrays[k], plain.arrays[k]));
            for (size_t at = 0; at < arrays[k].rows * arrays[k].cols; at++) {
                if (plain.values[k][at] != expected.values[k][at]) {
                    fail_msg("%s, type %d", call->name, types[round % COUNT_OF(types)]);
                }
            }
        }
    }
    handles_free(&with);
}

RUN_TESTS(CASE(every_spoilt_array_is_refused_by_name), CASE(a_null_handle_is_refused),
          CASE(types_and_strides_change_no_result))
