/* Threshold factorisation in Crout's order. Step k forms row k of U and column k of L from the
 * earlier ones, and only then drops their small entries:
 *
 *     U(k, :) = B(k, :) - sum over i < k of L(k, i) D(i) U(i, :)
 *     L(:, k) = B(:, k) - sum over i < k of U(i, k) D(i) L(:, i)
 *
 * The two are mirror images, so one code serves both sides, and for a symmetric B the upper side is
 * its own partner. Lines are not kept sorted, which leaves a step free to take any column as its
 * pivot.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "precond/incomplete/factor.h"
#include "precond/incomplete/scalar.h"

enum { NONE = -1, TAKEN = INT32_MAX };

/* A pivot gives way if it is a smaller share of its row's largest entry. Each exchange spoils the
 * ordering, and at a tenth they do more harm than good. */
static const double LEAST_PIVOT_SHARE = 0.01;

typedef struct entry {
    scalar value;
    int32_t index;
} entry;

/* An entry of a triangle, in the list of those with the same index. */
typedef struct link {
    scalar value; /* times its line's pivot, and for Cholesky conjugated */
    int32_t line, next;
} link;

typedef struct side {
    const wf_host_matrix *b; /* its rows are this side's lines */
    wf_triangle *triangle;
    const wf_triangle *like;
    int64_t spare; /* entries that the triangle may yet have beyond B's own */

    /* For each line, its first entry that may have an index that no step has taken. */
    int64_t *first_live;

    /* For each index: the head of its list, and the last step that reached it, or TAKEN. */
    int32_t *first_link, *reached;
    WF_LIST(link) links;
    int32_t free_link;

    /* The line that is being formed: its sums by index, and the indices. */
    scalar *sums;
    entry *line;
    int32_t count, own_count;
} side;

typedef struct crout {
    wf_ldu *ldu;
    const wf_ldu *like;
    side upper, lower;
    scalar *pivots;
    int32_t *step_of_col; /* the inverse of ldu->pivot_col */
} crout;

/* ---- Forming a line ---- */

/* Entries whose index is taken move to the front, and are never read again. */
static int64_t subtract_line(side *s, int32_t step, int32_t line, scalar factor) {
    int32_t *index = s->triangle->index.items, *reached = s->reached, count = s->count;
    scalar *value = (scalar *)s->triangle->value.items, *sums = s->sums;
    int64_t live = s->first_live[line], end = s->triangle->start[line + 1];
    for (int64_t e = live; e < end; e++) {
        int32_t j = index[e];
        scalar v = value[e];
        if (reached[j] == step) {
            sums[j] -= times(factor, v);
        } else if (reached[j] != TAKEN) {
            reached[j] = step;
            sums[j] = -times(factor, v);
            s->line[count++].index = j;
        } else {
            index[e] = index[live];
            value[e] = value[live];
            index[live] = j;
            value[live++] = v;
        }
    }
    s->first_live[line] = live;
    s->count = count;
    return end - live;
}

/* From line `of` of B, and the partner's list for that index, which it frees. Gives the work. */
static int64_t form_line(side *s, side *partner, int32_t step, int32_t of) {
    const weft_csr *pattern = s->b->part[0];
    s->count = 0;
    for (int64_t e = pattern->row_start[of]; e < pattern->row_start[of + 1]; e++) {
        int32_t j = pattern->col[e];
        if (s->reached[j] == TAKEN)
            continue;
        s->reached[j] = step;
        s->sums[j] = value_of(s->b, e);
        s->line[s->count++].index = j;
    }
    s->own_count = s->count;
    int64_t work = 0;
    for (int32_t at = partner->first_link[of]; at != NONE;) {
        link *used = &partner->links.items[at];
        int32_t next = used->next;
        work += subtract_line(s, step, used->line, used->value);
        used->next = partner->free_link;
        partner->free_link = at;
        at = next;
    }
    return work;
}

static scalar sum_at(const side *s, int32_t step, int32_t index) {
    return s->reached[index] == step ? s->sums[index] : 0;
}

/* ---- The pivot ---- */

/* Gives its size. */
static double find_largest(const side *s, int32_t *index) {
    double largest = 0;
    for (int32_t k = 0; k < s->count; k++) {
        double size = size_of(s->sums[s->line[k].index]);
        if (size > largest) {
            largest = size;
            *index = s->line[k].index;
        }
    }
    return largest;
}

static void exchange_columns(crout *c, int32_t step, int32_t col) {
    int32_t *pivot_col = c->ldu->pivot_col, later = c->step_of_col[col];
    pivot_col[later] = pivot_col[step];
    c->step_of_col[pivot_col[later]] = later;
    pivot_col[step] = col;
    c->step_of_col[col] = step;
    c->ldu->exchanges++;
}

/* A row that has vanished gets the pivot that B's scale suggests. For a singular matrix, that fixes
 * one unknown of a null vector. */
static scalar choose_pivot(crout *c, int32_t step) {
    wf_ldu *ldu = c->ldu;
    const wf_crout_rules *rules = &ldu->rules;
    int32_t col = NONE;
    double largest = find_largest(&c->upper, &col);
    if (largest <= rules->rounding) {
        ldu->replaced_pivots++;
        return 1;
    }
    scalar pivot = sum_at(&c->upper, step, ldu->pivot_col[step]);
    if (rules->kind == WF_CHOLESKY)
        return real_part(pivot) + rules->shift;
    double shift = rules->shift, least = LEAST_PIVOT_SHARE * largest;
    if (rules->kind == WF_COMPLEX_SYMMETRIC) { /* an exchange would break the symmetry */
        shift = fmax(shift, least - size_of(pivot));
    } else if (!c->like && size_of(pivot) + shift < least) {
        exchange_columns(c, step, col);
        pivot = c->upper.sums[col];
    }
    return size_of(pivot) > 0 ? pivot + shift * (pivot / size_of(pivot)) : shift;
}

/* ---- Dropping ---- */

/* Hoare's selection: moves the `wanted` largest entries to the front. */
static void select_largest(entry *line, int32_t count, int32_t wanted) {
    for (int32_t low = 0, high = count - 1; low < high;) {
        double middle = size_of(line[low + (high - low) / 2].value);
        int32_t i = low, j = high;
        while (i <= j) {
            while (size_of(line[i].value) > middle)
                i++;
            while (size_of(line[j].value) < middle)
                j--;
            if (i > j)
                break;
            entry moved = line[i];
            line[i++] = line[j];
            line[j--] = moved;
        }
        high = wanted <= j ? j : wanted < i ? low : high;
        low = wanted >= i ? i : low;
    }
}

/* A line may have as many entries as B's, and twice an even share of the spare ones. What the short
 * early lines leave goes to the later ones, which matter most. A line that is no longer than B's
 * mean row costs little, and stays whole. So a band is factored exactly. */
static void drop_small(side *s, int32_t lines_left, double threshold) {
    int32_t kept = 0, own = 0;
    bool is_short = s->count - 1 <= wf_ceil_div(s->b->part[0]->entries, s->b->part[0]->rows);
    for (int32_t k = 0; k < s->count; k++) {
        int32_t j = s->line[k].index;
        if (s->reached[j] == TAKEN)
            continue;
        own += k < s->own_count;
        if (is_short || size_of(s->sums[j]) > threshold)
            s->line[kept++] = (entry){s->sums[j], j};
    }
    int64_t most = own + wf_min(2 * s->spare / lines_left, s->spare);
    if (kept > most)
        select_largest(s->line, kept, (int32_t)most);
    s->count = (int32_t)wf_min(kept, most);
    s->spare -= s->count - own;
}

/* `index_of` gives the index in B of each step, or is NULL where those are the same. */
static void keep_pattern(side *s, int32_t step, const int32_t *index_of) {
    s->count = 0;
    for (int64_t e = s->like->start[step]; e < s->like->start[step + 1]; e++) {
        int32_t j = index_of ? index_of[s->like->index.items[e]] : s->like->index.items[e];
        s->line[s->count++] = (entry){sum_at(s, step, j), j};
    }
}

static weft_status store_line(side *s, int32_t step, scalar pivot, bool conjugates) {
    wf_triangle *t = s->triangle;
    if (s->links.count + (size_t)s->count > INT32_MAX)
        return weft_fail(WEFT_UNSUPPORTED, "the matrix is too large for incomplete factors");
    WF_TRY(WF_LIST_RESERVE(t->index, (size_t)s->count));
    WF_TRY(WF_LIST_RESERVE(t->value, PARTS * (size_t)s->count));
    WF_TRY(WF_LIST_RESERVE(s->links, (size_t)s->count));
    for (const entry *e = s->line; e < s->line + s->count; e++) {
        ((scalar *)t->value.items)[t->index.count] = over(e->value, pivot);
        t->index.items[t->index.count++] = e->index;
        t->value.count += PARTS;
        int32_t at = s->free_link == NONE ? (int32_t)s->links.count++ : s->free_link;
        s->free_link = s->free_link == NONE ? NONE : s->links.items[at].next;
        s->links.items[at] =
            (link){conjugates ? conjugate(e->value) : e->value, step, s->first_link[e->index]};
        s->first_link[e->index] = at;
    }
    s->first_live[step] = t->start[step];
    t->start[step + 1] = (int64_t)t->index.count;
    return WEFT_OK;
}

static weft_status finish_line(const crout *c, side *s, int32_t step, const int32_t *index_of) {
    const wf_ldu *ldu = c->ldu;
    s->reached[index_of ? index_of[step] : step] = TAKEN;
    if (s->like)
        keep_pattern(s, step, index_of);
    else
        drop_small(s, ldu->rows - step, ldu->rules.drop * sqrt(size_of(c->pivots[step])));
    return store_line(s, step, c->pivots[step], ldu->rules.kind == WF_CHOLESKY);
}

/* ---- The steps ---- */

static weft_status eliminate(crout *c) {
    wf_ldu *ldu = c->ldu;
    wf_factor_kind kind = ldu->rules.kind;
    double most_work = ldu->rules.most_work * (double)c->upper.b->part[0]->entries;
    for (int32_t k = 0; k < ldu->rows; k++) {
        ldu->work += form_line(&c->upper, kind == WF_LU ? &c->lower : &c->upper, k, k);
        c->pivots[k] = choose_pivot(c, k);
        if (kind == WF_CHOLESKY && !(real_part(c->pivots[k]) > 0))
            ldu->end = WF_CROUT_NOT_DEFINITE;
        else if ((double)ldu->work > most_work)
            ldu->end = WF_CROUT_TOO_LONG;
        if (ldu->end != WF_CROUT_DONE)
            return WEFT_OK;
        if (kind == WF_LU) {
            ldu->work += form_line(&c->lower, &c->upper, k, ldu->pivot_col[k]);
            WF_TRY(finish_line(c, &c->lower, k, NULL));
        }
        WF_TRY(finish_line(c, &c->upper, k, ldu->pivot_col));
    }
    for (size_t e = 0; e < ldu->upper.index.count; e++)
        ldu->upper.index.items[e] = c->step_of_col[ldu->upper.index.items[e]];
    return WEFT_OK;
}

/* ---- Memory ---- */

static weft_status start_side(side *s, const wf_host_matrix *b, const wf_ldu *ldu) {
    size_t n = (size_t)ldu->rows;
    s->b = b;
    s->spare = (int64_t)((ldu->rules.most_fill - 1) * (double)b->part[0]->entries / 2);
    s->free_link = NONE;
    if (!(s->triangle->start = wf_calloc(n + 1, sizeof *s->triangle->start)) ||
        !(s->first_live = wf_malloc(n, sizeof *s->first_live)) ||
        !(s->first_link = wf_malloc(n, sizeof *s->first_link)) ||
        !(s->reached = wf_malloc(n, sizeof *s->reached)) ||
        !(s->sums = wf_malloc(n, sizeof *s->sums)) || !(s->line = wf_malloc(n, sizeof *s->line)))
        return WEFT_NO_MEMORY;
    for (size_t i = 0; i < n; i++)
        s->first_link[i] = s->reached[i] = NONE;
    return WEFT_OK;
}

static void free_side(side *s) {
    free(s->first_live);
    free(s->first_link);
    free(s->reached);
    free(s->links.items);
    free(s->sums);
    free(s->line);
}

static weft_status start_pivots(crout *c) {
    wf_ldu *ldu = c->ldu;
    size_t n = (size_t)ldu->rows;
    c->pivots = wf_malloc(n, sizeof *c->pivots);
    if (!(ldu->pivots = (double *)c->pivots) ||
        !(ldu->pivot_col = wf_malloc(n, sizeof *ldu->pivot_col)) ||
        !(c->step_of_col = wf_malloc(n, sizeof *c->step_of_col)))
        return WEFT_NO_MEMORY;
    for (int32_t k = 0; k < ldu->rows; k++) {
        ldu->pivot_col[k] = c->like ? c->like->pivot_col[k] : k;
        c->step_of_col[ldu->pivot_col[k]] = k;
    }
    ldu->exchanges = c->like ? c->like->exchanges : 0;
    return WEFT_OK;
}

static weft_status start_and_eliminate(crout *c, const wf_host_matrix *b,
                                       wf_host_matrix *transposed) {
    WF_TRY(start_pivots(c));
    WF_TRY(start_side(&c->upper, b, c->ldu));
    if (c->ldu->rules.kind == WF_LU) {
        for (int k = 0; k < PARTS; k++)
            if (!(transposed->part[k] = weft_csr_transpose(b->part[k])))
                return weft_error_status();
        WF_TRY(start_side(&c->lower, transposed, c->ldu));
    }
    return eliminate(c);
}

weft_status WF_FOR_SCALAR(wf_crout)(const wf_host_matrix *b, const wf_ldu *like, wf_ldu *ldu) {
    crout c = {ldu, like, .upper = {.triangle = &ldu->upper, .like = like ? &like->upper : NULL},
               .lower = {.triangle = &ldu->lower, .like = like ? &like->lower : NULL}};
    wf_host_matrix transposed = {.parts = PARTS};
    ldu->rows = (int32_t)b->part[0]->rows;
    ldu->parts = PARTS;
    weft_status status = start_and_eliminate(&c, b, &transposed);
    wf_host_matrix_free(&transposed);
    free_side(&c.upper);
    free_side(&c.lower);
    free(c.step_of_col);
    return status;
}
