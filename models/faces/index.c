#include "models/faces/index.h"

#include <glib.h>

#include "models/faces/similarity.h"

bool face_index_needs_textures(int subjects) {
    return face_texture_trust(subjects) > 0;
}

static void lay_out(GpuStream *stream, FaceIndex *index, const int *starts, int subjects,
                    int texture_columns) {
    const size_t bytes = ((size_t)subjects + 1) * sizeof *starts;
    const int rows = starts[subjects];
    index->subjects = subjects;
    index->starts = g_memdup2(starts, bytes);
    index->start_buffer = gpu_alloc(stream, bytes);
    gpu_upload(stream, index->start_buffer.data, index->starts, bytes);
    index->coordinates = rows_alloc(stream, &index->coordinate_buffer, rows, index->subspace->basis.count);
    index->textures = rows_alloc(stream, &index->texture_buffer, rows, texture_columns);
}

static Status finish(GpuStream *stream, FaceIndex *index) {
    if (subspace_is_angular(index->subspace)) {
        const Rows squares = rows_alloc(stream, &index->square_buffer, 1, index->coordinates.count);
        gpu_copy(stream, squares.data, rows_squares(stream, index->coordinates), rows_bytes(squares));
    }
    const Status status = gpu_wait(stream);
    if (status != STATUS_OK)
        face_index_free(index);
    return status;
}

Status face_index_train(GpuStream *stream, const FaceSettings *settings, FaceSamples samples,
                        const int *starts, int subjects, FaceIndex *index) {
    Rows coordinates;
    *index = (FaceIndex){subspace_train(stream, settings, samples.features,
                                        subjects_input(stream, starts, subjects), &coordinates)};
    lay_out(stream, index, starts, subjects, samples.textures.columns);
    gpu_copy(stream, index->coordinates.data, coordinates.data, rows_bytes(coordinates));
    gpu_copy(stream, index->textures.data, samples.textures.data, rows_bytes(samples.textures));
    return finish(stream, index);
}

/* Copies the rows whose sources lie in [first, first + coordinates.count). */
static void take_rows(GpuStream *stream, FaceIndex *index, const int *sources, int first, Rows coordinates,
                      Rows textures) {
    const size_t bytes = (size_t)index->coordinates.count * sizeof *sources;
    int *picks = gpu_host_scratch(stream, bytes);
    for (int i = 0; picks && i < index->coordinates.count; i++)
        picks[i] = sources[i] - first < coordinates.count ? sources[i] - first : -1;
    const int *device_picks = gpu_input(stream, picks, bytes);
    rows_pick(stream, coordinates, device_picks, NULL, index->coordinates);
    rows_pick(stream, textures, device_picks, NULL, index->textures);
}

/* The subspace of `old`, extended if it can be for the subjects who have only new rows. Class means span no
 * more than the subjects that they came from, so without this a newcomer would go unnamed until the next
 * training. */
static Subspace *subspace_for(GpuStream *stream, const FaceIndex *old, Rows added, const int *sources,
                              const int *starts, int subjects) {
    const int known = old->coordinates.count;
    int *picks = HOST_SCRATCH(stream, int, added.count), *runs = HOST_SCRATCH(stream, int, added.count + 1);
    if (!runs)
        return subspace_acquire(old->subspace);
    runs[0] = 0;
    int newcomers = 0, rows = 0;
    for (int subject = 0; subject < subjects && newcomers < old->subspace->spare_components; subject++) {
        int row = starts[subject];
        for (; row < starts[subject + 1] && sources[row] >= known; row++)
            picks[rows++] = sources[row] - known;
        if (row == starts[subject + 1])
            runs[++newcomers] = rows;
        rows = runs[newcomers];
    }
    if (newcomers == 0)
        return subspace_acquire(old->subspace);
    const Rows theirs = rows_scratch(stream, rows, added.columns);
    rows_pick(stream, added, gpu_input(stream, picks, (size_t)rows * sizeof *picks), NULL, theirs);
    return subspace_extend(stream, old->subspace,
                           rows_subject_means(stream, theirs, subjects_input(stream, runs, newcomers)));
}

Status face_index_update(GpuStream *stream, const FaceIndex *old, FaceSamples added, const int *sources,
                         const int *starts, int subjects, FaceIndex *index) {
    *index = (FaceIndex){subspace_for(stream, old, added.features, sources, starts, subjects)};
    lay_out(stream, index, starts, subjects, old->textures.columns);
    take_rows(stream, index, sources, 0, old->coordinates, old->textures);
    if (added.features.count > 0)
        take_rows(stream, index, sources, old->coordinates.count,
                  subspace_project(stream, index->subspace, added.features), added.textures);
    return finish(stream, index);
}

static const float *distances(GpuStream *stream, Rows gallery, Rows probes, int probe) {
    float *squares = GPU_SCRATCH(stream, float, gallery.count);
    GPU_RUN(stream, row_distances, {gallery.count, 1}, rows_part(probes, probe, 1).data, gallery.data,
            gallery.columns, squares);
    return squares;
}

/* The textbook methods rank by their own distance alone, unless it has no dimensions. */
static float texture_share(const FaceIndex *index) {
    const Subspace *subspace = index->subspace;
    if (subspace->components == 0)
        return 1;
    return subspace_is_angular(subspace) ? face_texture_trust(subspace->subjects) : 0;
}

static void rank(GpuStream *stream, const FaceIndex *index, Rows coordinates, Rows textures, int probe,
                 const FaceQuery *query, Ranking *ranking) {
    ranking->count = min_i(max_i(query->top, FACE_RIVALS + 1), index->subjects);
    const float *squares = distances(stream, index->coordinates, coordinates, probe);
    const float *texture_squares =
        face_index_has_textures(index) ? distances(stream, index->textures, textures, probe) : NULL;
    const float *row_squares = index->square_buffer.data;
    const float *probe_square = row_squares ? rows_squares(stream, rows_part(coordinates, probe, 1)) : NULL;
    GPU_RUN(stream, rank_subjects, {1, 1}, index->start_buffer.data, index->subjects, squares,
            texture_squares, row_squares, probe_square, texture_share(index), ranking->count, query->claimed,
            GPU_SCRATCH(stream, Neighbour, index->subjects),
            GPU_OUTPUT(stream, ranking->nearest, ranking->count), GPU_OUTPUT(stream, &ranking->standing, 1));
}

static FaceCandidate candidate_of(const FaceIndex *index, const Ranking *ranking, Neighbour neighbour) {
    return (FaceCandidate){neighbour.subject, neighbour.row, neighbour.distance,
                           face_similarity(index, ranking, neighbour)};
}

static void answer(const FaceIndex *index, const Ranking *ranking, FaceQuery *query) {
    float ceiling = 1; /* a candidate is never more similar than one that is nearer */
    for (int i = 0; i < min_i(query->top, index->subjects); i++) {
        query->candidates[i] = candidate_of(index, ranking, ranking->nearest[i]);
        ceiling = query->candidates[i].similarity = min_f(query->candidates[i].similarity, ceiling);
    }
    query->claim = candidate_of(index, ranking, ranking->standing.claimed);
}

Status face_index_search(GpuStream *stream, const FaceIndex *index, FaceSamples probes, FaceQuery *queries) {
    const int count = probes.features.count;
    Ranking *rankings = gpu_host_scratch(stream, (size_t)count * sizeof *rankings);
    const Rows coordinates = subspace_project(stream, index->subspace, probes.features);
    GPU_EACH(stream, i, rankings ? count : 0)
        rank(stream, index, coordinates, probes.textures, i, &queries[i], &rankings[i]);
    TRY(gpu_wait(stream));
    for (int i = 0; i < count; i++)
        answer(index, &rankings[i], &queries[i]);
    return STATUS_OK;
}

size_t face_index_bytes(const FaceIndex *index) {
    return (index->subspace ? subspace_bytes(index->subspace) : 0) + index->coordinate_buffer.bytes +
           index->texture_buffer.bytes + index->start_buffer.bytes + index->square_buffer.bytes;
}

size_t face_index_searched_bytes(const FaceIndex *index) {
    return rows_bytes(index->subspace->basis) + rows_bytes(index->subspace->anchors) +
           rows_bytes(index->coordinates) + rows_bytes(index->textures);
}

void face_index_free(FaceIndex *index) {
    subspace_release(index->subspace);
    g_free(index->starts);
    gpu_free(&index->coordinate_buffer);
    gpu_free(&index->texture_buffer);
    gpu_free(&index->start_buffer);
    gpu_free(&index->square_buffer);
    *index = (FaceIndex){0};
}
