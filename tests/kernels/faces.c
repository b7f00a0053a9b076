#include "gpu/kernels/faces/boxes.h"
#include "gpu/kernels/faces/portrait.h"
#include "gpu/kernels/faces/search.h"
#include "models/faces/index.h"
#include "models/faces/yunet.h"
#include "tests/kernels/trial.h"

static Rows random_rows(Trial *trial, int count, int columns) {
    const Rows rows = {(float *)trial_floats(trial, (size_t)count * columns, -1, 1), count, columns};
    return rows_copy(trial_stream(trial), rows);
}

static void check_rows(Trial *trial, Rows rows) {
    trial_check_device(trial, rows.data, rows_bytes(rows), true);
}

/* Subjects of one to five rows each. */
static int *random_starts(Trial *trial, int subjects) {
    int *starts = trial_host(trial, ((size_t)subjects + 1) * sizeof *starts);
    for (int i = 0; i < subjects; i++)
        starts[i + 1] = starts[i] + trial_int(trial, 1, 5);
    return starts;
}

KERNEL_CASE(face_rows, 1e-5) {
    GpuStream *stream = trial_stream(trial);
    const int count = trial_size(trial, 1, 40), *starts = random_starts(trial, count);
    const Subjects subjects = subjects_input(stream, starts, count);
    const Rows rows = random_rows(trial, starts[count], trial_size(trial, 1, 700));
    const Rows means = rows_subject_means(stream, rows, subjects);
    const Rows spread = rows_scratch(stream, rows.count, rows.columns);
    const float *squares = rows_squares(stream, rows);
    check_rows(trial,
               rows_affinity(stream, rows, rows, squares, 1.0F / (float)rows.columns, subjects.labels));
    rows_pick(stream, means, subjects.labels, squares, spread);
    rows_add(stream, rows_mean(stream, rows), NULL, -1, spread);
    rows_normalise(stream, rows, true, rows);
    check_rows(trial, spread);
    check_rows(trial, rows);
}

KERNEL_CASE(face_features, 1e-5) {
    GpuStream *stream = trial_stream(trial);
    const FaceSettings settings = {trial_int(trial, FACE_PHOTO, FACE_CROP),
                                   trial_int(trial, FACE_PIXELS, FACE_GABOR),
                                   .width = trial_size(trial, 8, 90), .height = trial_size(trial, 8, 90)};
    const Image portraits[] = {trial_image(trial, 1, DEPTH_U8), trial_noise(trial, 160, 160, 3, DEPTH_U8)};
    const FaceSamples samples = face_samples_scratch(stream, &settings, 1, true);
    face_describe(stream, &settings, &portraits[settings.input == FACE_PHOTO], samples);
    check_rows(trial, samples.features);
    check_rows(trial, samples.textures);
}

KERNEL_CASE(face_ranking, 0) {
    GpuStream *stream = trial_stream(trial);
    const int subjects = trial_size(trial, 1, 1100), *starts = random_starts(trial, subjects);
    const int rows = starts[subjects], columns = TEAM_LANES * trial_size(trial, 1, 20);
    const int wanted = trial_int(trial, 1, min_i(subjects, 20));
    float *squares = TRIAL_OUTPUT(trial, float, rows);
    GPU_RUN(stream, row_distances, {rows, 1}, trial_floats(trial, (size_t)columns, -1, 1),
            trial_floats(trial, (size_t)rows * columns, -1, 1), columns, squares);
    Standing *standing = GPU_SCRATCH(stream, Standing, 1);
    GPU_RUN(stream, rank_subjects, {1, 1}, subjects_input(stream, starts, subjects).starts, subjects, squares,
            trial_floats(trial, (size_t)rows, 0, 4),
            trial_int(trial, 0, 1) ? trial_floats(trial, (size_t)rows, 20, 60) : NULL,
            trial_floats(trial, 1, 20, 60), trial_float(trial, 0, 1), wanted,
            trial_int(trial, 0, subjects - 1), GPU_SCRATCH(stream, Neighbour, subjects),
            trial_output(trial, (size_t)wanted * sizeof(Neighbour), false), standing);
    trial_check_device(trial, &standing->claimed, sizeof standing->claimed, false);
}

/* Axes have no fixed sign, so the back ends are compared by what a search finds. */
WAITING_CASE(face_methods, 5e-3) {
    enum { SUBJECTS = 6, EACH = 4, SIDE = 8 };
    static const int starts[SUBJECTS + 1] = {0, 4, 8, 12, 16, 20, 24};
    GpuStream *stream = trial_stream(trial);
    for (FaceMethod method = FACE_EIGENFACES; method <= FACE_SHRINKAGE_LDA; method++) {
        const FaceSettings settings = {FACE_CROP, FACE_PIXELS, method, SIDE, SIDE, FACE_USUAL_COMPONENTS};
        const Rows people = random_rows(trial, SUBJECTS, SIDE * SIDE);
        const FaceSamples gallery = {random_rows(trial, SUBJECTS * EACH, SIDE * SIDE)};
        rows_add(stream, people, subjects_input(stream, starts, SUBJECTS).labels, 2, gallery.features);
        FaceIndex index;
        FaceCandidate candidates[SUBJECTS] = {0};
        FaceQuery query = {SUBJECTS, 0, candidates};
        if (face_index_train(stream, &settings, gallery, starts, SUBJECTS, &index) == STATUS_OK)
            face_index_search(stream, &index, (FaceSamples){rows_part(people, 0, 1)}, &query);
        face_index_free(&index);
        float *distances = trial_host(trial, SUBJECTS * sizeof *distances);
        for (int i = 0; i < SUBJECTS; i++)
            distances[candidates[i].subject] = candidates[i].distance;
        trial_check_host(trial, distances, SUBJECTS * sizeof *distances, true);
    }
}

KERNEL_CASE(face_network, 1e-4) {
    GpuStream *stream = trial_stream(trial);
    const float *weights = trial_floats(trial, sizeof(YunetWeights) / sizeof(float), -0.3F, 0.3F);
    const Image images[] = {
        trial_image(trial, 3, DEPTH_U8),
        trial_noise(trial, trial_size(trial, 250, 300), trial_size(trial, 1, 40), 3, DEPTH_U8)};
    YunetOutput outputs[LENGTH_OF(images)];
    yunet_run(stream, (const YunetWeights *)weights, images, LENGTH_OF(images), outputs);
    for (int i = 0; i < LENGTH_OF(images); i++)
        for (const Image *head = outputs[i].heads; head < outputs[i].heads + YUNET_HEADS; head++)
            trial_check_device(trial, head->data, image_bytes(*head), true);
}

KERNEL_CASE(face_boxes, 1e-5) {
    enum { MOST_FACES = 30 };
    GpuStream *stream = trial_stream(trial);
    const Grid grid = {trial_size(trial, 1, 40), trial_size(trial, 1, 40)};
    const size_t anchors = (size_t)grid.width * (size_t)grid.height;
    Proposal *proposals = GPU_SCRATCH(stream, Proposal, anchors);
    Face *faces = trial_output(trial, MOST_FACES * sizeof *faces, true);
    int *count = TRIAL_OUTPUT(trial, int, 1);
    gpu_zero(stream, count, sizeof *count);
    gpu_zero(stream, faces, MOST_FACES * sizeof *faces);
    GPU_RUN(stream, propose_faces, grid, trial_floats(trial, anchors * HEAD_CHANNELS, -2, 2), 8, 9, 0.7F, 0,
            proposals, count);
    GPU_RUN(stream, select_faces, {1, 1}, proposals, count, MOST_FACES, faces, TRIAL_OUTPUT(trial, int, 1));
}

KERNEL_CASE(face_view, 0) {
    const Image source =
        trial_image(trial, trial_int(trial, 1, 4), (Depth)trial_int(trial, DEPTH_U8, DEPTH_F32));
    Image target = {NULL, trial_size(trial, 1, 60), trial_size(trial, 1, 60), source.channels < 3 ? 1 : 3,
                    DEPTH_U8};
    target.data = trial_output(trial, image_bytes(target), false);
    const FacePoint turn = {trial_float(trial, -3, 3), trial_float(trial, -3, 3)};
    const FaceView view = {
        {trial_float(trial, -20, 150), trial_float(trial, -20, 150)}, turn, {-turn.y, turn.x}};
    GPU_RUN(trial_stream(trial), cut_view, {target.width, target.height}, source, 0.9F, view,
            trial_int(trial, 1, 3), target);
}
