/* Products in each layout, and a solve. */
#include <math.h>

#include "vectors.h"

static double row_times(const weft_csr *a, int64_t row, const buffer *x) {
    double sum = 0;
    for (int64_t e = a->row_start[row]; e < a->row_start[row + 1]; e++)
        sum += a->values[e] * model_get(x, (size_t)a->col[e]);
    return sum;
}

/* Whole numbers make a row's sum exact in any order, also in float, and there are too many of them
 * for a dictionary. */
static void make_values_whole(fixture *t, weft_csr *a, bool keeps_symmetry) {
    enum { VALUES = 500 };
    for (int64_t e = 0; e < a->entries; e++)
        a->values[e] = 1 + (keeps_symmetry ? fmod(floor(1e9 * fabs(a->values[e])), VALUES)
                                           : (double)pick_below(t, VALUES));
}

/* The layout is the end of the rule's name. */
static void check_product(fixture *t, const char *generator, weft_type type) {
    const char *layout = strchr(t->rule->name, '.') + 1;
    in_case("with the pattern of %s", generator);
    weft_csr *a = made(weft_csr_generate(generator));
    make_values_whole(t, a, strcmp(layout, "twins") == 0);
    weft_matrix_options options = {WEFT_INIT(weft_matrix_options), .type = type, .layout = layout};
    weft_matrix *matrix = made(weft_matrix_from_csr(t->context, a, &options));
    buffer *x = new_numbers(t, "x", type, (size_t)a->cols, 7, 1);
    buffer *y = new_array(t, "A x", ON_DEVICE, type, (size_t)a->rows);
    weft_vec *v[] = {wrap(t, x), wrap(t, y)};
    for (int run = 0; run < 2; run++) { /* the second finds the counters as the first left them */
        must(weft_assign(v[1], weft_spmv(matrix, v[0])));
        must(weft_flush(t->context));
    }
    release_all(v, COUNT(v));
    for (int64_t row = 0; row < a->rows; row++)
        model_set(y, (size_t)row, row_times(a, row, x));
    weft_matrix_release(matrix);
    weft_csr_release(a);
}

static void on_stencil(fixture *t) {
    check_product(t, "poisson7:13", widest_real(t));
}

static void on_blocks(fixture *t) {
    check_product(t, "fem3:7", widest_real(t));
}

static void on_graph(fixture *t) {
    check_product(t, "rmat:11", widest_real(t));
}

static void in_float(fixture *t) {
    check_product(t, "mesh:1500", WEFT_F32);
}

static void solves(fixture *t) {
    weft_type type = widest_real(t);
    double tolerance = type == WEFT_F64 ? 1e-10 : 1e-4;
    weft_csr *a = made(weft_csr_generate("poisson7:9"));
    weft_matrix *matrix = made(weft_matrix_from_csr(
        t->context, a, &(weft_matrix_options){WEFT_INIT(weft_matrix_options), .type = type}));
    weft_solver_options options = {WEFT_INIT(weft_solver_options), .method = WEFT_METHOD_CG,
                                   .tolerance = tolerance, .max_iterations = 100};
    weft_solver *solver = made(weft_solver_create(matrix, &options));
    buffer *b = new_numbers(t, "b", type, (size_t)a->rows, 1000, 1e-3);
    buffer *x = new_array(t, "x", ON_DEVICE, type, (size_t)a->rows);
    weft_vec *v[] = {wrap(t, b), wrap(t, x)};
    must(weft_solve(solver, v[0], v[1], NULL));
    weft_solver_release(solver);
    release_all(v, COUNT(v));
    fetch(t, x);
    double residual = 0;
    double norm = 0;
    for (int64_t row = 0; row < a->rows; row++) {
        residual = hypot(residual, model_get(b, (size_t)row) - row_times(a, row, x));
        norm = hypot(norm, model_get(b, (size_t)row));
    }
    require(residual <= 1.1 * tolerance * norm, "the true residual is %g, with a tolerance of %g",
            residual / norm, tolerance);
    weft_matrix_release(matrix);
    weft_csr_release(a);
}

#define PRODUCT(layout, run)                                                                       \
    {                                                                                              \
        "products." layout, run, WEFT_CAN_COMPILE,                                                 \
            "A product in the layout " layout " gives each row its sum."                           \
    }

const rule matrix_rules[] = {
    PRODUCT("pattern", on_stencil),
    PRODUCT("blocks", on_blocks),
    PRODUCT("blocks32", on_blocks),
    PRODUCT("twins", on_blocks),
    PRODUCT("sliced", on_graph),
    PRODUCT("sliced32", on_graph),
    PRODUCT("balanced", on_graph),
    PRODUCT("sweep", on_graph),
    PRODUCT("csr", on_graph),
    {"products.channels", on_graph, WEFT_CAN_COMPILE | WEFT_CAN_PIPES,
     "A product in the layout channels gives each row its sum."},
    {"products.auto", in_float, WEFT_CAN_COMPILE,
     "A product in float, by a matrix that is not packed yet, gives each row its sum."},
    {"products.packed", in_float, WEFT_CAN_COMPILE,
     "A product in float, in the layout that the planner chooses, gives each row its sum."},
    {"solve.cg", solves, WEFT_CAN_COMPILE,
     "Conjugate gradients reach the tolerance, by a residual that the host computes."},
    {0}};
