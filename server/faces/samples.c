#include "server/faces/samples.h"

#include "gpu/cpu/threads.h"
#include "models/faces/index.h"
#include "server/base/lifecycle.h"
#include "server/faces/capacity.h"
#include "server/faces/portrait_file.h"
#include "server/faces/task.h"

enum { PAGE_IMAGES = 256 };

typedef struct {
    Problem problem;
    Pool pool;
} Decoder;

typedef struct {
    SampleSet *set;
    int capacity, first_source;
    int count;
    RosterEntry *entries[PAGE_IMAGES];
    GalleryImage images[PAGE_IMAGES];
    Picture *pictures;
    Decoder *decoders;
} Page;

static void drop_deleted(Page *page) {
    const int asked = page->count;
    page->count = 0;
    for (int i = 0; i < asked; i++) {
        page->entries[page->count] = page->entries[i];
        page->images[page->count] = page->images[i];
        page->count += page->images[i].file.data != NULL;
    }
}

static void decode_part(const void *context, int first, int last) {
    const Page *page = context;
    for (int i = first; i < last; i++) {
        Decoder *decoder = &page->decoders[i];
        decoder->pool.problem = &decoder->problem;
        decoder->problem.status = portrait_file_read(&decoder->pool, page->set->settings.input,
                                                     page->images[i].file, &page->pictures[i]);
    }
}

static void clear_decoder(void *decoder) {
    pool_clear(&((Decoder *)decoder)->pool);
}

static Status decode(Request *request, Page *page) {
    page->pictures = request_keep(request, g_new(Picture, page->count));
    page->decoders = request_keep(request, g_new0(Decoder, page->count));
    for (int i = 0; i < page->count; i++)
        pool_defer(&request->pool, clear_decoder, &page->decoders[i]);
    cpu_parallel(decode_part, page, page->count);
    for (int i = 0; i < page->count; i++) {
        const Problem *problem = &page->decoders[i].problem;
        if (problem->status == STATUS_INVALID)
            return REFUSE(request, STATUS_CONFLICT, "damaged_model",
                          "The stored image %.40s is damaged. Delete it, or restore the model from a backup.",
                          page->images[i].id);
        if (problem->status != STATUS_OK)
            return (request->problem = *problem).status;
    }
    return STATUS_OK;
}

static void describe(GpuStream *stream, const Image *portraits, void *context) {
    const Page *page = context;
    SampleSet *set = page->set;
    const int done = set->rows.features.count;
    if (done == 0)
        set->rows = (FaceSamples){
            rows_alloc(stream, &set->feature_buffer, page->capacity, face_feature_count(&set->settings)),
            rows_alloc(stream, &set->texture_buffer, page->capacity,
                       set->has_textures ? face_texture_count() : 0)};
    face_describe(stream, &set->settings, portraits, face_samples_part(set->rows, done, page->count));
    set->rows = face_samples_part(set->rows, 0, done + page->count);
    for (int i = 0; i < page->count; i++)
        page->entries[i]->source = page->first_source + done + i;
}

static Status load_page(Request *request, const char *model, Page *page) {
    const double seconds_a_portrait = 4e-4;
    TRY(gallery_read_files(request, model, (ImageList){page->images, page->count}));
    drop_deleted(page);
    if (page->count == 0)
        return STATUS_OK;
    TRY(decode(request, page));
    return task_run(request, seconds_a_portrait * page->count, describe, page, page->pictures, page->count);
}

Status samples_load(Request *request, const char *model, Roster *draft, int first_source, SampleSet *set) {
    Page *page = request_keep(request, g_new(Page, 1));
    *page = (Page){set, 0, first_source};
    for (int i = 0; i < draft->count; i++)
        page->capacity += draft->entries[i].source < 0;
    if (page->capacity > capacity_most_images(request->device, &set->settings))
        return capacity_refuse(request->device, &set->settings, &request->problem);
    for (int next = 0; next < draft->count;) {
        for (page->count = 0; next < draft->count && page->count < PAGE_IMAGES; next++) {
            page->entries[page->count] = &draft->entries[next];
            page->images[page->count].id = draft->entries[next].id;
            page->count += draft->entries[next].source < 0;
        }
        if (request->socket < 0 && lifecycle_stopping())
            return REFUSE(request, STATUS_UNAVAILABLE, "stopping", "The server is stopping.");
        Request *part = subrequest_new(request);
        TRY(subrequest_end(request, part, load_page(part, model, page)));
    }
    return STATUS_OK;
}

Status samples_load_all(Request *request, const char *model, Roster *draft, SampleSet *set) {
    set->has_textures = face_index_needs_textures(roster_count_subjects(draft));
    TRY(samples_load(request, model, draft, 0, set));
    roster_finish(draft);
    return STATUS_OK;
}

void samples_clear(SampleSet *set) {
    gpu_free(&set->feature_buffer);
    gpu_free(&set->texture_buffer);
}
