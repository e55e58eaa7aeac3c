/* Assembling a distributed matrix, from the two blocks that each rank makes of its rows. */
#include <stdlib.h>
#include <string.h>

#include "base/fpenv.h"
#include "base/narrow.h"
#include "base/planes.h"
#include "base/sized.h"
#include "base/util.h"
#include "mpi/blocks.h"

typedef struct assembly {
    wf_group *group;
    weft_matrix_options options;
    bool is_part; /* of a complex matrix */
    wf_rank_entries entries;
    wf_blocks blocks;
    weft_split_parts parts;
    weft_matrix *matrix;
} assembly;

static weft_status check_float_rows(const wf_rank_entries *entries) {
    uint8_t *fates = wf_new_array(entries->rows.count, sizeof *fates);
    if (!fates)
        return WEFT_NO_MEMORY;
    wf_entry entry;
    for (wf_cursor cursor = {0}; wf_rank_entries_next(entries, &cursor, &entry);)
        fates[entry.row - entries->rows.first] |= (uint8_t)wf_float_fate(entry.value);
    weft_status status = WEFT_OK;
    for (int64_t row = 0; row < entries->rows.count && status == WEFT_OK; row++)
        if (wf_float_loses_row(fates[row]))
            status = wf_refuse_float_row(entries->rows.first + row, fates[row]);
    free(fates);
    return status;
}

static void round_underflows(const wf_block *h) {
    for (int64_t e = 0; e < h->count; e++)
        if (wf_float_fate(h->values[e]) == WF_FLOAT_UNDERFLOWS)
            h->values[e] = (float)h->values[e];
}

/* Only a whole row shows whether an underflow is negligible, so neither block must meet one. */
static weft_status narrow_to_float(const assembly *job) {
    WF_TRY(check_float_rows(&job->entries));
    round_underflows(&job->blocks.diag);
    round_underflows(&job->blocks.offdiag);
    return WEFT_OK;
}

static weft_status status_of(const void *made) {
    return made ? WEFT_OK : weft_error_status();
}

static bool is_auto(const weft_matrix_options *options) {
    return !options->layout || strcmp(options->layout, "auto") == 0;
}

/* Adds the matrix's entries, slots and bytes to `totals`. */
static weft_status pack(const assembly *job, const wf_block *block, bool any_layout,
                        weft_matrix **matrix, int64_t totals[3]) {
    weft_arrays arrays = wf_block_arrays(block);
    weft_matrix_options options = job->options;
    if (any_layout && !(options.layout && strcmp(options.layout, "csr") == 0)) {
        options.layout = NULL;
        options.channels = NULL;
    }
    /* Only a real matrix whose layout is left to weft packs itself later. */
    if (is_auto(&options) && (job->is_part || !is_auto(&job->options)))
        options.layout = "packed";
    *matrix = weft_matrix_create(job->group->context, &arrays, &options);
    weft_matrix_info info = {WEFT_INIT(weft_matrix_info)};
    WF_TRY(weft_matrix_describe(*matrix, &info));
    totals[0] += info.entries;
    totals[1] += info.slots;
    totals[2] += info.bytes;
    return WEFT_OK;
}

/* Collective. As on one process, a forced layout need only fit some of the rows. */
static weft_status pack_diag(assembly *job, int64_t totals[3]) {
    weft_status status = pack(job, &job->blocks.diag, false, &job->matrix, totals);
    bool unfit = status == WEFT_UNSUPPORTED && job->options.layout;
    if (!unfit)
        WF_TRY(status);
    int64_t fits = !unfit && job->blocks.diag.count > 0;
    WF_TRY(wf_sum(job->group, &fits, 1));
    if (!unfit || fits == 0)
        return status;
    return pack(job, &job->blocks.diag, true, &job->matrix, totals);
}

/* A layout that did not fit this rank is no failure, and must not hide an earlier one. */
static weft_status pack_diag_quietly(assembly *job, int64_t totals[3]) {
    wf_failure earlier = wf_failure_set_aside();
    weft_status status = pack_diag(job, totals);
    if (status == WEFT_OK)
        wf_failure_put_back(&earlier);
    else
        wf_failure_clear(&earlier);
    return status;
}

/* The given values of all ranks form a distributed vector, and those received are ghosts of it. */
static weft_halo *make_values_halo(assembly *job) {
    const wf_rank_entries *entries = &job->entries;
    const wf_entry *received = entries->received.items;
    int64_t *starts = wf_gather_starts(job->group, entries->given.entries);
    int64_t *indices = starts ? wf_new_array(entries->received_count, sizeof *indices) : NULL;
    for (int rank = 0; indices && rank < job->group->ranks; rank++)
        for (int64_t k = entries->received.starts[rank]; k < entries->received.starts[rank + 1];
             k++)
            indices[k] = starts[rank] + received[k].source;
    weft_space *given =
        indices ? weft_mpi_space(job->group->context, WEFT_MPI_DECIDE, entries->given.entries)
                : NULL;
    weft_halo *values_halo =
        weft_mpi_halo(given, job->options.type, entries->received_count, indices);
    weft_space_release(given);
    free(indices);
    free(starts);
    return values_halo;
}

static weft_status prepare_updates(assembly *job) {
    weft_split_parts *parts = &job->parts;
    weft_context *context = job->group->context;
    parts->given_type = job->entries.given.value_type;
    WF_TRY(status_of(parts->values_halo = make_values_halo(job)));
    parts->diag_sources =
        weft_vec_from(context, WEFT_I64, job->blocks.diag.count, job->blocks.diag.sources);
    parts->offdiag_sources =
        weft_vec_from(context, WEFT_I64, job->blocks.offdiag.count, job->blocks.offdiag.sources);
    return status_of(parts->diag_sources ? parts->offdiag_sources : NULL);
}

static weft_status make_parts(assembly *job) {
    weft_split_parts *parts = &job->parts;
    int64_t ghosts = (int64_t)job->blocks.ghosts.count, totals[3] = {0};
    parts->halo = weft_mpi_halo(parts->cols, job->options.type, ghosts, job->blocks.ghosts.items);
    WF_TRY(status_of(parts->halo));
    if (job->options.values_change)
        WF_TRY(prepare_updates(job));
    WF_TRY(pack_diag_quietly(job, totals));
    /* A layout that was forced for the matrix need not fit its off-diagonal block. */
    if (ghosts > 0)
        WF_TRY(pack(job, &job->blocks.offdiag, true, &parts->offdiag, totals));
    WF_TRY(wf_sum(job->group, totals, 3));
    parts->ghosts = job->blocks.ghosts.items;
    parts->blocks = job->blocks.runs;
    parts->entries = totals[0];
    parts->slots = totals[1];
    parts->bytes = totals[2];
    return WEFT_OK;
}

static weft_status assemble(assembly *job, const weft_arrays *arrays,
                            const weft_matrix_options *options) {
    wf_rank_entries *entries = &job->entries;
    const wf_group *of_cols = wf_group_of_space(job->parts.cols, &entries->cols);
    if (of_cols != job->group)
        return of_cols ? weft_fail(WEFT_INVALID, "a matrix's spaces belong to different contexts")
                       : weft_error_status();
    WF_TRY(wf_sized_read(&job->options, sizeof job->options, options, "weft_matrix_options"));
    uint64_t key = wf_hash_next(wf_hash_next(WF_MATRIX_KEY, entries->rows.key), entries->cols.key);
    key = wf_hash_next(key, job->is_part);
    WF_TRY(wf_group_begin(job->group,
                          wf_hash_next(key, 2 * job->options.type + job->options.values_change)));
    WF_TRY(wf_rank_entries_gather(job->group, arrays, entries));
    WF_TRY(wf_blocks_separate(&job->blocks, entries, job->options.values_change));
    if (job->options.type == WEFT_F32)
        WF_TRY(narrow_to_float(job));
    WF_TRY(make_parts(job));
    weft_split_parts parts = job->parts;
    job->parts = (weft_split_parts){0};
    return weft_matrix_split(job->matrix, &parts);
}

static void free_assembly(assembly *job) {
    wf_rank_items_free(&job->entries.received);
    wf_blocks_free(&job->blocks);
    weft_halo_release(job->parts.halo);
    weft_halo_release(job->parts.values_halo);
    weft_matrix_release(job->parts.offdiag);
    weft_vec_release(job->parts.diag_sources);
    weft_vec_release(job->parts.offdiag_sources);
}

static weft_matrix *real_matrix(weft_space *rows, weft_space *cols, const weft_arrays *arrays,
                                const weft_matrix_options *options, bool is_part) {
    assembly job = {.is_part = is_part,
                    .parts = {WEFT_INIT(weft_split_parts), .rows = rows, .cols = cols}};
    if (!(job.group = wf_group_of_space(rows, &job.entries.rows))) {
        weft_space_fail(cols);
        return NULL;
    }
    weft_status status = wf_group_result(job.group, assemble(&job, arrays, options));
    free_assembly(&job);
    if (status == WEFT_OK)
        return job.matrix;
    weft_matrix_release(job.matrix);
    return NULL;
}

static weft_matrix *part_of(weft_space *rows, weft_space *cols, weft_arrays arrays,
                            weft_matrix_options options, int part) {
    options.type = weft_type_real(options.type);
    void *plane = NULL;
    if (arrays.values && arrays.entries >= 0 && !arrays.on_device) { /* else it will be refused */
        arrays.values = plane = wf_plane_of(arrays.values, arrays.value_type, arrays.entries, part,
                                            options.type == WEFT_F32);
        if (!plane) {
            weft_space_fail(rows);
            return NULL;
        }
    }
    arrays.value_type = weft_type_real(arrays.value_type);
    weft_matrix *matrix = real_matrix(rows, cols, &arrays, &options, true);
    free(plane);
    return matrix;
}

weft_matrix *weft_mpi_matrix(weft_space *rows, weft_space *cols, const weft_arrays *arrays,
                             const weft_matrix_options *options) {
    WF_DEFAULT_FPENV;
    weft_arrays own;
    weft_matrix_options chosen;
    bool is_complex =
        rows && arrays && wf_sized_read(&own, sizeof own, arrays, "weft_arrays") == WEFT_OK &&
        wf_sized_read(&chosen, sizeof chosen, options, "weft_matrix_options") == WEFT_OK &&
        (weft_type_is_complex(own.value_type) || weft_type_is_complex(chosen.type));
    if (!is_complex)
        return real_matrix(rows, cols, arrays, options, false);
    weft_matrix *real = part_of(rows, cols, own, chosen, 0);
    weft_matrix *whole =
        weft_matrix_join(real, real ? part_of(rows, cols, own, chosen, 1) : NULL, own.value_type);
    if (!whole)
        weft_space_fail(rows);
    return whole;
}
