/* How the operations are spelled on complex operands. The functions are weft/complex_math.h's. */
#include "vector/graph/ops.h"

#define IS_SET(operand) "((" operand ".re != 0) | (" operand ".im != 0))"
#define FLAG(test) (test " ? ($T)1 : ($T)0")
#define OF_PARTS(function) (function "($0.re) + " function "($0.im)")

const char *const wf_complex_spellings[WF_OP_COUNT] = {
    [WF_COPY] = "$0",
    [WF_ADD] = "weft_cadd$F($0, $1)",
    [WF_SUB] = "weft_csub$F($0, $1)",
    [WF_MUL] = "weft_cmul$F($0, $1)",
    [WF_DIV] = "weft_cdiv$F($0, $1)",
    [WF_FMA] = "weft_cfma$F($0, $1, $2)",
    [WF_NEG] = "weft_cneg$F($0)",
    [WF_ABS] = "weft_cabs$F($0)",
    [WF_CAST] = "weft_cmake$F($0.re, $0.im)",
    [WF_EQ] = FLAG("($0.re == $1.re) & ($0.im == $1.im)"),
    [WF_NE] = FLAG("($0.re != $1.re) | ($0.im != $1.im)"),
    [WF_AND] = FLAG(IS_SET("$0") " & " IS_SET("$1")),
    [WF_OR] = FLAG(IS_SET("$0") " | " IS_SET("$1")),
    [WF_NOT] = FLAG("!" IS_SET("$0")),
    [WF_ISFINITE] = FLAG("isfinite($0.re) & isfinite($0.im)"),
    [WF_SELECT] = "$0 != 0 ? $1 : $2",
    [WF_SQRT] = "weft_csqrt$F($0)",
    [WF_EXP] = "weft_cexp$F($0)",
    [WF_LOG] = "weft_clog$F($0)",
    [WF_SIN] = "weft_csin$F($0)",
    [WF_COS] = "weft_ccos$F($0)",
    [WF_TAN] = "weft_ctan$F($0)",
    [WF_TANH] = "weft_ctanh$F($0)",
    [WF_POW] = "weft_cpow$F($0, $1)",
    [WF_SMALL_SQUARES] = OF_PARTS("weft_small_square"),
    [WF_MIDDLING_SQUARES] = OF_PARTS("weft_middling_square"),
    [WF_LARGE_SQUARES] = OF_PARTS("weft_large_square"),
};
