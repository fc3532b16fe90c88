/* Reads a text table, whose fields are separated by commas, or else tabs, or else spaces. Whatever
 * could be misread stops the program, with the line and the cause. */
#ifndef KDELB_EXAMPLES_TABLE_H
#define KDELB_EXAMPLES_TABLE_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_FIELDS = 256
};

typedef struct table {
    const char *path;
    char *text, *unread;
    size_t most_rows;
    size_t line; /* of the current row, from 1 */
    size_t field_count;
    const char *fields[MOST_FIELDS]; /* without quotes or blanks; valid until table_close */
} table;

table table_open(const char *path);
void table_close(table *file);

/* Moves to the next row that is not blank, and returns whether there is one. */
bool table_next_row(table *file);
void table_require_fields(const table *file, size_t count);

/* Whether the row holds names alone, and so cannot be a damaged row of numbers. */
bool table_is_header(const table *file);
bool table_is_missing(const table *file, size_t field);
/* The field's value, which must be finite. */
double table_number(const table *file, size_t field);

#endif
