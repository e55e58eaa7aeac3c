#include "sparse/formats.h"

#include <stdlib.h>
#include <string.h>

enum { LARGEST_BLOCK = 6 };

/* Past this many slots an entry, SELL cannot win unless the matrix is small enough that only the
 * launch counts. */
static const double most_sell_padding = 3;
static const int64_t small_sell_slots = 4 << 20;

typedef int64_t (*group_sizer)(const weft_csr *csr, int32_t block, int64_t group);

size_t packed_indices(const packed *matrix) {
    return (size_t)matrix->start[matrix->groups];
}

size_t packed_values(const packed *matrix) {
    return packed_indices(matrix) * (size_t)(matrix->block * matrix->block) << matrix->is_complex;
}

void packed_release(packed *matrix) {
    free(matrix->start);
    free(matrix->col);
    free(matrix->values);
    *matrix = (packed){0};
}

weft_status pack_parts(packer pack, const problem *task, packed *out) {
    TRY(pack(task, out));
    if (!task->imaginary)
        return WEFT_OK;
    problem other = *task;
    other.csr = task->imaginary;
    packed imaginary = {0};
    TRY(pack(&other, &imaginary));
    int64_t count = (int64_t)packed_values(out);
    double *both = host_alloc(doubles(2 * count));
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++) {
        both[2 * k] = out->values[k];
        both[2 * k + 1] = imaginary.values[k];
    }
    packed_release(&imaginary);
    free(out->values);
    out->values = both;
    out->is_complex = true;
    return WEFT_OK;
}

static int64_t count_indices(const weft_csr *csr, int64_t groups, int32_t block, group_sizer size) {
    int64_t total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int64_t group = 0; group < groups; group++)
        total += size(csr, block, group);
    return total;
}

/* Fills `start` and makes room for the rest. The total must fit 32 bits. */
static packed lay_out(const weft_csr *csr, int64_t groups, int32_t block, group_sizer size) {
    packed out = {.groups = (int32_t)groups, .block = block};
    out.start = host_alloc((size_t)(groups + 1) * sizeof(int32_t));
    out.start[0] = 0;
#pragma omp parallel for
    for (int64_t group = 0; group < groups; group++)
        out.start[group + 1] = (int32_t)size(csr, block, group);
    for (int64_t group = 0; group < groups; group++)
        out.start[group + 1] += out.start[group];
    out.col = host_alloc(packed_indices(&out) * sizeof(int32_t));
    out.values = host_alloc(packed_values(&out) * sizeof(double));
    return out;
}

/* ---- CSR ---- */

static int64_t row_length(const weft_csr *csr, int32_t block, int64_t row) {
    (void)block;
    return row < csr->rows ? csr->row_start[row + 1] - csr->row_start[row] : 0;
}

static int64_t upper_length(const weft_csr *csr, int32_t block, int64_t row) {
    (void)block;
    int64_t length = 0;
    for (int64_t k = csr->row_start[row]; k < csr->row_start[row + 1]; k++)
        length += csr->col[k] >= row;
    return length;
}

static packed row_tails(const weft_csr *csr, group_sizer tail_length) {
    packed out = lay_out(csr, csr->rows, 1, tail_length);
#pragma omp parallel for
    for (int64_t row = 0; row < csr->rows; row++) {
        int64_t length = out.start[row + 1] - out.start[row];
        int64_t first = csr->row_start[row + 1] - length;
        memcpy(out.col + out.start[row], csr->col + first, (size_t)length * sizeof(int32_t));
        memcpy(out.values + out.start[row], csr->values + first, doubles(length));
    }
    return out;
}

weft_status pack_csr(const problem *task, packed *out) {
    *out = row_tails(task->csr, row_length);
    return WEFT_OK;
}

weft_status pack_triangle(const problem *task, packed *out) {
    if (!task->symmetric)
        return weft_fail(WEFT_UNSUPPORTED, "not symmetric");
    *out = row_tails(task->csr, upper_length);
    return WEFT_OK;
}

/* ---- SELL ---- */

static int64_t slice_slots(const weft_csr *csr, int32_t block, int64_t slice) {
    int64_t width = 0;
    for (int64_t row = slice * SELL_SLICE; row < (slice + 1) * SELL_SLICE; row++) {
        int64_t length = row_length(csr, block, row);
        width = length > width ? length : width;
    }
    return width * SELL_SLICE;
}

static void fill_slice(const weft_csr *csr, int64_t slice, packed *out) {
    for (int64_t lane = 0; lane < SELL_SLICE; lane++) {
        int64_t row = slice * SELL_SLICE + lane;
        int64_t left = row_length(csr, 1, row);
        for (int64_t at = out->start[slice] + lane; at < out->start[slice + 1]; at += SELL_SLICE) {
            out->col[at] = left > 0 ? csr->col[csr->row_start[row + 1] - left] : -1;
            out->values[at] = left > 0 ? csr->values[csr->row_start[row + 1] - left] : 0;
            left--;
        }
    }
}

weft_status pack_sell(const problem *task, packed *out) {
    const weft_csr *csr = task->csr;
    int64_t slices = (csr->rows + SELL_SLICE - 1) / SELL_SLICE;
    int64_t slots = count_indices(csr, slices, 1, slice_slots);
    double padding = (double)slots / (double)csr->entries;
    if (slots > INT32_MAX || (slots > small_sell_slots && padding > most_sell_padding))
        return weft_fail(WEFT_UNSUPPORTED, "%.1f slots an entry", padding);
    *out = lay_out(csr, slices, 1, slice_slots);
#pragma omp parallel for
    for (int64_t slice = 0; slice < slices; slice++)
        fill_slice(csr, slice, out);
    return WEFT_OK;
}

/* ---- BSR ---- */

/* Merges the rows of a block row and counts its blocks. Stores them too, unless `out` is NULL. */
static int64_t walk_blocks(const weft_csr *csr, int32_t block, int64_t block_row, packed *out) {
    const int64_t *starts = csr->row_start + block_row * block;
    int64_t next[LARGEST_BLOCK];
    memcpy(next, starts, (size_t)block * sizeof *next);
    for (int64_t count = 0;; count++) {
        int32_t least = INT32_MAX;
        for (int32_t i = 0; i < block; i++)
            if (next[i] < starts[i + 1] && csr->col[next[i]] < least)
                least = csr->col[next[i]];
        if (least == INT32_MAX)
            return count;
        int32_t first_col = least - least % block;
        double values[LARGEST_BLOCK * LARGEST_BLOCK];
        memset(values, 0, doubles(block * block));
        for (int32_t i = 0; i < block; i++)
            for (; next[i] < starts[i + 1] && csr->col[next[i]] - first_col < block; next[i]++)
                values[i * block + (csr->col[next[i]] - first_col)] = csr->values[next[i]];
        if (out) {
            int64_t at = out->start[block_row] + count;
            out->col[at] = first_col / block;
            memcpy(out->values + at * block * block, values, doubles(block * block));
        }
    }
}

static int64_t count_blocks(const weft_csr *csr, int32_t block, int64_t block_row) {
    return walk_blocks(csr, block, block_row, NULL);
}

/* Judged on a sample of the block rows. */
static double block_bytes_per_entry(const weft_csr *csr, int32_t block) {
    int64_t groups = csr->rows / block;
    int64_t blocks = 0;
    int64_t entries = 1;
    for (int64_t group = 0; group < groups; group += groups / 4001 + 1) {
        blocks += count_blocks(csr, block, group);
        entries += csr->row_start[(group + 1) * block] - csr->row_start[group * block];
    }
    return (double)(blocks * (8 * block * block + 4)) / (double)entries;
}

weft_status pack_bsr(const problem *task, packed *out) {
    const weft_csr *csr = task->csr;
    int32_t best = 0;
    double least_bytes = 14; /* a little more than CSR's */
    for (int32_t block = 2; block <= LARGEST_BLOCK; block++) {
        if (csr->rows % block || csr->cols % block)
            continue;
        double bytes = block_bytes_per_entry(csr, block);
        if (bytes < least_bytes) {
            least_bytes = bytes;
            best = block;
        }
    }
    if (!best)
        return weft_fail(WEFT_UNSUPPORTED, "no dense blocks");
    *out = lay_out(csr, csr->rows / best, best, count_blocks);
#pragma omp parallel for
    for (int64_t group = 0; group < out->groups; group++)
        walk_blocks(csr, best, group, out);
    return WEFT_OK;
}
