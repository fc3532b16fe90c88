/* The public entry points, and the results that need no solver. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/memory.h"
#include "lib/call/sized.h"
#include "lib/exact/certify.h"
#include "src/counting/nodes.h"
#include "src/counting/results.h"
#include "src/counting/solver.h"

static kdelb_status choose_nodes(scope *call, kdelb_counting *m, kdelb_counting_options options)
{
    if (options.nodes != KDELB_NODES_GIVEN) {
        REQUIRE(call, options.alpha.type == KDELB_NONE && options.offset.type == KDELB_NONE,
                "options has an alpha or an offset, so options->nodes must be KDELB_NODES_GIVEN");
        return nodes_from_rule(call, m,
                               options.nodes == KDELB_NODES_PAPER ? m->traits.paper_nodes
                                                                  : m->traits.best_nodes);
    }
    TRY(array_check_shape(call, "options->alpha", &options.alpha, m->size, 1));
    if (options.offset.type != KDELB_NONE) {
        TRY(array_check_shape(call, "options->offset", &options.offset, m->size, 1));
    }
    return nodes_from_arrays(call, m, options.alpha, options.offset);
}

static kdelb_status counting_new(scope *call, const kdelb_kernel *kernel, size_t max_distance,
                                 const kdelb_counting_options *given, kdelb_counting **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, kernel, "kernel is null");
    kdelb_counting_options options;
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_counting_options, reserved), &options,
                   sizeof options));
    REQUIRE(call, options.nodes >= KDELB_NODES_BEST && options.nodes <= KDELB_NODES_GIVEN,
            "options->nodes is %d, which is not a choice of nodes", (int)options.nodes);
    REQUIRE(call, options.reserved == 0, "options->reserved is not zero");
    if (kernel->family->geometry == GEOMETRY_DOT) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the %s kernel depends on no distance, so it has no counting matrix",
                    kernel->family->name);
    }
    if (max_distance > MOST_DISTANCE) {
        return FAIL(call, KDELB_ERROR_LIMIT, "max_distance is %zu, past the limit of %d",
                    max_distance, MOST_DISTANCE);
    }
    kdelb_counting *m = NULL;
    ALLOCATE(call, m, 1);
    *m = (kdelb_counting){.kernel = *kernel,
                          .traits = {.paper_nodes = NODES_GRID, .best_nodes = NODES_CHEBYSHEV},
                          .nodes = options.nodes,
                          .size = max_distance + 1,
                          .settings = call->settings};
    if (kernel->family->counting) {
        m->traits = kernel->family->counting(kernel, max_distance);
    }
    TRY(choose_nodes(call, m, options));
    m->memory = memory_detach(call);
    *out = m;
    return KDELB_OK;
}

kdelb_status kdelb_counting_new(const kdelb_context *context, const kdelb_kernel *kernel,
                                size_t max_distance, const kdelb_counting_options *options,
                                kdelb_counting **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, counting_new(&call, kernel, max_distance, options, out));
}

void kdelb_counting_free(kdelb_counting *counting)
{
    if (counting) {
        arena_free(counting->memory);
    }
}

size_t kdelb_counting_max_distance(const kdelb_counting *m)
{
    return m ? m->size - 1 : 0;
}

/* The arguments of any one public function. */
typedef struct question {
    const kdelb_counting *m;
    const char *name; /* of `out` */
    kdelb_array rhs, out;
    uint64_t number;
    bool is_offset;
} question;

typedef kdelb_status question_fn(scope *call, question *asked);

static kdelb_status ask(question_fn *answer, question asked)
{
    scope call;
    scope_begin(&call, asked.m ? &asked.m->settings : NULL);
    return scope_end(&call, asked.m ? answer(&call, &asked)
                                    : FAIL(&call, KDELB_ERROR_ARGUMENT, "m is null"));
}

static kdelb_status attempt_nodes(scope *call, const void *problem, size_t bits, bool *met)
{
    const question *asked = problem;
    counting_nodes nodes;
    interval *value = NULL;
    TRY(counting_enclose_nodes(call, asked->m, bits, &nodes));
    TRY(intervals_new(call, 1, bits, &value));
    for (size_t row = 0; *met && row < asked->m->size; row++) {
        interval_set(value, asked->is_offset ? &nodes.offset[row] : &nodes.alpha[row]);
        TRY(counting_store(call, asked->name, asked->out, row, 0, value, met));
    }
    return KDELB_OK;
}

/* Here `rhs` is the second output, the offsets. */
static kdelb_status answer_nodes(scope *call, question *asked)
{
    question parts[] = {{.m = asked->m, .name = "alpha", .out = asked->out},
                        {.m = asked->m, .name = "offset", .out = asked->rhs, .is_offset = true}};
    for (question *part = parts; part < parts + 2; part++) {
        if (part->out.type != KDELB_NONE) {
            TRY(array_check_output(call, part->name, &part->out, asked->m->size, 1));
        }
    }
    TRY(array_check_apart(call, "offset", parts[1].out, "alpha", parts[0].out));
    for (question *part = parts; part < parts + 2; part++) {
        if (part->out.type != KDELB_NONE) {
            TRY(certify(call, kdelb_array_bits(part->out), attempt_nodes, part));
        }
    }
    return KDELB_OK;
}

kdelb_status kdelb_counting_nodes(const kdelb_counting *m, kdelb_array alpha, kdelb_array offset)
{
    return ask(answer_nodes, (question){.m = m, .out = alpha, .rhs = offset});
}

typedef struct matrix_job {
    const question *asked;
    kdelb_type *profile_type;
    atomic_bool *missed;
} matrix_job;

static kdelb_status store_row(scope *call, const void *shared, size_t row, interval *values)
{
    const matrix_job *work = shared;
    bool met = true;
    for (size_t p = 0; met && p < work->asked->m->size; p++) {
        TRY(counting_store(call, "out", work->asked->out, row, p, &values[p], &met));
    }
    if (!met) {
        atomic_store(work->missed, true);
    }
    return KDELB_OK;
}

static kdelb_status attempt_matrix(scope *call, const void *problem, size_t bits, bool *met)
{
    const matrix_job *work = problem;
    atomic_store(work->missed, false);
    TRY(counting_for_rows(call, work->asked->m, bits, *work->profile_type, store_row, work));
    *met = !atomic_load(work->missed);
    *work->profile_type = KDELB_MPFR;
    return KDELB_OK;
}

static kdelb_status answer_matrix(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, asked->m->size, asked->m->size));
    kdelb_type profile_type = element_is_hardware_float(asked->out.type) ? KDELB_F64 : KDELB_MPFR;
    atomic_bool missed = false;
    return certify(call, kdelb_array_bits(asked->out), attempt_matrix,
                   &(matrix_job){asked, &profile_type, &missed});
}

kdelb_status kdelb_counting_matrix(const kdelb_counting *m, kdelb_array out)
{
    return ask(answer_matrix, (question){.m = m, .out = out});
}

static kdelb_status answer_inverse(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, asked->m->size, asked->m->size));
    return counting_inverse(call, asked->m, asked->out);
}

kdelb_status kdelb_counting_inverse(const kdelb_counting *m, kdelb_array out)
{
    return ask(answer_inverse, (question){.m = m, .out = out});
}

static kdelb_status answer_solve(scope *call, question *asked)
{
    const size_t size = asked->m->size;
    const size_t count = asked->rhs.rows == 1 && size > 1 ? 1 : asked->rhs.cols;
    TRY(array_check_shape(call, "rhs", &asked->rhs, size, count));
    TRY(array_check_output(call, "out", &asked->out, size, count));
    TRY(array_check_apart(call, "out", asked->out, "rhs", asked->rhs));
    const size_t mark = memory_mark(call);
    packed finite;
    TRY(pack(call, "rhs", asked->rhs, &finite));
    memory_release(call, mark);
    return counting_solve(call, asked->m, asked->rhs, asked->out);
}

kdelb_status kdelb_counting_solve(const kdelb_counting *m, kdelb_array rhs, kdelb_array out)
{
    return ask(answer_solve, (question){.m = m, .rhs = rhs, .out = out});
}

static kdelb_status answer_determinant(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, 1, 1));
    return counting_determinant(call, asked->m, asked->out);
}

kdelb_status kdelb_counting_det(const kdelb_counting *m, kdelb_array out)
{
    return ask(answer_determinant, (question){.m = m, .out = out});
}

static kdelb_status answer_tau(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, 1, 1));
    return counting_tau(call, asked->m, asked->out);
}

kdelb_status kdelb_counting_tau(const kdelb_counting *m, kdelb_array out)
{
    return ask(answer_tau, (question){.m = m, .out = out});
}

static kdelb_status attempt_bound(scope *call, const void *problem, size_t bits, bool *met)
{
    const question *asked = problem;
    const kdelb_kernel *kernel = &asked->m->kernel;
    interval *bound = NULL;
    TRY(intervals_new(call, 1 + FAMILY_SCRATCH, bits, &bound));
    if (!kernel->family->tau_bound ||
        !kernel->family->tau_bound(kernel, asked->m->size - 1, bound, bound + 1)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the paper has no bound on tau for the %s kernel of scale %g and shape %g",
                    kernel->family->name, kernel->scale, kernel->shape);
    }
    return counting_store(call, "out", asked->out, 0, 0, bound, met);
}

static kdelb_status answer_bound(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, 1, 1));
    if (asked->m->nodes != KDELB_NODES_PAPER) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the paper's bound on tau holds only for KDELB_NODES_PAPER");
    }
    return certify(call, kdelb_array_bits(asked->out), attempt_bound, asked);
}

kdelb_status kdelb_counting_tau_bound(const kdelb_counting *m, kdelb_array out)
{
    return ask(answer_bound, (question){.m = m, .out = out});
}

static kdelb_status answer_threshold(scope *call, question *asked)
{
    REQUIRE(call, asked->number > 0, "n is 0, but a KDE needs a point");
    TRY(array_check_output(call, "out", &asked->out, 1, 1));
    return counting_threshold(call, asked->m, asked->number, asked->out);
}

kdelb_status kdelb_counting_threshold(const kdelb_counting *m, uint64_t n, kdelb_array out)
{
    return ask(answer_threshold, (question){.m = m, .number = n, .out = out});
}

static kdelb_status answer_series(scope *call, question *asked)
{
    TRY(array_check_output(call, "out", &asked->out, 1, 1));
    return counting_series(call, asked->m, asked->number, asked->out);
}

kdelb_status kdelb_counting_series(const kdelb_counting *m, size_t degree, kdelb_array out)
{
    return ask(answer_series, (question){.m = m, .number = degree, .out = out});
}
