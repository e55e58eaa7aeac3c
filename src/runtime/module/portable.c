/* Names change by macros wherever they can. So columns stay as they are, and a name that a macro
 * pastes together changes as its plain spelling does. */
#include "runtime/module/portable.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/status.h"
#include "runtime/module/dialects.h"
#include "runtime/module/refusals.h"
#include "runtime/module/reports.h"

/* ---- The source's words ---- */

typedef struct word {
    const wf_token *token; /* its first use; NULL in a free place of the table */
    bool is_macro;         /* the source defines it */
    bool is_declared;      /* as a variable, a constant or a type */
    bool is_used;          /* other than by #ifdef and its kin */
    bool is_argument;      /* of one of its macros */
    bool is_renamed;       /* in the text itself */
} word;

typedef struct vocabulary {
    wf_tokens tokens;
    word *words; /* a hash table, which always has a free place */
    size_t places;
    bool pastes; /* the source has a ## */
} vocabulary;

static word *word_of(const vocabulary *known, const wf_token *token) {
    size_t place = wf_hash(token->text, token->length, 0) % known->places;
    while (known->words[place].token && !wf_tokens_match(known->words[place].token, token))
        place = (place + 1) % known->places;
    return &known->words[place];
}

/* Whether the word has a meaning that is not for the source to give. */
static bool is_fixed(const wf_token *token) {
    return token->kind != WF_TOKEN_WORD || *token->text == '_' ||
           wf_token_is_among(token, "weft_* WEFT_* ");
}

static bool is_tested(const wf_token *token) {
    return token->in_directive &&
           (wf_token_is_among(token - 1, "ifdef ifndef defined ") ||
            (wf_token_is(token - 1, "(") && wf_token_is(token - 2, "defined")));
}

static bool is_declared(const wf_token *token) {
    if (wf_token_is(token + 1, "="))
        return !wf_token_is(token + 2, "=");
    return token[-1].kind == WF_TOKEN_WORD && !wf_token_is(token - 1, "return") &&
           wf_token_is(token + 1, ";");
}

static void note_use(word *noted, const wf_token *token) {
    noted->token = noted->token ? noted->token : token;
    noted->is_macro |= token->in_directive && wf_token_is(token - 1, "define");
    noted->is_declared |= is_declared(token);
    noted->is_used |= !is_tested(token);
    noted->is_argument |=
        wf_token_is_argument(token) && token->inside && wf_token_names(token->inside - 1, WF_MACRO);
}

/* C++ lets no macro spell an operator, and the prelude's macros use decltype. So such a name
 * changes in the text, unless it is a piece to paste. */
static bool cannot_be_macro(const wf_token *token) {
    return wf_token_is_among(
        token, "and and_eq bitand bitor compl decltype not not_eq or or_eq xor xor_eq ");
}

static weft_status read_words(vocabulary *known) {
    known->places = (size_t)(known->tokens.end - known->tokens.first) + 1;
    if (!(known->words = wf_calloc(known->places, sizeof *known->words)))
        return WEFT_NO_MEMORY;
    for (const wf_token *token = known->tokens.first; token < known->tokens.end; token++) {
        known->pastes |= wf_token_is(token, "##");
        if (is_fixed(token))
            continue;
        word *noted = word_of(known, token);
        if (!noted->token)
            noted->is_renamed =
                cannot_be_macro(token) && !wf_token_is_only_pasted(&known->tokens, token);
        note_use(noted, token);
    }
    return WEFT_OK;
}

/* ---- Macros ---- */

#define CXX "defined __cplusplus"
#define OPENCL "defined __OPENCL_C_VERSION__"

static const char *takers_of(const wf_token *token) {
    bool by_cxx = wf_cxx_takes(token);
    if (wf_opencl_takes(token))
        return by_cxx ? CXX " || " OPENCL : OPENCL;
    return by_cxx ? CXX : NULL;
}

static void append_macro(wf_text *text, const word *found) {
    const char *spelling = found->token->text;
    int length = (int)found->token->length;
    const char *standard = wf_standard_definition(found->token);
    const char *takers = standard ? CXX " || " OPENCL : takers_of(found->token);
    if (standard && !found->is_macro && !found->is_declared) {
        wf_text_printf(text, "#undef %.*s\n#define %.*s%s\n", length, spelling, length, spelling,
                       standard);
    } else if (takers && found->is_used) {
        wf_text_printf(text, "#if %s\n#undef %.*s\n", takers, length, spelling);
        if (!found->is_macro)
            wf_text_printf(text, "#define %.*s " WF_OWN_PREFIX "%.*s\n", length, spelling, length,
                           spelling);
        wf_text_append(text, "#endif\n");
    }
}

/* Whether a macro may paste this word after it has got the prefix. */
static bool may_be_pasted_renamed(const word *piece) {
    return piece->is_argument && !piece->is_macro && takers_of(piece->token);
}

/* Pasting `min` to `f_` can give f_weft_own_min. Where the source spells f_min, that is meant. */
static void append_aliases(wf_text *text, const vocabulary *known, const wf_token *piece) {
    for (size_t place = 0; place < known->places; place++) {
        const wf_token *whole = known->words[place].token;
        for (uint32_t at = 0;
             whole && piece->length < whole->length && at + piece->length <= whole->length; at++)
            if (memcmp(whole->text + at, piece->text, piece->length) == 0)
                wf_text_printf(text, "#define %.*s" WF_OWN_PREFIX "%.*s %.*s\n", (int)at,
                               whole->text, (int)(whole->length - at), whole->text + at,
                               (int)whole->length, whole->text);
    }
}

static void append_macros(wf_text *text, const vocabulary *known) {
    for (size_t place = 0; place < known->places; place++) {
        const word *found = &known->words[place];
        if (found->token)
            append_macro(text, found);
        if (found->token && known->pastes && may_be_pasted_renamed(found))
            append_aliases(text, known, found->token);
    }
}

/* What breaks C's rules for pointers is an error in C++, and only a warning to these compilers.
 * Pasted hashes ask for the macro before they use 128 bits. */
static const char same_rules[] = "#undef __SIZEOF_INT128__\n"
                                 "#ifndef __cplusplus\n"
                                 "#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n"
                                 "#pragma GCC diagnostic error \"-Wint-conversion\"\n"
                                 "#pragma GCC diagnostic error \"-Wpointer-arith\"\n"
                                 "#pragma GCC diagnostic error \"-Wpointer-sign\"\n"
                                 "#ifndef __clang__\n"
                                 "#pragma GCC diagnostic error \"-Wdiscarded-qualifiers\"\n"
                                 "#endif\n"
                                 "#endif\n";

/* ---- Changes in the text ---- */

/* Whether it is the only `long` among the specifiers round it, with no macro that could add one. */
static bool is_single_long(const wf_token *token) {
    static const char others[] = "int signed unsigned const volatile static typedef ";
    if (!wf_token_is(token, "long") || wf_token_is_argument(token))
        return false;
    const wf_token *before = token - 1, *after = token + 1;
    while (wf_token_is_among(before, others))
        before--;
    while (wf_token_is_among(after, others))
        after++;
    return !wf_token_is_among(before, "long double ## ") && !wf_token_names(before, WF_MACRO) &&
           !wf_token_is_among(after, "long double ## ") && !wf_token_names(after, WF_MACRO);
}

static void respell_token(wf_outline *outline, const vocabulary *known, const wf_token *token) {
    if (!is_fixed(token) && word_of(known, token)->is_renamed)
        wf_outline_edit(outline, token->text, 0, WF_OWN_PREFIX);
    else if (is_single_long(token)) /* a pointer to int64_t must fit a pointer to it */
        wf_outline_edit(outline, token->text, 0, "long ");
}

/* A parameter's first bound means nothing, and only C allows `n`, `static` or `restrict` there. */
static void drop_first_bound(wf_outline *outline, const wf_token *open) {
    for (const wf_token *token = open + 1; token < open->partner; token++)
        wf_outline_edit(outline, token->text, token->length, "");
}

static void respell_declaration(wf_outline *outline, const wf_symbol *symbol) {
    const wf_token *storage = wf_find_specifier(symbol, "static ");
    if (symbol->kind == WF_PARAMETER && wf_token_is(symbol->name + 1, "["))
        drop_first_bound(outline, symbol->name + 1);
    /* Then any compiler refuses a write, even one that a macro hides. */
    if (symbol->kind == WF_OBJECT && symbol->is_static && !symbol->is_const && symbol->value &&
        symbol->starts_list)
        wf_outline_edit(outline, (storage ? storage : symbol->start)->text, 0, "const ");
    /* In C it would leave the function without a definition to call. */
    const wf_token *hint = storage ? NULL : wf_find_specifier(symbol, "inline ");
    if (hint)
        wf_outline_edit(outline, hint->text, hint->length, "      ");
}

weft_status wf_portable_append(wf_text *text, const char *source, const char *name) {
    wf_outline outline;
    WF_TRY(wf_outline_read(source, &outline));
    vocabulary known = {.tokens = outline.tokens};
    weft_status status = read_words(&known);
    if (status == WEFT_OK) {
        wf_text_append(text, same_rules);
        append_macros(text, &known);
        wf_text_append_position(text, name, 1);
        status = wf_mark_refusals(&outline);
        for (const wf_token *token = known.tokens.first; token < known.tokens.end; token++)
            respell_token(&outline, &known, token);
        for (const wf_symbol *symbol = outline.symbols; symbol < outline.symbols_end; symbol++)
            respell_declaration(&outline, symbol);
    }
    free(known.words);
    weft_status written = wf_outline_finish(&outline, text);
    return status == WEFT_OK ? written : status;
}

/* ---- The way back ---- */

bool wf_portable_may_rename(const char *name) {
    wf_token token = {name, .length = (uint32_t)strlen(name)};
    return takers_of(&token) || wf_standard_definition(&token) || cannot_be_macro(&token);
}

void wf_portable_restore_names(char *text) {
    char *to = text;
    while (*text) {
        if (strncmp(text, WF_OWN_PREFIX, strlen(WF_OWN_PREFIX)) == 0)
            text += strlen(WF_OWN_PREFIX);
        else
            *to++ = *text++;
    }
    *to = '\0';
}

weft_status wf_portable_explain(void) {
    weft_status status = weft_error_status();
    wf_text message = {0};
    if (!wf_append_refusal(&message, weft_error()))
        wf_text_append(&message, weft_error());
    wf_reports_explain(&message);
    if (!message.failed) {
        wf_portable_restore_names(message.data);
        weft_fail(status, "%s", message.data);
    }
    wf_text_free(&message);
    return status;
}
