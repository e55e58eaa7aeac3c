/* What the cycle's matrices multiply: a rank's own rows of a vector or a block, and then those of
 * the ghosts. So a product is one kernel of one process, whatever share of it lies between ranks.
 */
#include <weft/block.h>

#include "precond/amg/ranks/ranks.h"
#include "sparse/matrix.h"

typedef struct wf_amg_operand {
    weft_type type;
    int columns;
    weft_halo *halo;
    weft_vec *whole, *own;   /* the second is a view, as are the next two */
    weft_vec *sent, *ghosts; /* the own rows and the others, as plain vectors */
    struct wf_amg_operand *next;
} operand;

void wf_amg_operands_free(operand *operands) {
    while (operands) {
        operand *next = operands->next;
        weft_vec *vectors[] = {operands->own, operands->sent, operands->ghosts, operands->whole};
        for (size_t i = 0; i < WF_COUNT(vectors); i++)
            weft_vec_release(vectors[i]);
        weft_halo_release(operands->halo);
        free(operands);
        operands = next;
    }
}

static weft_status fill(const wf_amg *amg, const wf_amg_numbering *cols, operand *made) {
    const wf_amg_layout *layout = cols->layout;
    int64_t own = layout->count * made->columns, ghosts = cols->ghost_count * made->columns;
    made->halo = wf_ranks_halo(amg->context, layout->length, layout->count, made->type,
                               made->columns, cols->ghost_count, cols->ghosts);
    weft_vec *flat = made->halo ? weft_vec_zeros(amg->context, made->type, own + ghosts) : NULL;
    made->sent = weft_vec_view(flat, 0, own);
    made->ghosts = weft_vec_view(flat, own, ghosts);
    made->own = weft_vec_reshape(made->sent, made->columns);
    made->whole = weft_vec_reshape(flat, made->columns);
    weft_vec_release(flat);
    return made->ghosts && made->own && made->whole ? WEFT_OK : weft_error_status();
}

static weft_status add_operand(const wf_amg *amg, wf_amg_part *part, weft_type type, int columns) {
    operand *made = wf_malloc(1, sizeof *made);
    if (!made)
        return WEFT_NO_MEMORY;
    *made = (operand){type, .columns = columns};
    weft_status status = fill(amg, &part->cols, made);
    if (status != WEFT_OK) {
        wf_amg_operands_free(made);
        return status;
    }
    made->next = part->operands;
    part->operands = made;
    return WEFT_OK;
}

weft_status wf_amg_start_operands(const wf_amg *amg, wf_amg_part *part, weft_type type) {
    int64_t ghosts = part->cols.ghost_count;
    WF_TRY(wf_amg_total(amg, &ghosts));
    return ghosts > 0 ? add_operand(amg, part, type, 1) : WEFT_OK;
}

/* Collective the first time. */
static const operand *find(const wf_amg *amg, wf_amg_part *part, int columns) {
    for (const operand *known = part->operands; known; known = known->next)
        if (known->columns == columns)
            return known;
    bool is_made =
        wf_matrix_check_live(amg->matrix, "a first cycle with so many columns") == WEFT_OK &&
        add_operand(amg, part, part->operands->type, columns) == WEFT_OK;
    return is_made ? part->operands : NULL;
}

weft_vec *wf_amg_with_ghosts(const wf_amg *amg, const wf_amg_matrix *matrix, weft_vec *x) {
    if (!x || !matrix->part || !matrix->part->operands)
        return x;
    const operand *to = find(amg, matrix->part, weft_vec_columns(x));
    if (weft_assign(to ? to->own : NULL, x) == WEFT_OK && to &&
        weft_halo_update(to->halo, to->sent, to->ghosts) == WEFT_OK)
        return to->whole;
    weft_space_fail(amg->space);
    return NULL;
}
