#include "session.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL can mean waiting for another thread's turn of 5 ms. */
#define SECONDS_BETWEEN_CHECKS 0.1

struct session {
    sparsehist_context_options options;
    sparsehist_context *context;
    pid_t process;
    PyThreadState *thread;
    double last_check;
    struct session *next;
};

/* Those that keep memory on a GPU for the next call. The GIL guards the list. */
static struct session *idle_sessions;

static PyObject *raise_device_error(PyObject *message)
{
    PyObject *module = PyImport_ImportModule("sparsehist");
    PyObject *kind = module ? PyObject_GetAttrString(module, "DeviceError") : NULL;
    if (kind)
        PyErr_SetObject(kind, message);
    Py_XDECREF(kind);
    Py_XDECREF(module);
    return NULL;
}

PyObject *raise_error(const sparsehist_error *error)
{
    if (PyErr_Occurred())
        return NULL;
    sparsehist_status status = error->status;
    PyObject *message =
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    if (message && (status == SPARSEHIST_ERROR_NO_DEVICE || status == SPARSEHIST_ERROR_DEVICE))
        raise_device_error(message);
    else if (message)
        PyErr_SetObject(status == SPARSEHIST_ERROR_MEMORY     ? PyExc_MemoryError
                        : status == SPARSEHIST_ERROR_OVERFLOW ? PyExc_OverflowError
                                                              : PyExc_ValueError,
                        message);
    Py_XDECREF(message);
    return NULL;
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int check_signals(void *user_data, uint64_t done, uint64_t total)
{
    (void)done;
    (void)total;
    struct session *session = user_data;
    if (seconds_now() - session->last_check < SECONDS_BETWEEN_CHECKS)
        return 0;
    PyEval_RestoreThread(session->thread);
    int was_interrupted = PyErr_CheckSignals();
    session->thread = PyEval_SaveThread();
    session->last_check = seconds_now();
    return was_interrupted;
}

static struct session *take_idle(const sparsehist_context_options *wanted)
{
    for (struct session **link = &idle_sessions; *link; link = &(*link)->next) {
        struct session *session = *link;
        const sparsehist_context_options *options = &session->options;
        if (session->process == getpid() && options->device == wanted->device &&
            options->device_index == wanted->device_index &&
            options->algorithm == wanted->algorithm && options->threads == wanted->threads) {
            *link = session->next;
            return session;
        }
    }
    return NULL;
}

static struct session *session_for(PyObject *runner)
{
    sparsehist_context_options options = {.size = sizeof options, .progress = check_signals};
    if (!PyArg_Parse(runner, "(IIII)", &options.device, &options.device_index, &options.algorithm,
                     &options.threads))
        return NULL;
    struct session *session = take_idle(&options);
    if (session)
        return session;
    session = calloc(1, sizeof *session);
    if (!session)
        return (void *)PyErr_NoMemory();
    session->options = options;
    session->options.user_data = session;
    return session;
}

static void put_away(struct session *session)
{
    if (session->context &&
        strcmp(sparsehist_context_report(session->context)->device, "cpu") != 0) {
        session->process = getpid();
        session->next = idle_sessions;
        idle_sessions = session;
    } else {
        sparsehist_context_free(session->context);
        free(session);
    }
}

static PyObject *free_card_memory(PyObject *module, PyObject *unused)
{
    (void)module;
    (void)unused;
    while (idle_sessions) {
        struct session *session = idle_sessions;
        idle_sessions = session->next;
        /* What a parent left on the GPU is not a forked child's to free. */
        if (session->process == getpid())
            sparsehist_context_free(session->context);
        free(session);
    }
    Py_RETURN_NONE;
}

PyMethodDef session_functions[] = {{"free_card_memory", free_card_memory, METH_NOARGS, NULL}, {0}};

bool run_without_gil(PyObject *runner, task work, void *job)
{
    struct session *session = session_for(runner);
    if (!session)
        return false;
    sparsehist_error error;
    session->thread = PyEval_SaveThread();
    session->last_check = seconds_now();
    sparsehist_status status =
        session->context ? SPARSEHIST_OK
                         : sparsehist_context_new(&session->options, &session->context, &error);
    if (!status)
        status = work(session->context, job, &error);
    PyEval_RestoreThread(session->thread);
    put_away(session);
    if (status)
        raise_error(&error);
    return !status;
}
