#include "io/triangles.h"

#include <stdlib.h>

#include "base/status.h"

enum { MOST_STEP_BYTES = 5 };

static bool has_mirrors(const wf_market_header *header) {
    return header->format == WF_COORDINATE && header->symmetry != WF_GENERAL;
}

/* Seven bits a byte, with the sign in the lowest bit. */
static void put_step(wf_triangles *seen, int32_t step) {
    uint32_t bits = step < 0 ? 2 * (uint32_t)-step - 1 : 2 * (uint32_t)step;
    for (; bits >= 0x80; bits >>= 7)
        seen->steps.items[seen->steps.count++] = (uint8_t)(bits | 0x80);
    seen->steps.items[seen->steps.count++] = (uint8_t)bits;
}

static int32_t take_step(const uint8_t **next) {
    uint32_t bits = 0;
    for (int shift = 0, more = 1; more; shift += 7) {
        more = **next & 0x80;
        bits |= (uint32_t)(*(*next)++ & 0x7f) << shift;
    }
    return bits % 2 ? -(int32_t)(bits / 2) - 1 : (int32_t)(bits / 2);
}

weft_status wf_triangles_add(wf_triangles *seen, const wf_market_header *header,
                             const wf_triplets *more) {
    for (int64_t e = 0; has_mirrors(header) && e < more->count; e++) {
        int32_t row = more->row[e], col = more->col[e];
        if (row == col || (more->values[e] == 0 && (!more->imag || more->imag[e] == 0)))
            continue;
        WF_TRY(WF_LIST_RESERVE(seen->steps, 2 * MOST_STEP_BYTES));
        put_step(seen, row - seen->row);
        put_step(seen, col - seen->col);
        seen->row = row;
        seen->col = col;
        seen->counts[row < col]++;
    }
    return WEFT_OK;
}

/* A hash set with open addressing. No place off the diagonal has the key 0. */
typedef struct place_set {
    uint64_t *keys;
    int bits;
} place_set;

static uint64_t key_of(int32_t row, int32_t col) {
    return (uint64_t)row << 32 | (uint64_t)col;
}

static uint64_t *slot_for(const place_set *set, uint64_t key) {
    uint64_t mixed = key * 0x9e3779b97f4a7c15U;
    uint64_t at = (mixed ^ mixed >> 32) * 0x9e3779b97f4a7c15U >> (64 - set->bits);
    while (set->keys[at] && set->keys[at] != key)
        at = (at + 1) & (((uint64_t)1 << set->bits) - 1);
    return &set->keys[at];
}

typedef struct walk {
    const uint8_t *next;
    int32_t row, col;
} walk;

/* Moves to the next place in the upper triangle, or in the lower. False at the end. */
static bool next_place(const wf_triangles *seen, walk *at, bool upper) {
    while (at->next < seen->steps.items + seen->steps.count) {
        at->row += take_step(&at->next);
        at->col += take_step(&at->next);
        if ((at->row < at->col) == upper)
            return true;
    }
    return false;
}

static weft_status refuse_pair(const walk *at, const wf_market_header *header) {
    return weft_fail(WEFT_BAD_FILE,
                     "the file lists both (%d, %d) and (%d, %d), but in a %s one each "
                     "stands for both: list one triangle, or %s",
                     at->row + 1, at->col + 1, at->col + 1, at->row + 1,
                     wf_market_symmetry_name(header->symmetry),
                     header->is_boeing ? "make the type's second letter U"
                                       : "write \"general\" in the banner");
}

/* The set takes the triangle with fewer entries. */
static weft_status find_pair(const wf_triangles *seen, const wf_market_header *header) {
    bool upper = seen->counts[1] <= seen->counts[0];
    place_set set = {.bits = 1};
    while ((int64_t)1 << set.bits <= seen->counts[upper] * 3 / 2)
        set.bits++;
    set.keys = wf_calloc((size_t)1 << set.bits, sizeof *set.keys);
    if (!set.keys)
        return WEFT_NO_MEMORY;
    for (walk at = {.next = seen->steps.items}; next_place(seen, &at, upper);)
        *slot_for(&set, key_of(at.row, at.col)) = key_of(at.row, at.col);
    weft_status status = WEFT_OK;
    for (walk at = {.next = seen->steps.items}; status == WEFT_OK && next_place(seen, &at, !upper);)
        if (*slot_for(&set, key_of(at.col, at.row)))
            status = refuse_pair(&at, header);
    free(set.keys);
    return status;
}

weft_status wf_triangles_check(const wf_triangles *seen, const wf_input *input,
                               const wf_market_header *header) {
    if (seen->counts[0] == 0 || seen->counts[1] == 0 || find_pair(seen, header) == WEFT_OK)
        return WEFT_OK;
    return wf_input_fail_at(input, header->banner_line);
}

void wf_triangles_free(wf_triangles *seen) {
    free(seen->steps.items);
}

static bool is_one_triangle(const wf_triplets *all) {
    int has_lower = 0, has_upper = 0;
    for (int64_t e = 0; e < all->count; e++) {
        has_lower |= all->row[e] > all->col[e];
        has_upper |= all->row[e] < all->col[e];
    }
    return !has_lower || !has_upper;
}

weft_status wf_triangles_check_all(const wf_triplets *all, const wf_input *input,
                                   const wf_market_header *header) {
    if (!has_mirrors(header) || is_one_triangle(all))
        return WEFT_OK;
    wf_triangles seen = {0};
    weft_status status = wf_triangles_add(&seen, header, all);
    if (status == WEFT_OK)
        status = wf_triangles_check(&seen, input, header);
    wf_triangles_free(&seen);
    return status;
}
