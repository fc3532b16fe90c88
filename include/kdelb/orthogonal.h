/* Orthogonal vectors: from long 0/1 vectors to short integer ones, and from those to closest pair.
 * These are Theorems B.3, B.4 and B.6 of the KDE paper.
 *
 * Inputs hold integers, in any type. An output may have any type, and is exact: an integer that it
 * cannot hold is KDELB_ERROR_RANGE. MPQ holds them all. */
#ifndef KDELB_ORTHOGONAL_H
#define KDELB_ORTHOGONAL_H

#include <kdelb/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An encoder psi, and a set S of integers, such that 0/1 vectors x and y are orthogonal exactly
 * when <psi x, psi y> is in S. */
typedef struct kdelb_ov kdelb_ov;

/* An encoder from `bits` bits to `length` integers, 1 <= length <= bits <= 2^20. Each integer
 * stands for a block of b = ceil(bits / length) bits.
 *
 * Level k joins groups[k] numbers of the level before into one, by the Chinese remainder theorem,
 * starting from single bits. The product of the `levels` groups must be at least b. With no levels,
 * there is one group of b: that is Theorem B.3, and more levels are Theorem B.4. A level may have
 * primes of up to 512 bits, and a product of up to 16,384 bits.
 *
 * The caller frees `*out` with kdelb_ov_free. */
kdelb_status kdelb_ov_new(const kdelb_context *context, size_t bits, size_t length,
                          const size_t *groups, size_t levels, kdelb_ov **out);
void kdelb_ov_free(kdelb_ov *ov);

/* The last level's modulus Q, into output `out` (1 x 1). Encoded integers are in [0, Q). */
kdelb_status kdelb_ov_modulus(const kdelb_ov *ov, kdelb_array out);

/* psi of each row of input `vectors` (n x bits, each 0 or 1), into output `out` (n x length). */
kdelb_status kdelb_ov_encode(const kdelb_ov *ov, kdelb_array vectors, kdelb_array out);

/* 1 for each element of input `products` that is in S, and else 0, into output `out`, which has
 * the same shape. */
kdelb_status kdelb_ov_accepts(const kdelb_ov *ov, kdelb_array products, kdelb_array out);

/* With one level, S is {0, Q, 2 Q, ...}, and each member gives one instance of integer orthogonal
 * vectors. With more, S is too large to list, and these two are KDELB_ERROR_UNSUPPORTED.
 *
 * The first writes the number of instances to output `out` (1 x 1). The second writes instance
 * `index`, from 0: rows (psi x, Q) to output `left` (n x (length + 1)), and rows (psi y, -index) to
 * output `right` (m x (length + 1)). Rows of inputs x and y are orthogonal exactly when their rows
 * in some instance are. */
kdelb_status kdelb_ov_instance_count(const kdelb_ov *ov, kdelb_array out);
kdelb_status kdelb_ov_instance(const kdelb_ov *ov, uint64_t index, kdelb_array x, kdelb_array y,
                               kdelb_array left, kdelb_array right);

/* Lifts inputs x (n x d) and y (m x d), d <= 1,024, to outputs `left` (n x d^2), with rows
 * u = x (x) x, and `right` (m x d^2), with rows v = -y (x) y. Then
 * |u - v|^2 = |u|^2 + |v|^2 + 2 <x, y>^2. */
kdelb_status kdelb_ov_lift(const kdelb_context *context, kdelb_array x, kdelb_array y,
                           kdelb_array left, kdelb_array right);

/* Runs Theorem B.6: lifts inputs x and y, and finds the closest pair between each two groups of
 * equal norm. Sets *found to whether some rows are orthogonal, and if so *i and *j, which may be
 * null, to the least such (i, j). This shows the reduction; it is no faster than all products. */
kdelb_status kdelb_ov_find(const kdelb_context *context, kdelb_array x, kdelb_array y,
                           int32_t *found, size_t *i, size_t *j);

#ifdef __cplusplus
}
#endif
#endif
