/* What kind of matrix it is, from a sample of its rows. A wrong guess costs steps, and no more. */
#include <math.h>

#include "precond/amg/ranks/ranks.h"

/* As in survey.kernel. The first three are sums over a row's off-diagonals, over its diagonal, and
 * the next is whether the row's sum has the other sign than that. */
enum { SAMPLES = 256, FINDINGS = 16, NORM = 0, POSITIVE, ASYMMETRY, DEFICIT, LARGEST_BLOCK = 7 };

static const double LEAST_COUPLING = 1e-3; /* of a row that counts */
static const double MOST_ASYMMETRY = 0.01, LEAST_POSITIVE = 0.25, NEAR_DOMINANT = 1.5;
static const double DOMINANT = 1 + 1e-5, MOST_ROWS = 0.9, ROWS_IN_BLOCKS = 0.6, FEW_ROWS = 0.01;

typedef struct totals {
    double of[FINDINGS], rows, dominant_rows;
} totals;

static weft_status sample(const wf_amg *amg, const wf_device_csr *a,
                          float findings[SAMPLES][FINDINGS]) {
    wf_scratch scratch = {.stream = wf_amg_stream(amg)};
    int64_t count = (int64_t)SAMPLES * FINDINGS;
    float *on_device = wf_scratch_take(&scratch, count, sizeof *on_device);
    WF_TRY(scratch.status);
    weft_status status = wf_amg_run(amg, "survey_rows",
                                    WF_ARGS(weft_arg_i64(count), WF_AMG_CSR(a),
                                            weft_arg_i64(a->rows), weft_arg_pointer(on_device)));
    if (status == WEFT_OK)
        status = wf_fetch(scratch.stream, findings, on_device, (size_t)count * sizeof *on_device);
    return wf_scratch_finish(&scratch, status);
}

static totals add_up(float findings[SAMPLES][FINDINGS]) {
    totals sum = {0};
    for (int i = 0; i < SAMPLES; i++) {
        if (findings[i][NORM] < LEAST_COUPLING)
            continue;
        sum.rows++;
        sum.dominant_rows += findings[i][NORM] <= DOMINANT;
        for (int k = 0; k < FINDINGS; k++)
            sum.of[k] += findings[i][k];
    }
    return sum;
}

/* Each rank counts by its share of the rows, and rules out the nodes that it would cut. */
static weft_status add_ranks(const wf_amg *amg, totals *sum) {
    double share = (double)amg->rows / (double)amg->length;
    for (int k = 0; k < FINDINGS; k++)
        sum->of[k] = k > DEFICIT && amg->rows % (k / 2) ? -INFINITY : share * sum->of[k];
    double counts[] = {share * sum->rows, share * sum->dominant_rows};
    WF_TRY(wf_amg_sum(amg, sum->of, FINDINGS));
    WF_TRY(wf_amg_sum(amg, counts, WF_COUNT(counts)));
    sum->rows = counts[0];
    sum->dominant_rows = counts[1];
    return WEFT_OK;
}

static double rows_in(const totals *sum, int block, bool by_component) {
    return block > 1 && block <= LARGEST_BLOCK ? sum->of[2 * block + by_component] : 0;
}

/* Nodes of 6 rows also pass for nodes of 2 or 3, so the largest is taken. */
static int find_block(const totals *sum) {
    int block = LARGEST_BLOCK;
    while (block > 1 && !(rows_in(sum, block, false) > ROWS_IN_BLOCKS * sum->rows) &&
           !(rows_in(sum, block, true) > ROWS_IN_BLOCKS * sum->rows))
        block--;
    return block;
}

weft_status wf_amg_take_survey(wf_amg *amg, const wf_device_csr *a) {
    float findings[SAMPLES][FINDINGS] = {0};
    WF_TRY(a->rows > 0 ? sample(amg, a, findings) : WEFT_OK);
    totals sum = add_up(findings);
    WF_TRY(amg->comm ? add_ranks(amg, &sum) : WEFT_OK);
    int block = amg->hints.block_size ? amg->hints.block_size : find_block(&sum);
    bool by_component = rows_in(&sum, block, true) > rows_in(&sum, block, false);
    amg->survey = (wf_amg_survey){
        .is_symmetric = sum.of[ASYMMETRY] <= MOST_ASYMMETRY * sum.of[NORM],
        .has_flipped_signs = block == 1 && sum.of[POSITIVE] > LEAST_POSITIVE * sum.of[NORM] &&
                             sum.dominant_rows >= MOST_ROWS * sum.rows,
        .is_near_dominant = block == 1 && sum.of[NORM] <= NEAR_DOMINANT * sum.rows,
        .is_unbalanced = sum.of[DEFICIT] > FEW_ROWS * sum.rows &&
                         sum.of[DEFICIT] < MOST_ROWS * sum.rows &&
                         sum.of[POSITIVE] < LEAST_POSITIVE * sum.of[NORM],
        .is_by_component = by_component,
        .nodes = {block, by_component ? (int32_t)(a->rows / block) : 0}};
    return WEFT_OK;
}
