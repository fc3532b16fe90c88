/* Every public function that takes an array or a handle, as a small call that succeeds. The tests
 * beside this file hold each of them to the rules that the whole library shares. */
#ifndef KDELB_TESTS_OPERATIONS_H
#define KDELB_TESTS_OPERATIONS_H

#include "tests/support/support.h"

typedef struct handles {
    const kdelb_context *context;
    kdelb_kernel *kernel;
    kdelb_kde *kde;
    kdelb_density *density;
    kdelb_schur *schur;
    kdelb_counting *counting;
    kdelb_ov *ov;
    kdelb_potential *potential, *hard_potential;
    kdelb_hard *hard;
} handles;

handles handles_new(const kdelb_context *context);
void handles_free(handles *all);

enum {
    MOST_ARGUMENTS = 4,
    MOST_ELEMENTS = 256
};

/* What else an argument may be, and an operation may do. */
enum {
    OPTIONAL = 1,
    ANY_ROWS = 2,
    ANY_COLS = 4,
    ANY_SHAPE = ANY_ROWS | ANY_COLS,
    ANY_NAN = 8,
    ANY_INFINITY = 16,
    PRECISE = 32 /* an output that may be MPFR */
};

typedef struct argument {
    const char *name;
    size_t rows, cols;
    const double *values; /* null for an output */
    unsigned traits;
} argument;

typedef struct operation {
    const char *name;
    kdelb_status (*run)(const handles *with, const kdelb_array *arrays);
    bool needs_handle;
    argument arguments[MOST_ARGUMENTS + 1]; /* up to one without a name */
} operation;

extern const operation OPERATIONS[];
extern const size_t OPERATION_COUNT;

/* One call's arrays, with room for each to be stretched. */
typedef struct arguments {
    kdelb_array arrays[MOST_ARGUMENTS];
    double values[MOST_ARGUMENTS][MOST_ELEMENTS];
} arguments;

void arguments_set(const operation *call, arguments *out);
/* The same, with MPFR from `scratch` for the outputs that may have it. */
void arguments_make_precise(const operation *call, arguments *out);
bool arguments_equal(const arguments *left, const arguments *right);
/* Runs the operation as it is listed, which must succeed. */
void arguments_answer(const operation *call, const handles *with, arguments *out);

#endif
