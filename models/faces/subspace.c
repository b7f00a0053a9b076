#include "models/faces/subspace.h"

#include <glib.h>

#include "gpu/kernels/team.h"
#include "models/faces/features.h"

enum {
    MOST_IMAGES = 500000,
    MOST_PAIRED_IMAGES = 8192, /* for methods that hold a matrix of all pairs */
    LARGEST_EIGENPROBLEM = 12288,
};

static bool compares_pairs(const FaceSettings *settings) {
    return face_method_has_kernel(settings->method) || settings->method == FACE_LAPLACIANFACES;
}

int subspace_most_images(const FaceSettings *settings) {
    if (compares_pairs(settings))
        return MOST_PAIRED_IMAGES;
    return face_feature_count(settings) > LARGEST_EIGENPROBLEM ? LARGEST_EIGENPROBLEM : MOST_IMAGES;
}

Status subspace_refuse_size(Problem *problem) {
    return FAIL(problem, STATUS_TOO_LARGE, "gallery_full",
                "A model may have %d images; %d with Laplacianfaces or a kernel method, which compare every "
                "pair; and %d if width x height is more than that. Split the gallery, or change the method.",
                MOST_IMAGES, MOST_PAIRED_IMAGES, LARGEST_EIGENPROBLEM);
}

/* The side of the largest square matrix that training holds. */
static double problem_side(const FaceSettings *settings, int images) {
    return compares_pairs(settings) ? images : min_i(images, face_feature_count(settings));
}

double face_training_cost(const FaceSettings *settings, int images) {
    const double seconds_a_product = 1e-10, side = problem_side(settings, images);
    return seconds_a_product * side * (2.0 * images * face_feature_count(settings) + 4 * side * side);
}

double face_training_bytes(const FaceSettings *settings, int images) {
    const double features = face_feature_count(settings), side = problem_side(settings, images);
    return sizeof(float) * ((images + 4 * side) * features + 6 * side * side);
}

/* Copies rows into the subspace's own memory, followed by zeros up to `count` rows. */
static Rows keep_padded(GpuStream *stream, Subspace *subspace, Rows rows, int count) {
    GpuBuffer *buffer = subspace->buffers;
    while (buffer->data)
        buffer++;
    const Rows kept = rows_alloc(stream, buffer, count, rows.columns);
    const Rows padding = rows_part(kept, rows.count, count - rows.count);
    gpu_copy(stream, kept.data, rows.data, rows_bytes(rows));
    gpu_zero(stream, padding.data, rows_bytes(padding));
    return kept;
}

static Rows keep(GpuStream *stream, Subspace *subspace, Rows rows) {
    return keep_padded(stream, subspace, rows, rows.count);
}

static void keep_basis(GpuStream *stream, Subspace *subspace, Rows basis) {
    subspace->components = basis.count;
    subspace->basis = keep_padded(stream, subspace, basis, divide_up(basis.count, TEAM_LANES) * TEAM_LANES);
}

static Rows affinities_of(GpuStream *stream, const Subspace *subspace, Rows centred) {
    return rows_affinity(stream, centred, subspace->anchors, subspace->anchor_squares.data, subspace->gamma,
                         NULL);
}

/* Returns the samples' affinities to each other, less their mean. */
static Rows fit_kernel(GpuStream *stream, Subspace *subspace, Rows centred) {
    subspace->anchors = keep(stream, subspace, centred);
    subspace->anchor_squares =
        keep(stream, subspace, (Rows){rows_squares(stream, centred), 1, centred.count});
    subspace->gamma = face_gaussian_gamma(stream, subspace->anchor_squares.data, centred.count);
    const Rows affinities = affinities_of(stream, subspace, centred);
    subspace->mean_affinity = keep(stream, subspace, rows_mean(stream, affinities));
    rows_add(stream, subspace->mean_affinity, NULL, -1, affinities);
    return affinities;
}

Subspace *subspace_train(GpuStream *stream, const FaceSettings *settings, Rows features, Subjects subjects,
                         Rows *coordinates) {
    Subspace *subspace = g_atomic_rc_box_new0(Subspace);
    *subspace = (Subspace){*settings, subjects.count, features.count};
    subspace->mean = keep(stream, subspace, rows_mean(stream, features));
    rows_add(stream, subspace->mean, NULL, -1, features);
    const bool has_kernel = face_method_has_kernel(settings->method);
    const Rows samples = has_kernel ? fit_kernel(stream, subspace, features) : features;
    Growth growth = {0};
    keep_basis(stream, subspace,
               has_kernel ? face_kernel_basis(stream, settings, samples, subjects)
                          : face_linear_basis(stream, settings, samples, subjects, &growth));
    if (subspace_is_angular(subspace) && subspace->components > 0 &&
        settings->components > subspace->components) {
        subspace->spare_components = (int)settings->components - subspace->components;
        growth.whitening.axes = keep(stream, subspace, growth.whitening.axes);
        growth.whitening.gains = keep(stream, subspace, growth.whitening.gains);
        growth.unstretch = keep(stream, subspace, growth.unstretch);
        subspace->growth = growth;
    }
    *coordinates = rows_dots(stream, samples, subspace->basis);
    return subspace;
}

Subspace *subspace_extend(GpuStream *stream, Subspace *subspace, Rows means) {
    Subspace *extended = g_atomic_rc_box_dup(sizeof *subspace, subspace);
    memset(extended->buffers, 0, sizeof extended->buffers);
    extended->trained = subspace_acquire(subspace->trained ? subspace->trained : subspace);
    rows_add(stream, subspace->mean, NULL, -1, means);
    keep_basis(stream, extended,
               face_grown_basis(stream, rows_part(subspace->basis, 0, subspace->components), means,
                                subspace->spare_components, &extended->growth));
    extended->growth.unstretch = keep(stream, extended, extended->growth.unstretch);
    extended->spare_components -= extended->components - subspace->components;
    return extended;
}

Rows subspace_project(GpuStream *stream, const Subspace *subspace, Rows features) {
    rows_add(stream, subspace->mean, NULL, -1, features);
    if (!face_method_has_kernel(subspace->settings.method))
        return rows_dots(stream, features, subspace->basis);
    const Rows affinities = affinities_of(stream, subspace, features);
    rows_add(stream, subspace->mean_affinity, NULL, -1, affinities);
    return rows_dots(stream, affinities, subspace->basis);
}

size_t subspace_bytes(const Subspace *subspace) {
    size_t bytes = subspace->trained ? subspace_bytes(subspace->trained) : 0;
    for (int i = 0; i < SUBSPACE_BUFFERS; i++)
        bytes += subspace->buffers[i].bytes;
    return bytes;
}

Subspace *subspace_acquire(Subspace *subspace) {
    return g_atomic_rc_box_acquire(subspace);
}

static void free_buffers(void *memory) {
    Subspace *subspace = memory;
    for (int i = 0; i < SUBSPACE_BUFFERS; i++)
        gpu_free(&subspace->buffers[i]);
    subspace_release(subspace->trained);
}

void subspace_release(Subspace *subspace) {
    if (subspace)
        g_atomic_rc_box_release_full(subspace, free_buffers);
}
