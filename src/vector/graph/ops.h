/* The operations that an instruction can hold, and how each is spelled in a kernel. */
#ifndef WEFT_VECTOR_GRAPH_OPS_H
#define WEFT_VECTOR_GRAPH_OPS_H

#include <weft/base.h>

#include "base/types.h"

/* An instruction's results and operands together. */
enum { WF_MAX_RESULTS = 8, WF_MAX_SLOTS = 20 };

typedef enum wf_op {
    WF_COPY,
    WF_ADD,
    WF_SUB,
    WF_MUL,
    WF_DIV,
    WF_MOD,
    WF_FMA,
    WF_MINIMUM,
    WF_MAXIMUM,
    WF_NEG,
    WF_ABS,
    WF_CAST,
    WF_LT,
    WF_LE,
    WF_GT,
    WF_GE,
    WF_EQ,
    WF_NE,
    WF_AND,
    WF_OR,
    WF_NOT,
    WF_ISFINITE,
    WF_SELECT,
    WF_SQRT,
    WF_EXP,
    WF_LOG,
    WF_SIN,
    WF_COS,
    WF_TAN,
    WF_TANH,
    WF_ERF,
    WF_FLOOR,
    WF_CEIL,
    WF_POW,
    WF_ATAN2,
    WF_COMPLEX, /* (real part, imaginary part) */
    WF_REAL_PART,
    WF_IMAG_PART,
    WF_CONJ,
    WF_MUL_BY_REAL, /* (complex, real), as is the next */
    WF_DIV_BY_REAL,
    WF_BIT_AND,
    WF_BIT_OR,
    WF_BIT_XOR,
    WF_BIT_NOT,
    WF_LEFT_SHIFT,
    WF_RIGHT_SHIFT,
    WF_POPCOUNT,
    WF_RANDOM_BITS,    /* (index, seed) */
    WF_RANDOM_UNIFORM, /* (index, seed) */
    WF_RANDOM_NORMAL,  /* (index, seed) */
    WF_RANDOM_INTEGER, /* (index, seed, least, count of values) */

    WF_NORM_OF,    /* (small, middling, large): the norm from three sums of squares */
    WF_CHUNK,      /* (index, shift): which chunk of a scan holds the index */
    WF_CHECKED,    /* (index, length, fault table, entry): the index, or 0 and a fault */
    WF_SHIFTED,    /* (index, offset, length): index + offset, or 0 outside the vector */
    WF_WITHIN,     /* (index, offset, length): whether index + offset is inside */
    WF_FETCH,      /* (whole vector, position) */
    WF_PICK,       /* (whole block, row, its columns, column) */
    WF_SUM_ACROSS, /* (whole block, row, its columns), as are the next three */
    WF_MIN_ACROSS,
    WF_MAX_ACROSS,
    WF_NORM_ACROSS,
    WF_MAP,
    WF_SUM,
    WF_DOT,
    WF_MIN,
    WF_MAX,
    WF_ARGMIN,
    WF_ARGMAX,
    WF_SMALL_SQUARES,
    WF_MIDDLING_SQUARES,
    WF_LARGE_SQUARES,
    WF_REDUCE,          /* (vector, identity) */
    WF_REDUCE_IN_ORDER, /* (vector, identity) */
    WF_SCAN,    /* (vector, identity) gives the scan within each chunk, and each chunk's carry */
    WF_SCATTER, /* (value, keep, kept so far) */
    WF_PRODUCE, /* (whole vector), and if distributed, its ghosts */
    WF_OP_COUNT
} wf_op;

typedef enum wf_op_trait {
    WF_FLOATING_ONLY = 1 << 0,
    WF_ACCUMULATES = 1 << 1, /* a reduction or a scan */
    WF_IN_ORDER = 1 << 2,    /* its terms may not be swapped */
    WF_RANKS = 1 << 3,       /* it gives the index of the winning term */
    WF_INTEGER_ONLY = 1 << 4,
    WF_DRAWS = 1 << 5,      /* random numbers */
    WF_WITHIN_ROWS = 1 << 6 /* it reads a whole block, but only in the row of its result */
} wf_op_trait;

/* In a spelling, $0 to $3 are the operands, $T is the result's type, $U an unsigned type in which
 * that wraps round, and $L and $H are its lowest and highest values. $F ends the name of a complex
 * function in the result's precision. */
typedef struct wf_op_info {
    const char *name;
    const char *spelling;         /* of the result, or of a reduction's term */
    const char *integer_spelling; /* where the first operand is an integer, if it differs */
    unsigned traits;
    wf_op combiner; /* of a reduction's terms; for a ranking, what makes a term win */
    const char *identity;
} wf_op_info;

extern const wf_op_info wf_ops[WF_OP_COUNT];

/* Where the first operand is complex. Users can apply no other operation of real numbers to one. */
extern const char *const wf_complex_spellings[WF_OP_COUNT];

static inline bool wf_op_has(wf_op op, wf_op_trait trait) {
    return (wf_ops[op].traits & trait) != 0;
}

/* Whether each element of the result follows from the operands alone, wherever it is computed. */
static inline bool wf_op_is_plain(wf_op op) {
    return op <= WF_MAP;
}

typedef enum wf_parameter_role { WF_BY_ELEMENT, WF_AS_TABLE, WF_AS_RESULT } wf_parameter_role;

/* A user's operator, parsed and known to compile. The layer owns it. */
typedef struct wf_operator {
    struct wf_operator *next;
    char *name, *result, *parameter_list, *body, *helpers; /* as in its weft_op, but never NULL */
    char *position;                                        /* a #line directive */
    uint64_t body_hash;
    bool returns;
    int result_count, operand_count, parameter_count;
    weft_type results[WF_MAX_RESULTS];
    struct {
        weft_type type;
        wf_parameter_role role;
    } parameters[WF_MAX_SLOTS];
} wf_operator;

void wf_operator_free(wf_operator *user);

#endif
