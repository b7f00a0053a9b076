#include "server/http/work.h"

#include "gpu/clock.h"
#include "gpu/cpu/threads.h"
#include "server/base/config.h"
#include "server/base/metrics.h"
#include "server/ops/pre.h"
#include "server/queue/load.h"
#include "server/queue/queue.h"

static Status decode(Request *request, Bytes file, PixelNeed need, bool on_device, Picture *picture) {
    const DecodeOptions options = {need, (size_t)config.max_megapixels * 1000000, on_device};
    const double start = clock_seconds();
    cpu_occupy(+1);
    const Status status = picture_decode(&request->pool, file, options, picture);
    cpu_occupy(-1);
    metrics_stage(STAGE_DECODE, clock_seconds() - start);
    return status;
}

static Status decode_and_plan(Request *request, Bytes file, PixelNeed need, bool on_device,
                              Picture *picture) {
    TRY(decode(request, file, request->pre ? PIXELS_NATIVE : need, on_device, picture));
    return pre_plan(request, picture);
}

Status work_decode(Request *request, Bytes file, PixelNeed need, Picture *picture) {
    return decode_and_plan(request, file, need, request->device->description.jpeg_decoder != NULL, picture);
}

Status work_decode_on_host(Request *request, Bytes file, PixelNeed need, Picture *picture) {
    return decode_and_plan(request, file, need, false, picture);
}

Status work_decode_only(Request *request, PixelNeed need, Picture *picture) {
    Bytes file;
    TRY(upload_only(request, &file));
    return work_decode(request, file, need, picture);
}

Status work_decode_pair(Request *request, PixelNeed need, Picture pictures[2]) {
    static const char *const names[] = {"a", "b", NULL};
    Bytes files[2];
    TRY(uploads_named(request, names, 2, files));
    for (int i = 0; i < 2; i++) {
        const Status status = work_decode(request, files[i], need, &pictures[i]);
        if (status != STATUS_OK)
            return REFUSE(request, status, request->problem.code, "Image %s: %s", names[i],
                          request_printf(request, "%s", request->problem.detail));
    }
    return STATUS_OK;
}

/* The host either reads what the device would not, or says what is wrong with it. */
static Status decode_again(Request *request, const Picture **pictures, int count) {
    Picture *decoded = request_keep(request, g_memdup2(*pictures, (size_t)count * sizeof *decoded));
    for (Picture *picture = decoded; picture < decoded + count; picture++)
        if (!picture_sent(picture).data)
            TRY(work_decode_on_host(request, picture->jpeg,
                                    picture->image.channels == 1 ? PIXELS_GREY : PIXELS_NATIVE, picture));
    *pictures = decoded;
    return STATUS_OK;
}

Status work_run(Request *request, Job *job, const Picture *pictures, int count) {
    job->image_count = count;
    for (int i = 0; i < count; i++)
        job->cost += pictures[i].prepared ? pictures[i].prepared->chain.seconds : 0;
    Status status = queue_run(request->device, job, pictures, request->socket);
    if (load_declined(job)) {
        TRY(decode_again(request, &pictures, count));
        status = queue_run(request->device, job, pictures, request->socket);
    }
    if (status != STATUS_OK)
        request->problem = job->problem;
    return status;
}
