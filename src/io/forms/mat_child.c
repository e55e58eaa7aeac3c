/* The calls to matio. They run in a child that then ends, so nothing is freed. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "io/forms/choice.h"
#include "io/forms/mat.h"

enum { MOST_DEPTH = 4, UINT32_TYPE = 6, ALLOWANCE_BYTES = 64 << 20, BYTES_AN_ENTRY = 12 };

typedef struct reading {
    const wf_mat_request *request;
    mat_t *file;
    wf_choice choice;
    wf_matvar *chosen;
} reading;

/* matio tells of some failures only in its log. */
static bool has_complained, lacked_memory;

static void note_complaint(int level, const char *message) {
    (void)level, (void)message;
    lacked_memory |= errno == ENOMEM;
    has_complained = true;
}

static weft_status refuse_file(void) {
    if (lacked_memory || errno == ENOMEM)
        return weft_fail(WEFT_UNSUPPORTED,
                         "the MAT-file asks for more memory than the limit for its size: it is "
                         "damaged, or must be saved without compression");
    return weft_fail(
        WEFT_BAD_FILE,
        "matio cannot read the MAT-file: it is damaged or cut short, or needs a newer matio");
}

static bool is_numeric(const wf_matvar *v) {
    return v->class >= WF_MAT_SPARSE && v->class <= WF_MAT_UINT64 && v->rank >= 2 && v->sides;
}

static int64_t side(const wf_matvar *v, int k) {
    return k >= v->rank || !v->sides ? 0 : (int64_t)(v->sides[k] & INT64_MAX);
}

/* The fields of a struct count as variables, with names such as Problem.A. */
static void offer(reading *r, wf_matvar *v, const char *name, int depth) {
    const wf_matio *matio = r->request->matio;
    if (v->class != WF_MAT_STRUCT || side(v, 0) != 1 || side(v, 1) != 1 || depth == MOST_DEPTH) {
        wf_variable variable = {name,    is_numeric(v), v->class == WF_MAT_SPARSE,
                                v->rank, side(v, 0),    side(v, 1)};
        if (wf_choice_offer(&r->choice, &variable))
            r->chosen = v;
        return;
    }
    char *const *names = matio->Mat_VarGetStructFieldnames(v);
    for (unsigned k = 0; names && k < matio->Mat_VarGetNumberOfFields(v); k++) {
        char whole[320];
        snprintf(whole, sizeof whole, "%s.%s", name, names[k] ? names[k] : "");
        wf_matvar *field = matio->Mat_VarGetStructFieldByIndex(v, k, 0);
        if (field)
            offer(r, field, whole, depth + 1);
    }
}

static weft_status choose(reading *r) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", r->request->binary->file);
    r->file = r->request->matio->Mat_Open(path, 0);
    if (!r->file || has_complained)
        return refuse_file();
    for (wf_matvar *v; (v = r->request->matio->Mat_VarReadNextInfo(r->file));) {
        has_complained = false;
        if (v->name && *v->name) /* else it is MATLAB's own data about objects */
            offer(r, v, v->name, 0);
    }
    /* A variable that matio cannot get past may hide others, which matters only for a choice. */
    if (has_complained && !(r->chosen && r->request->contents->part))
        return refuse_file();
    return wf_choice_check(&r->choice);
}

static weft_status check_chosen(const reading *r) {
    const wf_matvar *v = r->chosen;
    if (!is_numeric(v))
        return weft_fail(WEFT_BAD_FILE, "the variable is text, a cell or an object, not numbers");
    wf_contents *c = r->request->contents;
    WF_TRY(v->is_complex ? wf_contents_set_complex(c) : WEFT_OK);
    if (v->rank > 2)
        return weft_fail(WEFT_BAD_FILE, "the array has %d dimensions, and not 2", v->rank);
    if (v->class == WF_MAT_SPARSE)
        return WEFT_OK;
    wf_apart_allow_all(); /* which is what the sizes are held against */
    WF_TRY(wf_contents_set_size(c, WF_ARRAY, side(v, 0), side(v, 1), 0));
    WF_TRY(wf_check_held(c->header.entries, 1, r->request->most_elements));
    wf_apart_allow(ALLOWANCE_BYTES + (v->is_complex ? 16 : 8) * c->header.entries);
    return WEFT_OK;
}

/* The format numbers its types from 1, for int8, to 13, for uint64. */
static wf_element element_of(int type) {
    static const char kinds[] = " iuiuiuf f  iu";
    static const int16_t sizes[] = {0, 1, 1, 2, 2, 4, 4, 4, 0, 8, 0, 0, 8, 8};
    size_t k = (size_t)type < WF_COUNT(sizes) ? (size_t)type : 0;
    wf_element element = {.kind = kinds[k], .size = sizes[k]};
    element.is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    return element;
}

static wf_mat_parts parts_of(const wf_matvar *v) {
    void *values = v->class == WF_MAT_SPARSE ? ((const wf_mat_sparse *)v->data)->values : v->data;
    return values && v->is_complex ? *(const wf_mat_parts *)values : (wf_mat_parts){values, NULL};
}

static bool has_values(const wf_matvar *v, const wf_mat_answer *a) {
    wf_mat_parts parts = parts_of(v);
    return parts.re && (parts.im || !v->is_complex) && a->value_type.size > 0;
}

static bool is_whole(const wf_matvar *v, wf_mat_answer *a) {
    if (!a->is_sparse) {
        a->entries = a->rows * a->cols;
        return a->entries == 0 ||
               (has_values(v, a) && v->bytes >= (size_t)a->entries * (size_t)a->value_type.size);
    }
    const wf_mat_sparse *s = v->data;
    if (!s || !s->start || s->start_count <= a->cols)
        return false;
    a->entries = s->start[a->cols];
    return a->entries == 0 || (s->row && has_values(v, a) && s->row_count >= a->entries &&
                               s->value_count >= a->entries);
}

static weft_status read_chosen(reading *r, wf_mat_answer *a) {
    WF_TRY(choose(r));
    wf_matvar *v = r->chosen;
    if (!v)
        return refuse_file();
    WF_TRY(check_chosen(r));
    has_complained = false;
    if (r->request->matio->Mat_VarReadDataAll(r->file, v) != 0 || has_complained)
        return refuse_file();
    a->is_sparse = v->class == WF_MAT_SPARSE;
    a->is_complex = v->is_complex;
    a->rows = side(v, 0);
    a->cols = side(v, 1);
    a->index_type = element_of(UINT32_TYPE);
    a->value_type = element_of(v->type);
    return is_whole(v, a) ? WEFT_OK : refuse_file();
}

void wf_mat_answer_request(const wf_apart *apart, void *request) {
    reading r = {.request = request};
    r.choice.contents = r.request->contents;
    r.request->matio->Mat_LogInitFunc("weft", note_complaint);
    wf_apart_allow(ALLOWANCE_BYTES +
                   BYTES_AN_ENTRY * wf_most_packed_entries(r.request->binary->size));
    errno = 0;
    wf_mat_answer a = {0};
    a.status = read_chosen(&r, &a);
    snprintf(a.message, sizeof a.message, "%s", weft_error());
    wf_apart_send(apart, &a, sizeof a);
    if (a.status != WEFT_OK || !r.chosen)
        return;
    if (a.is_sparse) {
        const wf_mat_sparse *s = r.chosen->data;
        wf_apart_send(apart, s->row, (size_t)a.entries * sizeof *s->row);
        wf_apart_send(apart, s->start, (size_t)(a.cols + 1) * sizeof *s->start);
    }
    wf_mat_parts parts = parts_of(r.chosen);
    size_t bytes = (size_t)a.entries * (size_t)a.value_type.size;
    wf_apart_send(apart, parts.re, bytes);
    wf_apart_send(apart, parts.im, a.is_complex ? bytes : 0);
}
