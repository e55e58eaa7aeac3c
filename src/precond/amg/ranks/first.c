/* The first level's G has the two blocks of the user's matrix, and borrows their patterns. That
 * saves a quarter of the hierarchy, and its largest messages travel while it multiplies. */
#include "precond/amg/ranks/ranks.h"
#include "sparse/distributed/split.h"
#include "sparse/matrix.h"
#include "vector/distributed/product.h"

typedef struct ghost_block {
    const wf_amg *amg;
    wf_device_csr a;
    const void *scale; /* with the ghosts' */
} ghost_block;

static weft_status write_floats(const wf_amg *amg, const void *state, float *to) {
    const ghost_block *block = state;
    return wf_amg_run(amg, "narrow_ghost_block",
                      WF_ARGS(weft_arg_i64(block->a.rows), WF_AMG_CSR(&block->a),
                              weft_arg_pointer(to), weft_arg_pointer(block->scale),
                              weft_arg_i64(amg->rows),
                              weft_arg_pointer(amg->matrix->forward.producer.distributed->blocks),
                              weft_arg_i32(WEFT_OFFDIAG_ROWS)));
}

static weft_status write_block(void *state, weft_stream *stream, const wf_device_csr *narrow) {
    (void)stream;
    const ghost_block *block = state;
    return wf_amg_write_for_cycle(block->amg, narrow->values, narrow->entries, write_floats, block);
}

static weft_status make_block(ghost_block *block, weft_matrix *lender, weft_matrix **made) {
    wf_device_csr narrow = block->a;
    narrow.type = block->amg->cycle_type;
    narrow.values = NULL;
    WF_TRY(wf_device_csr_allocate(&narrow));
    if (write_block(block, NULL, &narrow) == WEFT_OK)
        *made = wf_matrix_adopt_for_products(&narrow, lender);
    else
        wf_amg_free(block->amg, &narrow.values);
    return *made ? WEFT_OK : weft_error_status();
}

static int64_t bytes_of(const weft_matrix *block) {
    return block ? wf_plain_bytes(&block->forward.plain.csr, &block->forward.tiling) : 0;
}

static weft_status split(ghost_block *block, weft_matrix *g) {
    const wf_amg *amg = block->amg;
    const weft_split_parts *given = wf_split_parts(amg->matrix->split);
    weft_split_parts parts = {WEFT_INIT(weft_split_parts), .rows = amg->space,
                              .cols = amg->space,          .ghosts = given->ghosts,
                              .blocks = given->blocks,     .entries = given->entries,
                              .slots = given->entries};
    WF_TRY(given->offdiag ? make_block(block, given->offdiag, &parts.offdiag) : WEFT_OK);
    parts.bytes = bytes_of(g) + bytes_of(parts.offdiag);
    if (wf_amg_total(amg, &parts.bytes) == WEFT_OK)
        parts.halo = amg->comm->make_halo(amg->space, amg->cycle_type, block->a.cols, parts.ghosts);
    if (parts.halo)
        return weft_matrix_split(g, &parts);
    weft_matrix_release(parts.offdiag);
    return weft_error_status();
}

weft_status wf_amg_narrow_ghost_block(const wf_amg *amg, weft_matrix *g, const void *scale) {
    weft_matrix *offdiag = wf_split_parts(amg->matrix->split)->offdiag;
    ghost_block block = {amg, .scale = scale};
    WF_TRY(offdiag ? wf_matrix_borrow_csr(offdiag, &block.a) : WEFT_OK);
    if (!g->split) {
        WF_TRY(split(&block, g));
        g->may_upgrade = false; /* as for all of the cycle's matrices */
        return WEFT_OK;
    }
    return offdiag
               ? wf_matrix_rewrite_values(wf_split_parts(g->split)->offdiag, write_block, &block)
               : WEFT_OK;
}
