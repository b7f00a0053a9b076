/* Flow's encodings and summary, on fields that are made by hand. */
#include <glib.h>

#include "gpu/kernels/flow/output.h"
#include "models/flow/pyramid.h"
#include "models/flow/summary.h"
#include "server/base/limits.h"
#include "server/flow/field_text.h"
#include "tests/check.h"

static GpuStream *stream;

static void encode(const GpuKernel *kernel, Motion motion, float full_scale, void *target) {
    gpu_run(stream, kernel, &(FlowSample){{1, 1}, 1, {1, 1, &motion.u, &motion.v}, target, &full_scale});
    assert_int_equal(gpu_wait(stream), STATUS_OK);
}

static void kitti_is_offset_and_clamped(void **state) {
    static const struct {
        Motion motion;
        uint16_t coded[3];
    } cases[] = {{{1.5F, -2}, {32864, 32640, 1}}, {{600, 0}, {65535, 32768, 1}}, {{0, -600}, {32768, 0, 1}}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        uint16_t coded[3];
        encode(&flow_as_kitti_kernel, cases[i].motion, 0, coded);
        assert_memory_equal(coded, cases[i].coded, sizeof coded);
    }
}

static void colours_are_middleburys(void **state) {
    static const struct {
        Motion motion;
        uint8_t rgb[3];
    } cases[] = {{{0, 0}, {255, 255, 255}}, {{4, 0}, {255, 0, 0}},   {{0, 4}, {255, 229, 0}},
                 {{-4, 0}, {0, 209, 255}},  {{0, -4}, {88, 0, 255}}, {{2, 0}, {255, 127, 127}},
                 {{9, 0}, {191, 0, 0}}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        uint8_t rgb[3];
        encode(&flow_as_colours_kernel, cases[i].motion, 4, rgb);
        assert_memory_equal(rgb, cases[i].rgb, sizeof rgb);
    }
}

static void halves_round_to_even_and_saturate(void **state) {
    assert_int_equal(half_of(-2), 0xc000);
    assert_int_equal(half_of(2049), 0x6800);
    assert_int_equal(half_of(2051), 0x6802);
    assert_int_equal(half_of(0x1p-24F), 1);
    assert_int_equal(half_of(0x1p-26F), 0);
    assert_int_equal(half_of(1e9F), 0x7bff);
}

static void assert_text(const float *pairs, size_t count, const char *expected) {
    Problem problem;
    Pool pool = {&problem};
    cJSON *fields = cJSON_Parse("{\"step\":1}");
    Bytes text;
    assert_int_equal(flow_field_text(&pool, fields, pairs, count, &text), STATUS_OK);
    assert_int_equal(text.size, strlen(expected));
    assert_memory_equal(text.data, expected, text.size);
    cJSON_Delete(fields);
    pool_clear(&pool);
}

static void text_on_both_sides_of_the_table(void **state) {
    const float pairs[] = {0, -0.004F, 1.5F, -0.07F, 99.99F, -99.99F, 99.996F, -100.01F, 1e30F, -32768.25F};
    assert_text(pairs, LENGTH_OF(pairs) / 2,
                "{\"step\":1,\"u\":[0,1.5,99.99,100,65536],\"v\":[0,-0.07,-99.99,-100.01,-32768.25]}");
}

static void longest_text_fits(void **state) {
    enum { COUNT = 1025 };
    float pairs[2 * COUNT];
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < COUNT; i++) {
        pairs[2 * i] = pairs[2 * i + 1] = -65535.25F;
        g_string_append(list, i ? ",-65535.25" : "-65535.25");
    }
    g_autofree char *expected = g_strdup_printf("{\"step\":1,\"u\":[%s],\"v\":[%s]}", list->str, list->str);
    assert_text(pairs, COUNT, expected);
}

/* 100 squares of 2 x 2 cells and, last, a larger one move against a panning camera. */
static void summary_keeps_the_largest_movers(void **state) {
    enum { ACROSS = 64, SIDE = 8 };
    static FlowCell cells[ACROSS * ACROSS];
    for (int i = 0; i < LENGTH_OF(cells); i++) {
        const int x = i % ACROSS, y = i / ACROSS;
        const bool moves = (x < 50 && y < 50 && x % 5 < 2 && y % 5 < 2) || (x >= 56 && y >= 56);
        cells[i].mean = (Motion){moves ? 9 : 3, -1};
        cells[i].firmness = (Firmness){.xx = 1, .yy = 1};
    }
    FlowSummary summary;
    flow_summarise((CellField){cells, SIDE, ACROSS * SIDE, ACROSS * SIDE}, 1, &summary);
    assert_float_equal(summary.camera_shift.u, 3, 1e-4);
    assert_float_equal(summary.camera_shift.v, -1, 1e-4);
    assert_int_equal(summary.mover_count, MOST_MOVERS);
    assert_memory_equal(&summary.movers[0].box, (&(Rect){448, 448, 64, 64}), sizeof(Rect));
    assert_float_equal(summary.movers[0].motion.u, 6, 1e-4);
    assert_int_equal(summary.movers[MOST_MOVERS - 1].area, 4 * SIDE * SIDE);
}

/* A session has memory for two pyramids, which are largest when solved at full size. */
static void a_1080p_session_is_under_64_mb(void **state) {
    assert_in_range(2 * pyramid_bytes(1920, 1080, 0), 1, 64 * 1000 * 1000);
}

int main(void) {
    Problem problem;
    GpuDevice *device = gpu_device_open(DEVICE_CPU, &problem);
    stream = gpu_stream_open(device, (GpuStreamOptions){0});
    json_init();
    pool_setup(device->host_pool, MEGABYTE);
    const struct CMUnitTest tests[] = {cmocka_unit_test(kitti_is_offset_and_clamped),
                                       cmocka_unit_test(colours_are_middleburys),
                                       cmocka_unit_test(halves_round_to_even_and_saturate),
                                       cmocka_unit_test(text_on_both_sides_of_the_table),
                                       cmocka_unit_test(longest_text_fits),
                                       cmocka_unit_test(summary_keeps_the_largest_movers),
                                       cmocka_unit_test(a_1080p_session_is_under_64_mb)};
    const int failed = cmocka_run_group_tests_name("flow", tests, NULL, NULL);
    gpu_stream_close(stream);
    return failed != 0;
}
