/* Solves with multigrid by name. Each holds x against the one that b was made from. */
#ifndef WEFT_TESTS_MULTIGRID_CHECKS_H
#define WEFT_TESTS_MULTIGRID_CHECKS_H

#include "multigrid/models.h"

#define AMG(...) OPTIONS(.precond = WEFT_PRECOND_AMG, __VA_ARGS__)
#define HINTS(...) (&(weft_hints){WEFT_INIT(weft_hints), __VA_ARGS__})

static const double TOLERANCE = 1e-10, MOST_ERROR = 1e-6;
static const diffusion PLANE = {.sides = {70, 60}}, CUBE = {.sides = {18, 16, 17}};

typedef struct outcome {
    int64_t steps;
    int levels;
    double complexity;
    char words[2048];
} outcome;

/* In memory that is bounded by the matrix's own. */
outcome solve(test_system *system, const weft_hints *hints, int64_t most_steps);

outcome check_hinted(model m, const weft_hints *hints, int64_t most_steps);

outcome check(model m, int64_t most_steps);

model scaled(model m, double factor);

/* D A D, where D spans so many decades each way. */
model in_units(model m, double decades);

void number_by_component(model *m, int components);

typedef enum knowledge { NOTHING, POINTS, MODES } knowledge;

outcome check_truss(int d, const int sides[3], knowledge given, bool by_component,
                    int64_t most_steps);

#endif
