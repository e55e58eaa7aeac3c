/* Reading an operator's text, before any compiler sees it. */
#include <stdlib.h>
#include <string.h>

#include "base/status.h"
#include "base/util.h"
#include "vector/api/operator.h"

static const char spaces[] = " \t\r\n";
static const char word_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* ---- The signature ---- */

typedef struct declaration {
    int types, names, stars;
    bool constant, global;
    weft_type type;
} declaration;

static bool is_word(const char *at, size_t length, const char *word) {
    return strlen(word) == length && memcmp(at, word, length) == 0;
}

static void take_word(declaration *found, const char *at, size_t length) {
    for (weft_type type = 0; type < wf_type_count; type++) {
        if (is_word(at, length, weft_type_name(type)) ||
            (type == WEFT_I32 && is_word(at, length, "int"))) {
            found->type = type;
            found->types++;
            return;
        }
    }
    if (is_word(at, length, "const"))
        found->constant |= found->stars == 0;
    else if (is_word(at, length, "WEFT_GLOBAL"))
        found->global = true;
    else if (!is_word(at, length, "WEFT_RESTRICT"))
        found->names += found->types ? 1 : 2; /* "unsigned int" must not pass as int */
}

/* Reads up to a comma, a closing parenthesis or anything else that has no place here. */
static declaration read_declaration(const char **cursor) {
    declaration found = {0};
    for (const char *at = *cursor;;) {
        at += strspn(at, spaces);
        size_t length = strspn(at, word_letters);
        if (length == 0 && *at != '*') {
            *cursor = at;
            return found;
        }
        if (length)
            take_word(&found, at, length);
        else
            found.stars++;
        at += length ? length : 1;
    }
}

static weft_status refuse(const wf_operator *user, const char *problem) {
    return weft_fail(WEFT_INVALID, "operator %s: %s", user->name, problem);
}

static weft_status add_parameter(wf_operator *user, declaration found) {
    if (found.types != 1 || found.names != 1 || found.stars > 1)
        return weft_fail(WEFT_INVALID,
                         "operator %s: each parameter needs a name, and a type that is double, "
                         "float, int, one of int8_t to uint64_t, weft_c128 or weft_c64; parameter "
                         "%d lacks that",
                         user->name, user->parameter_count + 1);
    if (found.stars && found.constant != found.global)
        return refuse(user, "a pointer is either `const WEFT_GLOBAL type *`, for a whole "
                            "vector, or `type *`, for a result");
    wf_parameter_role role = WF_BY_ELEMENT;
    if (found.stars)
        role = found.global ? WF_AS_TABLE : WF_AS_RESULT;
    if (role == WF_AS_RESULT && (user->returns || user->result_count == WEFT_MAX_RESULTS))
        return refuse(user, "it either returns one result, or is void and has pointers to "
                            "at most WEFT_MAX_RESULTS");
    if (role != WF_AS_RESULT && user->operand_count == WEFT_MAX_OPERANDS)
        return refuse(user, "it has more than WEFT_MAX_OPERANDS operands");
    if (role == WF_AS_RESULT)
        user->results[user->result_count++] = found.type;
    else
        user->operand_count++;
    user->parameters[user->parameter_count].type = found.type;
    user->parameters[user->parameter_count++].role = role;
    return WEFT_OK;
}

static weft_status parse(wf_operator *user, const weft_op *op) {
    const char *at = op->result;
    if (strcmp(at, "void") != 0) {
        declaration found = read_declaration(&at);
        if (*at || found.types != 1 || found.names || found.stars)
            return refuse(user, "its result must be void, double, float, one of int8_t "
                                "to uint64_t, weft_c128 or weft_c64");
        user->returns = true;
        user->results[user->result_count++] = found.type;
    }
    at = op->parameters + strspn(op->parameters, spaces);
    for (char before = '('; *at == before; before = ',') {
        at++;
        WF_TRY(add_parameter(user, read_declaration(&at)));
    }
    bool is_closed = *at == ')' && !at[1 + strspn(at + 1, spaces)];
    if (!is_closed || user->operand_count == 0 || user->result_count == 0)
        return refuse(user, "it needs a result, and a list of parameters such as "
                            "(double x, double y)");
    return WEFT_OK;
}

/* ---- The preprocessor. A kernel has one, which all of its operators and weft's text share ---- */

static const char blanks[] = " \t\f\v";

/* Moves past any blanks, and then past `word` if that is the next one. */
static bool skip_word(const char **at, const char *word) {
    *at += strspn(*at, blanks);
    size_t length = strspn(*at, word_letters);
    bool found = is_word(*at, length, word);
    *at += found ? length : 0;
    return found;
}

/* Whether the directive whose name comes next has no effect past the operator. */
static bool stays_inside(const char *at) {
    static const char *const names[] = {"if",   "ifdef", "ifndef", "elif",
                                        "else", "endif", "error",  "line"};
    for (size_t k = 0; k < WF_COUNT(names); k++)
        if (skip_word(&at, names[k]))
            return true;
    return skip_word(&at, "pragma") && skip_word(&at, "unroll");
}

/* The length of the # that starts here, in any of its spellings; else 0. */
static size_t hash_length(const char *at) {
    return *at == '#' ? 1 : strncmp(at, "%:", 2) == 0 ? 2 : strncmp(at, "?\?=", 3) == 0 ? 3 : 0;
}

/* Compilers differ on where strings and comments end, so this looks inside them too: a directive is
 * any # that starts a line or follows a comment. */
static const char *find_leak(const char *text) {
    bool may_start = true;
    for (const char *at = text; *at; at++) {
        if (may_start && hash_length(at) && !stays_inside(at + hash_length(at)))
            return at;
        bool ends_comment = *at == '/' && at > text && at[-1] == '*';
        may_start =
            *at == '\n' || *at == '\r' || ends_comment || (may_start && strchr(blanks, *at));
    }
    return strstr(text, "_Pragma");
}

static weft_status check_contained(const wf_operator *user, const char *text) {
    const char *leak = find_leak(text);
    if (leak)
        return weft_fail(WEFT_INVALID,
                         "operator %s: `%.*s` would reach the rest of the kernel: use an enum, a "
                         "constant or a function. Only #if and its kin, #error, #line and #pragma "
                         "unroll may stand in an operator",
                         user->name, (int)wf_min((int64_t)strcspn(leak, "\r\n"), 60), leak);
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\f\v\r", text[length - 1]))
        length--;
    return length > 0 && text[length - 1] == '\\' ? refuse(user, "its text ends in a backslash")
                                                  : WEFT_OK;
}

/* ---- The copy ---- */

static weft_status copy_text(wf_operator *user, const weft_op *op) {
    wf_text position = {0};
    wf_text_append_position(&position, op->file ? op->file : op->name, op->line);
    user->position = position.data;
    user->name = strdup(op->name);
    user->result = strdup(op->result);
    user->parameter_list = strdup(op->parameters);
    user->body = strdup(op->body);
    user->helpers = strdup(op->helpers);
    position.failed |=
        !user->name || !user->result || !user->parameter_list || !user->body || !user->helpers;
    return wf_text_status(&position);
}

void wf_operator_free(wf_operator *user) {
    free(user->name);
    free(user->helpers);
    free(user->result);
    free(user->parameter_list);
    free(user->body);
    free(user->position);
    free(user);
}

wf_operator *wf_operator_read(const weft_op *op) {
    wf_operator *user = wf_calloc(1, sizeof *user);
    if (!user)
        return NULL;
    if (copy_text(user, op) == WEFT_OK && parse(user, op) == WEFT_OK &&
        check_contained(user, op->helpers) == WEFT_OK && check_contained(user, op->body) == WEFT_OK)
        return user;
    wf_operator_free(user);
    return NULL;
}
