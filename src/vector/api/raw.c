/* Lending a vector's memory to the caller's own code. */
#include "vector/api/raw.h"

#include "vector/api/call.h"
#include "vector/graph/access_sets.h"
#include "vector/graph/poison.h"

static wf_buffer *lendable(wf_call *call, weft_access access) {
    if (access < WEFT_READ || access > WEFT_READ_WRITE)
        wf_call_refuse(call, "%d is not a weft_access", (int)access);
    wf_buffer *buffer = access & WEFT_WRITE ? wf_call_variable(call, 0) : wf_call_buffer(call, 0);
    if (buffer && (call->entries[0]->floating || wf_buffer_is_virtual(buffer)))
        wf_call_refuse(call, "this expression has no memory that lasts; see weft_vec_copy");
    return buffer;
}

static weft_status acquire(weft_vec *vector, weft_access access, bool exposes, void **memory,
                           weft_stream **stream) {
    wf_call call;
    wf_call_begin(&call, "weft_acquire", NULL, &vector, 1);
    if (!memory)
        wf_call_refuse(&call, "`memory` is NULL");
    wf_buffer *given = lendable(&call, access);
    wf_buffer *buffer = wf_call_materialise(&call, wf_call_stand_in(&call, given, access), access);
    if (buffer && buffer != given)
        wf_call_ok(&call, wf_buffer_check_loans(given, call.name));
    if (buffer && weft_stream_is_recording(call.window->stream))
        wf_call_ok(&call, wf_access_sets_add(call.window, buffer, access));
    else if (buffer && access & WEFT_READ)
        wf_call_rule_out_faults(&call, buffer);
    if (buffer && memory && call.status == WEFT_OK) {
        if (exposes)
            wf_buffer_expose(call.layer, buffer->root);
        if (given != buffer)
            wf_buffer_expose(call.layer, given->root); /* only then are its loans looked at */
        given->lent = access;
        given->next = given->root->loans;
        given->root->loans = given;
        *memory = buffer->memory;
        if (stream)
            *stream = call.window->stream;
    }
    return wf_call_end(&call);
}

weft_status weft_acquire(weft_vec *vector, weft_access access, void **memory,
                         weft_stream **stream) {
    return acquire(vector, access, true, memory, stream);
}

weft_status wf_vec_lend(weft_vec *vector, weft_access access, void **memory) {
    return acquire(vector, access, false, memory, NULL);
}

static void finish_writing(wf_call *call, wf_buffer *buffer) {
    wf_window_overwrite(call->window, buffer->step ? buffer->stand_in : buffer, 0);
    if (buffer->step) {
        wf_call_assign(call, buffer, buffer->stand_in);
        wf_call_poison(call, buffer);
    }
}

/* With `done` false, the work that was to write the memory has failed. */
static weft_status restore(const char *name, weft_vec *vector, bool done) {
    wf_call call;
    wf_call_begin(&call, name, NULL, &vector, 1);
    wf_buffer *buffer = wf_call_buffer(&call, 0);
    if (buffer && buffer->lent) {
        bool written = buffer->lent & WEFT_WRITE;
        wf_loan_end(buffer);
        if (written && done)
            finish_writing(&call, buffer);
        else if (written && !weft_stream_is_recording(call.window->stream))
            wf_poison(call.layer, buffer);
    } else {
        wf_call_refuse(&call, "the vector is not acquired");
    }
    return wf_call_end(&call);
}

weft_status weft_restore(weft_vec *vector) {
    return restore(__func__, vector, true);
}

weft_status wf_vec_end_loan(weft_vec *vector, bool done) {
    return restore("weft_restore", vector, done);
}

bool wf_vec_lies_apart(weft_vec *vector, weft_vec *other) {
    const wf_handle *entry = wf_handle_find(vector);
    return !entry->floating && !wf_buffer_is_virtual(entry->buffer) &&
           entry->buffer->root != wf_handle_find(other)->buffer->root;
}

/* ---- Vectors as a task's arguments ---- */

/* The first argument that names the same vector, and the access that they need together. */
static int first_mention(const weft_vec_arg *args, int count, int i, weft_access *access) {
    int first = i;
    *access = 0;
    for (int k = count - 1; k >= 0; k--) {
        if (args[k].access && args[k].vector == args[i].vector) {
            first = k;
            *access |= args[k].access;
        }
    }
    return first;
}

void wf_vec_poison(const char *caller, weft_vec *vector) {
    wf_call call;
    const wf_handle *entry = wf_handle_find(vector);
    if (!entry || !entry->layer)
        return;
    wf_call_begin(&call, caller, NULL, &vector, 1);
    call.status = weft_error_status();
    wf_call_poison(&call, wf_call_variable(&call, 0));
    wf_call_end(&call);
}

/* As a matrix with a row for each task. */
static weft_status cut_into_slices(weft_vec *vector, int index, int64_t tasks,
                                   weft_ndarray *array) {
    int64_t length = weft_vec_length(vector);
    if (tasks > 0 && length % tasks != 0)
        return weft_fail(WEFT_INVALID,
                         "weft_vec_launch: argument %d has %" PRId64
                         " elements, which make no %" PRId64 " equal slices",
                         index + 1, length, tasks);
    array->type = weft_vec_type(vector);
    array->rank = 2;
    array->shape[0] = tasks;
    array->shape[1] = tasks > 0 ? length / tasks : 0;
    return WEFT_OK;
}

/* `plain` holds each vector's address. */
static weft_status launch_lent(weft_stream *stream, weft_function *function, int64_t tasks,
                               const weft_vec_arg *args, weft_arg *plain, int count) {
    weft_ndarray arrays[WEFT_MAX_ARGS];
    for (int i = 0; i < count; i++) {
        if (!args[i].access || !wf_function_takes_ndarray(function, i))
            continue;
        arrays[i] = (weft_ndarray){.data = (void *)plain[i].as.pointer};
        WF_TRY(cut_into_slices(args[i].vector, i, tasks, &arrays[i]));
        plain[i] = weft_arg_ndarray(&arrays[i]);
    }
    return weft_launch(stream, function, tasks, plain, count);
}

weft_status weft_vec_launch(weft_context *context, weft_function *function, int64_t tasks,
                            const weft_vec_arg *args, int arg_count) {
    if (arg_count < 0 || arg_count > WEFT_MAX_ARGS || (arg_count > 0 && !args))
        return weft_fail(WEFT_INVALID, "weft_vec_launch: needs 0 to %d arguments", WEFT_MAX_ARGS);
    weft_arg plain[WEFT_MAX_ARGS];
    bool lent[WEFT_MAX_ARGS] = {false};
    bool floated[WEFT_MAX_ARGS];
    for (int i = 0; i < arg_count; i++) {
        wf_handle *entry = args[i].access ? wf_handle_find(args[i].vector) : NULL;
        floated[i] = entry && entry->floating && weft_keep(args[i].vector);
    }
    weft_stream *stream = weft_current_stream(context);
    weft_status status = stream ? WEFT_OK : weft_error_status();
    for (int i = 0; i < arg_count && status == WEFT_OK; i++) {
        weft_access access;
        int first = first_mention(args, arg_count, i, &access);
        plain[i] = args[i].access && first < i ? plain[first] : args[i].value;
        if (!args[i].access || first < i)
            continue;
        void *memory = NULL;
        weft_stream *own = NULL;
        status = weft_acquire(args[i].vector, access, &memory, &own);
        lent[i] = status == WEFT_OK;
        plain[i] = weft_arg_pointer(memory);
        if (lent[i] && own != stream)
            status = weft_fail(WEFT_INVALID, "weft_vec_launch: a vector is of another context");
    }
    if (status == WEFT_OK)
        status = launch_lent(stream, function, tasks, args, plain, arg_count);
    for (int i = 0; i < arg_count; i++) {
        if (lent[i])
            restore(__func__, args[i].vector, status == WEFT_OK);
        else if (status != WEFT_OK && args[i].access & WEFT_WRITE)
            wf_vec_poison(__func__, args[i].vector);
        if (floated[i])
            weft_vec_release(args[i].vector);
    }
    return status;
}
