/* What samples of a pattern tell. A wrong guess costs speed only. */
#include <stdlib.h>

#include "sparse/distributed/split.h"
#include "sparse/matrix.h"
#include "sparse/ops/operation.h"
#include "sparse/renumber/renumber.h"

/* ---- Locality ---- */

enum { STRETCHES = 12, LINE_ELEMENTS = 8 };

static weft_status queue_stretches(weft_stream *stream, const wf_device_csr *a, int64_t length,
                                   int32_t *cols) {
    for (int64_t s = 0; s < STRETCHES; s++) {
        int64_t first = (a->entries - length) * (2 * s + 1) / ((int64_t)2 * STRETCHES);
        WF_TRY(wf_download(stream, cols + s * length, a->col + first, length * sizeof *cols));
    }
    return WEFT_OK;
}

/* `used` has a bit for each element of x, and is all zeros before and after. */
static void add_stretch(const int32_t *cols, int64_t length, uint8_t *used, wf_locality *sum) {
    for (int64_t e = 0; e < length; e++)
        used[cols[e] / LINE_ELEMENTS] |= (uint8_t)(1U << cols[e] % LINE_ELEMENTS);
    int64_t lines = 0, elements = 0;
    for (int64_t e = 0; e < length; e++) {
        uint8_t *line = &used[cols[e] / LINE_ELEMENTS];
        lines += *line != 0;
        elements += __builtin_popcount(*line);
        *line = 0;
    }
    double entries = (double)(STRETCHES * length);
    sum->lines += (double)lines / entries;
    sum->wasted += ((double)lines - (double)elements / LINE_ELEMENTS) / entries;
}

weft_status wf_sample_locality(weft_stream *stream, const wf_device_csr *a, int64_t stretch,
                               wf_locality *found) {
    *found = (wf_locality){0};
    int64_t length = wf_min(stretch, a->entries / STRETCHES);
    if (length == 0)
        return WEFT_OK;
    int32_t *cols = wf_malloc((size_t)(STRETCHES * length), sizeof *cols);
    uint8_t *used = cols ? wf_calloc((size_t)wf_ceil_div(a->cols, LINE_ELEMENTS), 1) : NULL;
    weft_status status =
        used ? wf_wait_after(stream, queue_stretches(stream, a, length, cols)) : WEFT_NO_MEMORY;
    for (int64_t s = 0; status == WEFT_OK && s < STRETCHES; s++)
        add_stretch(cols + s * length, length, used, found);
    free(used);
    free(cols);
    return status;
}

/* ---- Blocks ---- */

enum { NODES = 128, LARGEST_SIDE = 6, SIDES = LARGEST_SIDE - 1, TRIALS = SIDES * NODES };

static weft_status try_sides(wf_scratch *scratch, const wf_device_csr *a, int32_t saved[TRIALS]) {
    int32_t *on_device = wf_scratch_take(scratch, TRIALS, sizeof *on_device);
    WF_TRY(scratch->status);
    WF_TRY(wf_run_each(scratch->stream, &wf_renumber_module, "try_blocks",
                       WF_ARGS(weft_arg_i64(TRIALS), WF_PATTERN_ARGS(a), weft_arg_i64(a->rows),
                               weft_arg_i32(NODES), weft_arg_pointer(on_device))));
    return wf_fetch(scratch->stream, saved, on_device, TRIALS * sizeof *saved);
}

weft_status wf_sample_block(weft_stream *stream, const wf_device_csr *a, int *side) {
    int32_t saved[TRIALS] = {0};
    wf_scratch scratch = {.stream = stream};
    WF_TRY(wf_scratch_finish(&scratch, try_sides(&scratch, a, saved)));
    *side = 1;
    int64_t most = 0;
    for (int tried = 2; tried <= LARGEST_SIDE; tried++) {
        int64_t sum = 0;
        for (int node = 0; node < NODES; node++)
            sum += saved[(tried - 2) * NODES + node];
        *side = sum > most ? tried : *side;
        most = wf_max(most, sum);
    }
    return WEFT_OK;
}

/* ---- Dimensions ---- */

enum { CENTRES = 16, LONGEST_ROW = 32, RING = LONGEST_ROW * LONGEST_ROW };

/* The rows within two links, over those within one. Meshes in a plane have 2.6 to 3.1, and those in
 * space 3.6 or more. */
static const double PLANE_GROWTH = 3.3;

static weft_status fetch_rings(wf_scratch *scratch, const wf_device_csr *a, int32_t *rings) {
    int32_t *on_device = wf_scratch_take(scratch, (int64_t)CENTRES * RING, sizeof *on_device);
    WF_TRY(scratch->status);
    WF_TRY(wf_run_each(scratch->stream, &wf_renumber_module, "list_second_ring",
                       WF_ARGS(weft_arg_i64((int64_t)CENTRES * LONGEST_ROW), WF_PATTERN_ARGS(a),
                               weft_arg_i64(a->rows), weft_arg_i32(LONGEST_ROW),
                               weft_arg_pointer(on_device))));
    return wf_fetch(scratch->stream, rings, on_device, sizeof *rings * CENTRES * RING);
}

static int64_t count_neighbours(const int32_t *ring) {
    int64_t count = 0;
    for (int k = 0; k < RING; k += LONGEST_ROW)
        count += ring[k] >= 0;
    return count;
}

/* It moves them to the front. */
static int64_t count_distinct(int32_t *ring) {
    int64_t count = 0;
    for (int k = 0; k < RING; k++) {
        int64_t at = 0;
        while (ring[k] >= 0 && at < count && ring[at] != ring[k])
            at++;
        if (ring[k] >= 0 && at == count)
            ring[count++] = ring[k];
    }
    return count;
}

static weft_status sample_growth(const wf_device_csr *a, bool *is_planar) {
    int32_t *rings = wf_malloc((size_t)CENTRES * RING, sizeof *rings);
    wf_scratch scratch = {.stream = weft_current_stream(a->context)};
    weft_status status =
        rings ? wf_scratch_finish(&scratch, fetch_rings(&scratch, a, rings)) : WEFT_NO_MEMORY;
    int64_t near = 0, far = 0;
    for (int64_t i = 0; status == WEFT_OK && i < CENTRES; i++) {
        near += count_neighbours(rings + i * RING);
        far += count_distinct(rings + i * RING);
    }
    free(rings);
    *is_planar = (double)far < PLANE_GROWTH * (double)near;
    return status;
}

/* A thin slab of a solid would pass for a plane. */
static bool is_thin_part(const weft_matrix *matrix) {
    enum { ENTRIES_A_GHOST_ENTRY = 20 };
    const weft_matrix *offdiag = matrix->split ? wf_split_parts(matrix->split)->offdiag : NULL;
    return offdiag && ENTRIES_A_GHOST_ENTRY * offdiag->forward.entries > matrix->forward.entries;
}

weft_status wf_matrix_is_planar(weft_matrix *matrix, bool *is_planar) {
    *is_planar = false;
    WF_TRY(wf_matrix_lock(matrix));
    const wf_device_csr *a = &matrix->forward.plain.csr;
    bool can_tell = a->col && !is_thin_part(matrix) && a->entries < a->rows * LONGEST_ROW * 3 / 4;
    weft_status status = can_tell ? sample_growth(a, is_planar) : WEFT_OK;
    pthread_mutex_unlock(&matrix->lock);
    if (status != WEFT_OK || !matrix->split)
        return status;
    double all = *is_planar || matrix->forward.entries == 0;
    WF_TRY(weft_space_range(wf_split_parts(matrix->split)->rows, all, &all, NULL));
    *is_planar = all != 0;
    return WEFT_OK;
}
