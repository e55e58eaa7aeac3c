/* Finding the fields of a saddle point, and each row's pivot. The device reads the entries, and the
 * host a few bytes for each row. Over ranks, only the own rows count, and the others take the
 * fields that their owners have found. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/util.h"
#include "precond/schur/schur.h"
#include "sparse/matrix.h"
#include "sparse/ops/operation.h"

extern const char wf_schur_kernels[];

enum { SAMPLES = 256, SIGNS = WF_ROW_POSITIVE | WF_ROW_NEGATIVE };

/* Rows under this share of all are too few to tell what kind of matrix it is. */
static const double FEW = 0.01;

typedef struct search {
    const wf_schur_overlap *overlap;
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

static weft_status begin(search *s) {
    WF_TRY(wf_own_borrow_csr(s->overlap->matrix, &s->k));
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

static weft_status total(const search *s, int64_t *counts, int count) {
    return wf_ranks_total(s->overlap->comm, counts, count);
}

static int64_t count_own(const search *s, int mask, int value) {
    return count_marked(s->marks, s->overlap->own, mask, value);
}

static weft_status sample(const search *s, bool *is_skew, bool *has_small) {
    uint8_t marks[SAMPLES];
    int64_t own = s->overlap->own, taken = own > 0 ? SAMPLES : 0;
    if (own > 0) {
        WF_TRY(run(s, "sample_rows", WF_ARGS(ROWS(s, SAMPLES), weft_arg_i64(own))));
        WF_TRY(wf_fetch(s->scratch.stream, marks, s->device_marks, sizeof marks));
    }
    enum { SKEW, JOINED, SMALL, KINDS };
    int64_t counts[] = {[SKEW] = count_marked(marks, taken, WF_ROW_SKEW, WF_ROW_SKEW),
                        [JOINED] = count_marked(marks, taken, WF_ROW_LONE, 0),
                        [SMALL] = count_marked(marks, taken, WF_ROW_SMALL, WF_ROW_SMALL)};
    WF_TRY(total(s, counts, KINDS));
    *is_skew = 2 * counts[SKEW] > counts[JOINED];
    *has_small = counts[SMALL] > 0;
    return WEFT_OK;
}

/* Adds to the second field the rows that have just `value` of the marks in `mask`. */
static void take_marked(const search *s, int mask, int value) {
    for (int64_t i = 0; i < s->k.rows; i++)
        if ((s->marks[i] & mask) == value)
            s->survey->fields[i] = WF_SECOND_FIELD;
}

/* Splitting by skew entries takes the matrix to the host, so new values keep such fields. */
static weft_status take_by_skew(const search *s, const wf_schur_survey *last) {
    bool is_skew = false, has_small = false, is_split = last->source == WF_FIELDS_BY_SKEW;
    WF_TRY(is_split ? WEFT_OK : sample(s, &is_skew, &has_small));
    for (int64_t i = 0; is_split && i < s->k.rows; i++)
        s->survey->fields[i] |= last->fields[i] != WF_FIRST_FIELD;
    WF_TRY(is_skew ? wf_schur_split_by_skew(&s->k, s->marks, s->survey->fields, &is_split)
                   : WEFT_OK);
    int64_t splits = is_split;
    WF_TRY(total(s, &splits, 1));
    s->survey->source = splits > 0 ? WF_FIELDS_BY_SKEW : WF_FIELDS_BY_DIAGONAL;
    return WEFT_OK;
}

/* A lone row, such as one of the identity, has any sign. */
static weft_status find_fields(const search *s, const wf_schur_survey *last) {
    WF_TRY(run(s, "classify_rows", WF_ARGS(ROWS(s, s->k.rows))));
    WF_TRY(fetch_marks(s));
    enum { ALL, ZERO, POSITIVE, NEGATIVE, SMALL, KINDS, JOINED_SIGNS = SIGNS | WF_ROW_LONE };
    int64_t counts[] = {[ALL] = s->overlap->own,
                        [ZERO] = count_own(s, SIGNS, 0),
                        [POSITIVE] = count_own(s, JOINED_SIGNS, WF_ROW_POSITIVE),
                        [NEGATIVE] = count_own(s, JOINED_SIGNS, WF_ROW_NEGATIVE),
                        [SMALL] = count_own(s, WF_ROW_SMALL, WF_ROW_SMALL)};
    WF_TRY(total(s, counts, KINDS));
    take_marked(s, SIGNS, 0);
    take_marked(s, JOINED_SIGNS,
                counts[POSITIVE] >= counts[NEGATIVE] ? WF_ROW_NEGATIVE : WF_ROW_POSITIVE);
    int64_t taken = counts[ZERO] + wf_min(counts[POSITIVE], counts[NEGATIVE]);
    if ((double)taken > FEW * (double)counts[ALL] && taken > 1)
        return WEFT_OK;
    WF_TRY(take_by_skew(s, last));
    if (s->survey->source != WF_FIELDS_BY_SKEW && 2 * counts[SMALL] <= counts[ALL])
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
    WF_TRY(wf_schur_overlap_share(s->overlap, s->survey->fields, 1));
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
    const wf_schur_overlap *overlap = s->overlap;
    int64_t thirds = 0, first = overlap->comm ? overlap->starts[overlap->comm->rank] : 0;
    for (int64_t i = 0; i < overlap->own; i++) {
        if (!(s->marks[i] & WF_ROW_NO_PIVOT))
            continue;
        if (fields[i] == WF_FIRST_FIELD)
            return weft_fail(WEFT_INVALID,
                             "the diagonal is zero in row %" PRId64
                             " (counting from 1), so it is a "
                             "constraint, but the fields do not give it their highest number",
                             first + i + 1);
        fields[i] = WF_THIRD_FIELD;
        thirds++;
    }
    WF_TRY(total(s, &thirds, 1));
    return thirds > 0 ? eliminate(s, WF_THIRD_FIELD, WF_THIRD_FIELD) : WEFT_OK;
}

static weft_status add_up(const search *s, const int32_t *links) {
    wf_schur_survey *survey = s->survey;
    enum { UNSYMMETRIC, CONVECTIVE, CONSTRAINED, KINDS };
    int64_t counts[KINDS] = {0};
    for (int64_t i = 0; i < s->overlap->own; i++) {
        int field = survey->fields[i];
        survey->count[field]++;
        survey->indefinite[field] += (s->marks[i] & (WF_ROW_INDEFINITE | WF_ROW_NO_PIVOT)) != 0;
        counts[UNSYMMETRIC] += (s->marks[i] & WF_ROW_UNSYMMETRIC) != 0;
        counts[CONVECTIVE] += (s->marks[i] & WF_ROW_CONVECTIVE) != 0;
        counts[CONSTRAINED] += field == WF_FIRST_FIELD && links[i] > 0;
        if (field != WF_THIRD_FIELD)
            survey->terms[field == WF_FIRST_FIELD] += (double)links[i] * links[i];
    }
    WF_TRY(total(s, survey->count, WF_FIELDS));
    WF_TRY(total(s, survey->indefinite, WF_FIELDS));
    WF_TRY(total(s, counts, KINDS));
    survey->is_symmetric = counts[UNSYMMETRIC] == 0;
    survey->is_convective = counts[CONVECTIVE] > 0;
    survey->constrained = counts[CONSTRAINED];
    return wf_ranks_sum(s->overlap->comm, survey->terms, 2);
}

static weft_status sum_up(const search *s) {
    int32_t *links = wf_malloc((size_t)s->k.rows, sizeof *links);
    if (!links)
        return WEFT_NO_MEMORY;
    weft_status status =
        wf_fetch(s->scratch.stream, links, s->device_links, (size_t)s->k.rows * sizeof *links);
    if (status == WEFT_OK)
        status = add_up(s, links);
    free(links);
    return status;
}

static weft_status split(search *s, const uint8_t *given, const wf_schur_survey *last) {
    size_t rows = (size_t)s->k.rows;
    if (!(s->marks = wf_malloc(rows, 1)) || !(s->survey->fields = wf_calloc(rows, 1)))
        return WEFT_NO_MEMORY;
    if (given) {
        memcpy(s->survey->fields, given, (size_t)s->overlap->own);
        s->survey->source = WF_FIELDS_GIVEN;
    }
    WF_TRY(given ? WEFT_OK : find_fields(s, last));
    return find_pivots(s);
}

weft_status wf_schur_take_survey(const wf_schur_overlap *overlap, const uint8_t *given,
                                 const wf_schur_survey *last, wf_schur_survey *survey,
                                 weft_vec *pivots) {
    *survey = (wf_schur_survey){0};
    search s = {overlap, .survey = survey};
    WF_TRY(weft_acquire(pivots, WEFT_WRITE, &s.pivots, NULL));
    weft_status status = begin(&s);
    if (status == WEFT_OK)
        status = split(&s, given, last);
    status = finish(&s, status == WEFT_OK ? sum_up(&s) : status);
    weft_status restored = weft_restore(pivots);
    return status == WEFT_OK ? restored : status;
}

/* ---- Whether it is a saddle point at all ---- */

/* Over ranks, the sample is of each one's diagonal block. */
static weft_status may_have_fields(weft_matrix *matrix, const weft_communicator *comm, bool *may) {
    double least = 0, greatest = 0;
    WF_TRY(weft_get(weft_min(weft_diagonal(matrix)), 0, &least));
    WF_TRY(weft_get(weft_max(weft_diagonal(matrix)), 0, &greatest));
    *may = !(least > 0 || greatest < 0);
    if (*may)
        return WEFT_OK;
    int64_t rows = matrix->forward.producer.rows;
    search s = {.overlap = &(wf_schur_overlap){matrix, rows, rows, .comm = comm}};
    bool is_skew = false, has_small = false;
    weft_status status = begin(&s);
    status = finish(&s, status == WEFT_OK ? sample(&s, &is_skew, &has_small) : status);
    *may = is_skew || has_small;
    return status;
}

static bool has_blocks_of_a_saddle(const wf_schur_survey *survey) {
    const int64_t *count = survey->count, *indefinite = survey->indefinite;
    double constraints = (double)(count[WF_SECOND_FIELD] + count[WF_THIRD_FIELD]);
    return count[WF_SECOND_FIELD] > 0 && constraints <= (double)count[WF_FIRST_FIELD] &&
           (double)indefinite[WF_FIRST_FIELD] <= FEW * (double)count[WF_FIRST_FIELD] &&
           (double)(indefinite[WF_SECOND_FIELD] + indefinite[WF_THIRD_FIELD]) <= FEW * constraints;
}

static weft_status examine(search *s, bool *is_saddle) {
    WF_TRY(begin(s));
    s->pivots = wf_scratch_take(&s->scratch, s->k.rows, weft_type_size(s->k.type));
    WF_TRY(split(s, NULL, &(wf_schur_survey){0}));
    WF_TRY(run_on_field(s, "test_minors", 0));
    WF_TRY(fetch_marks(s));
    WF_TRY(sum_up(s));
    *is_saddle = has_blocks_of_a_saddle(s->survey);
    return WEFT_OK;
}

static weft_status examine_overlap(const wf_schur_overlap *overlap, bool *is_saddle) {
    wf_schur_survey survey = {0};
    search s = {overlap, .survey = &survey};
    weft_status status = finish(&s, examine(&s, is_saddle));
    free(survey.fields);
    return status;
}

static weft_status examine_over_ranks(weft_matrix *matrix, bool *is_saddle) {
    wf_schur_overlap overlap = {0};
    weft_status status = wf_schur_overlap_update(&overlap, matrix);
    if (status == WEFT_OK)
        status = examine_overlap(&overlap, is_saddle);
    wf_schur_overlap_free(&overlap);
    return status;
}

weft_status wf_is_saddle_point(weft_matrix *matrix, bool *is_saddle) {
    WF_DEFAULT_FPENV;
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    *is_saddle = false;
    WF_TRY(weft_matrix_describe(matrix, &info));
    if (info.rows == 0 || info.stored_type != info.type)
        return WEFT_OK;
    if (weft_type_is_complex(info.type)) {
        weft_matrix *real = wf_make_stand_in(matrix);
        weft_status status = real ? wf_is_saddle_point(real, is_saddle) : weft_error_status();
        weft_matrix_release(real);
        return status;
    }
    bool may = false;
    WF_TRY(
        may_have_fields(matrix, info.row_space ? weft_communicator_of(info.context) : NULL, &may));
    if (!may)
        return WEFT_OK;
    return info.row_space
               ? examine_over_ranks(matrix, is_saddle)
               : examine_overlap(&(wf_schur_overlap){matrix, info.rows, .rows = info.rows},
                                 is_saddle);
}
