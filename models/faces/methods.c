/* With X the centred samples, one a row:
 *
 * Eigenfaces (Turk and Pentland) are the principal axes of X.
 *
 * Fisherfaces (Belhumeur et al.) and Laplacianfaces (He et al.) first reduce X to its principal components Z,
 * then maximise a'Z'WZa / a'Z'DZa, where W links the faces of one subject and the diagonal D holds its row
 * sums. Fisherfaces link n faces by 1 / n each; Laplacianfaces by a Gaussian of their distance.
 *
 * The kernel forms (Yang) get Z from the centred matrix of Gaussian affinities instead.
 *
 * Shrinkage LDA whitens by the scatter within subjects plus a multiple of the identity, and keeps the
 * principal axes of the subjects' whitened means. Nothing is thrown away first, and nothing can be singular.
 * It then stretches the short axes half-way, in logarithm, towards the long ones, so that a few broad traits
 * which many people share count for less.
 */
#include "models/faces/methods.h"

#include <limits.h>

#include "models/faces/principal.h"

/* A new subject adds no direction if the basis leaves out less than this share of their squared length. */
static const float NEGLIGIBLE_SHARE = 0.01F;

/* The share of the variance that Laplacianfaces start from. */
static const double LAPLACIAN_VARIANCE = 0.98;

static AxisLimit wanted_axes(const FaceSettings *settings, int possible) {
    if (settings->components < 1)
        return (AxisLimit){possible, settings->components};
    return (AxisLimit){min_i(possible, (int)settings->components), 1};
}

/* Waits. */
static float mean_of(GpuStream *stream, const float *values, int count) {
    return (float)(values_total(stream, values, count) / count);
}

float face_gaussian_gamma(GpuStream *stream, const float *squares, int count) {
    const float mean_squared_distance = 2 * mean_of(stream, squares, count);
    return mean_squared_distance > 0 ? 1 / (2 * mean_squared_distance) : 0;
}

/* ---- Fisherfaces and Laplacianfaces ---- */

typedef struct {
    Rows linked, weighted; /* WZ and DZ */
} Graph;

static Graph fisher_graph(GpuStream *stream, Rows z, Subjects subjects) {
    const Rows linked = rows_scratch(stream, z.count, z.columns);
    rows_pick(stream, rows_subject_means(stream, z, subjects), subjects.labels, NULL, linked);
    return (Graph){linked, z};
}

static Graph laplacian_graph(GpuStream *stream, Rows z, Subjects subjects) {
    const float *squares = rows_squares(stream, z);
    const float gamma = face_gaussian_gamma(stream, squares, z.count);
    const Rows links = rows_affinity(stream, z, z, squares, gamma, subjects.labels);
    const Rows degrees = rows_scratch(stream, 1, z.count),
               weighted = rows_scratch(stream, z.count, z.columns);
    gpu_zero(stream, degrees.data, rows_bytes(degrees));
    rows_add(stream, rows_mean(stream, links), NULL, (float)z.count, degrees);
    rows_pick(stream, z, NULL, degrees.data, weighted);
    return (Graph){rows_product(stream, links, z), weighted};
}

/* The directions among the principal components `z` that keep each subject together, at unit length. */
static Rows discriminants(GpuStream *stream, const FaceSettings *settings, Rows z, Subjects subjects) {
    const bool fisher = face_method_linear_form(settings->method) == FACE_FISHERFACES;
    const Graph graph = fisher ? fisher_graph(stream, z, subjects) : laplacian_graph(stream, z, subjects);
    const Rows denominator = rows_scatter(stream, z, graph.weighted);
    const Rows whitener =
        principal_whitener(stream, principal_of_matrix(stream, denominator, (AxisLimit){INT_MAX, 1}));
    const Rows numerator = rows_scatter(stream, z, graph.linked);
    const Rows whitened = rows_dots(stream, rows_product(stream, whitener, numerator), whitener);
    const Principal best = principal_of_matrix(stream, whitened, wanted_axes(settings, subjects.count - 1));
    const Rows directions = rows_product(stream, best.axes, whitener);
    rows_normalise(stream, directions, false, directions);
    return directions;
}

/* How many principal components the method starts from. Beyond faces - subjects of them, the scatter within
 * subjects is singular; but with about one face a subject, that would leave too few to tell them apart. */
static AxisLimit first_axes(const FaceSettings *settings, int faces, int subjects) {
    const FaceMethod method = face_method_linear_form(settings->method);
    if (method == FACE_EIGENFACES)
        return wanted_axes(settings, faces - 1);
    return (AxisLimit){max_i(faces - subjects, subjects - 1),
                       method == FACE_FISHERFACES ? 1 : LAPLACIAN_VARIANCE};
}

static Rows finish_basis(GpuStream *stream, const FaceSettings *settings, Rows principal, Rows samples,
                         Subjects subjects) {
    if (face_method_linear_form(settings->method) == FACE_EIGENFACES || principal.count == 0)
        return principal;
    const Rows z = rows_dots(stream, samples, principal);
    return rows_product(stream, discriminants(stream, settings, z, subjects), principal);
}

/* ---- Shrinkage LDA ---- */

/* Stretches the axes in place, and returns what would undo that. */
static Rows stretch(GpuStream *stream, Principal between, float floor) {
    rows_pick(stream, between.axes, NULL, principal_gains(stream, between, floor, -0.25F, 0).data,
              between.axes);
    return principal_gains(stream, between, floor, 0.25F, 0);
}

static Rows shrinkage_basis(GpuStream *stream, const FaceSettings *settings, Rows samples, Subjects subjects,
                            Growth *growth) {
    if (subjects.count == 1)
        return (Rows){NULL, 0, samples.columns};
    const Rows means = rows_subject_means(stream, samples, subjects);
    rows_add(stream, means, subjects.labels, -1, samples);
    const Whitening whitening = whitening_of(stream, samples, samples.count - subjects.count);
    rows_add(stream, means, subjects.labels, 1, samples);
    whiten(stream, &whitening, means);
    const Principal between = principal_of_samples(stream, means, wanted_axes(settings, subjects.count - 1));
    whiten_transposed(stream, &whitening, between.axes);
    const float floor = whitening_floor(principal_total(between), between.axes.count);
    *growth = (Growth){whitening, floor, stretch(stream, between, floor)};
    return between.axes;
}

/* With T the whitening, the unstretched basis is PT' for orthonormal rows P. The means M leave R = MT - MTP'P
 * outside P. The new rows are the principal axes of R, times T'. Both RT' and RR' follow from the basis,
 * without P. */
Rows face_grown_basis(GpuStream *stream, Rows basis, Rows means, int most, Growth *growth) {
    const Rows plain = rows_scratch(stream, basis.count, basis.columns), outside = rows_copy(stream, means);
    rows_pick(stream, basis, NULL, growth->unstretch.data, plain);
    whiten(stream, &growth->whitening, outside);
    const float *whole_squares = rows_squares(stream, outside);
    whiten_transposed(stream, &growth->whitening, outside);
    rows_add(stream, rows_product(stream, rows_dots(stream, means, plain), plain), NULL, -1, outside);
    const AxisLimit limit = {most, 1, NEGLIGIBLE_SHARE * mean_of(stream, whole_squares, means.count)};
    Principal further = principal_of_matrix(stream, rows_dots(stream, outside, means), limit);
    further.axes = rows_product(stream, principal_whitener(stream, further), outside);
    growth->unstretch = rows_join(stream, growth->unstretch, stretch(stream, further, growth->floor));
    return rows_join(stream, basis, further.axes);
}

Rows face_linear_basis(GpuStream *stream, const FaceSettings *settings, Rows samples, Subjects subjects,
                       Growth *growth) {
    if (settings->method == FACE_SHRINKAGE_LDA)
        return shrinkage_basis(stream, settings, samples, subjects, growth);
    const AxisLimit limit = first_axes(settings, samples.count, subjects.count);
    return finish_basis(stream, settings, principal_of_samples(stream, samples, limit).axes, samples,
                        subjects);
}

Rows face_kernel_basis(GpuStream *stream, const FaceSettings *settings, Rows affinities, Subjects subjects) {
    const Rows centred = rows_copy(stream, affinities);
    rows_centre(stream, centred);
    const AxisLimit limit = first_axes(settings, affinities.count, subjects.count);
    const Rows principal = principal_whitener(stream, principal_of_matrix(stream, centred, limit));
    /* In theory they sum to zero already. What rounding leaves would pick up a probe's mean affinity. */
    rows_centre(stream, principal);
    return finish_basis(stream, settings, principal, affinities, subjects);
}
