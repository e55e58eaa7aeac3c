/* Loading a matrix that no rank could hold. Each rank first gets some share of the entries. The
 * ranks then count them by row, agree on a balanced split, and send each entry to its row's owner.
 */
#include <stdlib.h>
#include <string.h>

#include <weft/complex.h>

#include "base/fpenv.h"
#include "base/util.h"
#include "mpi/collective.h"

/* A split inside one of the matrix's small dense blocks would hide them all from the planner, and
 * its nodes from multigrid. So ranks that have this many runs of WEFT_OFFDIAG_ROWS rows get whole
 * runs, and smaller ones those of a node of 2, 3 or 6 rows. */
enum { RUNS_TO_ROUND = 32, SHORT_RUN = 6 };

/* A complex entry is two of these, which stay neighbours since they have one row. */
typedef struct triplet {
    int32_t row, col;
    double value;
} triplet;

typedef struct loading {
    wf_group *group;
    int64_t rows, cols;
    bool is_complex;
    WF_LIST(triplet) held;
    int64_t *starts; /* of each rank's rows */
} loading;

/* ---- Taking a share ---- */

static weft_status hold_run(void *user, const weft_arrays *run) {
    WF_DEFAULT_FPENV;
    loading *job = user;
    job->rows = run->rows;
    job->cols = run->cols;
    job->is_complex = run->value_type == WEFT_C128;
    int parts = 1 + job->is_complex;
    WF_TRY(WF_LIST_RESERVE(job->held, (size_t)(parts * run->entries)));
    const int32_t *row = run->row, *col = run->col;
    const double *values = run->values;
    for (int64_t k = 0; k < run->entries; k++)
        for (int part = 0; part < parts; part++)
            job->held.items[job->held.count++] = (triplet){row[k], col[k], *values++};
    return WEFT_OK;
}

/* By row, so that duplicates stay in the file's order. */
static int holder_of(const void *state, const void *entry) {
    uint64_t scattered = wf_hash_next(0, (uint64_t)((const triplet *)entry)->row / 16);
    return (int)(scattered % (uint64_t)((const wf_group *)state)->ranks);
}

/* Collective. Deals out rank 0's entries from `first` on, and says whether it has `more` to come.
 */
static weft_status deal_run(loading *job, size_t first, bool *more) {
    wf_group *group = job->group;
    bool reads = group->rank == 0;
    int64_t news[] = {reads * *more, reads * job->rows, reads * job->cols,
                      reads && job->is_complex};
    WF_TRY(wf_sum(group, news, WF_COUNT(news)));
    *more = news[0];
    job->rows = news[1];
    job->cols = news[2];
    job->is_complex = news[3];
    wf_rank_items in;
    int64_t count = (int64_t)(job->held.count - first);
    weft_status status = wf_deal(group, count ? job->held.items + first : NULL, count,
                                 sizeof(triplet), holder_of, group, &in);
    job->held.count = first;
    size_t dealt = status == WEFT_OK ? (size_t)in.starts[group->ranks] : 0;
    if (dealt > 0 && (status = WF_LIST_RESERVE(job->held, dealt)) == WEFT_OK) {
        memcpy(job->held.items + first, in.items, dealt * sizeof(triplet));
        job->held.count += dealt;
    }
    wf_rank_items_free(&in);
    return status;
}

static weft_status pass_run_on(void *user, const weft_arrays *run) {
    WF_DEFAULT_FPENV;
    loading *job = user;
    size_t first = job->held.count;
    WF_TRY(hold_run(job, run));
    return deal_run(job, first, &(bool){true});
}

static weft_status read_share(loading *job, const char *path) {
    if (job->group->rank == 0)
        WF_TRY(weft_csr_scan_complex(path, pass_run_on, job));
    bool more = false;
    do
        WF_TRY(deal_run(job, job->held.count, &more));
    while (more);
    return WEFT_OK;
}

static weft_status take_share(loading *job, const char *source) {
    wf_group *group = job->group;
    bool generated = weft_csr_names_generator(source);
    uint64_t name = generated ? wf_hash(source, strlen(source), 0) : 0;
    WF_TRY(wf_group_begin(group, wf_hash_next(WF_LOAD_KEY, name)));
    return generated ? weft_csr_scan_generated(source, group->rank, group->ranks, hold_run, job)
                     : read_share(job, source);
}

/* ---- Balancing. Each rank weighs an even share of the rows ---- */

typedef struct tally {
    int32_t row; /* first, as in a triplet */
    int32_t entries;
} tally;

static int owner_of(const void *state, const void *item) {
    const loading *job = state;
    return wf_owner(job->group, job->starts, *(const int32_t *)item);
}

static weft_status send_tallies(const loading *job, wf_rank_items *in) {
    WF_LIST(tally) tallies = {0};
    weft_status status = WEFT_OK;
    for (size_t k = 0; k < job->held.count && status == WEFT_OK; k++) {
        tally *last = tallies.count ? &tallies.items[tallies.count - 1] : NULL;
        if (last && last->row == job->held.items[k].row && last->entries < INT32_MAX)
            last->entries++;
        else if ((status = WF_LIST_RESERVE(tallies, 1)) == WEFT_OK)
            tallies.items[tallies.count++] = (tally){job->held.items[k].row, 1};
    }
    if (status == WEFT_OK)
        status = wf_deal(job->group, tallies.items, (int64_t)tallies.count, sizeof(tally), owner_of,
                         job, in);
    free(tallies.items);
    return status;
}

static int by_row(const void *a, const void *b) {
    return ((const tally *)a)->row - ((const tally *)b)->row;
}

/* A row weighs its entries, and one more for its elements of the vectors. Each rank's rows start
 * with the first that lies mostly past that rank's share of all the weight. `before` has the weight
 * of the rows before each rank's even share. This fills in the starts within this rank's. */
static void find_starts(loading *job, const tally *tallies, int64_t count, const int64_t *before) {
    int rank = job->group->rank, ranks = job->group->ranks;
    int64_t row = job->starts[rank], weight = before[rank], total = before[ranks], k = 0;
    memset(job->starts, 0, (size_t)ranks * sizeof *job->starts);
    for (int next = 1; next < ranks; next++) {
        int64_t target = total / ranks * next + total % ranks * next / ranks;
        if (target < before[rank] || target >= before[rank + 1])
            continue;
        for (int64_t own = 1;; row++, weight += own, own = 1) {
            int64_t end = k;
            while (end < count && tallies[end].row == row)
                own += tallies[end++].entries;
            if (2 * weight + own > 2 * target)
                break;
            k = end;
        }
        job->starts[next] = row;
    }
}

static weft_status weigh(loading *job, wf_rank_items *in) {
    wf_group *group = job->group;
    WF_TRY(send_tallies(job, in));
    tally *tallies = in->items;
    int64_t count = in->starts[group->ranks];
    int64_t weight = job->starts[group->rank + 1] - job->starts[group->rank];
    for (int64_t k = 0; k < count; k++)
        weight += tallies[k].entries;
    qsort(tallies, (size_t)count, sizeof *tallies, by_row);
    int64_t *before = wf_gather_starts(group, weight);
    if (!before)
        return weft_error_status();
    find_starts(job, tallies, count, before);
    free(before);
    return wf_sum(group, job->starts, group->ranks);
}

static weft_status balance(loading *job) {
    int ranks = job->group->ranks;
    if (!(job->starts = wf_new_array(ranks + 1, sizeof *job->starts)))
        return WEFT_NO_MEMORY;
    for (int rank = 0; rank <= ranks; rank++)
        job->starts[rank] = job->rows * rank / ranks;
    wf_rank_items tallies = {0};
    weft_status status = weigh(job, &tallies);
    wf_rank_items_free(&tallies);
    for (int rank = 1; rank < ranks; rank++) {
        int64_t *start = &job->starts[rank];
        int64_t longest = wf_min(start[0] - start[-1], start[1] - start[0]) / RUNS_TO_ROUND;
        int64_t run = longest >= WEFT_OFFDIAG_ROWS ? WEFT_OFFDIAG_ROWS : SHORT_RUN;
        if (longest >= run)
            *start = wf_round_up(*start - run / 2, run);
    }
    return status;
}

/* ---- Assembling ---- */

static weft_matrix *assemble(const loading *job, const weft_arrays *arrays,
                             const weft_matrix_options *options) {
    weft_context *context = job->group->context;
    const int64_t *own = job->starts + job->group->rank;
    weft_space *rows = weft_mpi_space(context, job->rows, own[1] - own[0]);
    weft_space *cols = job->cols == job->rows ? weft_space_retain(rows)
                                              : weft_mpi_space(context, job->cols, WEFT_MPI_DECIDE);
    weft_matrix *matrix = weft_mpi_matrix(rows, cols, arrays, options);
    weft_space_release(rows);
    weft_space_release(cols);
    return matrix;
}

/* Frees each copy of the entries as soon as the next is made. */
static weft_matrix *deliver(loading *job, const weft_matrix_options *options) {
    wf_rank_items in;
    weft_status status = wf_deal(job->group, job->held.items, (int64_t)job->held.count,
                                 sizeof(triplet), owner_of, job, &in);
    free(job->held.items);
    job->held.items = NULL;
    int64_t count = status == WEFT_OK ? in.starts[job->group->ranks] : 0;
    double *values = status == WEFT_OK ? wf_new_array(count, sizeof(triplet)) : NULL;
    if (!values) {
        wf_rank_items_free(&in);
        return NULL;
    }
    int32_t *row = (int32_t *)(values + count), *col = row + count;
    const triplet *own = in.items;
    for (int64_t k = 0; k < count; k++) {
        row[k >> job->is_complex] = own[k].row;
        col[k >> job->is_complex] = own[k].col;
        values[k] = own[k].value;
    }
    wf_rank_items_free(&in);
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = job->rows,
                          .cols = job->cols,
                          .entries = count >> job->is_complex,
                          .row = row,
                          .col = col,
                          .values = values,
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = job->is_complex ? WEFT_C128 : WEFT_F64};
    weft_matrix *matrix = assemble(job, &arrays, options);
    free(values);
    return matrix;
}

weft_matrix *weft_mpi_matrix_load(weft_context *context, const char *source,
                                  const weft_matrix_options *options) {
    WF_DEFAULT_FPENV;
    loading job = {.group = wf_group_of(context)};
    if (!job.group)
        return NULL;
    bool shared_out = take_share(&job, source) == WEFT_OK && balance(&job) == WEFT_OK;
    weft_matrix *matrix = shared_out ? deliver(&job, options) : NULL;
    if (!matrix)
        wf_group_fail(job.group);
    free(job.held.items);
    free(job.starts);
    return matrix;
}
