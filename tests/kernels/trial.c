#include "tests/kernels/trial_state.h"

#include "gpu/kernels/image/pixel.h"

Trial trial_begin(GpuStream *stream, int seed, int poison) {
    return (Trial){stream, g_rand_new_with_seed((guint32)seed), poison,
                   g_ptr_array_new_with_free_func(g_free), g_array_new(false, false, sizeof(TrialOutput))};
}

void trial_collect(Trial *trial) {
    for (guint i = 0; i < trial->outputs->len; i++) {
        const TrialOutput *output = &g_array_index(trial->outputs, TrialOutput, i);
        if (output->device)
            gpu_download(trial->stream, output->host, output->device, output->bytes);
    }
}

void trial_end(Trial *trial) {
    g_rand_free(trial->random);
    g_ptr_array_unref(trial->host_memory);
    g_array_unref(trial->outputs);
}

GpuStream *trial_stream(const Trial *trial) {
    return trial->stream;
}

int trial_int(Trial *trial, int low, int high) {
    return g_rand_int_range(trial->random, low, high + 1);
}

float trial_float(Trial *trial, float low, float high) {
    return (float)g_rand_double_range(trial->random, low, high);
}

int trial_size(Trial *trial, int low, int high) {
    const int any = trial_int(trial, low, high);
    const int beside_power = (int)(1UL << g_bit_nth_msf((gulong)any | 1, -1)) + trial_int(trial, -1, 1);
    const int choices[] = {low, low + 1, high, beside_power, beside_power, any, any, any};
    return clamp_i(choices[trial_int(trial, 0, LENGTH_OF(choices) - 1)], low, high);
}

void *trial_host(Trial *trial, size_t bytes) {
    void *memory = g_malloc0(MAX(bytes, 1));
    g_ptr_array_add(trial->host_memory, memory);
    return memory;
}

const float *trial_floats(Trial *trial, size_t count, float low, float high) {
    float *values = trial_host(trial, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = trial_float(trial, low, high);
    return gpu_input(trial->stream, values, count * sizeof *values);
}

static Image host_image(Trial *trial, int width, int height, int channels, Depth depth) {
    Image image = {NULL, width, height, channels, depth};
    image.data = trial_host(trial, image_bytes(image));
    return image;
}

static Image on_device(const Trial *trial, Image image) {
    image.data = (void *)gpu_input(trial->stream, image.data, image_bytes(image));
    return image;
}

Image trial_noise(Trial *trial, int width, int height, int channels, Depth depth) {
    static const float tops[] = {[DEPTH_U8] = UINT8_MAX, [DEPTH_U16] = UINT16_MAX, [DEPTH_F32] = 1};
    const Image image = host_image(trial, width, height, channels, depth);
    for (size_t i = 0; i < image_pixels(image) * (size_t)channels; i++)
        sample_store(image.data, depth, i, trial_float(trial, 0, tops[depth]));
    return on_device(trial, image);
}

Image trial_image(Trial *trial, int channels, Depth depth) {
    const int width = trial_size(trial, 1, 150), height = trial_size(trial, 1, 150);
    return trial_noise(trial, width, height, channels, depth);
}

static float lattice_value(int scene, int x, int y) {
    uint32_t mixed = (uint32_t)x * 0x9e3779b1U ^ (uint32_t)y * 0x85ebca77U ^ (uint32_t)scene * 0xc2b2ae3dU;
    mixed = (mixed ^ mixed >> 15) * 0x2c1b3c6dU;
    mixed = (mixed ^ mixed >> 13) * 0x297a2d39U;
    return (float)(mixed >> 8) / (1 << 23) - 1;
}

static float smooth_noise(int scene, float x, float y) {
    const int left = (int)floorf(x), top = (int)floorf(y);
    float corners[4], across = x - (float)left, down = y - (float)top;
    for (int i = 0; i < 4; i++)
        corners[i] = lattice_value(scene, left + i % 2, top + i / 2);
    return plane_bilinear(corners, 2, 2, across * across * (3 - 2 * across), down * down * (3 - 2 * down));
}

Image trial_scene(Trial *trial, int scene, int width, int height, int channels, float x, float y) {
    const Image image = host_image(trial, width, height, channels, DEPTH_U8);
    uint8_t *sample = image.data;
    for (int row = 0; row < height; row++) {
        for (int i = 0; i < width * channels; i++) {
            const int column = i / channels, layer = 16 * scene + 4 * (i % channels);
            float value = 128;
            for (int octave = 0, size = 4; octave < 3; octave++, size *= 3)
                value += 45 * smooth_noise(layer + octave, (x + (float)column) / (float)size,
                                           (y + (float)row) / (float)size);
            *sample++ = round_to_u8(value);
        }
    }
    return on_device(trial, image);
}

void trial_check_device(Trial *trial, const void *device, size_t bytes, bool floats) {
    const TrialOutput output = {device, trial_host(trial, bytes), bytes, floats};
    g_array_append_val(trial->outputs, output);
}

void trial_check_host(Trial *trial, const void *host, size_t bytes, bool floats) {
    const TrialOutput output = {NULL, memcpy(trial_host(trial, bytes), host, bytes), bytes, floats};
    g_array_append_val(trial->outputs, output);
}

void *trial_output(Trial *trial, size_t bytes, bool floats) {
    void *device = gpu_scratch(trial->stream, bytes);
    gpu_upload(trial->stream, device, memset(trial_host(trial, bytes), trial->poison, bytes), bytes);
    trial_check_device(trial, device, bytes, floats);
    return device;
}
