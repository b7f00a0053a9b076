#include "models/faces/onnx.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#include "models/faces/onnx.pb-c.h"

enum { ONNX_FLOAT = 1, CONVOLUTION_INPUTS = 3 /* the source, the weights and the biases */ };

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "tensors are copied as they are stored");

struct OnnxReader {
    Onnx__Model *model;
    size_t next_node;
    int convolutions;
};

OnnxReader *onnx_open(const void *bytes, size_t size) {
    const OnnxReader reader = {onnx__model__unpack(NULL, size, bytes)};
    if (reader.model && reader.model->graph)
        return g_memdup2(&reader, sizeof reader);
    onnx__model__free_unpacked(reader.model, NULL);
    return NULL;
}

void onnx_close(OnnxReader *reader) {
    onnx__model__free_unpacked(reader->model, NULL);
    g_free(reader);
}

static const Onnx__Tensor *find_tensor(const Onnx__Graph *graph, const char *name) {
    for (size_t i = 0; i < graph->n_initializers; i++)
        if (g_strcmp0(graph->initializers[i]->name, name) == 0)
            return graph->initializers[i];
    return NULL;
}

static bool copy_tensor(const Onnx__Tensor *tensor, const int *dimensions, size_t rank, float *target) {
    if (!tensor || tensor->data_type != ONNX_FLOAT || tensor->n_dimensions != rank)
        return false;
    size_t count = 1;
    for (size_t i = 0; i < rank; i++) {
        if (tensor->dimensions[i] != dimensions[i])
            return false;
        count *= (size_t)dimensions[i];
    }
    if (tensor->raw_data.len != count * sizeof *target)
        return false;
    memcpy(target, tensor->raw_data.data, tensor->raw_data.len);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(target[i]))
            return false;
    return true;
}

static const Onnx__Node *next_convolution(OnnxReader *reader) {
    const Onnx__Graph *graph = reader->model->graph;
    while (reader->next_node < graph->n_nodes) {
        const Onnx__Node *node = graph->nodes[reader->next_node++];
        if (g_strcmp0(node->operation, "Conv") == 0)
            return node;
    }
    return NULL;
}

Status onnx_next_convolution(OnnxReader *reader, ConvolutionShape shape, float *weights, float *biases,
                             Problem *problem) {
    const Onnx__Graph *graph = reader->model->graph;
    const Onnx__Node *node = next_convolution(reader);
    const int dimensions[] = {shape.outputs, shape.inputs, shape.side, shape.side};
    reader->convolutions++;
    if (node && node->n_inputs == CONVOLUTION_INPUTS &&
        copy_tensor(find_tensor(graph, node->inputs[1]), dimensions, LENGTH_OF(dimensions), weights) &&
        copy_tensor(find_tensor(graph, node->inputs[2]), dimensions, 1, biases))
        return STATUS_OK;
    return FAIL(problem, STATUS_INVALID, "bad_weights",
                "convolution %d should have %d x %d x %d x %d finite weights", reader->convolutions,
                shape.outputs, shape.inputs, shape.side, shape.side);
}
