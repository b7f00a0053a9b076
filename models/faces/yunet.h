/* YuNet (Wu, Peng and Yu), the 2023 release: a small network that finds faces at three scales. */
#pragma once

#include "gpu/kernels/faces/layers.h"
#include "gpu/stream.h"

/* Where the weights are published. deploy/fetch-weights reads these lines. */
#define YUNET_REPOSITORY "opencv/face_detection_yunet"
#define YUNET_FILE "face_detection_yunet_2023mar.onnx"
#define YUNET_SHA256 "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"

enum {
    YUNET_HEADS = 3,
    YUNET_FINEST_STRIDE = 8,
    YUNET_COARSEST_STRIDE = 32,
    YUNET_BODY_UNITS = 14,
    YUNET_UNITS = YUNET_BODY_UNITS + YUNET_HEADS,
};

/* A pointwise convolution, then a depthwise one. */
typedef struct {
    float pointwise[LAYER_PERIOD * LAYER_PERIOD]; /* by input, then output */
    DepthwiseWeights depthwise;
} YunetUnit;

/* Plain numbers, so that a copy in device memory is ready to use. */
typedef struct {
    StemWeights stem;
    YunetUnit units[YUNET_UNITS];
} YunetWeights;

/* The network's view of one image: for each head, from the finest, a map of HEAD_CHANNELS channels. */
typedef struct {
    Image heads[YUNET_HEADS];
} YunetOutput;

Status yunet_read(const void *onnx, size_t size, YunetWeights *weights, Problem *problem);

/* Runs 8-bit RGB images of any sizes through the network. The weights are in device memory, the maps in
 * scratch. */
void yunet_run(GpuStream *stream, const YunetWeights *weights, const Image *images, int count,
               YunetOutput *outputs);
