/* Complex vectors and matrices over ranks, against C's own arithmetic. */
#include <complex.h>

#include "ranks.h"

typedef double complex number;

static number *random_complex(uint64_t seed, int64_t count) {
    return (number *)random_numbers(seed, 2 * count);
}

static weft_vec *complex_part_of(weft_space *space, const number *whole) {
    weft_vec *vector = own_vec(weft_vec_zeros_in(space, WEFT_C128));
    assert_ok(weft_mpi_write(vector, ranks - 1, whole));
    return vector;
}

static void assert_complex_part(weft_vec *expression, const number *whole) {
    weft_vec *vector = own_vec(weft_vec_copy(expression));
    weft_space_info own = info_of(weft_vec_space(vector));
    number *got = own_array(own.count, sizeof *got);
    assert_ok(weft_read(vector, got));
    for (int64_t k = 0; k < own.count; k++)
        assert_near(cabs(got[k] - whole[own.first + k]), 0, 1e-11 * (1 + cabs(got[k])));
}

static void complex_numbers_add_up_over_ranks(void **state) {
    (void)state;
    enum { LENGTH = 101 };
    weft_space *space = uneven_space(LENGTH);
    number *a = random_complex(1, LENGTH), *b = random_complex(2, LENGTH), dot = 0;
    for (int k = 0; k < LENGTH; k++)
        dot += conj(a[k]) * b[k];
    weft_vec *x = complex_part_of(space, a), *y = complex_part_of(space, b);
    weft_vec *ghost = own_vec(weft_vec_zeros(context, WEFT_C128, 1));
    weft_halo *halo = weft_mpi_halo(space, WEFT_C128, 1, &(int64_t){rank});
    assert_ok(weft_halo_update(halo, weft_mul(x, weft_dot(x, y)), ghost));
    assert_ok(weft_halo_add(halo, ghost, y));
    weft_halo_release(halo);
    for (int k = 0; k < ranks; k++)
        b[k] += a[k] * dot;
    assert_complex_part(y, b);
}

static number *times(const weft_csr *re, const weft_csr *im, const number *x, bool adjoint) {
    number *y = own_array(re->rows, sizeof *y);
    for (int64_t row = 0; row < re->rows; row++) {
        for (int64_t e = re->row_start[row]; e < re->row_start[row + 1]; e++) {
            number value = re->values[e] + (im ? im->values[e] : 0) * I;
            y[adjoint ? re->col[e] : row] += adjoint ? conj(value) * x[row] : value * x[re->col[e]];
        }
    }
    return y;
}

static void load_and_multiply(const char *source) {
    weft_csr *re = NULL, *im = NULL;
    assert_ok(weft_csr_load_parts(source, &re, &im));
    weft_matrix *matrix = own_matrix(weft_mpi_matrix_load(context, source, NULL));
    weft_matrix_info info = matrix_info(matrix);
    assert_int_equal(info.type, im ? WEFT_C128 : WEFT_F64);
    assert_int_equal(info.entries, re->entries);
    number *numbers = random_complex(3, re->cols);
    weft_vec *x = complex_part_of(info.col_space, numbers);
    assert_complex_part(weft_spmv(matrix, x), times(re, im, numbers, false));
    assert_complex_part(weft_spmv_adjoint(matrix, x), times(re, im, numbers, true));
    weft_csr_release(re);
    weft_csr_release(im);
}

static void complex_numbers_meet_a_real_matrix(void **state) {
    (void)state;
    load_and_multiply("mesh:900");
}

static void complex_numbers_come_from_files(void **state) {
    (void)state;
    load_and_multiply(data_path_or_skip("solves/young1c.mtx.gz"));
    load_and_multiply(data_path_or_skip("solves/mhd1280b.mtx.gz"));
}

/* The last rank gives all of a matrix with entries at (i, i) and (i, i + 1), cyclically. */
static void complex_numbers_are_updated_and_fuse(void **state) {
    (void)state;
    enum { LENGTH = 700 };
    weft_space *space = uneven_space(LENGTH);
    int32_t *row = own_array(2 * LENGTH, sizeof *row), *col = own_array(2 * LENGTH, sizeof *col);
    for (int e = 0; e < 2 * LENGTH; e++) {
        row[e] = e / 2;
        col[e] = (e / 2 + e % 2) % LENGTH;
    }
    weft_arrays arrays = {WEFT_INIT(weft_arrays),
                          .format = WEFT_COO,
                          .rows = LENGTH,
                          .cols = LENGTH,
                          .entries = rank == ranks - 1 ? 2 * LENGTH : 0,
                          .row = row,
                          .col = col,
                          .values = random_complex(4, 2 * LENGTH),
                          .row_type = WEFT_I32,
                          .col_type = WEFT_I32,
                          .value_type = WEFT_C128};
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .values_change = true};
    weft_matrix *matrix = own_matrix(weft_mpi_matrix(space, space, &arrays, &options));
    number *numbers = random_complex(5, LENGTH);
    weft_vec *x = complex_part_of(space, numbers), *y = complex_part_of(space, numbers);
    for (int round = 0; round < 2; round++) {
        number *expected = own_array(LENGTH, sizeof *expected), dot = 0, got = 0;
        for (int e = 0; e < 2 * LENGTH; e++)
            expected[row[e]] += ((const number *)arrays.values)[e] * numbers[col[e]];
        for (int k = 0; k < LENGTH; k++)
            dot += conj(numbers[k]) * expected[k];
        uint64_t before = sent().halo_messages;
        assert_ok(weft_read(weft_dot(x, weft_store(y, weft_spmv(matrix, x))), &got));
        assert_true(round == 0 || sent().halo_messages - before <= 1);
        assert_near(cabs(got - dot), 0, 1e-11);
        assert_complex_part(y, expected);
        arrays.values = random_complex(6, 2 * LENGTH);
        assert_ok(weft_matrix_update_from(matrix, arrays.values));
    }
}

int run_complex_number_tests(void) {
    const struct CMUnitTest tests[] = {ranks_test(complex_numbers_add_up_over_ranks),
                                       ranks_test(complex_numbers_are_updated_and_fuse),
                                       ranks_test(complex_numbers_meet_a_real_matrix),
                                       ranks_test(complex_numbers_come_from_files)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
