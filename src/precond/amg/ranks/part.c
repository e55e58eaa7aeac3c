/* One rank's part of a matrix of the set-up, and its ghosts. */
#include <string.h>

#include "base/distinct.h"
#include "precond/amg/ranks/ranks.h"

/* ---- Numberings ---- */

enum { RECENT = 2039 }; /* a prime, so that a grid's strides seldom collide */

static bool is_own(const wf_amg_layout *layout, int64_t index) {
    return index >= layout->first && index < layout->first + layout->count;
}

/* Neighbouring rows name the same ghosts, so a small cache spares most of the searching and
 * sorting. Gives the index's slot, and whether it was there already. */
static bool was_recent(int64_t *recent, int64_t index, size_t *slot) {
    *slot = (size_t)index % RECENT;
    bool was_there = recent[*slot] == index + 1;
    recent[*slot] = index + 1;
    return was_there;
}

void wf_amg_localise(const wf_amg_numbering *numbering, const int64_t *global, int64_t count,
                     int32_t *local) {
    const wf_amg_layout own = *numbering->layout;
    int64_t recent[RECENT] = {0}, ghost = 0;
    int32_t found[RECENT] = {0};
    size_t slot = 0;
    for (int64_t k = 0; k < count; k++) {
        if (global[k] < 0 || is_own(&own, global[k])) {
            local[k] = global[k] < 0 ? -1 : (int32_t)(global[k] - own.first);
            continue;
        }
        if (!was_recent(recent, global[k], &slot)) {
            ghost = wf_place_among(numbering->ghosts, numbering->ghost_count, global[k], ghost + 1);
            found[slot] = (int32_t)(own.count + ghost);
        }
        local[k] = found[slot];
    }
}

weft_status wf_amg_check_extent(const wf_amg_numbering *numbering) {
    return wf_amg_extent(numbering) <= WEFT_MAX_DIMENSION
               ? WEFT_OK
               : weft_fail(WEFT_UNSUPPORTED, "multigrid takes at most %d rows and ghosts on a rank",
                           WEFT_MAX_DIMENSION);
}

weft_status wf_amg_number(const wf_amg_layout *layout, const int64_t *indices, int64_t count,
                          wf_amg_numbering *numbering) {
    int64_t foreign = 0, recent[RECENT] = {0}, *room = wf_malloc((size_t)count, 2 * sizeof *room);
    *numbering = (wf_amg_numbering){.layout = layout};
    if (!room)
        return WEFT_NO_MEMORY;
    for (int64_t k = 0; k < count; k++)
        if (indices[k] >= 0 && !is_own(layout, indices[k]) &&
            !was_recent(recent, indices[k], &(size_t){0}))
            room[foreign++] = indices[k];
    int64_t distinct = wf_sort_distinct(room, foreign, room + foreign);
    if ((numbering->ghosts = wf_malloc((size_t)distinct, sizeof *room))) {
        memcpy(numbering->ghosts, room, (size_t)distinct * sizeof *room);
        numbering->ghost_count = distinct;
    }
    free(room);
    return numbering->ghosts ? wf_amg_check_extent(numbering) : WEFT_NO_MEMORY;
}

/* ---- Parts ---- */

wf_amg_part *wf_amg_part_of(wf_amg_matrix *matrix) {
    if (!matrix->part)
        matrix->part = wf_calloc(1, sizeof *matrix->part);
    return matrix->part;
}

void wf_amg_part_drop_plan(const wf_amg *amg, wf_amg_part *part) {
    wf_device_csr_free(&part->factor);
    wf_amg_free(amg, &part->aggregates);
    wf_amg_route_free(amg, &part->entry_route);
    wf_amg_route_free(amg, &part->ghost_route);
}

void wf_amg_part_free(const wf_amg *amg, wf_amg_part *part) {
    if (!part)
        return;
    wf_amg_part_drop_plan(amg, part);
    wf_amg_operands_free(part->operands);
    wf_amg_layout_free(&part->own_layout);
    free(part->cols.ghosts);
    free(part);
}

/* ---- The ghosts' elements ---- */

const wf_amg_route *wf_amg_ghost_route(const wf_amg *amg, wf_amg_part *part) {
    const wf_amg_numbering *cols = &part->cols;
    wf_amg_route *route = &part->ghost_route;
    return route->places || wf_amg_route_to(amg, cols->layout, cols->ghosts, cols->ghost_count,
                                            route) == WEFT_OK
               ? route
               : NULL;
}

weft_status wf_amg_fill_ghosts(const wf_amg *amg, wf_amg_part *part, void *array, size_t size) {
    if (!part || !array)
        return WEFT_OK;
    const wf_amg_route *route = wf_amg_ghost_route(amg, part);
    char *ghosts = (char *)array + (size_t)part->cols.layout->count * size;
    return route ? wf_amg_carry(amg, route, array, size, ghosts) : weft_error_status();
}

weft_status wf_amg_add_ghosts(const wf_amg *amg, wf_amg_part *part, wf_scratch *scratch,
                              const void **array, size_t size) {
    if (!part || !*array)
        return WEFT_OK;
    void *all = wf_scratch_take(scratch, wf_amg_extent(&part->cols), size);
    WF_TRY(scratch->status);
    WF_TRY(wf_copy(scratch->stream, all, *array, (size_t)part->cols.layout->count * size));
    *array = all;
    return wf_amg_fill_ghosts(amg, part, all, size);
}
