/* Chains of operators, parsed, planned and run. The first four bytes choose the image's size and format. The
 * rest is the chain's text, in which a byte above 127 stands for an operator's example. */
#include "models/ops/chain.h"
#include "tests/fuzz/harness.h"

enum { HEADER = 4, MOST_PIXELS = 20000 };

static GpuStream *stream;

int LLVMFuzzerInitialize(int *argc, char ***argv) { // NOLINT(readability-non-const-parameter)
    stream = gpu_stream_open(gpu_device_open(DEVICE_CPU, &(Problem){0}),
                             (GpuStreamOptions){.exact_scratch = true});
    return 0;
}

static GString *spell_out(const uint8_t *data, size_t size) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < size; i++) {
        const Operator *op = data[i] > 127 ? operator_at(data[i] % 64) : NULL;
        if (op)
            g_string_append_printf(text, "%s%s", text->len ? "," : "", data[i] & 64 ? op->name : op->example);
        else
            g_string_append_c(text, (char)data[i]);
    }
    return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Chain chain;
    Problem problem;
    if (size < HEADER)
        return 0;
    Image image = {NULL, 1 + data[0], 1 + data[1] % 32, 1 + data[2] % 5, (Depth)(data[3] % 3)};
    g_autoptr(GString) text = spell_out(data + HEADER, size - HEADER);
    if (chain_parse(text->str, &chain, &problem) != STATUS_OK ||
        chain_plan(&chain, (ChainInput){image, image, false, MOST_PIXELS}, &problem) != STATUS_OK ||
        chain.seconds > 1e-3)
        return 0;
    uint8_t *pixels = gpu_scratch(stream, image_bytes(image));
    for (size_t i = 0; i < image_bytes(image); i++)
        pixels[i] = (uint8_t)(data[i % size] * (1 + i / size));
    chain_run(stream, &chain, pixels, pixels, gpu_scratch(stream, image_bytes(chain.target)));
    const Status status = gpu_wait(stream);
    g_assert(status == STATUS_OK);
    gpu_reset(stream);
    return 0;
}
