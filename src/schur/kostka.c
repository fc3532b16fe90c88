#include <stdlib.h>

#include "lib/array/check.h"
#include "lib/exact/eliminate.h"
#include "src/schur/result.h"
#include "src/schur/strips.h"

enum {
    MOST_CONTENT = 1 << 24
};

static int descending(const void *left, const void *right)
{
    const int64_t x = *(const int64_t *)left;
    const int64_t y = *(const int64_t *)right;
    return (x < y) - (x > y);
}

/* Sorts the content, which changes no Kostka number, and sets whether any tableau has it. */
static kdelb_status arrange(scope *call, const int64_t *content, size_t count, strips *all,
                            bool *is_possible)
{
    int64_t *left = NULL;
    ALLOCATE(call, left, count + 1);
    for (size_t i = 0; i < count; i++) {
        left[all->count + 1] = content[i];
        all->count += content[i] > 0;
        all->long_count += content[i] > 1;
    }
    qsort(left + 1, all->count, sizeof *left, descending);
    all->left = left;
    left[0] = all->form.cells;
    int64_t rows_left = all->form.cells;
    for (size_t k = 1; k <= all->count; k++) {
        left[k] = left[k - 1] - left[k];
        rows_left -= shape_part(all->form, k - 1);
        if (left[k] < rows_left) {
            return KDELB_OK;
        }
    }
    *is_possible = left[all->count] == 0;
    return KDELB_OK;
}

static kdelb_status kostka(scope *call, const kdelb_schur *schur, const int64_t *content,
                           size_t count, kdelb_array out)
{
    REQUIRE(call, schur, "schur is null");
    TRY(schur_check_list(call, "content", content, count, MOST_CONTENT));
    TRY(array_check_shape(call, "out", &out, 1, 1));
    TRY(array_check_apart(call, "out", out, "content", kdelb_view(KDELB_I64, content, count, 1)));
    strips all = {.form = schur->form};
    bool is_possible = false;
    TRY(arrange(call, content, count, &all, &is_possible));
    mpz_ptr total = NULL;
    TRY(integers_new(call, 1, &total));
    if (is_possible) {
        TRY(schur_count_strips(call, all, total));
    }
    return schur_store_integer(call, (destination){.out = out}, total);
}

kdelb_status kdelb_schur_kostka(const kdelb_schur *schur, const int64_t *content, size_t count,
                                kdelb_array out)
{
    scope call;
    schur_begin(&call, schur);
    return scope_end(&call, kostka(&call, schur, content, count, out));
}
