/* The modes: the smooth errors, which a smoother leaves and the coarse levels must hold. For the
 * constant no array is needed, as it is the constant on every level. */
#include "precond/amg/ranks/ranks.h"

/* Plane or solid elasticity, or frames and shells, whose nodes also have angles. A plane's points
 * may come with a third coordinate. */
static int rigid_body_modes(int dimensions, int block) {
    if (dimensions == 3 && block == 2)
        dimensions = 2;
    int count = dimensions == 2 ? 3 : 6;
    return dimensions > 1 && (block == dimensions || block == count) ? count : 0;
}

/* The vector that the modes come from, if any. */
static weft_vec *choose(wf_amg *amg) {
    const weft_hints *hints = &amg->hints;
    int block = amg->survey.nodes.block;
    int rigid = hints->coordinates ? rigid_body_modes(hints->dimensions, block) : 0;
    weft_vec *given = hints->near_nullspace;
    if (!given && !rigid && block > 1 && amg->null.count > block)
        given = hints->nullspace;
    amg->modes = given       ? WF_AMG_GIVEN
                 : rigid     ? WF_AMG_RIGID_BODY
                 : block > 1 ? WF_AMG_TRANSLATIONS
                             : WF_AMG_CONSTANT;
    int given_count = hints->near_nullspace ? amg->near_count : amg->null.count;
    amg->mode_count = given ? given_count : rigid ? rigid : block;
    return given ? given : rigid ? hints->coordinates : NULL;
}

/* Rotations are about the first point of all. */
static weft_status fill(const wf_amg *amg, const void *numbers, wf_scratch *scratch) {
    const wf_amg_level *level = amg->levels;
    bool is_given = amg->modes == WF_AMG_GIVEN;
    const void *origin = numbers;
    if (amg->comm && amg->modes == WF_AMG_RIGID_BODY) {
        size_t size = (size_t)amg->hints.dimensions * weft_type_size(amg->type);
        void *first = wf_scratch_take(scratch, 1, size);
        WF_TRY(scratch->status);
        WF_TRY(wf_amg_fetch_run(amg, &level->rows, 0, 1, numbers, size, first));
        origin = first;
    }
    return wf_amg_run(amg, "fill_modes",
                      WF_ARGS(weft_arg_i64(amg->rows), weft_arg_pointer(level->modes),
                              weft_arg_i32(amg->mode_count), WF_AMG_NODES(level->nodes),
                              weft_arg_pointer(is_given ? numbers : NULL),
                              weft_arg_pointer(is_given ? NULL : numbers),
                              weft_arg_i32(amg->hints.dimensions), weft_arg_pointer(origin)));
}

weft_status wf_amg_start_modes(wf_amg *amg) {
    weft_vec *source = choose(amg);
    if (amg->modes == WF_AMG_CONSTANT)
        return WEFT_OK;
    WF_TRY(wf_amg_reserve(amg, &amg->levels->modes, amg->rows * amg->mode_count,
                          weft_type_size(amg->type)));
    void *numbers = NULL;
    WF_TRY(source ? weft_acquire(source, WEFT_READ, &numbers, NULL) : WEFT_OK);
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    weft_status status = wf_scratch_finish(&scratch, fill(amg, numbers, &scratch));
    weft_status restored = source ? weft_restore(source) : WEFT_OK;
    return status == WEFT_OK ? restored : status;
}

/* Rows of no aggregate, or of another rank's, are sorted into one more, which is left alone. */
static weft_status orthonormalise(const wf_amg *amg, wf_amg_level *level, wf_amg_members *all,
                                  wf_scratch *scratch) {
    WF_TRY(wf_amg_invite_guests(amg, level, scratch, all));
    int64_t rows = all->count, count = level->aggregate_count;
    int32_t *keys = wf_scratch_take(scratch, rows, sizeof *keys);
    int32_t *sorted = wf_scratch_take(scratch, rows, sizeof *sorted);
    int32_t *members = wf_scratch_take(scratch, rows, sizeof *members);
    int32_t *starts = wf_scratch_take(scratch, count + 2, sizeof *starts);
    WF_TRY(scratch->status);
    WF_TRY(wf_amg_run(amg, "key_by_aggregate",
                      WF_ARGS(weft_arg_i64(rows), weft_arg_pointer(all->aggregates),
                              weft_arg_pointer(keys), weft_arg_i32((int32_t)count))));
    WF_TRY(wf_sort(scratch->stream,
                   &(wf_sorting){rows, wf_indices32(keys), 0, wf_bits_below(count + 1), sorted,
                                 .order = wf_indices32(members)}));
    WF_TRY(wf_segment_starts(scratch->stream, (wf_segments){count + 1, rows, wf_indices32(starts)},
                             sorted));
    WF_TRY(wf_amg_run(amg, "orthonormalise_modes",
                      WF_ARGS(weft_arg_i64(count), weft_arg_pointer(all->modes),
                              weft_arg_i32(amg->mode_count), weft_arg_pointer(starts),
                              weft_arg_pointer(members), weft_arg_pointer(level[1].modes))));
    return wf_amg_return_guests(amg, level, scratch, all);
}

weft_status wf_amg_restrict_modes(const wf_amg *amg, wf_amg_level *level) {
    int64_t width = amg->mode_count;
    level[1].nodes = (wf_amg_nodes){amg->mode_count, 0};
    if (amg->modes == WF_AMG_CONSTANT)
        return WEFT_OK;
    WF_TRY(wf_amg_reserve(amg, &level[1].modes, level->aggregate_count * width * width,
                          weft_type_size(amg->type)));
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    wf_amg_members members = {0};
    weft_status status = orthonormalise(amg, level, &members, &scratch);
    wf_amg_route_free(amg, &members.route);
    WF_TRY(wf_scratch_finish(&scratch, status));
    return wf_amg_gather_modes(amg, level);
}
