/* The face detector's ONNX file. */
#include "models/faces/yunet.h"
#include "tests/fuzz/harness.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static YunetWeights weights;
    yunet_read(data, size, &weights, &(Problem){0});
    return 0;
}
