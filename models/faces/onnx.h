/* Reads the convolutions of an ONNX file, in the order in which they run. */
#pragma once

#include <stddef.h>

#include "gpu/status.h"

typedef struct OnnxReader OnnxReader;

typedef struct {
    int outputs;
    int inputs; /* of each output: 1 for a depthwise convolution */
    int side;
} ConvolutionShape;

/* Returns NULL if the bytes are not an ONNX file. */
OnnxReader *onnx_open(const void *bytes, size_t size);
void onnx_close(OnnxReader *reader);

/* Copies the next convolution's weights, by output, input, row and column, and its biases. Fails if it has
 * another shape, or a number that is not finite. */
Status onnx_next_convolution(OnnxReader *reader, ConvolutionShape shape, float *weights, float *biases,
                             Problem *problem);
