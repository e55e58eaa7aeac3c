/* The two parts of a Matrix Market file. Each failure names the file and the line. */
#ifndef WEFT_IO_MARKET_H
#define WEFT_IO_MARKET_H

#include <weft/csr.h>

#include "io/lines.h"
#include "io/list_shape.h"

typedef enum wf_market_format { WF_COORDINATE, WF_ARRAY, WF_PLAIN_LIST } wf_market_format;
typedef enum wf_market_field { WF_REAL, WF_INTEGER, WF_PATTERN, WF_COMPLEX } wf_market_field;
typedef enum wf_market_symmetry {
    WF_GENERAL,
    WF_SYMMETRIC,
    WF_SKEW,
    WF_HERMITIAN
} wf_market_symmetry;

typedef struct wf_market_header {
    wf_market_format format;
    wf_market_field field;
    wf_market_symmetry symmetry;
    bool one_index;        /* the entries of a `vector` name no column */
    bool is_boeing;        /* the file has a type such as RSA in place of a banner */
    bool starts_with_zero; /* a plain list's first line is 0, which pandas writes as a name */
    int64_t banner_line;   /* in a plain list, the line of the first number */
    int64_t rows, cols;
    int64_t entries; /* that the file holds; for a plain list, the most that it may */
} wf_market_header;

/* Moves to the size line. A file without a banner is a WF_PLAIN_LIST, and then the current line is
 * the first that is no comment. The messages of these three name no place. */
weft_status wf_market_read_header(wf_lines *lines, wf_market_header *header);

/* Refuses far more rows or columns than entries. */
weft_status wf_market_check_proportion(const wf_market_header *header, bool is_vector);
weft_status wf_market_check_square(wf_market_symmetry symmetry, int64_t rows, int64_t cols);

/* For messages. */
const char *wf_market_symmetry_name(wf_market_symmetry symmetry);

/* An array runs down each column; one with a symmetry holds only its lower triangle. */
static inline int64_t wf_market_top_row(const wf_market_header *header, int64_t col) {
    return header->symmetry == WF_GENERAL ? 0 : col + (header->symmetry == WF_SKEW);
}

/* Whether part 0 or 1 of an entry has the other sign in its mirror image. */
static inline bool wf_market_mirror_negates(const wf_market_header *header, int part) {
    return header->symmetry == WF_SKEW || (header->symmetry == WF_HERMITIAN && part == 1);
}

/* Refuses a diagonal entry that the symmetry does not allow. It clears what rounding has left of a
 * Hermitian matrix's imaginary part. `im` is NULL for a real entry. */
weft_status wf_market_check_diagonal(const wf_market_header *header, double re, double *im);

/* Entries as the file has them, but numbered from 0. Only coordinates have `row` and `col`, and
 * only complex values have `imag`. */
typedef struct wf_triplets {
    int32_t *row, *col;
    double *values, *imag;
    int64_t count, capacity;
    wf_list_shape shape; /* of a plain list */
} wf_triplets;

static inline void wf_triplets_move_value(const wf_triplets *t, int64_t to, int64_t from) {
    t->values[to] = t->values[from];
    if (t->imag)
        t->imag[to] = t->imag[from];
}

/* Reads the rest of the file, on all cores. Free the triplets also when this fails. */
weft_status wf_market_read_entries(wf_input *input, const wf_market_header *header,
                                   wf_triplets *triplets);
void wf_triplets_free(wf_triplets *triplets);

/* Empties the triplets and makes room. Memory that stays untouched costs nothing, so a file that
 * promises more than it holds does no harm. */
weft_status wf_triplets_reserve(wf_triplets *triplets, int64_t capacity,
                                const wf_market_header *header);

/* Fails as reading the rest of gzip data would, after `entries`, and keeps nothing. For an array or
 * a list that packs tightly: it may be honest, but gets no memory until that is known. */
weft_status wf_market_check_rest(wf_input *input, const wf_market_header *header, int64_t entries);

/* Refuses a vector that has more elements than the caller takes. The message names no place. */
weft_status wf_market_refuse_length(int64_t most);

/* Refuses a file that has ended after too few entries. */
weft_status wf_market_check_count(const wf_input *input, const wf_market_header *header,
                                  int64_t entries);

/* Empties the triplets, and makes room for all that the block can hold. */
weft_status wf_triplets_fit(wf_triplets *triplets, const wf_line_block *block,
                            const wf_market_header *header);

/* Parses a block into `triplets`, which has room for any block of that length, and takes at most
 * `most` entries. *lines counts the lines before a failure, whose message names no place. */
weft_status wf_market_parse(const wf_market_header *header, const wf_line_block *block,
                            int64_t most, wf_triplets *triplets, int64_t *lines);

#endif
