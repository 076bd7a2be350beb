#include "pixels.h"

#include "histogram.h"
#include "image.h"
#include "options.h"
#include "session.h"

#include <stdlib.h>

#define CURVE_NAME "sparsehist.curve"

struct job {
    struct image image;
    struct recipe recipe;
    sparsehist_count_options count_options;
    bool counts_for_curve;
    int batch_axis;
    sparsehist_histogram *histogram;
    const sparsehist_curve *curve;
};

/* ---- Counting ----------------------------------------------------------------------------- */

static sparsehist_status count_parts(sparsehist_context *context, const struct job *job,
                                     uint64_t first, sparsehist_histogram **histogram,
                                     sparsehist_error *error)
{
    const struct image *image = &job->image;
    sparsehist_counter *counter;
    sparsehist_status status =
        job->counts_for_curve
            ? sparsehist_counter_new_for_curve(context, &image->format, job->recipe.operation,
                                               &job->recipe.options, &counter, error)
            : sparsehist_counter_new(context, &image->format, &job->count_options, &counter, error);
    for (uint64_t part = first; !status && part < first + image->parts; part++) {
        sparsehist_view view = image_part(image, SOURCE, part);
        status = sparsehist_counter_add(counter, &view, error);
    }
    if (!status)
        status = sparsehist_counter_finish(counter, histogram, error);
    sparsehist_counter_free(counter);
    return status;
}

static sparsehist_status count_all(sparsehist_context *context, void *data, sparsehist_error *error)
{
    struct job *job = data;
    image_plan(&job->image, NO_AXIS, false);
    return count_parts(context, job, 0, &job->histogram, error);
}

static bool run_job(struct job *job, PyObject *image, PyObject *out, PyObject *runner, task work)
{
    bool is_done = image_open(&job->image, image, out, true) && run_without_gil(runner, work, job);
    image_close(&job->image);
    return is_done;
}

static PyObject *count(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct job job = {0};
    PyObject *image, *runner;
    return PyArg_ParseTuple(arguments, "OO&O", &image, read_count_options, &job.count_options,
                            &runner) &&
                   run_job(&job, image, NULL, runner, count_all)
               ? wrap_histogram(job.histogram)
               : NULL;
}

static PyObject *count_for_curve(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct job job = {.counts_for_curve = true};
    PyObject *image, *runner;
    return PyArg_ParseTuple(arguments, "OO&O", &image, read_recipe, &job.recipe, &runner) &&
                   run_job(&job, image, NULL, runner, count_all)
               ? wrap_histogram(job.histogram)
               : NULL;
}

/* ---- Curves ------------------------------------------------------------------------------- */

static sparsehist_status draw_curve(const struct recipe *recipe,
                                    const sparsehist_histogram *histogram,
                                    const sparsehist_view *format, sparsehist_curve **curve,
                                    sparsehist_error *error)
{
    const sparsehist_curve_options *options = &recipe->options;
    if (recipe->operation == SPARSEHIST_OPERATION_STRETCH)
        return sparsehist_curve_stretch(histogram, format, &recipe->range, options, curve, error);
    if (recipe->operation == SPARSEHIST_OPERATION_MATCH)
        return sparsehist_curve_match(histogram, format, recipe->reference, options, curve, error);
    return sparsehist_curve_equalize(histogram, format, options, curve, error);
}

static void free_curve(PyObject *capsule)
{
    sparsehist_curve_free(PyCapsule_GetPointer(capsule, CURVE_NAME));
}

static PyObject *draw(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const sparsehist_histogram *histogram;
    sparsehist_view format;
    struct recipe recipe;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", read_histogram, &histogram, read_format, &format,
                          read_recipe, &recipe))
        return NULL;
    sparsehist_curve *curve;
    sparsehist_error error;
    PyThreadState *thread = PyEval_SaveThread();
    sparsehist_status status = draw_curve(&recipe, histogram, &format, &curve, &error);
    PyEval_RestoreThread(thread);
    PyObject *capsule = status ? raise_error(&error) : PyCapsule_New(curve, CURVE_NAME, free_curve);
    if (!capsule)
        sparsehist_curve_free(curve);
    return capsule;
}

static sparsehist_status apply_to_parts(sparsehist_context *context, const struct image *image,
                                        uint64_t first, const sparsehist_curve *curve,
                                        sparsehist_error *error)
{
    sparsehist_status status = SPARSEHIST_OK;
    for (uint64_t part = first; !status && part < first + image->parts; part++) {
        sparsehist_view from = image_part(image, SOURCE, part);
        sparsehist_view to = image_part(image, OTHER, part);
        status = sparsehist_apply(context, curve, &from, &to, error);
    }
    return status;
}

static sparsehist_status apply_all(sparsehist_context *context, void *data, sparsehist_error *error)
{
    struct job *job = data;
    image_plan(&job->image, NO_AXIS, false);
    return apply_to_parts(context, &job->image, 0, job->curve, error);
}

static PyObject *apply(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct job job = {0};
    PyObject *curve, *image, *out, *runner;
    if (!PyArg_ParseTuple(arguments, "OOOO", &curve, &image, &out, &runner))
        return NULL;
    job.curve = PyCapsule_GetPointer(curve, CURVE_NAME);
    return job.curve && run_job(&job, image, out, runner, apply_all) ? Py_NewRef(Py_None) : NULL;
}

/* ---- Counting and applying in one go ------------------------------------------------------ */

static sparsehist_status transform_view(sparsehist_context *context, const struct recipe *recipe,
                                        sparsehist_view from, sparsehist_view to,
                                        sparsehist_error *error)
{
    const sparsehist_curve_options *options = &recipe->options;
    switch (recipe->operation) {
    case SPARSEHIST_OPERATION_STRETCH:
        return sparsehist_stretch(context, &from, &to, &recipe->range, options, error);
    case SPARSEHIST_OPERATION_MATCH:
        return sparsehist_match(context, &from, &to, recipe->reference, options, error);
    case SPARSEHIST_OPERATION_CLAHE:
        return sparsehist_clahe(context, &from, &to, &recipe->clahe, options, error);
    default:
        return sparsehist_equalize(context, &from, &to, options, error);
    }
}

static sparsehist_view page_of(sparsehist_view view, uint64_t page)
{
    view.data = (uint8_t *)view.data + view.page_stride * (int64_t)page;
    view.mask = view.mask ? view.mask + view.mask_page_stride * (int64_t)page : NULL;
    view.pages = 1;
    return view;
}

static sparsehist_status clahe_on_parts(sparsehist_context *context, const struct job *job,
                                        uint64_t first, const sparsehist_histogram *histogram,
                                        sparsehist_error *error)
{
    const struct image *image = &job->image;
    uint64_t pages = (uint64_t)image->axes[2].extent;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint64_t i = 0; !status && i < image->parts * pages; i++) {
        sparsehist_view from = page_of(image_part(image, SOURCE, first + i / pages), i % pages);
        sparsehist_view to = page_of(image_part(image, OTHER, first + i / pages), i % pages);
        sparsehist_tiler *tiler;
        sparsehist_curve *curve = NULL;
        status = sparsehist_tiler_new(context, histogram, &from, &job->recipe.clahe,
                                      &job->recipe.options, &tiler, error);
        if (!status)
            status = sparsehist_tiler_add(tiler, &from, 0, 0, error);
        if (!status)
            status = sparsehist_tiler_finish(tiler, &curve, error);
        if (!status)
            status = sparsehist_apply(context, curve, &from, &to, error);
        sparsehist_tiler_free(tiler);
        sparsehist_curve_free(curve);
    }
    return status;
}

/* For an image with more axes than a view has. */
static sparsehist_status transform_parts(sparsehist_context *context, const struct job *job,
                                         uint64_t first, sparsehist_error *error)
{
    sparsehist_histogram *histogram = NULL;
    sparsehist_curve *curve = NULL;
    sparsehist_status status = count_parts(context, job, first, &histogram, error);
    if (!status && job->recipe.operation == SPARSEHIST_OPERATION_CLAHE)
        status = clahe_on_parts(context, job, first, histogram, error);
    else if (!status)
        status = draw_curve(&job->recipe, histogram, &job->image.format, &curve, error);
    sparsehist_histogram_free(histogram);
    if (curve)
        status = apply_to_parts(context, &job->image, first, curve, error);
    sparsehist_curve_free(curve);
    return status;
}

static sparsehist_status transform_all(sparsehist_context *context, void *data,
                                       sparsehist_error *error)
{
    struct job *job = data;
    const struct image *image = &job->image;
    image_plan(&job->image, job->batch_axis, job->recipe.operation == SPARSEHIST_OPERATION_CLAHE);
    job->recipe.options.scope = image->scope;
    sparsehist_status status = SPARSEHIST_OK;
    for (uint64_t i = 0; !status && i < image->batch_size; i++) {
        status = image->parts > 1
                     ? transform_parts(context, job, i * image->parts, error)
                     : transform_view(context, &job->recipe, image_part(image, SOURCE, i),
                                      image_part(image, OTHER, i), error);
    }
    return status;
}

static PyObject *transform(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct job job = {.counts_for_curve = true};
    PyObject *image, *out, *runner;
    return PyArg_ParseTuple(arguments, "OOiO&O", &image, &out, &job.batch_axis, read_recipe,
                            &job.recipe, &runner) &&
                   run_job(&job, image, out, runner, transform_all)
               ? Py_NewRef(Py_None)
               : NULL;
}

/* ---- Two images --------------------------------------------------------------------------- */

struct pair_job {
    struct image image;
    const sparsehist_histogram *histograms[2];
    sparsehist_joint_options options;
    double *bits; /* of each series */
};

static sparsehist_status count_pairs(sparsehist_context *context, void *data,
                                     sparsehist_error *error)
{
    struct pair_job *job = data;
    image_plan(&job->image, NO_AXIS, false);
    sparsehist_joint *joint;
    sparsehist_status status = sparsehist_joint_new(context, job->histograms[0], job->histograms[1],
                                                    &job->options, &joint, error);
    for (uint64_t part = 0; !status && part < job->image.parts; part++) {
        sparsehist_view a = image_part(&job->image, SOURCE, part);
        sparsehist_view b = image_part(&job->image, OTHER, part);
        status = sparsehist_joint_add(joint, &a, &b, error);
    }
    if (!status)
        status = sparsehist_joint_finish(joint, job->bits, error);
    sparsehist_joint_free(joint);
    return status;
}

static PyObject *mutual_information(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    struct pair_job job = {.options.size = sizeof job.options};
    PyObject *image, *other, *runner;
    if (!PyArg_ParseTuple(arguments, "OOO&O&IO", &image, &other, read_histogram, &job.histograms[0],
                          read_histogram, &job.histograms[1], &job.options.bins, &runner))
        return NULL;
    uint32_t count = sparsehist_histogram_series_count(job.histograms[0]);
    job.bits = calloc(count, sizeof *job.bits);
    if (!job.bits)
        return PyErr_NoMemory();
    bool is_done =
        image_open(&job.image, image, other, false) && run_without_gil(runner, count_pairs, &job);
    image_close(&job.image);
    PyObject *result =
        is_done ? PyBytes_FromStringAndSize((char *)job.bits, count * (Py_ssize_t)sizeof *job.bits)
                : NULL;
    free(job.bits);
    return result;
}

PyMethodDef pixel_functions[] = {
    {"apply", apply, METH_VARARGS, NULL},
    {"count", count, METH_VARARGS, NULL},
    {"count_for_curve", count_for_curve, METH_VARARGS, NULL},
    {"draw", draw, METH_VARARGS, NULL},
    {"mutual_information", mutual_information, METH_VARARGS, NULL},
    {"transform", transform, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
