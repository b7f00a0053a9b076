/* The maps of a batch lie end to end, one pixel a row of a matrix, so a pointwise layer is one matrix product
 * for all images, whatever their sizes. */
#include "models/faces/yunet.h"

#include <string.h>

#include "gpu/kernels/faces/boxes.h"
#include "models/faces/onnx.h"

/* Channels into unit i, and out of unit i - 1. The last three units of the body are the neck. */
static const int CHANNELS[YUNET_BODY_UNITS + 1] = {16, 16, 16, 32, 32, 64, 64, 64,
                                                   64, 64, 64, 64, 64, 64, 64};

/* ---- Weights ---- */

static Status read_stem(OnnxReader *reader, StemWeights *stem, Problem *problem) {
    float taps[STEM_CHANNELS][3][LAYER_TAPS];
    TRY(onnx_next_convolution(reader, (ConvolutionShape){STEM_CHANNELS, 3, 3}, **taps, stem->bias, problem));
    for (int output = 0; output < STEM_CHANNELS; output++)
        for (int tap = 0; tap < LAYER_TAPS; tap++)
            for (int colour = 0; colour < 3; colour++)
                stem->taps[tap][colour][output] = taps[output][2 - colour][tap]; /* it was trained on BGR */
    return STATUS_OK;
}

/* Reads `count` of a unit's `outputs` channels, from `first` on. */
static Status read_unit(OnnxReader *reader, YunetUnit *unit, int inputs, int outputs, int first, int count,
                        Problem *problem) {
    float mix[LAYER_PERIOD * LAYER_PERIOD], mix_bias[LAYER_PERIOD];
    float taps[LAYER_PERIOD * LAYER_TAPS], bias[LAYER_PERIOD];
    TRY(onnx_next_convolution(reader, (ConvolutionShape){count, inputs, 1}, mix, mix_bias, problem));
    TRY(onnx_next_convolution(reader, (ConvolutionShape){count, 1, 3}, taps, bias, problem));
    DepthwiseWeights *depthwise = &unit->depthwise;
    for (int i = 0; i < count; i++) {
        for (int input = 0; input < inputs; input++)
            unit->pointwise[input * outputs + first + i] = mix[i * inputs + input];
        for (int lane = first + i; lane < LAYER_PERIOD; lane += outputs) {
            depthwise->source_bias[lane] = mix_bias[i];
            depthwise->bias[lane] = bias[i];
            for (int tap = 0; tap < LAYER_TAPS; tap++) {
                depthwise->taps[tap][lane] = taps[i * LAYER_TAPS + tap];
                depthwise->bias[lane] += taps[i * LAYER_TAPS + tap] * mix_bias[i];
            }
        }
    }
    return STATUS_OK;
}

/* The file has a unit for each of a head's four outputs. Side by side, they make one. */
static Status read_layers(OnnxReader *reader, YunetWeights *weights, Problem *problem) {
    static const int parts[] = {HEAD_CLASS, HEAD_BOX, HEAD_OBJECT, HEAD_LANDMARKS, HEAD_CHANNELS};
    TRY(read_stem(reader, &weights->stem, problem));
    for (int i = 0; i < YUNET_BODY_UNITS; i++)
        TRY(read_unit(reader, &weights->units[i], CHANNELS[i], CHANNELS[i + 1], 0, CHANNELS[i + 1], problem));
    for (int part = 0; part + 1 < LENGTH_OF(parts); part++)
        for (int head = 0; head < YUNET_HEADS; head++)
            TRY(read_unit(reader, &weights->units[YUNET_BODY_UNITS + head], CHANNELS[YUNET_BODY_UNITS],
                          HEAD_CHANNELS, parts[part], parts[part + 1] - parts[part], problem));
    return STATUS_OK;
}

Status yunet_read(const void *onnx, size_t size, YunetWeights *weights, Problem *problem) {
    OnnxReader *reader = onnx_open(onnx, size);
    if (!reader)
        return FAIL(problem, STATUS_INVALID, "bad_weights", "it is not an ONNX file");
    memset(weights, 0, sizeof *weights);
    const Status status = read_layers(reader, weights, problem);
    onnx_close(reader);
    return status;
}

/* ---- Layers ---- */

enum { LEVELS = 5, MOST_CELLS_IN_A_PASS = 8192 /* about 8 megapixels, and 500 MB of maps */ };

typedef struct {
    GpuStream *stream;
    const YunetWeights *weights;
    const Image *images;
    int count;
    size_t cells; /* of the coarsest stride, in all images */
    /* Memory that one pass after another uses. */
    float *mixed;          /* the result of the latest pointwise layer */
    float *levels[LEVELS]; /* the maps at strides 2, 4, 8, 16 and 32 */
} Pass;

/* One layer's maps for all images. */
typedef struct {
    float *data;
    int stride, channels;
} Maps;

static size_t pixels_at(const Pass *pass, int stride) {
    const size_t side = (size_t)(YUNET_COARSEST_STRIDE / stride);
    return pass->cells * side * side;
}

static Maps new_maps(const Pass *pass, int stride, int channels) {
    return (Maps){GPU_SCRATCH(pass->stream, float, pixels_at(pass, stride) * (size_t)channels), stride,
                  channels};
}

/* Returns image i's map, which comes first in `rest`, and moves `rest` past it. */
static Image take_map(const Pass *pass, Maps *rest, int i) {
    const int side = YUNET_COARSEST_STRIDE / rest->stride;
    const Image map = {rest->data, divide_up(pass->images[i].width, YUNET_COARSEST_STRIDE) * side,
                       divide_up(pass->images[i].height, YUNET_COARSEST_STRIDE) * side, rest->channels,
                       DEPTH_F32};
    rest->data = rest->data ? rest->data + image_pixels(map) * (size_t)map.channels : NULL;
    return map;
}

static Grid spans_of(Image map) {
    return (Grid){divide_up(map.width * map.channels, LAYER_SPAN), map.height};
}

static Maps run_stem(const Pass *pass) {
    const Maps maps = {pass->levels[0], 2, STEM_CHANNELS};
    Maps rest = maps;
    GPU_EACH(pass->stream, i, pass->count) {
        const Image map = take_map(pass, &rest, i);
        GPU_RUN(pass->stream, stem_layer, {divide_up(map.width, STEM_SPAN), map.height}, pass->images[i],
                &pass->weights->stem, map.width, map.data);
    }
    return maps;
}

/* Writes the unit's result to `target`, which may be the source's memory. */
static Maps run_unit(const Pass *pass, int number, Maps source, float *target) {
    const YunetUnit *unit = &pass->weights->units[number];
    const bool is_head = number >= YUNET_BODY_UNITS;
    const int channels = is_head ? HEAD_CHANNELS : CHANNELS[number + 1];
    gpu_gemm(pass->stream, (GpuGemm){(int)pixels_at(pass, source.stride),
                                     channels,
                                     source.channels,
                                     1,
                                     0,
                                     {source.data, source.channels},
                                     {unit->pointwise, channels},
                                     pass->mixed,
                                     channels});
    const Maps result = {target, source.stride, channels};
    Maps sources = {pass->mixed, source.stride, channels}, targets = result;
    GPU_EACH(pass->stream, i, pass->count) {
        const Image map = take_map(pass, &sources, i);
        GPU_RUN(pass->stream, depthwise_layer, spans_of(map), map.data, &unit->depthwise,
                map.width * channels, channels, is_head ? -INFINITY : 0, take_map(pass, &targets, i).data);
    }
    return result;
}

/* Runs `count` units in place. */
static Maps run_units(const Pass *pass, int *next, int count, Maps maps) {
    for (int i = 0; i < count; i++)
        maps = run_unit(pass, (*next)++, maps, maps.data);
    return maps;
}

static void run_scaling(const Pass *pass, const GpuKernel *kernel, Maps sources, Maps targets) {
    GPU_EACH(pass->stream, i, pass->count) {
        const Image map = take_map(pass, &targets, i);
        gpu_run(pass->stream, kernel,
                &(ScaleLayer){spans_of(map), take_map(pass, &sources, i).data, map.width, map.channels,
                              map.data});
    }
}

static Maps run_pool(const Pass *pass, Maps source, int level) {
    const Maps pooled = {pass->levels[level], 2 * source.stride, source.channels};
    run_scaling(pass, &pool_layer_kernel, source, pooled);
    return pooled;
}

static void run_pass(const Pass *pass, YunetOutput *outputs) {
    int unit = 0, level = 1;
    Maps maps = run_units(pass, &unit, 1, run_stem(pass)), scales[YUNET_HEADS];
    maps = run_units(pass, &unit, 4, run_pool(pass, maps, level++));
    for (int head = 0; head < YUNET_HEADS; head++)
        maps = scales[head] = run_units(pass, &unit, 2, run_pool(pass, maps, level++));

    for (int head = YUNET_HEADS - 1; head >= 0; head--) {
        if (head + 1 < YUNET_HEADS)
            run_scaling(pass, &merge_layer_kernel, scales[head + 1], scales[head]);
        maps = run_units(pass, &unit, 1, scales[head]);
        maps = run_unit(pass, YUNET_BODY_UNITS + head, maps, new_maps(pass, maps.stride, HEAD_CHANNELS).data);
        for (int i = 0; i < pass->count; i++)
            outputs[i].heads[head] = take_map(pass, &maps, i);
    }
}

/* Gives the pass its next images, and returns whether there were any. A GPU wants many in each launch. On the
 * CPU, one at a time keeps the maps in cache. */
static bool advance(Pass *pass, const Image *end) {
    const size_t most_cells = gpu_stream_device(pass->stream)->backend->is_host ? 0 : MOST_CELLS_IN_A_PASS;
    pass->images += pass->count;
    pass->cells = 0;
    for (pass->count = 0; pass->images + pass->count < end; pass->count++) {
        const Image image = pass->images[pass->count];
        const size_t cells = (size_t)divide_up(image.width, YUNET_COARSEST_STRIDE) *
                             (size_t)divide_up(image.height, YUNET_COARSEST_STRIDE);
        if (pass->count > 0 && pass->cells + cells > most_cells)
            break;
        pass->cells += cells;
    }
    return pass->count > 0;
}

void yunet_run(GpuStream *stream, const YunetWeights *weights, const Image *images, int count,
               YunetOutput *outputs) {
    Pass pass = {stream, weights, images};
    for (Pass trial = pass; advance(&trial, images + count);)
        pass.cells = trial.cells > pass.cells ? trial.cells : pass.cells;
    /* No later layer is larger than the stem. The margins are for the depthwise layers. */
    float *mixed = GPU_SCRATCH(stream, float, pixels_at(&pass, 2) * STEM_CHANNELS + (size_t)2 * LAYER_PERIOD);
    pass.mixed = mixed ? mixed + LAYER_PERIOD : NULL;
    for (int level = 0; level < LEVELS; level++)
        pass.levels[level] = new_maps(&pass, 2 << level, level ? LAYER_PERIOD : STEM_CHANNELS).data;
    while (advance(&pass, images + count))
        run_pass(&pass, outputs + (pass.images - images));
}
