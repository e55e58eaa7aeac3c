/* The cases of the suite. Those that start with `briefly` compile few kernels. */
#ifndef WEFT_TESTS_SORTING_CASES_H
#define WEFT_TESTS_SORTING_CASES_H

#define EACH_CASE(X)                                                                               \
    X(briefly_each_sort_is_stable_with_nan_last)                                                   \
    X(briefly_bad_arguments_are_refused)                                                           \
    X(briefly_a_block_is_refused)                                                                  \
    X(briefly_a_search_counts_what_is_less)                                                        \
    X(briefly_each_run_is_reduced)                                                                 \
    X(briefly_short_runs_may_surround_a_long_one)                                                  \
    X(briefly_each_way_to_add_at_indices)                                                          \
    X(briefly_each_histogram_is_one_kernel_with_its_maps)                                          \
    X(briefly_a_scatter_reads_before_it_writes_and_the_last_wins)                                  \
    X(briefly_a_bad_index_poisons_the_destination)                                                 \
    X(every_type_sorts)                                                                            \
    X(values_of_any_type_follow_their_keys)                                                        \
    X(the_top_k_are_the_start_of_the_sort)                                                         \
    X(a_block_is_sorted_by_one_column)                                                             \
    X(a_sort_and_a_scatter_can_be_recorded)                                                        \
    X(every_reducer_reduces_runs)                                                                  \
    X(unique_counts_each_key_once)                                                                 \
    X(every_reducer_scatters)                                                                      \
    X(a_scatter_takes_views_and_complex_numbers)                                                   \
    X(real_sums_are_accurate_and_repeat_their_bits)                                                \
    X(a_histogram_has_exact_edges_for_integers)

#define DECLARE_CASE(name) void name(void **state);
EACH_CASE(DECLARE_CASE)

#endif
