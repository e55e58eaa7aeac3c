/* Finding the fields of a saddle point, and each row's pivot. The device reads the entries, and the
 * host a few bytes for each row. */
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "precond/schur/schur.h"
#include "sparse/ops/operation.h"

extern const char wf_schur_kernels[];

enum { SAMPLES = 256, SIGNS = WF_ROW_POSITIVE | WF_ROW_NEGATIVE };

/* Rows under this share of all are too few to tell what kind of matrix it is. */
static const double FEW = 0.01;

typedef struct search {
    wf_device_csr k;
    wf_scratch scratch;
    wf_schur_survey *survey;
    uint8_t *marks; /* on the host */
    uint8_t *device_marks, *device_fields;
    int32_t *device_links;
    void *pivots;
} search;

static weft_status run(const search *s, const char *kernel, const weft_arg *args, int arg_count) {
    static const wf_fixed_module doubles = {"saddle points in double", "typedef double real;",
                                            wf_schur_kernels},
                                 floats = {"saddle points in float", "typedef float real;",
                                           wf_schur_kernels};
    return wf_run_each(s->scratch.stream, s->k.type == WEFT_F64 ? &doubles : &floats, kernel, args,
                       arg_count);
}

/* The first five arguments of every kernel. */
#define ROWS(s, count)                                                                             \
    weft_arg_i64(count), WF_PATTERN_ARGS(&(s)->k), weft_arg_pointer((s)->k.values),                \
        weft_arg_pointer((s)->device_marks)

static weft_status begin(search *s, weft_matrix *matrix) {
    WF_TRY(wf_matrix_borrow_csr(matrix, &s->k));
    s->scratch.stream = weft_current_stream(s->k.context);
    s->device_marks = wf_scratch_take(&s->scratch, wf_max(s->k.rows, SAMPLES), 1);
    return s->scratch.status;
}

static weft_status finish(search *s, weft_status status) {
    free(s->marks);
    return wf_scratch_finish(&s->scratch, status);
}

static weft_status fetch_marks(const search *s) {
    return wf_fetch(s->scratch.stream, s->marks, s->device_marks, (size_t)s->k.rows);
}

/* The rows that have just `value` of the marks in `mask`. */
static int64_t count_marked(const uint8_t *marks, int64_t rows, int mask, int value) {
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++)
        count += (marks[i] & mask) == value;
    return count;
}

/* ---- The fields ---- */

static weft_status sample(const search *s, bool *is_skew, bool *has_small) {
    uint8_t marks[SAMPLES];
    WF_TRY(run(s, "sample_rows", WF_ARGS(ROWS(s, SAMPLES), weft_arg_i64(s->k.rows))));
    WF_TRY(wf_fetch(s->scratch.stream, marks, s->device_marks, sizeof marks));
    *is_skew = 2 * count_marked(marks, SAMPLES, WF_ROW_SKEW, WF_ROW_SKEW) >
               count_marked(marks, SAMPLES, WF_ROW_LONE, 0);
    *has_small = count_marked(marks, SAMPLES, WF_ROW_SMALL, WF_ROW_SMALL) > 0;
    return WEFT_OK;
}

/* Adds to the second field the rows that have just `value` of the marks in `mask`. */
static int64_t take_marked(const search *s, int mask, int value) {
    for (int64_t i = 0; i < s->k.rows; i++)
        if ((s->marks[i] & mask) == value)
            s->survey->fields[i] = WF_SECOND_FIELD;
    return count_marked(s->marks, s->k.rows, mask, value);
}

/* A lone row, such as one of the identity, has any sign. */
static int64_t take_by_sign(const search *s) {
    int mask = SIGNS | WF_ROW_LONE;
    bool is_positive = count_marked(s->marks, s->k.rows, mask, WF_ROW_POSITIVE) >=
                       count_marked(s->marks, s->k.rows, mask, WF_ROW_NEGATIVE);
    return take_marked(s, SIGNS, 0) +
           take_marked(s, mask, is_positive ? WF_ROW_NEGATIVE : WF_ROW_POSITIVE);
}

/* Splitting by skew entries takes the matrix to the host, so new values keep such fields. */
static weft_status find_fields(const search *s, const wf_schur_survey *last) {
    wf_schur_survey *survey = s->survey;
    int64_t rows = s->k.rows;
    WF_TRY(run(s, "classify_rows", WF_ARGS(ROWS(s, rows))));
    WF_TRY(fetch_marks(s));
    int64_t taken = take_by_sign(s);
    if ((double)taken > FEW * (double)rows && taken > 1)
        return WEFT_OK;
    bool is_skew = false, has_small = false, is_split = last->source == WF_FIELDS_BY_SKEW;
    WF_TRY(is_split ? WEFT_OK : sample(s, &is_skew, &has_small));
    for (int64_t i = 0; is_split && i < rows; i++)
        survey->fields[i] |= last->fields[i] != WF_FIRST_FIELD;
    WF_TRY(is_skew ? wf_schur_split_by_skew(&s->k, s->marks, survey->fields, &is_split) : WEFT_OK);
    survey->source = is_split ? WF_FIELDS_BY_SKEW : WF_FIELDS_BY_DIAGONAL;
    if (!is_split && 2 * count_marked(s->marks, rows, WF_ROW_SMALL, WF_ROW_SMALL) <= rows)
        take_marked(s, WF_ROW_SMALL, WF_ROW_SMALL);
    return WEFT_OK;
}

/* ---- The pivots ---- */

static weft_status run_on_field(const search *s, const char *kernel, int field) {
    return run(s, kernel,
               WF_ARGS(ROWS(s, s->k.rows), weft_arg_pointer(s->device_fields), weft_arg_i32(field),
                       weft_arg_pointer(s->pivots), weft_arg_pointer(s->device_links)));
}

static weft_status eliminate(const search *s, int first, int last) {
    weft_stream *stream = s->scratch.stream;
    WF_TRY(wf_wait_after(
        stream, wf_upload_staged(stream, s->device_fields, s->survey->fields, (size_t)s->k.rows)));
    for (int field = first; field <= last; field++)
        WF_TRY(run_on_field(s, "eliminate_field", field));
    return fetch_marks(s);
}

static weft_status find_pivots(search *s) {
    uint8_t *fields = s->survey->fields;
    s->device_fields = wf_scratch_take(&s->scratch, s->k.rows, 1);
    s->device_links = wf_scratch_take(&s->scratch, s->k.rows, sizeof *s->device_links);
    WF_TRY(s->scratch.status);
    WF_TRY(eliminate(s, WF_FIRST_FIELD, WF_SECOND_FIELD));
    bool has_third = false;
    for (int64_t i = 0; i < s->k.rows; i++) {
        if (!(s->marks[i] & WF_ROW_NO_PIVOT))
            continue;
        if (fields[i] == WF_FIRST_FIELD)
            return weft_fail(WEFT_INVALID,
                             "the diagonal is zero in row %lld (counting from 1), so it is a "
                             "constraint, but the fields do not give it their highest number",
                             (long long)i + 1);
        fields[i] = WF_THIRD_FIELD;
        has_third = true;
    }
    return has_third ? eliminate(s, WF_THIRD_FIELD, WF_THIRD_FIELD) : WEFT_OK;
}

static void add_up(const search *s, const int32_t *links) {
    wf_schur_survey *survey = s->survey;
    survey->is_symmetric = true;
    for (int64_t i = 0; i < s->k.rows; i++) {
        int field = survey->fields[i];
        survey->count[field]++;
        survey->indefinite[field] += (s->marks[i] & (WF_ROW_INDEFINITE | WF_ROW_NO_PIVOT)) != 0;
        survey->is_symmetric &= !(s->marks[i] & WF_ROW_UNSYMMETRIC);
        survey->is_convective |= (s->marks[i] & WF_ROW_CONVECTIVE) != 0;
        survey->constrained += field == WF_FIRST_FIELD && links[i] > 0;
        if (field != WF_THIRD_FIELD)
            survey->terms[field == WF_FIRST_FIELD] += (double)links[i] * links[i];
    }
}

static weft_status sum_up(const search *s) {
    int32_t *links = wf_malloc((size_t)s->k.rows, sizeof *links);
    if (!links)
        return WEFT_NO_MEMORY;
    weft_status status =
        wf_fetch(s->scratch.stream, links, s->device_links, (size_t)s->k.rows * sizeof *links);
    if (status == WEFT_OK)
        add_up(s, links);
    free(links);
    return status;
}

static weft_status split(search *s, const uint8_t *given, const wf_schur_survey *last) {
    size_t rows = (size_t)s->k.rows;
    if (!(s->marks = wf_malloc(rows, 1)) || !(s->survey->fields = wf_calloc(rows, 1)))
        return WEFT_NO_MEMORY;
    if (given) {
        memcpy(s->survey->fields, given, rows);
        s->survey->source = WF_FIELDS_GIVEN;
    }
    WF_TRY(given ? WEFT_OK : find_fields(s, last));
    return find_pivots(s);
}

weft_status wf_schur_take_survey(weft_matrix *matrix, const uint8_t *given,
                                 const wf_schur_survey *last, wf_schur_survey *survey,
                                 weft_vec *pivots) {
    *survey = (wf_schur_survey){0};
    search s = {.survey = survey};
    WF_TRY(weft_acquire(pivots, WEFT_WRITE, &s.pivots, NULL));
    weft_status status = begin(&s, matrix);
    if (status == WEFT_OK)
        status = split(&s, given, last);
    status = finish(&s, status == WEFT_OK ? sum_up(&s) : status);
    weft_status restored = weft_restore(pivots);
    return status == WEFT_OK ? restored : status;
}

/* ---- Whether it is a saddle point at all ---- */

static weft_status may_have_fields(search *s, weft_matrix *matrix, bool *may) {
    double least = 0, greatest = 0;
    WF_TRY(weft_get(weft_min(weft_diagonal(matrix)), 0, &least));
    WF_TRY(weft_get(weft_max(weft_diagonal(matrix)), 0, &greatest));
    WF_TRY(begin(s, matrix));
    bool is_skew = false, has_small = false, has_one_sign = least > 0 || greatest < 0;
    WF_TRY(has_one_sign ? sample(s, &is_skew, &has_small) : WEFT_OK);
    *may = !has_one_sign || is_skew || has_small;
    return WEFT_OK;
}

static bool has_blocks_of_a_saddle(const wf_schur_survey *survey) {
    const int64_t *count = survey->count, *indefinite = survey->indefinite;
    double constraints = (double)(count[WF_SECOND_FIELD] + count[WF_THIRD_FIELD]);
    return count[WF_SECOND_FIELD] > 0 && constraints <= (double)count[WF_FIRST_FIELD] &&
           (double)indefinite[WF_FIRST_FIELD] <= FEW * (double)count[WF_FIRST_FIELD] &&
           (double)(indefinite[WF_SECOND_FIELD] + indefinite[WF_THIRD_FIELD]) <= FEW * constraints;
}

static weft_status examine(search *s, weft_matrix *matrix, bool *is_saddle) {
    bool may = false;
    WF_TRY(may_have_fields(s, matrix, &may));
    if (!may)
        return WEFT_OK;
    s->pivots = wf_scratch_take(&s->scratch, s->k.rows, weft_type_size(s->k.type));
    WF_TRY(split(s, NULL, &(wf_schur_survey){0}));
    WF_TRY(run_on_field(s, "test_minors", 0));
    WF_TRY(fetch_marks(s));
    WF_TRY(sum_up(s));
    *is_saddle = has_blocks_of_a_saddle(s->survey);
    return WEFT_OK;
}

weft_status wf_is_saddle_point(weft_matrix *matrix, bool *is_saddle) {
    WF_DEFAULT_FPENV;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    *is_saddle = false;
    WF_TRY(weft_matrix_describe(matrix, &info));
    if (info.row_space || info.rows == 0 || info.stored_type != info.type)
        return WEFT_OK;
    if (weft_type_is_complex(info.type)) {
        weft_matrix *real = wf_make_stand_in(matrix);
        weft_status status = real ? wf_is_saddle_point(real, is_saddle) : weft_error_status();
        weft_matrix_release(real);
        return status;
    }
    wf_schur_survey survey = {0};
    search s = {.survey = &survey};
    weft_status status = finish(&s, examine(&s, matrix, is_saddle));
    free(survey.fields);
    return status;
}
