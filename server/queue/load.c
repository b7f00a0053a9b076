#include "server/queue/load.h"

#include "server/codec/jpeg_scan.h"
#include "server/ops/pre.h"

static const char DECLINED[] = "jpeg_declined";

/* Files that go to the decoder together. */
typedef struct {
    GpuJpeg jpegs[MOST_JPEGS_AT_ONCE];
    Job *owners[MOST_JPEGS_AT_ONCE];
    Bytes scans[MOST_JPEGS_AT_ONCE];
    int count;
} Pile;

static void decline(Job *job) {
    problem_set(&job->problem, STATUS_UNSUPPORTED, DECLINED, "The device cannot decode this JPEG file.");
}

/* Halves a pile that fails, until the files at fault stand alone. */
static void decode_range(GpuStream *stream, const Pile *pile, int first, int count) {
    if (count == 0 || gpu_decode_jpegs(stream, pile->jpegs + first, count))
        return;
    if (count == 1) {
        decline(pile->owners[first]);
        return;
    }
    decode_range(stream, pile, first, count / 2);
    decode_range(stream, pile, first + count / 2, count - count / 2);
}

/* The check runs while the decoder does, and a job with a damaged file never sees its pixels. */
static void decode_pile(GpuStream *stream, Pile *pile) {
    int whole[MOST_JPEGS_AT_ONCE] = {0};
    GPU_EACH(stream, i, pile->count)
        jpeg_scan_check(stream, pile->scans[i], &whole[i]);
    decode_range(stream, pile, 0, pile->count);
    if (pile->count > 0 && gpu_wait(stream) == STATUS_OK)
        for (int i = 0; i < pile->count; i++)
            if (!whole[i])
                decline(pile->owners[i]);
    pile->count = 0;
}

static void load_job(GpuStream *stream, Job *job, const Picture *pictures, Pile *grey, Pile *colour) {
    job->problem.status = STATUS_OK;
    job->images = gpu_host_scratch(stream, (size_t)job->image_count * sizeof(Image));
    for (int i = 0; job->images && i < job->image_count; i++) {
        Image *image = &job->images[i];
        *image = picture_sent(&pictures[i]);
        if (image->data) {
            image->data = (void *)gpu_input(stream, image->data, image_bytes(*image));
            continue;
        }
        image->data = gpu_scratch(stream, image_bytes(*image));
        Pile *pile = image->channels == 1 ? grey : colour;
        pile->owners[pile->count] = job;
        pile->scans[pile->count] = pictures[i].scan;
        pile->jpegs[pile->count++] = (GpuJpeg){pictures[i].jpeg.data, pictures[i].jpeg.size, *image};
        if (pile->count == MOST_JPEGS_AT_ONCE)
            decode_pile(stream, pile);
    }
}

static void prepare_job(GpuStream *stream, Job *job, const Picture *pictures) {
    if (!job->images || job->problem.status != STATUS_OK)
        return;
    GPU_EACH(stream, i, job->image_count) {
        if (!pictures[i].prepared)
            continue;
        Image prepared = pictures[i].image;
        prepared.data = gpu_scratch(stream, image_bytes(prepared));
        chain_run(stream, &pictures[i].prepared->chain, job->images[i].data, NULL, prepared.data);
        job->images[i] = prepared;
    }
}

int load_pictures(GpuStream *stream, Job **jobs, const Picture **pictures, int count, Job **loaded) {
    Pile grey = {0}, colour = {0};
    for (int i = 0; i < count; i++)
        load_job(stream, jobs[i], pictures[i], &grey, &colour);
    decode_pile(stream, &grey);
    decode_pile(stream, &colour);
    GPU_EACH(stream, i, count)
        prepare_job(stream, jobs[i], pictures[i]);
    int loaded_count = 0;
    for (int i = 0; i < count && gpu_problem(stream)->status == STATUS_OK; i++)
        if (jobs[i]->problem.status == STATUS_OK)
            loaded[loaded_count++] = jobs[i];
    return loaded_count;
}

bool load_declined(const Job *job) {
    return job->problem.status != STATUS_OK && job->problem.code == DECLINED;
}
