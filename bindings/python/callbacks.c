/* A solver's calls back into Python. A ctypes callback would swallow an exception, and one from a
 * signal handler, such as KeyboardInterrupt, is raised before any `try` in it can begin. Here the
 * exception stays set on the thread, the solve stops, and ctypes raises it on return. */
#include <weft/eig.h>
#include <weft/lstsq.h>
#include <weft/solve.h>
#include <weft/space.h>

#include "runtime/device/slot.h"

/* From Python's stable ABI, so that the build needs no Python and serves every version. */
typedef struct PyObject PyObject;
typedef struct PyThreadState PyThreadState;
PyThreadState *PyEval_SaveThread(void);
void PyEval_RestoreThread(PyThreadState *thread);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
PyObject *PyErr_Occurred(void);
PyObject *PyObject_CallFunction(PyObject *callable, const char *format, ...);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);
void Py_DecRef(PyObject *object);
int Py_AtExit(void (*function)(void));

/* A weft_monitor, and an operator's `apply`, whose user is a Python callable. */
WEFT_API bool weft_python_monitor(void *callable, int64_t iteration, double residual);
WEFT_API weft_status weft_python_apply(void *callable, weft_vec *in, weft_vec *out);

/* The calls that may call back, for a caller that holds Python's lock, and looks for an exception
 * afterwards. */
WEFT_API weft_status weft_python_solve(weft_solver *solver, weft_vec *b, weft_vec *x,
                                       weft_solve_result *result);
WEFT_API weft_status weft_python_lstsq(weft_matrix *matrix, weft_vec *b, weft_vec *x,
                                       const weft_lstsq_options *options,
                                       weft_solve_result *result);
WEFT_API weft_status weft_python_eigsh(weft_matrix *a, double *values, int64_t count,
                                       weft_vec *vectors, const weft_eig_options *options,
                                       weft_eig_result *result);
WEFT_API weft_status weft_python_linop_update(weft_linop *op);
WEFT_API weft_status weft_python_linop_apply(weft_linop *op, weft_vec *in, weft_vec *out);

/* Passes an exception on to the other ranks. */
WEFT_API void weft_python_fail(weft_space *space, const char *message);

/* Python stops a daemon thread only when its call returns, and exits without waiting for that. */
WEFT_API void weft_python_guard_exit(void);

/* Ends a call that began with PyGILState_Ensure, and says whether it returned. */
static bool returned(int state, PyObject *value) {
    Py_DecRef(value);
    PyGILState_Release(state);
    return value != NULL;
}

bool weft_python_monitor(void *callable, int64_t iteration, double residual) {
    int state = PyGILState_Ensure();
    if (PyErr_Occurred())
        return returned(state, NULL);
    return returned(state, PyObject_CallFunction(callable, "Ld", (long long)iteration, residual));
}

/* A solve that the monitor has stopped still needs its operators, to form and measure the last
 * iterate. The monitor's exception waits meanwhile, and gives way to one of theirs. */
weft_status weft_python_apply(void *callable, weft_vec *in, weft_vec *out) {
    int state = PyGILState_Ensure();
    PyObject *type = NULL, *exception = NULL, *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyObject *value = PyObject_CallFunction(callable, "kk", (unsigned long)in, (unsigned long)out);
    if (value) {
        PyErr_Restore(type, exception, traceback);
    } else {
        Py_DecRef(type);
        Py_DecRef(exception);
        Py_DecRef(traceback);
    }
    return returned(state, value) ? WEFT_OK : weft_fail(WEFT_STOPPED, "it raised an exception");
}

weft_status weft_python_solve(weft_solver *solver, weft_vec *b, weft_vec *x,
                              weft_solve_result *result) {
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_solve(solver, b, x, result);
    PyEval_RestoreThread(thread);
    return status;
}

weft_status weft_python_lstsq(weft_matrix *matrix, weft_vec *b, weft_vec *x,
                              const weft_lstsq_options *options, weft_solve_result *result) {
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_lstsq(matrix, b, x, options, result);
    PyEval_RestoreThread(thread);
    return status;
}

weft_status weft_python_eigsh(weft_matrix *a, double *values, int64_t count, weft_vec *vectors,
                              const weft_eig_options *options, weft_eig_result *result) {
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_eigsh(a, values, count, vectors, options, result);
    PyEval_RestoreThread(thread);
    return status;
}

weft_status weft_python_linop_update(weft_linop *op) {
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_linop_update(op);
    PyEval_RestoreThread(thread);
    return status;
}

weft_status weft_python_linop_apply(weft_linop *op, weft_vec *in, weft_vec *out) {
    PyThreadState *thread = PyEval_SaveThread();
    weft_status status = weft_linop_apply(op, in, out);
    PyEval_RestoreThread(thread);
    return status;
}

void weft_python_fail(weft_space *space, const char *message) {
    weft_fail(WEFT_INVALID, "%s", message);
    weft_space_fail(space);
}

void weft_python_guard_exit(void) {
    Py_AtExit(wf_slots_shut);
}
