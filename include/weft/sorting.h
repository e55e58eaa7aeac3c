/* Sorting and searching vectors, and combining their elements by key or by index.
 *
 * Operands may be expressions, and are consumed as in vector.h. A result that a call returns is a
 * floating expression. One that it gives through a pointer is the caller's to release, and is NULL
 * after a failure; a NULL pointer leaves that result out. Results have the same bits on every run.
 *
 * Keys are integers or real numbers. NaN is greater than any number, all NaNs are equal, and so are
 * 0 and -0. A block, and a vector that is distributed over ranks, are refused unless a call says
 * otherwise. See docs/sorting.md. */
#ifndef WEFT_SORTING_H
#define WEFT_SORTING_H

#include <weft/vector.h>

/* ---- Sorting ---- */

typedef enum weft_direction { WEFT_ASCENDING, WEFT_DESCENDING } weft_direction;

/* The keys in order. Sorts are stable: equal keys keep their order, in either direction. */
WEFT_API weft_vec *weft_sort(weft_vec *keys, weft_direction direction);

/* Where each of those keys came from, as int64_t. */
WEFT_API weft_vec *weft_argsort(weft_vec *keys, weft_direction direction);

/* The keys in order, and the values, of any type, that stood beside them. */
WEFT_API weft_status weft_sort_by_key(weft_vec *keys, weft_vec *values, weft_direction direction,
                                      weft_vec **sorted_keys, weft_vec **sorted_values);

/* The first `k` of weft_sort and of weft_argsort: with WEFT_DESCENDING, the k greatest. `k` is from
 * 0 to the length. The call may wait for the device, but not while it is recorded. */
WEFT_API weft_status weft_top_k(weft_vec *keys, int64_t k, weft_direction direction,
                                weft_vec **top_keys, weft_vec **indices);

/* ---- Binary search ---- */

/* For each of `keys`, how many elements of the ascending vector `sorted` are less than it, as
 * int64_t. `keys` has the same type, and may be a scalar, a number, a block or distributed. If
 * `sorted` is not in order, each result is still from 0 to its length. */
WEFT_API weft_vec *weft_lower_bound(weft_vec *sorted, weft_vec *keys);

/* The same for the elements that are less or equal. */
WEFT_API weft_vec *weft_upper_bound(weft_vec *sorted, weft_vec *keys);

/* ---- Equal keys. These wait for the device to learn a length, and cannot be recorded. ---- */

typedef enum weft_reducer { WEFT_REDUCE_SUM, WEFT_REDUCE_MIN, WEFT_REDUCE_MAX } weft_reducer;

/* For each run of neighbours with equal keys, its first key and the reduction of its values. Sort
 * by key first to get each key once. Sums have the type of weft_sum, and a NaN value is passed on.
 * `values` may be a scalar. */
WEFT_API weft_status weft_reduce_by_key(weft_vec *keys, weft_vec *values, weft_reducer reducer,
                                        weft_vec **run_keys, weft_vec **results);

/* The distinct keys, ascending. */
WEFT_API weft_vec *weft_unique(weft_vec *keys);

/* The same, and how often each occurs, as int64_t. */
WEFT_API weft_status weft_unique_counts(weft_vec *keys, weft_vec **distinct, weft_vec **counts);

/* ---- Scatter and histograms ---- */

/* destination[indices[i]] = values[i]. Where indices repeat, the last wins. `values` has the
 * destination's type, and may be a scalar or a number. All is read before anything is written. An
 * index out of range, as is any negative one, fails the next read or wait. That and any other
 * failure poisons the destination. */
WEFT_API weft_status weft_scatter(weft_vec *destination, weft_vec *indices, weft_vec *values);

/* The same, but each element becomes the sum, the least or the greatest of itself and all values
 * with its index. Integers wrap round, and a NaN is passed on. */
WEFT_API weft_status weft_scatter_add(weft_vec *destination, weft_vec *indices, weft_vec *values);
WEFT_API weft_status weft_scatter_min(weft_vec *destination, weft_vec *indices, weft_vec *values);
WEFT_API weft_status weft_scatter_max(weft_vec *destination, weft_vec *indices, weft_vec *values);

/* How often each of 0 to bins - 1 occurs, as int64_t. Any other index fails as a scatter's does. */
WEFT_API weft_vec *weft_bincount(weft_vec *indices, int64_t bins);

/* How many elements lie in each of `bins` equal parts of [low, high], as int64_t. Bin k starts at
 * low + k * ((high - low) / bins), as a's real type or else double rounds that, and `high` is in
 * the last. Other elements and NaN are not counted. */
WEFT_API weft_vec *weft_histogram(weft_vec *a, int64_t bins, double low, double high);

#ifndef WEFT_NO_OPERAND_MACROS
#define weft_lower_bound(sorted, keys) weft_lower_bound(sorted, WEFT_OPERAND(keys))
#define weft_upper_bound(sorted, keys) weft_upper_bound(sorted, WEFT_OPERAND(keys))
#define weft_scatter(to, indices, values) weft_scatter(to, indices, WEFT_OPERAND(values))
#define weft_scatter_add(to, indices, values) weft_scatter_add(to, indices, WEFT_OPERAND(values))
#define weft_scatter_min(to, indices, values) weft_scatter_min(to, indices, WEFT_OPERAND(values))
#define weft_scatter_max(to, indices, values) weft_scatter_max(to, indices, WEFT_OPERAND(values))
#endif

#endif
