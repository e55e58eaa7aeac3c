#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "ranks.h"

enum { N = 1000 };

static void spaces_split_as_asked(void **state) {
    (void)state;
    weft_space_info even = info_of(own_space(weft_mpi_space(context, 10, WEFT_MPI_DECIDE)));
    static const int64_t firsts[][5] = {{0, 10}, {0, 5, 10}, {0, 4, 7, 10}, {0, 3, 6, 8, 10}};
    if (ranks <= 4) {
        assert_int_equal(even.first, firsts[ranks - 1][rank]);
        assert_int_equal(even.first + even.count, firsts[ranks - 1][rank + 1]);
    }
    weft_space_info rising = info_of(own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, rank)));
    assert_int_equal(rising.length, ranks * (ranks - 1) / 2);
    assert_int_equal(rising.first, rank * (rank - 1) / 2);
}

/* No vector of this length is made: the index takes no memory. */
static void indices_pass_32_bits(void **state) {
    (void)state;
    int64_t most = (int64_t)5 << 30;
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, rank ? 3 : most));
    assert_int_equal(info_of(space).length, most + 3 * (ranks - 1));
    int64_t indices[3];
    if (rank > 0) {
        assert_ok(weft_read(weft_index_in(space, WEFT_I64), indices));
        assert_int_equal(indices[2], most + 3 * rank - 1);
    }
}

WEFT_OP(last_nonzero, double, (double a, double b), { return b != 0 ? b : a; })

static void reductions_share_one_all_reduce(void **state) {
    (void)state;
    double *a = random_numbers(1, N), sum = 0, square = 0;
    a[100] = a[900] = -2;
    a[950] = 3;
    for (int k = 0; k < N; k++) {
        sum += a[k];
        square += a[k] * a[k];
    }
    weft_space *space = uneven_space(N);
    weft_vec *x = part_of(space, a), *index = weft_index_in(space, WEFT_I64);
    uint64_t before = sent().all_reduces;
    weft_vec *results[] = {weft_div(weft_sum(x), N),
                           weft_norm(x),
                           weft_max(x),
                           weft_argmin(x),
                           weft_argmax(x),
                           weft_sum(index),
                           weft_reduce(last_nonzero, 0, x)};
    double expected[] = {sum / N, sqrt(square), 3, 100, 950, N * (N - 1) / 2.0, a[N - 1]};
    for (size_t k = 0; k < sizeof results / sizeof *results; k++)
        own_vec(weft_keep(results[k]));
    for (size_t k = 0; k < sizeof results / sizeof *results; k++) {
        double got = value_of(results[k]), least = 0, greatest = 0;
        assert_near(got, expected[k], 1e-12);
        assert_int_equal(sent().all_reduces, before + 1 + k);
        assert_ok(weft_space_range(space, got, &least, &greatest));
        assert_true(least == greatest);
    }
}

static void random_numbers_are_those_of_one_process(void **state) {
    (void)state;
    double all[N], own[N], sum = 0, squares = 0;
    assert_ok(weft_read(weft_random(context, WEFT_F64, N, 9), all));
    for (int k = 0; k < N; k++) {
        sum += all[k];
        squares += all[k] * all[k];
    }
    weft_space *space = uneven_space(N);
    weft_vec *x =
        own_vec(weft_vec_copy(weft_random_uniform(weft_index_in(space, WEFT_I64), 9, WEFT_F64)));
    assert_ok(weft_read(x, own));
    assert_memory_equal(own, all + info_of(space).first, info_of(space).count * sizeof *own);
    assert_near(value_of(weft_variance(x, 1)), (squares - sum * sum / N) / (N - 1), 1e-13);
}

static void sorting_takes_only_a_local_part(void **state) {
    (void)state;
    const char *words = "weft_vec_local";
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, 2));
    weft_vec *x = own_vec(weft_vec_copy(weft_neg(weft_index_in(space, WEFT_I64)))), *out = NULL;
    int64_t sorted[2];
    assert_ok(weft_read(weft_sort(own_vec(weft_vec_local(x)), WEFT_ASCENDING), sorted));
    assert_true(sorted[0] == -2 * rank - 1 && sorted[1] == -2 * (int64_t)rank);
    MPI_Barrier(MPI_COMM_WORLD); /* a refusal would end the calls of a rank that lags */
    assert_not_made(weft_sort(x, WEFT_ASCENDING), WEFT_UNSUPPORTED, words);
    assert_not_made(weft_unique(x), WEFT_UNSUPPORTED, words);
    assert_not_made(weft_histogram(x, 4, 0, 1), WEFT_UNSUPPORTED, words);
    assert_fails(weft_reduce_by_key(x, x, WEFT_REDUCE_SUM, &out, NULL), WEFT_UNSUPPORTED, words);
    assert_fails(weft_scatter_add(x, x, 1), WEFT_UNSUPPORTED, words);
}

static void whole_vectors_move_to_and_from_one_rank(void **state) {
    (void)state;
    double *a = random_numbers(2, N), *back = own_array(N, sizeof *back);
    weft_vec *x = own_vec(weft_vec_zeros_in(uneven_space(N), WEFT_F64));
    assert_ok(weft_mpi_write(x, ranks - 1, rank == ranks - 1 ? a : NULL));
    assert_part(x, a, 0);
    assert_ok(weft_mpi_read(x, ranks / 2, back));
    if (rank == ranks / 2)
        assert_memory_equal(back, a, N * sizeof *a);
}

/* Rank r has ghosts of every (r + 2)th element, its own among them. */
static void halos_update_and_add_in_an_assembled_vector(void **state) {
    (void)state;
    double *a = random_numbers(3, N), *seen = own_array(N, sizeof *seen);
    int64_t *indices = own_array(N, sizeof *indices), count = 0;
    for (int64_t k = 0; k < N; k += rank + 2)
        indices[count++] = k;
    weft_space *space = uneven_space(N);
    weft_halo *halo = weft_mpi_halo(space, WEFT_F64, count, indices);
    weft_vec *x = part_of(space, a), *ghosts = own_vec(weft_vec_zeros(context, WEFT_F64, count));
    assert_ok(weft_halo_update(halo, x, ghosts));
    assert_ok(weft_read(ghosts, seen));
    for (int64_t k = 0; k < count; k++)
        assert_near(seen[k], a[indices[k]], 0);

    assert_ok(weft_halo_add(halo, ghosts, x));
    for (int k = 0; k < N; k++) {
        seen[k] = a[k];
        for (int other = 0; other < ranks; other++)
            seen[k] += k % (other + 2) == 0 ? a[k] : 0;
    }
    assert_part(x, seen, 0);
    weft_halo_release(halo);
}

/* Rank 0's device could not hold all the terms, so its work must start while the sums are open. */
static void memory_budgets_may_differ(void **state) {
    enum { EACH = 1 << 16, TERMS = 24 };
    close_context(state);
    assert_made(context = weft_mpi_open(MPI_COMM_WORLD, rank ? device_name : "emu:memory_mb=8"));
    weft_space *space = own_space(weft_mpi_space(context, WEFT_MPI_DECIDE, EACH));
    weft_vec *total = own_vec(weft_scalar(context, WEFT_F64, 0));
    uint64_t before = sent().all_reduces;
    for (int k = 1; k <= TERMS; k++) {
        weft_vec *term = weft_vec_zeros_in(space, WEFT_F64);
        assert_ok(weft_assign(term, k));
        assert_ok(weft_assign(total, weft_add(total, weft_sum(term))));
        weft_vec_release(term);
    }
    assert_near(value_of(total), (double)ranks * EACH * TERMS * (TERMS + 1) / 2, 0);
    assert_int_equal(sent().all_reduces, before + 1);
}

static void ranks_share_out_the_cores(void **state) {
    cpu_set_t own, before;
    sched_getaffinity(0, sizeof own, &own);
    int cpus = CPU_COUNT(&own), all = 0;
    close_context(state);
    sched_getaffinity(0, sizeof before, &before);
    assert_int_equal(open_context(state), 0);

    weft_device_info host = {WEFT_INIT(weft_device_info)};
    assert_ok(weft_device_describe("host", 0, &host));
    MPI_Allreduce(&cpus, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &own, sizeof own, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD);
    assert_true(CPU_COUNT(&before) >= cpus);
    if (all > CPU_COUNT(&own)) /* some have a CPU in common, for want of cores */
        assert_int_equal(host.subs * host.cores, 1);
    if (ranks > 1 && CPU_COUNT(&before) > 2)
        assert_true(cpus < CPU_COUNT(&before));
}

/* MPI_TEST_DEVICES names the device that each rank should get. */
static void ranks_share_out_the_devices(void **state) {
    (void)state;
    char name[32];
    const char *names = getenv("MPI_TEST_DEVICES");
    for (int k = 0, used = 0; k <= rank; k++, names += used)
        assert_int_equal(sscanf(names, "%31s%n", name, &used), 1);
    assert_string_equal(weft_context_device(context)->name, name);
    weft_space *space = own_space(weft_mpi_space(context, ranks, 1));
    assert_near(value_of(weft_sum(weft_index_in(space, WEFT_F64))), ranks * (ranks - 1) / 2.0, 0);
}

int run_vector_tests(void) {
    const struct CMUnitTest tests[] = {
        ranks_test(spaces_split_as_asked),
        ranks_test(indices_pass_32_bits),
        ranks_test(reductions_share_one_all_reduce),
        ranks_test(random_numbers_are_those_of_one_process),
        ranks_test(sorting_takes_only_a_local_part),
        ranks_test(whole_vectors_move_to_and_from_one_rank),
        ranks_test(halos_update_and_add_in_an_assembled_vector),
        ranks_test(memory_budgets_may_differ),
        ranks_test(ranks_share_out_the_cores),
    };
    const struct CMUnitTest on_many_devices[] = {ranks_test(ranks_share_out_the_devices)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    return failed +
           (getenv("MPI_TEST_DEVICES") ? cmocka_run_group_tests(on_many_devices, NULL, NULL) : 0);
}
