#include "server/faces/enrol.h"

#include <sodium.h>

#include "server/faces/portrait_file.h"
#include "server/faces/task.h"
#include "server/ops/pre.h"

/* Files are decoded a few at a time, since a thousand photos would not fit in memory. */
enum { GROUP_FILES = 32, GROUP_BYTES = 16 * MEGABYTE, UUID_BYTES = 16 };

typedef struct {
    Request *request;
    const ModelSettings *settings;
    const char *subject;
    FaceOptions options;
    const Upload *uploads;
    Enrolment *results;
    int next, count;
    ImageList accepted;
} Intake;

/* A hash in the form of a UUID (version 8), so that sending a file again names the same image. */
static const char *image_id(Request *request, const char *subject, Bytes file) {
    uint8_t hash[UUID_BYTES];
    char hex[2 * UUID_BYTES + 1];
    crypto_generichash_state state;
    crypto_generichash_init(&state, NULL, 0, sizeof hash);
    crypto_generichash_update(&state, (const uint8_t *)subject, strlen(subject) + 1);
    crypto_generichash_update(&state, file.data, file.size);
    if (request->pre)
        crypto_generichash_update(&state, (const uint8_t *)request->pre, strlen(request->pre));
    crypto_generichash_final(&state, hash, sizeof hash);
    hash[8] = 0x80 | (hash[8] & 0x3f);
    sodium_bin2hex(hex, sizeof hex, hash, sizeof hash);
    return request_printf(request, "%.8s-%.4s-8%.3s-%.4s-%.12s", hex, hex + 8, hex + 13, hex + 16, hex + 20);
}

static bool is_fault_of_file(Status status) {
    return status == STATUS_INVALID || status == STATUS_UNSUPPORTED || status == STATUS_TOO_LARGE;
}

static Status accept_face(Intake *intake, int number, const FaceReading *reading) {
    Enrolment *result = &intake->results[number];
    if (faces_require_one(reading, &result->problem) != STATUS_OK)
        return STATUS_OK;
    GalleryImage *image = &intake->accepted.images[intake->accepted.count++];
    image->id = result->id = image_id(intake->request, intake->subject, intake->uploads[number].bytes);
    return portrait_file_write(&intake->request->pool, intake->settings->face.input, reading->portrait,
                               &image->file);
}

static Status take_group(Intake *intake, Request *part) {
    Picture pictures[GROUP_FILES];
    FaceReading readings[GROUP_FILES];
    int numbers[GROUP_FILES], count = 0;
    for (size_t bytes = 0; intake->next < intake->count && count < GROUP_FILES && bytes < GROUP_BYTES;) {
        const int number = numbers[count] = intake->next++;
        const Status status =
            work_decode_on_host(part, intake->uploads[number].bytes, PIXELS_NATIVE, &pictures[count]);
        if (status == STATUS_OK) {
            bytes += MAX(image_bytes(pictures[count].image), image_bytes(picture_sent(&pictures[count])));
            count++;
        } else if (is_fault_of_file(status)) {
            intake->results[number].problem = part->problem;
        } else {
            return status;
        }
    }
    if (count > 0)
        TRY(faces_cut_portraits(part, intake->settings, pictures, count, intake->options, readings));
    for (int i = 0; i < count; i++)
        if (accept_face(intake, numbers[i], &readings[i]) != STATUS_OK)
            return (part->problem = intake->request->problem).status;
    return STATUS_OK;
}

Status enrol_uploads(Request *request, const Gallery *gallery, const char *subject, FaceOptions options,
                     const Upload *uploads, int count, Enrolment *results) {
    Intake intake = {request,
                     &gallery->settings,
                     subject,
                     options,
                     uploads,
                     results,
                     0,
                     count,
                     {request_keep(request, g_new(GalleryImage, count))}};
    memset(results, 0, (size_t)count * sizeof *results);
    while (intake.next < count) {
        Request *part = subrequest_new(request);
        part->pre = request->pre;
        part->upload_count = count; /* which share the limit on its work */
        part->pre_movement = MOVEMENT_ANY;
        TRY(subrequest_end(request, part, take_group(&intake, part)));
    }
    if (intake.accepted.count > 0)
        TRY(gallery_enrol(request, gallery, subject, intake.accepted));
    const GalleryImage *stored = intake.accepted.images;
    for (int i = 0; i < count; i++)
        if (results[i].id)
            results[i].id = stored++->id;
    return STATUS_OK;
}
