/* The matrix in the formats that peers take, with 32-bit indices from 0, in host memory. A format
 * that does not suit the matrix gives WEFT_UNSUPPORTED and says why. */
#ifndef WEFT_BENCH_FORMATS_H
#define WEFT_BENCH_FORMATS_H

#include "sparse/problem.h"

enum { SELL_SLICE = 32 };

/* Groups of rows (one row, a slice or a block row), each with a range of `col`. */
typedef struct packed {
    int32_t groups;
    int32_t block;   /* each index in `col` stands for block x block values */
    bool is_complex; /* each value is two doubles */
    int32_t *start;
    int32_t *col;
    double *values;
} packed;

typedef weft_status (*packer)(const problem *task, packed *out);

weft_status pack_csr(const problem *task, packed *out);

/* The upper triangle of a symmetric matrix, as CSR. */
weft_status pack_triangle(const problem *task, packed *out);

/* Slices of SELL_SLICE rows, column by column; padding has the column -1. */
weft_status pack_sell(const problem *task, packed *out);

/* Square blocks, row by row inside, of the size that takes the fewest bytes. */
weft_status pack_bsr(const problem *task, packed *out);

/* Packs both parts of a complex problem, and any other as `pack` does. */
weft_status pack_parts(packer pack, const problem *task, packed *out);

size_t packed_indices(const packed *matrix);
size_t packed_values(const packed *matrix); /* in doubles */
void packed_release(packed *matrix);

#endif
