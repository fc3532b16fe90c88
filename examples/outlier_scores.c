/* outlier_scores FILE: the most unusual of the Palmer penguins.
 *
 * A bird's score is the log density of its four measurements, estimated from all the other birds.
 * Left in, its own kernel would put a floor under every score. */
#include <strings.h>

#include "example.h"
#include "table.h"

enum {
    DIM = 4,
    LISTED = 8
};

static const char *const MEASUREMENTS[DIM] = {"bill_length_mm", "bill_depth_mm",
                                              "flipper_length_mm", "body_mass_g"};

typedef struct bird {
    double measurements[DIM];
    double score;
    size_t line;
    const char *species;
} bird;

static size_t find_column(const table *file, const char *name)
{
    for (size_t field = 0; field < file->field_count; field++) {
        if (strcasecmp(file->fields[field], name) == 0) {
            return field;
        }
    }
    stop("%s, line %zu: the header has no column named %s", file->path, file->line, name);
}

static size_t read_birds(table *file, bird *birds, size_t *skipped)
{
    if (!table_next_row(file)) {
        stop("%s: the file is empty", file->path);
    }
    const size_t field_count = file->field_count;
    const size_t species = find_column(file, "species");
    size_t columns[DIM];
    for (size_t axis = 0; axis < DIM; axis++) {
        columns[axis] = find_column(file, MEASUREMENTS[axis]);
    }
    size_t count = 0;
    while (table_next_row(file)) {
        table_require_fields(file, field_count);
        bird next = {.line = file->line, .species = file->fields[species]};
        bool is_complete = true;
        for (size_t axis = 0; axis < DIM; axis++) {
            if (table_is_missing(file, columns[axis])) {
                is_complete = false;
            } else {
                next.measurements[axis] = table_number(file, columns[axis]);
            }
        }
        if (is_complete) {
            birds[count++] = next;
        } else {
            ++*skipped;
        }
    }
    if (count <= DIM) {
        stop("%s: scores need at least %d measured birds, but there are %zu", file->path, DIM + 1,
             count);
    }
    return count;
}

static int compare_scores(const void *left, const void *right)
{
    const double difference = ((const bird *)left)->score - ((const bird *)right)->score;
    return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        stop("usage: outlier_scores FILE");
    }
    table file = table_open(argv[1]);
    bird *birds = allocate(file.most_rows, sizeof *birds);
    size_t skipped = 0;
    const size_t count = read_birds(&file, birds, &skipped);

    /* A row stride lets the library read and write the records where they are. */
    kdelb_array points = kdelb_f64(birds->measurements, count, DIM);
    kdelb_array scores = kdelb_f64(&birds->score, count, 1);
    points.row_stride = sizeof *birds / sizeof(double);
    scores.row_stride = points.row_stride;

    /* The default is a Gaussian kernel with Scott's rule, which follows the data's covariance, so
     * grams and millimetres need no rescaling. */
    kdelb_density *density = NULL;
    check(kdelb_density_new(NULL, points, kdelb_none(), NULL, &density));
    check(kdelb_density_leave_one_out(density, scores));
    kdelb_density_free(density);

    qsort(birds, count, sizeof *birds, compare_scores);
    printf("%zu birds scored, %zu skipped for a missing measurement. The most unusual:\n\n", count,
           skipped);
    printf("line  species    log density  bill length  bill depth  flipper   mass\n");
    for (const bird *next = birds; next < birds + (count < LISTED ? count : LISTED); next++) {
        printf("%4zu  %-9s  %11.3f  %11.1f  %10.1f  %7.0f  %5.0f\n", next->line, next->species,
               next->score, next->measurements[0], next->measurements[1], next->measurements[2],
               next->measurements[3]);
    }
    free(birds);
    table_close(&file);
    return EXIT_SUCCESS;
}
