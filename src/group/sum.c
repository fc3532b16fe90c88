/* The sum over a group. Sources stay where they are, and each rank's targets visit every rank. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/sized.h"
#include "src/group/ring.h"
#include "src/group/tally.h"

/* Half of this covers the roundings that join parts in double, over the most ranks. */
static const double LEAST_DOUBLE_TOLERANCE = 2e-14;
/* Below this, products of two errors are slight. */
static const double LOOSEST_PART_TOLERANCE = 0.05;

enum {
    /* A part's own tolerance is 2^(4 - bits), and a MEAN or a LOG multiplies that by under 2^8. */
    PART_GUARD_BITS = 14
};

/* One rank's arguments. */
typedef struct share {
    kdelb_group group;
    const kdelb_kernel *kernel;
    kdelb_array sources, weights, targets, out;
    kdelb_kde_options options;
    kde_oracle oracle;
    kdelb_kde_info info;
} share;

static kdelb_status check_group(scope *call, const kdelb_group *given, kdelb_group *group)
{
    REQUIRE(call, given, "group is null");
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_group, user), group, sizeof *group));
    REQUIRE(call, group->ranks > 0,
            "the group has no ranks: under MPI, either MPI is not running or comm is not an "
            "intracommunicator");
    REQUIRE(call, group->rank < group->ranks, "group->rank is %zu, but there are %zu ranks",
            group->rank, group->ranks);
    REQUIRE(call, group->exchange || group->ranks == 1, "group->exchange is null");
    if (group->ranks > MOST_RANKS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "group->ranks is %zu, past the limit of %d",
                    group->ranks, MOST_RANKS);
    }
    return KDELB_OK;
}

static kdelb_status prepare_share(scope *call, share *own, const kdelb_kde_options *options,
                                  const kdelb_kde_info *info)
{
    TRY(oracle_check_inputs(call, own->kernel, own->sources, &own->weights, options,
                            &own->options));
    TRY(sized_check(call, info, SIZE_THROUGH(kdelb_kde_info, reserved)));
    TRY(points_check(call, "targets", own->targets, own->sources.rows ? own->sources.cols : 0));
    /* Here a NaN is reported by the rank that brought it. */
    const size_t mark = memory_mark(call);
    packed targets;
    TRY(pack(call, "targets", own->targets, &targets));
    memory_release(call, mark);
    return oracle_new(call, own->kernel, kdelb_none(), "sources", own->sources, own->weights,
                      &own->options, &own->oracle);
}

/* Sets `columns` to the number of weight columns. */
static kdelb_status check_alike(scope *call, const share *own, size_t *columns)
{
    static const char *const NAMES[MOST_FACTS] = {"the number of weight columns",
                                                  "the dimension",
                                                  "the kernel's family",
                                                  "the kernel's scale",
                                                  "the kernel's shape",
                                                  "options->eps",
                                                  "options->rel_eps",
                                                  "options->failure_probability",
                                                  "options->method",
                                                  "options->output"};
    const kdelb_array points = own->sources.rows > 0 ? own->sources : own->targets;
    kdelb_family family = 0;
    double scale = 0;
    double shape = 0;
    TRY(kdelb_kernel_parameters(own->kernel, &family, &scale, &shape));
    *columns = own->oracle.weights.given_columns;
    const double facts[MOST_FACTS] = {own->sources.rows > 0 ? (double)*columns : NAN,
                                      points.rows > 0 ? (double)points.cols : NAN,
                                      family,
                                      scale,
                                      shape,
                                      own->options.eps,
                                      own->options.rel_eps,
                                      own->options.failure_probability,
                                      own->options.method,
                                      own->options.output};
    fact_ranges known;
    TRY(ring_survey(call, &own->group, facts, &known));
    for (size_t fact = 0; fact < MOST_FACTS; fact++) {
        REQUIRE(call, !(known.least[fact] < known.greatest[fact]),
                "%s differs between ranks, from %.17g to %.17g", NAMES[fact], known.least[fact],
                known.greatest[fact]);
    }
    *columns = isnan(known.least[0]) ? *columns : (size_t)known.least[0];
    return KDELB_OK;
}

static kdelb_status check_out(scope *call, share *own, size_t columns)
{
    TRY(array_check_output(call, "out", &own->out, own->targets.rows, columns));
    TRY(array_check_apart(call, "out", own->out, "sources", own->sources));
    TRY(array_check_apart(call, "out", own->out, "weights", own->weights));
    TRY(array_check_apart(call, "out", own->out, "targets", own->targets));
    if (own->out.type == KDELB_MPQ && own->options.output == KDELB_OUTPUT_LOG) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "out is MPQ, which cannot hold logarithms");
    }
    return KDELB_OK;
}

static request request_for(const share *own, tolerances asked)
{
    request result = {lesser(asked.eps / 2, LOOSEST_PART_TOLERANCE),
                      lesser(asked.rel_eps / 2, LOOSEST_PART_TOLERANCE), EXACT, own->out.type};
    if (own->out.type != KDELB_MPQ) {
        const double needed = -log2(asked.eps + asked.rel_eps) - (double)asked.exponent;
        /* A logarithm may be large, and then its ulp is what binds. */
        const size_t least =
            own->options.output == KDELB_OUTPUT_LOG ? kdelb_array_bits(own->out) : 1;
        result.bits = (size_t)greater(ceil(needed), (double)least) + PART_GUARD_BITS;
    }
    return result;
}

/* Sends this rank's targets `step` places on, and serves those that come from as many back. */
static kdelb_status visit(scope *call, share *own, const tally_method *method, tally *book,
                          size_t step)
{
    const kdelb_group *group = &own->group;
    request asked;
    kdelb_array targets;
    TRY(ring_pass(call, group, step, (wire){&book->asked, sizeof asked},
                  (wire){&asked, sizeof asked}));
    TRY(ring_pass_rows(call, group, step, own->targets, book->rows, &targets));
    kdelb_array part = kdelb_none();
    kdelb_status status = KDELB_OK;
    if (own->sources.rows > 0 && targets.rows > 0) {
        own->oracle.options = own->options;
        own->oracle.options.failure_probability /= (double)group->ranks;
        const bool is_first = own->info.method == KDELB_KDE_AUTO;
        status = method->find_part(call, &own->oracle, &asked, targets, &part,
                                   is_first ? &own->info : NULL);
    }
    TRY(ring_agree(call, group, status));
    TRY(ring_pass_rows(call, group, group->ranks - step, part, (row_list){.count = part.rows},
                       &part));
    return ring_agree(call, group, method->add_part(call, book, part));
}

static kdelb_status tour(scope *call, share *own, const tally_method *method, tally *book)
{
    const kdelb_group *group = &own->group;
    fact_ranges rows;
    TRY(ring_survey(call, group, (double[MOST_FACTS]){(double)book->rows.count}, &rows));
    if (rows.greatest[0] == 0) {
        return KDELB_OK;
    }
    TRY(ring_agree(call, group, method->open(call, book)));
    for (size_t step = 0; step < group->ranks; step++) {
        const size_t mark = memory_mark(call);
        TRY(visit(call, own, method, book, step));
        memory_release(call, mark);
    }
    return ring_agree(call, group, method->close(call, book));
}

static kdelb_status group_sum(scope *call, const kdelb_group *group, share *own,
                              const kdelb_kde_options *options, kdelb_kde_info *info)
{
    size_t columns = 0;
    TRY(check_group(call, group, &own->group));
    TRY(ring_agree(call, &own->group, prepare_share(call, own, options, info)));
    TRY(check_alike(call, own, &columns));
    TRY(ring_agree(call, &own->group, check_out(call, own, columns)));

    const tolerances asked = oracle_tolerances(&own->oracle, own->options.output, own->out);
    const row_list every = {.count = array_is_empty(own->out) ? 0 : own->out.rows};
    const bool suits_double = element_is_hardware_float(own->out.type) &&
                              asked.eps + asked.rel_eps >= LEAST_DOUBLE_TOLERANCE;
    tally book = {.output = own->options.output,
                  .asked = request_for(own, asked),
                  .out = own->out,
                  .rows = suits_double ? every : (row_list){0}};
    TRY(tour(call, own, &DOUBLE_TALLY, &book));
    book.rows = suits_double ? book.rows : every;
    TRY(tour(call, own, &EXACT_TALLY, &book));
    oracle_report(info, own->out, asked, 1, own->info.method);
    return KDELB_OK;
}

kdelb_status kdelb_group_sum(const kdelb_group *group, const kdelb_context *context,
                             const kdelb_kernel *kernel, kdelb_array sources, kdelb_array weights,
                             kdelb_array targets, const kdelb_kde_options *options, kdelb_array out,
                             kdelb_kde_info *info)
{
    scope call;
    scope_begin(&call, context);
    share own = {.kernel = kernel,
                 .sources = sources,
                 .weights = weights,
                 .targets = targets,
                 .out = out,
                 .info = {.size = sizeof own.info}};
    return scope_end(&call, group_sum(&call, group, &own, options, info));
}
