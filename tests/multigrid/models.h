/* Model problems for multigrid, with a known solution. */
#ifndef WEFT_TESTS_MULTIGRID_MODELS_H
#define WEFT_TESTS_MULTIGRID_MODELS_H

#include "solve/system.h"

/* A square matrix as a list of entries, in which duplicates add. */
typedef struct model {
    int64_t rows, count, capacity;
    int64_t *row, *col;
    double *value;
} model;

void model_add(model *m, int64_t row, int64_t col, double value);

/* A conductor between two rows. */
void model_link(model *m, int64_t i, int64_t j, double weight);

typedef struct diffusion {
    int sides[3];     /* 0 for 1 */
    double stretch;   /* the last axis conducts this many times better; 0 for 1 */
    double jump;      /* as do random boxes; 0 for none */
    double wind;      /* of a vortex in the first two axes, upwinded */
    bool is_floating; /* no wall holds it, so it is singular */
} diffusion;

/* Appends finite volumes on a grid, as a part of its own. */
void model_add_grid(model *m, diffusion shape);
model grid_model(diffusion shape);

/* A bar of springs along the edges and diagonals of a grid, held at one end. It is an elastic
 * solid with `dimensions` rows a node, whose points go to *points, to be freed. */
model truss_model(int dimensions, const int sides[3], double **points);

/* The same bar as a solid of linear tetrahedra, six to a cube. */
model tetrahedra_model(const int sides[3], double **points);

/* Row i becomes row place[i], and so does column i. */
void model_renumber(model *m, const int64_t *place);

/* These free the model. */
weft_csr *model_csr(model *m);

/* b is A times a seeded x, which goes to *known, for test_free. */
test_system model_system(model *m, weft_type type, double **known);

#endif
