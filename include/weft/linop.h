/* Linear operators and preconditioners as objects. A matrix, a callback, a preconditioner and a
 * solver can each be one, and any of them can be a solver's A or its preconditioner. One thread at
 * a time uses an operator. See docs/operators.md. */
#ifndef WEFT_LINOP_H
#define WEFT_LINOP_H

#include <weft/matrix.h>

typedef struct weft_linop weft_linop;

/* ---- Your own operator ---- */

/* A callback: `apply` overwrites `out` with its action on `in`. It may call any host or device
 * code. A `recordable` one only queues work on the current stream, the same each time. It is called
 * once for each place where a solver uses it, fused with the statements there, and replayed, in
 * later solves too. A failure ends the solve with its status. */
typedef struct weft_operator {
    weft_status (*apply)(void *user, weft_vec *in, weft_vec *out);
    void *user;
    bool recordable;
} weft_operator;

/* What an operator has built, for people to read. */
typedef struct weft_linop_summary {
    int32_t levels;             /* of multigrid; else 0 */
    double operator_complexity; /* the entries of all levels or factors, over the matrix's */
    int64_t bytes;              /* of device memory that it holds */
    const char *explanation;    /* lines of text, which last until its next update; may be NULL */
} weft_linop_summary;

/* A square operator. Each callback gets `user`, and all but `apply` may be NULL. */
typedef struct weft_linop_spec {
    size_t size;

    /* The matrix that the operator is built from. It is kept alive, gives the shape, and its new
     * values call for `update`. */
    weft_matrix *matrix;

    /* The shape, where there is no matrix. A space stands in for the context and the length. */
    weft_context *context;
    weft_space *space;
    int64_t length;
    weft_type type;

    bool recordable;     /* as in weft_operator */
    bool always_updates; /* it depends on more than `matrix`, such as on other operators */
    void *user;

    /* The symbolic phase: what depends on the pattern alone. `update` follows it. */
    weft_status (*setup)(void *user);

    /* The numeric phase. It sets *rebuilt if `apply` will now queue other statements or use other
     * vectors than before, so that recordings of it are out of date. */
    weft_status (*update)(void *user, bool *rebuilt);
    weft_status (*apply)(void *user, weft_vec *in, weft_vec *out);
    void (*release)(void *user);

    /* For an operator that divides by a vector, that vector, which must outlive it and which
     * `update` fills. Solvers then fuse the division into their own kernels. */
    weft_vec *divisor;

    /* Fills a zeroed summary, after each update. */
    void (*summarise)(void *user, weft_linop_summary *summary);

    bool takes_blocks; /* so does `apply`, which else gets a block's columns one by one */
} weft_linop_spec;

/* Takes over `user`, which it also releases when it fails. Nothing is set up yet. */
WEFT_API weft_linop *weft_linop_create(const weft_linop_spec *spec);

/* ---- Built-in operators ---- */

/* The product with a matrix of any shape. */
WEFT_API weft_linop *weft_linop_from_matrix(weft_matrix *matrix);

typedef enum weft_precond {
    WEFT_PRECOND_AUTO = 0, /* for a solver: Jacobi, and another once that would be sooner */
    WEFT_PRECOND_NONE,
    WEFT_PRECOND_JACOBI,
    WEFT_PRECOND_AMG,
    WEFT_PRECOND_ILU,  /* incomplete LU, for any square matrix; see docs/incomplete.md */
    WEFT_PRECOND_IC,   /* incomplete Cholesky: Hermitian with one sign, or complex symmetric */
    WEFT_PRECOND_SCHUR /* for saddle points; see weft_linop_schur */
} weft_precond;

/* Its name, such as "jacobi"; NULL past the last. */
WEFT_API const char *weft_precond_name(weft_precond precond);

/* A preconditioner: an approximate inverse of a square matrix. With no solve to weigh, auto is
 * Jacobi. */
WEFT_API weft_linop *weft_linop_preconditioner(weft_matrix *matrix, weft_precond precond);

/* What a preconditioner cannot tell from the matrix alone. Each is optional. The vectors are
 * copied, and may have any type. Over ranks, each gives the same hints, for its own rows and whole
 * nodes. */
typedef struct weft_hints {
    size_t size;
    int32_t block_size; /* the rows that a node has, at most 16; 0 to find that out */
    int32_t dimensions; /* of the coordinates: 1, 2 or 3 */

    /* The nodes' points, one after another. For elasticity they give the rigid-body modes. */
    weft_vec *coordinates;

    /* Up to 16 vectors, one after another, that A nearly maps to zero. They stand in for the modes
     * that multigrid would choose. */
    weft_vec *near_nullspace;

    /* The same for vectors that A maps to zero. For b in the range, x gains no part along them. */
    weft_vec *nullspace;

    /* For a saddle point, the number of each row's field. Rows with the highest number are the
     * constraints, such as pressures or multipliers. Multigrid ignores it. */
    weft_vec *fields;

    /* Has multigrid's cycle work in the matrix's type, and not in float. That is slower, and linear
     * to that type's rounding, which a Krylov method of your own needs unless it is flexible. */
    bool full_precision;
} weft_hints;

/* Algebraic multigrid (AMG): one V-cycle, for a matrix with no zero on its diagonal. `hints` may be
 * NULL. New values keep its structure, and weft_linop_setup builds that anew. It is
 * collective over ranks. See docs/multigrid.md. */
WEFT_API weft_linop *weft_linop_amg(weft_matrix *matrix, const weft_hints *hints);

/* The inverse, by a sparse factorisation in double: LDL^T of a symmetric matrix, else LU, with
 * scaling and pivoting. New values keep the ordering, and weft_linop_setup finds that anew. For a
 * singular matrix and b in its range, it gives one of the solutions. Factors that would not fit
 * the host's memory are WEFT_NO_MEMORY. It cannot be recorded. Over ranks it is collective,
 * and the first has the factors. See docs/direct.md. */
WEFT_API weft_linop *weft_linop_direct(weft_matrix *matrix);

/* A block preconditioner for a saddle point [A U; V C] in any numbering: multigrid for A, and an
 * approximation of the Schur complement. Without `fields`, the constraints are the rows whose
 * diagonal is zero, or that have the opposite sign to the rest. For a symmetric matrix it is block
 * diagonal and positive definite, as MINRES needs, and else block triangular.
 *
 * `hints` may be NULL. The block size and the coordinates are those of A's nodes alone, while the
 * vectors have an element for every row. New values keep its structure unless they change the
 * fields. It is collective over ranks. See docs/saddle-points.md. */
WEFT_API weft_linop *weft_linop_schur(weft_matrix *matrix, const weft_hints *hints);

/* ---- Using an operator. Over ranks, the first three are collective. ---- */

/* Runs both phases, anew if they have run before. It cannot be recorded. */
WEFT_API weft_status weft_linop_setup(weft_linop *op);

/* Brings the operator up to date: sets it up the first time, and later runs the numeric phase if
 * its matrix has new values, it has no matrix, or it `always_updates`. Each solve does this for its
 * operators. It cannot be recorded. After a failure the operator cannot be applied until this
 * succeeds. */
WEFT_API weft_status weft_linop_update(weft_linop *op);

/* out = op in, for two vectors that do not overlap. It updates an operator that was never set up or
 * whose matrix has new values, so do that before recording. A real operator also takes two complex
 * vectors of its precision, part by part. A failure poisons `out`. */
WEFT_API weft_status weft_linop_apply(weft_linop *op, weft_vec *in, weft_vec *out);

typedef struct weft_linop_info {
    size_t size;
    weft_context *context;
    weft_space *space; /* of `out`, borrowed; NULL unless it is distributed over ranks */
    int64_t rows, cols;
    weft_type type;
    bool recordable;
    uint64_t updates;     /* how often the numeric phase has run */
    uint64_t revision;    /* a recording of weft_linop_apply holds while this stays the same */
    weft_matrix *matrix;  /* borrowed, if the operator is the product with it; else NULL */
    weft_vec *divisor;    /* borrowed, as in weft_linop_spec */
    double setup_seconds; /* that its last update took, with any set-up, less compiling */
    weft_linop_summary summary;
    bool takes_blocks; /* it acts on all columns of a block at once */
} weft_linop_info;

/* Fills `info`; set info->size first. */
WEFT_API weft_status weft_linop_describe(weft_linop *op, weft_linop_info *info);

/* Adds an owner, who releases the operator in turn. Returns it. Solvers keep theirs. */
WEFT_API weft_linop *weft_linop_retain(weft_linop *op);
WEFT_API void weft_linop_release(weft_linop *op);

#endif
