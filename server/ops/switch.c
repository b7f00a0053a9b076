#include "server/ops/switch.h"

#include <glib.h>

#include "gpu/clock.h"
#include "gpu/cpu/threads.h"
#include "models/ops/costs.h"
#include "server/http/query.h"
#include "server/queue/queue.h"

enum { MOST_BENCHMARK_RUNS = 30, MOST_BENCHMARK_SECONDS = 1 /* both for each back end */ };
enum { LEAST_DEVICE_JPEG_PIXELS = 256 * 256 };

typedef struct {
    Request *request;
    const Chain *chain;
    Picture *pictures;
    void *result;
} Errand;

static Status run_on(const Errand *errand, Choice choice) {
    ChainLaps laps;
    ChainJob job = chain_job(errand->chain, errand->result, choice.timed ? &laps : NULL);
    errand->request->device = queue_device(choice.device);
    TRY(work_run(errand->request, &job.job, errand->pictures, 1 + errand->chain->with_second));
    if (choice.timed)
        costs_learn(errand->chain, choice.device, &laps);
    return STATUS_OK;
}

/* The default back end goes last, so that the answer is its own. */
static Status benchmark(const Errand *errand) {
    for (DeviceKind kind = DEVICE_CPU; kind < DEVICE_KINDS && queue_device(kind); kind++) {
        const double deadline = clock_seconds() + MOST_BENCHMARK_SECONDS;
        int runs = 0;
        do
            TRY(run_on(errand, (Choice){kind, true}));
        while (++runs < MOST_BENCHMARK_RUNS && !costs_settled(errand->chain, kind) &&
               clock_seconds() < deadline);
    }
    return STATUS_OK;
}

/* Two JPEG decoders differ by more than rounding, so which one reads a file depends on the file alone. A
 * large one is the device's, and its chain stays there. */
static Status settle_decoders(const Errand *errand, bool *on_host) {
    const int count = 1 + errand->chain->with_second;
    *on_host = true;
    for (const Picture *picture = errand->pictures; picture < errand->pictures + count; picture++)
        *on_host &= picture->image.data ||
                    (!picture->prepared && image_pixels(picture->image) < LEAST_DEVICE_JPEG_PIXELS);
    for (Picture *picture = errand->pictures; *on_host && picture < errand->pictures + count; picture++)
        if (!picture->image.data)
            TRY(work_decode_on_host(errand->request, picture->jpeg, PIXELS_NATIVE, picture));
    return STATUS_OK;
}

static bool is_exact(const Chain *chain) {
    bool exact = true;
    for (int i = 0; i < chain->count; i++)
        exact &= !chain->steps[i].op->inexact;
    return exact;
}

/* The table knows what an idle back end takes. A job that would have to queue for the CPU is better on CUDA.
 */
static Choice choose(const Chain *chain) {
    static _Atomic int cores;
    if (cores == 0)
        cores = cpu_count();
    const Choice choice = costs_choose(chain, cores);
    const bool crowded = choice.device == DEVICE_CPU &&
                         queue_depth(queue_device(DEVICE_CPU)) > queue_depth(queue_device(DEVICE_CUDA));
    return crowded ? (Choice){DEVICE_CUDA} : choice;
}

Status switch_run(Request *request, const Chain *chain, Picture *pictures, void *result) {
    const Errand errand = {request, chain, pictures, result};
    const bool forced = query_given(request, "device");
    const bool benchmarking = g_str_equal(query_text(request, "mode"), "benchmark");
    if (forced && benchmarking)
        return REFUSE(request, STATUS_INVALID, "bad_parameter",
                      "mode=benchmark times every back end, so it does not take device.");
    bool is_free = false;
    if (!forced && chain->count > 0)
        TRY(settle_decoders(&errand, &is_free));
    if (is_free && benchmarking)
        return benchmark(&errand);
    if (is_free && queue_device(DEVICE_CUDA) && is_exact(chain))
        return run_on(&errand, choose(chain));
    return run_on(&errand, (Choice){request->device->kind});
}
