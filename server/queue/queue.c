#include "server/queue/queue.h"

#include "gpu/cpu/threads.h"
#include "server/base/config.h"
#include "server/base/feature.h"
#include "server/base/limits.h"
#include "server/base/log.h"
#include "server/queue/lane.h"
#include "server/queue/warm_up.h"

enum { SHORT_LANE, LONG_LANE, LANES };
enum { RESERVED_SHARE = 128 /* of the host's memory */, MOST_RESERVED_MB = 1024 };
enum { RECYCLED_SHARE = 4 /* of --max-queued-mb */ };

/* Costs are a job's rough seconds on one CPU core. */
typedef struct {
    int workers[LANES]; /* 0 for one a core */
    double long_cost, most_batch_cost;
} Tuning;

/* Several CUDA streams let the decoding, copies and kernels of successive batches overlap. */
static const Tuning TUNINGS[DEVICE_KINDS] = {
    [DEVICE_CPU] = {.long_cost = 0.02, .most_batch_cost = 0.002},
    [DEVICE_CUDA] = {.workers = {4, 2}, .long_cost = 0.3, .most_batch_cost = 0.8},
};

typedef struct {
    GpuDevice *device;
    Lane lanes[LANES];
} Engine;

static Engine engines[DEVICE_KINDS];

static void make_room(GpuDevice *device) {
    for (int lane = 0; lane < LANES; lane++)
        lane_trim(&engines[device->kind].lanes[lane], true);
    for (const Feature *feature = feature_list(); feature; feature = feature->next)
        if (feature->shed)
            feature->shed(device);
}

static void limit_memory(GpuDevice *device) {
    if (config.device_memory_mb)
        device->most_bytes = MIN(device->most_bytes, (size_t)config.device_memory_mb * MEGABYTE);
    else if (device->kind == DEVICE_CPU)
        device->most_bytes = config_host_memory() / 2;
    host_pool_limit(device->host_pool, (size_t)config.max_queued_mb * MEGABYTE / RECYCLED_SHARE);
}

static Status start_engine(DeviceKind kind, Problem *problem) {
    GpuDevice *device = gpu_device_open(kind, problem);
    if (!device)
        return problem->status;
    limit_memory(device);
    const Tuning *tuning = &TUNINGS[kind];
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    for (int i = 0; i < LANES; i++) {
        Lane *lane = &engines[kind].lanes[i];
        lane->most_batch_cost = tuning->most_batch_cost;
        lane->make_room = make_room;
        for (int left = tuning->workers[i] ? tuning->workers[i] : cpu_count(); left > 0; left--) {
            GpuStream *stream = gpu_stream_open(device, (GpuStreamOptions){.background = i == LONG_LANE});
            if (!stream)
                return FAIL(problem, STATUS_NO_MEMORY, "out_of_memory", "The %s device has no memory free.",
                            device->backend->name);
            lane_add_worker(lane, stream);
            if (kind == DEVICE_CUDA)
                g_ptr_array_add(streams, stream);
        }
    }
    pool_setup(device->host_pool, (size_t)config.max_queued_mb * MEGABYTE);
    TRY(warm_up_streams((GpuStream **)streams->pdata, (int)streams->len, problem));
    engines[kind].device = device;
    return STATUS_OK;
}

Status queue_start(const char *choice, Problem *problem) {
    TRY(start_engine(DEVICE_CPU, problem));
    Problem reason = {.detail = "--device cpu"};
    if (g_str_equal(choice, "cuda"))
        TRY(start_engine(DEVICE_CUDA, problem));
    else if (g_str_equal(choice, "auto"))
        start_engine(DEVICE_CUDA, &reason);
    if (engines[DEVICE_CUDA].device)
        log_message(LOG_INFO, "device", "Using CUDA on %s.", engines[DEVICE_CUDA].device->description.name);
    else
        log_message(LOG_INFO, "device", "Using %d CPU cores (%s).", cpu_count(), reason.detail);
    return STATUS_OK;
}

void queue_stop(void) {
    for (int i = 0; i < DEVICE_KINDS * LANES; i++)
        lane_close(&engines[i / LANES].lanes[i % LANES]);
}

GpuDevice *queue_device(DeviceKind kind) {
    return engines[kind].device;
}

GpuDevice *queue_default_device(void) {
    return engines[engines[DEVICE_CUDA].device ? DEVICE_CUDA : DEVICE_CPU].device;
}

Status queue_run(GpuDevice *device, Job *job, const Picture *pictures, int client_socket) {
    const int lane = job->cost > TUNINGS[device->kind].long_cost ? LONG_LANE : SHORT_LANE;
    lane_run(&engines[device->kind].lanes[lane], job, pictures, client_socket);
    return job->problem.status;
}

size_t queue_depth(const GpuDevice *device) {
    Lane *lanes = engines[device->kind].lanes;
    return lane_depth(&lanes[SHORT_LANE]) + lane_depth(&lanes[LONG_LANE]);
}

void queue_trim(void) {
    for (int i = 0; i < DEVICE_KINDS * LANES; i++)
        lane_trim(&engines[i / LANES].lanes[i % LANES], false);
    for (int kind = 0; kind < DEVICE_KINDS; kind++)
        if (engines[kind].device)
            host_pool_trim(engines[kind].device->host_pool);
}

void queue_reserve(void) {
    if (engines[DEVICE_CUDA].device)
        host_pool_reserve(engines[DEVICE_CUDA].device->host_pool,
                          MIN(config_host_memory() / RESERVED_SHARE, (size_t)MOST_RESERVED_MB * MEGABYTE));
}
