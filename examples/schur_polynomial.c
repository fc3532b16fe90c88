/* A Schur polynomial at a point: its tableaux, its value by each method and in each number type,
 * and what Cauchy's formula gives when it is simply typed in.
 *
 *     schur_polynomial 5,3,2,1  1 1.0001 1.0002 1.0003 1.0004 1.0005
 *
 * Variables are decimals or fractions, and are taken exactly. */
#include <errno.h>
#include <math.h>

#include <kdelb/schur.h>

#include "example.h"

enum {
    MOST_PARTS = 64,
    MOST_VARIABLES = 64,
    MOST_DRAWN_CELLS = 100,
    TEXT_CAPACITY = 200
};

typedef struct shape {
    int64_t parts[MOST_PARTS];
    size_t length;
} shape;

static shape parse_shape(const char *text)
{
    shape form = {0};
    for (const char *next = text;;) {
        char *end = NULL;
        errno = 0;
        form.parts[form.length++] = strtoll(next, &end, 10);
        if (end == next || errno || (*end && (*end != ',' || form.length == MOST_PARTS))) {
            stop("\"%s\" is not a list of at most %d whole numbers, such as 5,3,2,1", text,
                 MOST_PARTS);
        }
        if (form.length > 1 && form.parts[form.length - 1] > form.parts[form.length - 2]) {
            stop("the parts of \"%s\" must descend", text);
        }
        if (!*end) {
            return form;
        }
        next = end + 1;
    }
}

/* A refusal, such as of a value that the type cannot hold, is shown in place of the number. */
static void show(const char *label, kdelb_status status, kdelb_array value, size_t digits)
{
    char text[TEXT_CAPACITY];
    if (status != KDELB_OK) {
        printf("%-22s(%s)\n", label, kdelb_last_error());
    } else if (kdelb_array_format(value, 0, 0, digits, text, sizeof text, NULL) != KDELB_OK) {
        printf("%-22s(over %d characters)\n", label, TEXT_CAPACITY - 1);
    } else {
        printf("%-22s%s\n", label, text);
    }
}

static void draw_first_tableau(const kdelb_schur *schur, const shape *form, size_t variables)
{
    int64_t cells = 0;
    for (size_t row = 0; row < form->length; row++) {
        cells += form->parts[row];
    }
    if (cells > MOST_DRAWN_CELLS) {
        return;
    }
    kdelb_tableaux *tableaux = NULL;
    check(kdelb_tableaux_new(schur, variables, &tableaux));
    const int32_t *entry = kdelb_tableaux_next(tableaux);
    for (size_t row = 0; entry && row < form->length && form->parts[row] > 0; row++) {
        printf("%-21s", row == 0 ? "the first" : "");
        for (int64_t col = 0; col < form->parts[row]; col++) {
            printf(" %d", (int)*entry++);
        }
        printf("\n");
    }
    kdelb_tableaux_free(tableaux);
}

/* Cauchy's ratio in doubles, by elimination with partial pivoting. */
static double plain_bialternant(const shape *form, const double *x, size_t m)
{
    static double matrix[MOST_VARIABLES][MOST_VARIABLES];
    double *rows[MOST_VARIABLES];
    double value = 1;
    for (size_t i = 0; i < m; i++) {
        rows[i] = matrix[i];
        for (size_t j = 0; j < m; j++) {
            rows[i][j] = pow(x[i], (double)form->parts[j] + (double)(m - 1 - j));
            value /= j > i ? x[i] - x[j] : 1;
        }
    }
    for (size_t step = 0; step < m; step++) {
        for (size_t i = step + 1; i < m; i++) {
            if (fabs(rows[i][step]) > fabs(rows[step][step])) {
                double *held = rows[i];
                rows[i] = rows[step];
                rows[step] = held;
                value = -value;
            }
        }
        value *= rows[step][step];
        for (size_t i = step + 1; i < m; i++) {
            for (size_t j = step + 1; j < m; j++) {
                rows[i][j] -= rows[i][step] / rows[step][step] * rows[step][j];
            }
        }
    }
    return value;
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc - 2 > MOST_VARIABLES) {
        stop("usage: schur_polynomial PART,PART,... X X ... (at most %d variables)",
             MOST_VARIABLES);
    }
    const shape form = parse_shape(argv[1]);
    kdelb_schur *schur = NULL;
    check(kdelb_schur_new(NULL, form.parts, form.length, &schur));
    const size_t m = (size_t)argc - 2;
    kdelb_array x;
    check(kdelb_array_new(KDELB_MPQ, 1, m, 0, &x));
    for (size_t k = 0; k < m; k++) {
        check(kdelb_array_parse(x, 0, k, argv[k + 2]));
    }

    /* The type of the output alone chooses the arithmetic. */
    double value = 0;
    const kdelb_array quick = kdelb_f64(&value, 1, 1);
    kdelb_array precise;
    kdelb_array exact;
    check(kdelb_array_new(KDELB_MPFR, 1, 1, 256, &precise));
    check(kdelb_array_new(KDELB_MPQ, 1, 1, 0, &exact));

    show("tableaux", kdelb_schur_dimension(schur, m, exact), exact, 0);
    draw_first_tableau(schur, &form, m);
    show("value", kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, x, quick), quick, 12);
    show("by Littlewood's sum", kdelb_schur_eval(schur, KDELB_SCHUR_TABLEAUX, x, quick), quick, 12);
    show("by Cauchy's ratio", kdelb_schur_eval(schur, KDELB_SCHUR_BIALTERNANT, x, quick), quick,
         12);
    show("to 50 digits", kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, x, precise), precise, 50);
    show("exactly", kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, x, exact), exact, 0);
    show("logarithm", kdelb_schur_log(schur, x, quick), quick, 12);

    double rounded[MOST_VARIABLES] = {0};
    if (form.length <= m && kdelb_array_copy(x, kdelb_f64(rounded, 1, m)) == KDELB_OK) {
        printf("%-22s%.12g\n", "in plain doubles", plain_bialternant(&form, rounded, m));
    }
    kdelb_array_free(exact);
    kdelb_array_free(precise);
    kdelb_array_free(x);
    kdelb_schur_free(schur);
    return EXIT_SUCCESS;
}
