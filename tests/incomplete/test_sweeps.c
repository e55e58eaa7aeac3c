/* The triangular solves, on each kind of device. No solver runs, so there is little to compile. */
#include <math.h>

#include "precond/incomplete/factor.h"
#include "precond/precond.h"
#include "problems.h"

typedef struct fixture {
    weft_csr *csr;
    weft_matrix *matrix;
    weft_linop *op;
    weft_vec *in, *out;
    double *given;
    weft_type type;
    bool is_cholesky;
} fixture;

static double rounded(const fixture *f, double value) {
    return f->type == WEFT_F32 ? (float)value : value;
}

/* Takes `csr` over. */
static fixture start(weft_csr *csr, weft_type type, bool is_cholesky) {
    fixture f = {csr, .type = type, .is_cholesky = is_cholesky};
    for (int64_t e = 0; e < csr->entries; e++)
        csr->values[e] = rounded(&f, csr->values[e]);
    f.matrix = weft_matrix_from_csr(
        test_context, csr,
        &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type, .layout = "csr"});
    f.op = weft_linop_preconditioner(f.matrix, is_cholesky ? WEFT_PRECOND_IC : WEFT_PRECOND_ILU);
    f.given = test_calloc((size_t)csr->rows, sizeof *f.given);
    float *floats = test_calloc((size_t)csr->rows, sizeof *floats);
    uint64_t seed = 4;
    for (int64_t i = 0; i < csr->rows; i++)
        f.given[i] = floats[i] = (float)random_signed(&seed);
    const void *host = type == WEFT_F32 ? (void *)floats : f.given;
    f.in = weft_vec_from(test_context, type, csr->rows, host);
    f.out = weft_vec_from(test_context, type, csr->rows, host);
    test_free(floats);
    assert_ok(weft_linop_update(f.op));
    return f;
}

static void finish(fixture *f) {
    weft_vec_release(f->in);
    weft_vec_release(f->out);
    weft_linop_release(f->op);
    weft_matrix_release(f->matrix);
    weft_csr_release(f->csr);
    test_free(f->given);
}

static double *output_of(const fixture *f) {
    double *out = test_calloc((size_t)f->csr->rows, sizeof *out);
    float *floats = test_calloc((size_t)f->csr->rows, sizeof *floats);
    assert_ok(weft_read(f->out, f->type == WEFT_F32 ? (void *)floats : out));
    for (int64_t i = 0; i < f->csr->rows && f->type == WEFT_F32; i++)
        out[i] = floats[i];
    test_free(floats);
    return out;
}

/* Multiplies the output by the factors, which must give the input, to within the rounding of each
 * row's terms. */
static void assert_inverts(const fixture *f, const wf_factors *factors) {
    const wf_ldu *ldu = &factors->ldu;
    const wf_arrangement *how = &factors->arrangement;
    const wf_triangle *upper = &ldu->upper, *lower = wf_lower_of(ldu);
    double *out = output_of(f);
    struct {
        double sum, size;
    } *v = test_calloc((size_t)ldu->rows, sizeof *v);
    for (int k = 0; k < ldu->rows; k++) {
        int32_t col = how->col_of[ldu->pivot_col[k]];
        v[k].sum = out[col] / how->col_scale[col];
        v[k].size = fabs(v[k].sum);
    }
    for (int k = 0; k < ldu->rows; k++) {
        for (int64_t e = upper->start[k]; e < upper->start[k + 1]; e++) {
            v[k].sum += (float)upper->value.items[e] * v[upper->index.items[e]].sum;
            v[k].size += fabs(upper->value.items[e]) * v[upper->index.items[e]].size;
        }
        v[k].sum *= ldu->pivots[k];
        v[k].size *= fabs(ldu->pivots[k]);
    }
    for (int k = ldu->rows - 1; k >= 0; k--)
        for (int64_t e = lower->start[k]; e < lower->start[k + 1]; e++) {
            v[lower->index.items[e]].sum += (float)lower->value.items[e] * v[k].sum;
            v[lower->index.items[e]].size += fabs(lower->value.items[e]) * v[k].size;
        }
    for (int k = 0; k < ldu->rows; k++)
        assert_near(v[k].sum, how->row_scale[how->row_of[k]] * f->given[how->row_of[k]],
                    (f->type == WEFT_F64 ? 1e-14 : 4e-6) * v[k].size);
    test_free(v);
    test_free(out);
}

static void check_solves(weft_csr *csr, weft_type type, bool is_cholesky) {
    fixture f = start(csr, type, is_cholesky);
    wf_factors factors = {0};
    assert_ok(
        wf_factor(ON_HOST(csr), type, is_cholesky ? WF_CHOLESKY : WF_LU, &factors, &(bool){false}));
    assert_ok(weft_linop_apply(f.op, f.in, f.out));
    assert_inverts(&f, &factors);
    const wf_incomplete_facts *facts = wf_incomplete_facts_of(f.op);
    assert_int_equal(facts->entries, wf_ldu_entries(&factors.ldu));
    assert_true(facts->launches <= 8 + facts->levels / 2);
    wf_factors_free(&factors);
    finish(&f);
}

/* The hub's row is long enough for a team whose sum takes three stages. */
static weft_csr *cube_with_a_hub(void) {
    int side = test_device_is_emulated() || test_device_is("opencl") ? 9 : 20;
    model m = grid_model((diffusion){.sides = {side, side, side + 1}});
    for (int i = 1; i < m.rows; i++)
        model_link(&m, 0, i, 0.1);
    return model_csr(&m);
}

static void the_solves_invert_the_factors(void **state) {
    (void)state;
    check_solves(cube_with_a_hub(), WEFT_F64, true);
    check_solves(scrambled(plane_matrix(12, 0, 2), 2), WEFT_F32, false);
    check_solves(plane_matrix(12, 4, 0.5), WEFT_F64, false);
    check_solves(dense_matrix(1, &(double){-3}), WEFT_F64, true);
}

/* The second round has new values, which the first round's recording must see. */
static void a_recording_gives_the_same_bits_and_follows_new_values(void **state) {
    (void)state;
    fixture f = start(plane_matrix(12, 0, 0.5), WEFT_F64, false);
    weft_stream *stream = weft_current_stream(test_context);
    assert_ok(weft_record_begin(stream));
    assert_ok(weft_linop_apply(f.op, f.in, f.out));
    weft_recording *recording = weft_record_end(stream);
    wf_factors factors = {0};
    for (int round = 0; round < 2; round++) {
        bool is_like = false;
        assert_ok(wf_factor(ON_HOST(f.csr), WEFT_F64, WF_LU, &factors, &is_like));
        assert_int_equal(is_like, round);
        uint64_t allocations = test_counters().allocations;
        assert_ok(weft_replay(recording, stream));
        assert_inverts(&f, &factors);
        double *replayed = output_of(&f);
        assert_ok(weft_write(f.out, f.given));
        assert_ok(weft_linop_apply(f.op, f.in, f.out));
        double *applied = output_of(&f);
        assert_memory_equal(applied, replayed, (size_t)f.csr->rows * sizeof *applied);
        assert_int_equal(test_counters().allocations, allocations);
        test_free(applied);
        test_free(replayed);
        for (int64_t e = 0; e < f.csr->entries; e++)
            f.csr->values[e] *= f.csr->values[e] > 0 ? 3.3 : 3;
        assert_ok(weft_matrix_update_from(f.matrix, f.csr->values));
        assert_ok(weft_linop_update(f.op));
    }
    weft_recording_release(recording);
    wf_factors_free(&factors);
    finish(&f);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_solves_invert_the_factors),
        cmocka_unit_test(a_recording_gives_the_same_bits_and_follows_new_values),
    };
    return run_on_device(argc, argv, tests);
}
