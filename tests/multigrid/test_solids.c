/* Multigrid on elasticity. */
#include <stdlib.h>

#include "multigrid/checks.h"

static void elasticity_in_either_numbering(void **state) {
    (void)state;
    static const int bar[] = {30, 8, 7}, strip[] = {120, 20, 1};
    for (int by_component = 0; by_component < 2; by_component++) {
        int64_t steps = check_truss(3, bar, POINTS, by_component, 36).steps;
        assert_true(check_truss(3, bar, NOTHING, by_component, 170).steps > steps);
        check_truss(2, strip, POINTS, by_component, 36);
    }
    check_truss(2, strip, MODES, false, 36);
}

/* Across its cubes' faces, the blocks have no trace. */
static void a_grid_of_tetrahedra_has_small_coarse_levels(void **state) {
    (void)state;
    for (int by_component = 0; by_component < 2; by_component++) {
        double *points = NULL;
        model m = tetrahedra_model((const int[]){20, 12, 11}, &points);
        if (by_component)
            number_by_component(&m, 3);
        weft_vec *vector = weft_vec_from(test_context, WEFT_F64, m.rows, points);
        outcome seen = check_hinted(m, HINTS(.dimensions = 3, .coordinates = vector), 56);
        assert_true(seen.complexity < 1.4);
        weft_vec_release(vector);
        free(points);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elasticity_in_either_numbering),
        cmocka_unit_test(a_grid_of_tetrahedra_has_small_coarse_levels),
    };
    return run_on_device(argc, argv, tests);
}
