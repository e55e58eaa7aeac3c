#include "runtime/module/reports.h"

#include <stdlib.h>
#include <string.h>

#include "base/outline.h"
#include "base/status.h"

typedef struct threader {
    wf_outline outline;
    bool *reports; /* for each symbol: a function or a macro that prints or asserts */
} threader;

/* ---- Who reports ---- */

/* A source that declares one of the names keeps its own. */
static bool is_builtin(const wf_token *token) {
    return !token->symbol && wf_token_is_among(token, "printf assert ") &&
           wf_token_is(token + 1, "(") && token[1].partner->kind != WF_TOKEN_NONE;
}

/* By name, since a function may have a prototype, and a definition in each branch of an #if. */
static bool names_reporter(const threader *t, const wf_token *token) {
    if (!wf_token_names(token, WF_FUNCTION) && !wf_token_names(token, WF_MACRO))
        return false;
    for (const wf_symbol *symbol = t->outline.symbols; symbol < t->outline.symbols_end; symbol++)
        if (t->reports[symbol - t->outline.symbols] && wf_tokens_match(symbol->name, token))
            return true;
    return false;
}

/* Up to `end`, or for NULL to the end of a directive. */
static bool any_reports(const threader *t, const wf_token *token, const wf_token *end) {
    for (; end ? token < end : token->kind != WF_TOKEN_NONE; token++)
        if (is_builtin(token) || names_reporter(t, token))
            return true;
    return false;
}

/* The calls of a function that a macro defines cannot be found. */
static bool has_reporting_body(const threader *t, const wf_symbol *symbol) {
    if (symbol->kind == WF_MACRO)
        return symbol->value && any_reports(t, symbol->value, NULL);
    return symbol->kind == WF_FUNCTION && symbol->value && !symbol->name->in_directive &&
           any_reports(t, symbol->value, symbol->value->partner);
}

static void find_reporters(threader *t) {
    for (bool grew = true; grew;) {
        grew = false;
        for (const wf_symbol *symbol = t->outline.symbols; symbol < t->outline.symbols_end;
             symbol++) {
            bool *reports = &t->reports[symbol - t->outline.symbols];
            if (!*reports && has_reporting_body(t, symbol))
                grew = *reports = true;
        }
    }
}

/* The opening brace, if the token starts a task that reports; else NULL. */
static const wf_token *reporting_task(const threader *t, const wf_token *token) {
    if (!wf_token_is(token, "WEFT_TASK") || !wf_token_is(token + 1, "("))
        return NULL;
    const wf_token *body = wf_token_skip(token + 1);
    return wf_token_is(body, "{") && any_reports(t, body, body->partner) ? body : NULL;
}

/* ---- Edits ---- */

static wf_text *put_before(threader *t, const wf_token *token, const char *text) {
    return wf_outline_edit(&t->outline, token->text, 0, token->kind == WF_TOKEN_NONE ? "" : text);
}

/* It replaces the mark, so that it comes before what is put before the next token. */
static wf_text *replace(threader *t, const wf_token *token, const char *text) {
    return wf_outline_edit(&t->outline, token->text, token->length, text);
}

/* On one line, and with a space where the source has any. */
static void append_token(wf_text *text, const wf_token *token, bool is_first) {
    if (!is_first && token[-1].text + token[-1].length != token->text)
        wf_text_append(text, " ");
    wf_text_append_bytes(text, token->text, token->length);
}

static void thread_builtin(threader *t, const wf_token *name) {
    replace(t, name, *name->text == 'p' ? "WEFT_PRINTF" : "WEFT_ASSERTION");
    if (*name->text == 'p')
        return;
    wf_text *spelling = replace(t, name + 1, "(");
    for (const wf_token *token = name + 2; token < name[1].partner; token++)
        append_token(spelling, token, token == name + 2);
    wf_text_append(spelling, ", ");
}

/* The body gets a block of its own, so that a jump to its end passes no declaration. */
static void thread_task(threader *t, const wf_token *body) {
    put_before(t, body - 1, ", (WEFT_GLOBAL uint32_t *, " WF_LOG_PARAMETER ")");
    replace(t, body,
            "{ weft_reporter weft_reports[1] = {{" WF_LOG_PARAMETER ", weft_task_index, 0}}; {");
    put_before(t, body->partner, "} weft_stop:; ");
}

static bool returns_nothing(const wf_symbol *function) {
    return function->is_void && !function->pointers;
}

static void thread_body(threader *t, const wf_symbol *function) {
    replace(t, function->value, "{ {");
    if (function->value->partner->kind == WF_TOKEN_NONE)
        return;
    wf_text *end = put_before(t, function->value->partner, "} weft_stop:; ");
    if (returns_nothing(function))
        return;
    for (const wf_token *token = function->start; token < function->name; token++) {
        if (wf_token_is(token, "__attribute__"))
            token = wf_token_skip(token + 1) - 1;
        else if (!wf_token_is_among(token, "static inline extern WEFT_FUNCTION "))
            append_token(end, token, false);
    }
    wf_text_append(end, " weft_nothing = {0}; return weft_nothing; ");
}

static void put_first(threader *t, const wf_token *open, const char *item) {
    bool is_void = wf_token_is(open + 1, "void") && open + 2 == open->partner;
    wf_text_printf(replace(t, open, "("), "%s%s", item,
                   is_void || open + 1 == open->partner ? "" : ", ");
    if (is_void)
        replace(t, open + 1, "");
}

static void thread_function(threader *t, const wf_token *name) {
    const wf_symbol *function = name->symbol;
    if (name == function->name) {
        put_first(t, name + 1, "weft_reporter *weft_reports");
        if (wf_token_is(function->after, "{"))
            thread_body(t, function);
        return;
    }
    put_before(t, name, returns_nothing(function) ? " WEFT_CALL_VOID(" : " WEFT_CALL(");
    put_first(t, name + 1, "weft_reports");
    put_before(t, name[1].partner, ")");
}

/* Says whether any task reports. */
static bool thread_all(threader *t) {
    bool has_task = false;
    for (const wf_token *token = t->outline.tokens.first; token < t->outline.tokens.end; token++) {
        const wf_token *body = reporting_task(t, token);
        has_task |= body != NULL;
        if (body)
            thread_task(t, body);
        else if (is_builtin(token))
            thread_builtin(t, token);
        else if (wf_token_names(token, WF_FUNCTION) && wf_token_is(token + 1, "(") &&
                 names_reporter(t, token))
            thread_function(t, token);
    }
    return has_task;
}

weft_status wf_reports_thread(wf_text *to, const char *source) {
    if (!strstr(source, "WEFT_TASK") || (!strstr(source, "printf") && !strstr(source, "assert")))
        return WEFT_OK;
    threader t;
    WF_TRY(wf_outline_read(source, &t.outline));
    t.reports = wf_calloc((size_t)(t.outline.symbols_end - t.outline.symbols) + 1, sizeof(bool));
    if (t.reports)
        find_reporters(&t);
    bool has_task = t.reports && thread_all(&t);
    weft_status status = t.reports ? WEFT_OK : WEFT_NO_MEMORY;
    free(t.reports);
    if (has_task)
        return wf_outline_finish(&t.outline, to);
    wf_outline_free(&t.outline);
    return status;
}

void wf_reports_explain(wf_text *log) {
    const char *text = wf_text_string(log);
    if (strstr(text, "weft_stop") || strstr(text, "weft_reports"))
        wf_text_append(log, "\nprintf and assert take numbers, and work in tasks and the functions "
                            "that those call by name. They do not in a stage, nor in a function "
                            "that a macro defines.");
}
