#include "models/faces/evaluate.h"

/* A search holds a distance for each probe and gallery row. */
enum { PROBES_AT_ONCE = 128 };

static FaceSamples pick_samples(GpuStream *stream, FaceSamples samples, const int *rows, int count) {
    const int *picks = input_copy(stream, rows, (size_t)count * sizeof *rows);
    const FaceSamples picked = {rows_scratch(stream, count, samples.features.columns),
                                rows_scratch(stream, count, samples.textures.columns)};
    rows_pick(stream, samples.features, picks, NULL, picked.features);
    rows_pick(stream, samples.textures, picks, NULL, picked.textures);
    return picked;
}

static Status look_up(GpuStream *stream, const CrossValidation *validation, const FaceIndex *index,
                      const int *rows, int total) {
    const ScratchMark mark = gpu_scratch_mark(stream);
    for (int first = 0; first < total; first += PROBES_AT_ONCE) {
        const int count = min_i(PROBES_AT_ONCE, total - first);
        FaceQuery queries[PROBES_AT_ONCE];
        for (int i = 0; i < count; i++)
            queries[i] = (FaceQuery){1, 0, &validation->best[rows[first + i]]};
        TRY(face_index_search(stream, index, pick_samples(stream, validation->samples, rows + first, count),
                              queries));
        gpu_scratch_rewind(stream, mark);
    }
    return STATUS_OK;
}

Status face_validate_fold(GpuStream *stream, const CrossValidation *validation, int fold) {
    const int *starts = validation->starts, subjects = validation->subjects;
    int *kept = HOST_SCRATCH(stream, int, starts[subjects]),
        *held = HOST_SCRATCH(stream, int, starts[subjects]);
    int *kept_starts = HOST_SCRATCH(stream, int, subjects + 1);
    if (!kept_starts)
        return gpu_wait(stream);
    kept_starts[0] = 0;
    int kept_count = 0, held_count = 0;
    for (int subject = 0; subject < subjects; subject++) {
        for (int row = starts[subject]; row < starts[subject + 1]; row++) {
            if (row % validation->folds == fold && starts[subject + 1] - starts[subject] > 1)
                held[held_count++] = row;
            else
                kept[kept_count++] = row;
        }
        kept_starts[subject + 1] = kept_count;
    }
    if (held_count == 0)
        return STATUS_OK;
    FaceIndex index;
    TRY(face_index_train(stream, validation->settings,
                         pick_samples(stream, validation->samples, kept, kept_count), kept_starts, subjects,
                         &index));
    const Status status = look_up(stream, validation, &index, held, held_count);
    face_index_free(&index);
    return status;
}
