/* Replays runs of launches that keep coming back as CUDA graphs, at a quarter of the cost. Arguments live in
 * device memory, so a graph depends only on its kernels, their grids and where their arguments lie. */
#include <stdlib.h>
#include <string.h>

#include "gpu/cuda/module.h"

/* Building a graph costs about as much as ten plain runs, so it waits for a run to show that it recurs. */
enum { SHORTEST_RUN = 4, USES_BEFORE_BUILDING = 3, CACHED_RUNS = 512 };

typedef struct {
    GpuLaunch *launches;
    int count;
    int uses;
    uint64_t last_use;
    cudaGraphExec_t graph;
} Run;

typedef struct GraphCache {
    Run runs[CACHED_RUNS];
    uint64_t clock;
} GraphCache;

_Static_assert(sizeof(GpuLaunch) == 2 * sizeof(void *) + sizeof(int) + sizeof(Grid), "no padding to compare");

static void forget(Run *run) {
    if (run->graph)
        cudaGraphExecDestroy(run->graph);
    free(run->launches);
    *run = (Run){0};
}

/* Finds the run, or puts it in the place of the least recently used. Returns NULL when memory is short. */
static Run *remember(GraphCache *cache, const GpuLaunch *launches, int count) {
    const size_t bytes = (size_t)count * sizeof *launches;
    Run *oldest = cache->runs;
    for (Run *run = cache->runs; run < cache->runs + CACHED_RUNS; run++) {
        if (run->count == count && memcmp(run->launches, launches, bytes) == 0)
            return run;
        if (run->last_use < oldest->last_use)
            oldest = run;
    }
    forget(oldest);
    oldest->launches = malloc(bytes);
    if (!oldest->launches)
        return NULL;
    memcpy(oldest->launches, launches, bytes);
    oldest->count = count;
    return oldest;
}

static void build_graph(BackendStream *stream, Run *run) {
    cudaGraph_t graph = NULL;
    if (!cuda_check(stream, cudaStreamBeginCapture(stream->stream, cudaStreamCaptureModeThreadLocal)))
        return;
    cuda_launch_each(stream, run->launches, run->count);
    const cudaError_t captured = cudaStreamEndCapture(stream->stream, &graph);
    if (stream->problem.status == STATUS_OK && cuda_check(stream, captured))
        cuda_check(stream, cudaGraphInstantiateWithFlags(&run->graph, graph, 0));
    if (graph)
        cudaGraphDestroy(graph);
}

static cudaGraphExec_t graph_for(BackendStream *stream, const GpuLaunch *launches, int count) {
    if (!stream->graphs)
        stream->graphs = calloc(1, sizeof *stream->graphs);
    Run *run = stream->graphs ? remember(stream->graphs, launches, count) : NULL;
    if (!run)
        return NULL;
    run->last_use = ++stream->graphs->clock;
    if (!run->graph && ++run->uses >= USES_BEFORE_BUILDING)
        build_graph(stream, run);
    return run->graph;
}

void cuda_launch(BackendStream *stream, const GpuLaunch *launches, int count) {
    if (stream->problem.status != STATUS_OK)
        return;
    cudaGraphExec_t graph = count >= SHORTEST_RUN ? graph_for(stream, launches, count) : NULL;
    if (graph)
        cuda_check(stream, cudaGraphLaunch(graph, stream->stream));
    else
        cuda_launch_each(stream, launches, count);
}

void cuda_free_graphs(BackendStream *stream) {
    for (int i = 0; stream->graphs && i < CACHED_RUNS; i++)
        forget(&stream->graphs->runs[i]);
    free(stream->graphs);
}
