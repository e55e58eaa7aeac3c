#include "multigrid/checks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

outcome solve(test_system *system, const weft_hints *hints, int64_t most_steps) {
    bool is_double = weft_vec_type(system->b) == WEFT_F64;
    weft_solver *solver = weft_solver_create(
        system->matrix, AMG(.tolerance = is_double ? TOLERANCE : 1e-6, .hints = hints));
    assert_ok(solve_with(solver, system));
    assert_in_range(system->result.iterations, 1, most_steps);
    weft_solver_info info = {WEFT_INIT(weft_solver_info)};
    assert_ok(weft_solver_describe(solver, &info));
    assert_string_equal(info.preconditioner, "amg");
    assert_true(info.summary.operator_complexity >= 1 && info.summary.operator_complexity < 3.5);
    assert_in_range(info.summary.bytes, 1, 120 * system->csr->entries + (1 << 19));
    outcome seen = {system->result.iterations, .levels = info.summary.levels,
                    .complexity = info.summary.operator_complexity};
    strncpy(seen.words, info.explanation, sizeof seen.words - 1);
    weft_solver_release(solver);
    return seen;
}

outcome check_hinted(model m, const weft_hints *hints, int64_t most_steps) {
    double *known = NULL;
    test_system system = model_system(&m, WEFT_F64, &known);
    outcome seen = solve(&system, hints, most_steps);
    assert_near(distance_from(system.x, known), 0, MOST_ERROR);
    test_free(known);
    system_release(&system);
    return seen;
}

outcome check(model m, int64_t most_steps) {
    return check_hinted(m, NULL, most_steps);
}

model scaled(model m, double factor) {
    for (int64_t e = 0; e < m.count; e++)
        m.value[e] *= factor;
    return m;
}

model in_units(model m, double decades) {
    for (int64_t e = 0; e < m.count; e++) {
        uint64_t row = (uint64_t)m.row[e] * 7919, col = (uint64_t)m.col[e] * 7919;
        m.value[e] *= pow(10, decades * (random_signed(&row) + random_signed(&col)));
    }
    return m;
}

void number_by_component(model *m, int components) {
    int64_t *place = malloc((size_t)m->rows * sizeof *place);
    for (int64_t i = 0; i < m->rows; i++)
        place[i] = i % components * (m->rows / components) + i / components;
    model_renumber(m, place);
    free(place);
}

/* Those of a plane. */
static weft_vec *rigid_body_modes(const double *points, int64_t rows) {
    double *modes = calloc(3 * (size_t)rows, sizeof *modes);
    for (int64_t i = 0; i < rows; i++) {
        modes[i % 2 * rows + i] = 1;
        modes[2 * rows + i] = i % 2 ? points[i - 1] : -points[i + 1];
    }
    weft_vec *vector = weft_vec_from(test_context, WEFT_F64, 3 * rows, modes);
    free(modes);
    return vector;
}

outcome check_truss(int d, const int sides[3], knowledge given, bool by_component,
                    int64_t most_steps) {
    double *points = NULL;
    model m = truss_model(d, sides, &points);
    if (by_component)
        number_by_component(&m, d);
    weft_vec *vector = given == MODES ? rigid_body_modes(points, m.rows)
                                      : weft_vec_from(test_context, WEFT_F64, m.rows, points);
    outcome seen = check_hinted(m,
                                given == POINTS  ? HINTS(.dimensions = d, .coordinates = vector)
                                : given == MODES ? HINTS(.near_nullspace = vector)
                                                 : NULL,
                                most_steps);
    assert_non_null(strstr(seen.words, d == 2 ? "a node has 2 rows" : "a node has 3 rows"));
    assert_true(!strstr(seen.words, "by component") == !by_component);
    weft_vec_release(vector);
    free(points);
    return seen;
}
