#include "server/faces/detector.h"

#include <glib.h>

#include "server/base/config.h"
#include "server/base/log.h"
#include "server/faces/task.h"

static GMutex lock;
static YunetWeights *on_host;
static char *file_hash;
static GpuBuffer buffers[DEVICE_KINDS];
static _Atomic(const YunetWeights *) on_device[DEVICE_KINDS];

static Status read_weights(Problem *problem) {
    if (on_host)
        return STATUS_OK;
    g_autofree char *path = g_build_filename(config.weights, YUNET_FILE, NULL), *file = NULL;
    gsize size;
    if (!g_file_get_contents(path, &file, &size, NULL))
        return FAIL(problem, STATUS_UNAVAILABLE, "no_weights",
                    "Finding faces in photos needs " YUNET_FILE " in the server's --weights folder. Run "
                    "`make weights` or sightd-fetch-weights, or fetch it from "
                    "https://huggingface.co/" YUNET_REPOSITORY ". Models with "
                    "\"input\": \"crop\" work without it.");
    g_autofree YunetWeights *weights = g_new(YunetWeights, 1);
    Problem reason;
    if (yunet_read(file, size, weights, &reason) != STATUS_OK)
        return FAIL(problem, STATUS_UNAVAILABLE, "bad_weights",
                    "The server's " YUNET_FILE
                    " is not YuNet: %.150s. Fetch it again with `make weights` or sightd-fetch-weights.",
                    reason.detail);
    file_hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)file, size);
    on_host = g_steal_pointer(&weights);
    log_message(LOG_INFO, "weights", "Read %s, whose SHA-256 is %s.", path, file_hash);
    return STATUS_OK;
}

bool detector_available(void) {
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    return read_weights(&(Problem){0}) == STATUS_OK;
}

static void upload(GpuStream *stream, const Image *unused, void *context) {
    GpuBuffer *buffer = context;
    *buffer = gpu_alloc(stream, sizeof *on_host);
    gpu_upload(stream, buffer->data, on_host, sizeof *on_host);
}

static Status load(Request *request) {
    const DeviceKind kind = request->device->kind;
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&lock);
    if (on_device[kind])
        return STATUS_OK;
    TRY(read_weights(&request->problem));
    gpu_free(&buffers[kind]); /* what a failed try has left */
    TRY(task_run(request, 0, upload, &buffers[kind], NULL, 0));
    on_device[kind] = buffers[kind].data;
    return STATUS_OK;
}

Status detector_weights(Request *request, const char *hash, const YunetWeights **weights) {
    if (!on_device[request->device->kind])
        TRY(load(request));
    if (hash && !g_str_equal(hash, file_hash))
        return REFUSE(request, STATUS_CONFLICT, "other_weights",
                      "The model was made with the detector %s, and the server has %s. Give the server those "
                      "weights, or accept its own: PUT the model with {\"detector\": null}.",
                      hash, file_hash);
    *weights = on_device[request->device->kind];
    return STATUS_OK;
}

void detector_record(ModelSettings *settings) {
    if (settings->face.input == FACE_PHOTO && !settings->detector[0])
        g_strlcpy(settings->detector, detector_available() ? file_hash : YUNET_SHA256,
                  sizeof settings->detector);
}

void detector_unload(void) {
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        gpu_free(&buffers[kind]);
}
