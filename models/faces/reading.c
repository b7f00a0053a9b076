#include "models/faces/reading.h"

#include <glib.h>

#include "models/faces/portrait.h"
#include "models/faces/similarity.h"
#include "models/image/convert.h"

/* Jobs of one kind and group. They share their input, weights and index. */
typedef struct {
    GpuStream *stream;
    const FaceJob *first;
    /* Every image of every job. */
    int count;
    const FaceJob **jobs;
    FaceReading **readings;
    FaceSearch *searches;
    /* Every face that is read further, in the same order. */
    int face_count;
    Image *portraits;
} Batch;

void face_job_clear(FaceJob *job) {
    for (FaceReading *reading = job->readings; reading && reading < job->readings + job->reading_count;
         reading++) {
        g_free(reading->queries ? reading->queries[0].candidates : NULL);
        g_free(reading->queries);
        g_free(reading->faces);
        g_free(reading->portrait.data);
        g_free(reading->similarities);
    }
    g_clear_pointer(&job->readings, g_free);
}

static Status list_images(Batch *batch, Job **jobs, int count) {
    int images = 0;
    for (int i = 0; i < count; i++)
        images += jobs[i]->image_count;
    batch->jobs = HOST_SCRATCH(batch->stream, const FaceJob *, images);
    batch->readings = HOST_SCRATCH(batch->stream, FaceReading *, images);
    batch->searches = HOST_SCRATCH(batch->stream, FaceSearch, images);
    if (!batch->searches)
        return gpu_wait(batch->stream);
    for (int i = 0; i < count; i++) {
        FaceJob *job = (FaceJob *)jobs[i];
        face_job_clear(job); /* it may be running again, alone */
        job->reading_count = job->job.image_count;
        job->readings = g_new0(FaceReading, job->reading_count);
        for (int image = 0; image < job->reading_count; image++, batch->count++) {
            batch->jobs[batch->count] = job;
            batch->readings[batch->count] = &job->readings[image];
            batch->searches[batch->count] =
                (FaceSearch){job->job.images[image], job->detect, DETECT_MOST_FACES};
        }
    }
    return STATUS_OK;
}

static Status find_faces(Batch *batch, GpuStream *stream, Job **jobs, int count) {
    *batch = (Batch){stream, (const FaceJob *)jobs[0]};
    TRY(list_images(batch, jobs, count));
    const bool photos = batch->first->input == FACE_PHOTO;
    GPU_EACH(stream, i, batch->count)
        batch->searches[i].image = image_as_bytes(stream, batch->searches[i].image);
    for (int i = 0; i < batch->count; i++) {
        FaceSearch *search = &batch->searches[i];
        search->faces = batch->readings[i]->faces = g_new(Face, photos ? DETECT_MOST_FACES : 1);
        search->faces[0] = (Face){0, 0, (float)search->image.width, (float)search->image.height, 1};
        search->count = 1;
    }
    if (photos)
        TRY(face_detect(stream, batch->first->weights, batch->searches, batch->count));
    for (int i = 0; i < batch->count; i++)
        batch->searches[i].count = batch->readings[i]->count =
            min_i(batch->searches[i].count, batch->jobs[i]->limit);
    return STATUS_OK;
}

/* Cuts a portrait of each face that the searches count. */
static Status cut_portraits(Batch *batch) {
    int total = 0;
    for (int i = 0; i < batch->count; i++)
        total += batch->searches[i].count;
    FaceInPhoto *faces = HOST_SCRATCH(batch->stream, FaceInPhoto, total);
    batch->portraits = HOST_SCRATCH(batch->stream, Image, total);
    if (!batch->portraits)
        return gpu_wait(batch->stream);
    for (const FaceSearch *search = batch->searches; search < batch->searches + batch->count; search++)
        for (int i = 0; i < search->count; i++)
            faces[batch->face_count++] = (FaceInPhoto){search->image, &search->faces[i]};
    if (batch->first->input == FACE_PHOTO)
        return portraits_of_faces(batch->stream, batch->first->weights, faces, total, batch->portraits);
    GPU_EACH(batch->stream, i, total)
        batch->portraits[i] = portrait_of_crop(batch->stream, faces[i].photo);
    return STATUS_OK;
}

static Status run_detect(GpuStream *stream, Job **jobs, int count) {
    Batch batch;
    return find_faces(&batch, stream, jobs, count);
}

static Status run_portrait(GpuStream *stream, Job **jobs, int count) {
    Batch batch;
    TRY(find_faces(&batch, stream, jobs, count));
    for (int i = 0; i < batch.count; i++)
        batch.searches[i].count = batch.searches[i].count == 1;
    TRY(cut_portraits(&batch));
    const Image *next = batch.portraits;
    for (int i = 0; i < batch.count; i++) {
        if (batch.searches[i].count == 0)
            continue;
        Image *portrait = &batch.readings[i]->portrait;
        *portrait = *next;
        portrait->data = g_malloc(image_bytes(*portrait));
        gpu_download(stream, portrait->data, next++->data, image_bytes(*portrait));
    }
    return gpu_wait(stream);
}

static void make_queries(const FaceJob *job, FaceReading *reading, FaceQuery *copies) {
    if (reading->count <= 0)
        return;
    FaceCandidate *candidates = g_new(FaceCandidate, reading->count * job->top);
    reading->queries = g_new(FaceQuery, reading->count);
    for (int i = 0; i < reading->count; i++, candidates += job->top)
        copies[i] = reading->queries[i] = (FaceQuery){job->top, job->claimed, candidates};
}

static Status run_identify(GpuStream *stream, Job **jobs, int count) {
    Batch batch;
    TRY(find_faces(&batch, stream, jobs, count));
    TRY(cut_portraits(&batch));
    FaceQuery *queries = HOST_SCRATCH(stream, FaceQuery, batch.face_count);
    if (!queries || batch.face_count == 0)
        return gpu_wait(stream);
    for (int i = 0, first = 0; i < batch.count; first += batch.readings[i++]->count)
        make_queries(batch.jobs[i], batch.readings[i], queries + first);

    const FaceIndex *index = batch.first->index;
    FaceSettings settings = index->subspace->settings;
    settings.input = batch.first->input;
    const FaceSamples probes =
        face_samples_scratch(stream, &settings, batch.face_count, face_index_has_textures(index));
    face_describe(stream, &settings, batch.portraits, probes);
    TRY(face_index_search(stream, index, probes, queries));
    for (int i = 0; i < batch.count; i++)
        for (int face = 0; face < batch.readings[i]->count; face++)
            batch.readings[i]->queries[face] = *queries++;
    return STATUS_OK;
}

/* Each job has two images. */
static Status run_compare(GpuStream *stream, Job **jobs, int count) {
    Batch batch;
    TRY(find_faces(&batch, stream, jobs, count));
    for (int i = 0; i < batch.count; i += 2)
        batch.searches[i].count = min_i(batch.searches[i].count, 1);
    TRY(cut_portraits(&batch));
    const FaceSettings settings = {batch.first->input, FACE_GABOR};
    const FaceSamples samples = face_samples_scratch(stream, &settings, batch.face_count, true);
    face_describe(stream, &settings, batch.portraits, samples);
    int first = 0;
    GPU_EACH(stream, pair, count) {
        const int sources = batch.searches[2 * pair].count, targets = batch.searches[2 * pair + 1].count;
        const Rows dots = rows_dots(stream, rows_part(samples.textures, first, sources),
                                    rows_part(samples.textures, first + sources, targets));
        float *correlations = batch.readings[2 * pair + 1]->similarities = g_new0(float, targets);
        gpu_download(stream, correlations, dots.data, rows_bytes(dots));
        first += sources + targets;
    }
    TRY(gpu_wait(stream));
    for (int i = 1; i < batch.count; i += 2)
        for (int face = 0; face < batch.readings[i]->count; face++)
            batch.readings[i]->similarities[face] =
                face_pair_similarity(batch.readings[i]->similarities[face]);
    return STATUS_OK;
}

/* The first calls of BLAS and of the eigenvalue solver each take a good part of a second. */
static void warm_up(GpuStream *stream) {
    const Rows rows = rows_scratch(stream, LAYER_PERIOD, LAYER_PERIOD);
    gpu_zero(stream, rows.data, rows_bytes(rows));
    rows_dots(stream, rows_part(rows, 0, 1), rows_product(stream, rows, rows));
    gpu_eigen(stream, (GpuEigen){rows.count, rows.data, GPU_SCRATCH(stream, float, rows.count)});
    gpu_wait(stream);
}

const JobKind FACE_DETECT_JOB = {"face-detect", run_detect};
const JobKind FACE_PORTRAIT_JOB = {"face-enrol", run_portrait};
const JobKind FACE_IDENTIFY_JOB = {"face-identify", run_identify, warm_up};
const JobKind FACE_COMPARE_JOB = {"face-verify", run_compare};

void face_job_prepare(FaceJob *job, const JobKind *kind) {
    const double seconds_a_model_byte = 2e-11;
    job->job.kind = kind;
    /* The jobs of a batch share their input and index. An index's address plus one stands for its crops. */
    job->job.group =
        job->index ? (const void *)((const char *)job->index + (job->input == FACE_CROP)) : job->weights;
    job->job.cost = job->index ? seconds_a_model_byte * (double)face_index_searched_bytes(job->index) : 0;
}

void face_job_add_cost(FaceJob *job, Image image) {
    const double seconds_a_pixel = 3e-9;
    job->job.cost += job->input == FACE_PHOTO ? face_detect_cost(image.width, image.height, job->detect)
                                              : seconds_a_pixel * (double)image_pixels(image);
}
