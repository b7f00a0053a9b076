/* Runs every kernel case on both back ends:  test-kernels [NAME_PATTERN [ROUNDS]] */
#include "tests/check.h"
#include "tests/kernels/trial_state.h"

enum { BATCH = 3 };

static KernelCase *cases;
static GpuStream *streams[DEVICE_KINDS];
static int rounds = 4;
static GHashTable *kernels_seen;

void trial_register(KernelCase *test) {
    test->next = cases;
    cases = test;
}

static void finish(GpuStream *stream) {
    const Status status = gpu_wait(stream);
    const Problem problem = *gpu_problem(stream);
    gpu_reset(stream);
    if (status != STATUS_OK)
        fail_msg("%s", problem.detail);
}

static Trial run_alone(const KernelCase *test, DeviceKind device, int seed, int poison) {
    Trial trial = trial_begin(streams[device], seed, poison);
    test->run(&trial);
    trial_collect(&trial);
    finish(streams[device]);
    return trial;
}

static void run_batch(const KernelCase *test, DeviceKind device, int first_seed, Trial trials[BATCH]) {
    if (test->waits) {
        for (int i = 0; i < BATCH; i++)
            trials[i] = run_alone(test, device, first_seed + i, 0xc3);
        return;
    }
    GPU_EACH(streams[device], i, BATCH) {
        trials[i] = trial_begin(streams[device], first_seed + i, 0xc3);
        test->run(&trials[i]);
        trial_collect(&trials[i]);
    }
    finish(streams[device]);
}

/* The largest difference as a share of the largest value. A NaN matches only a NaN. */
static double float_difference(const float *expected, const float *actual, size_t count) {
    double largest = 1e-30, difference = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(expected[i]) && isfinite(actual[i])) {
            largest = fmax(largest, fabsf(expected[i]));
            difference = fmax(difference, fabsf(expected[i] - actual[i]));
        } else if (expected[i] != actual[i] && !(isnan(expected[i]) && isnan(actual[i]))) {
            return INFINITY;
        }
    }
    return difference / largest;
}

static void compare(const Trial *expected, const Trial *actual, double tolerance, int seed) {
    g_assert(expected->outputs && actual->outputs);
    assert_true(expected->outputs->len > 0);
    assert_int_equal(expected->outputs->len, actual->outputs->len);
    for (guint i = 0; i < expected->outputs->len; i++) {
        const TrialOutput *a = &g_array_index(expected->outputs, TrialOutput, i);
        const TrialOutput *b = &g_array_index(actual->outputs, TrialOutput, i);
        assert_int_equal(a->bytes, b->bytes);
        const double difference =
            a->floats ? float_difference(a->host, b->host, a->bytes / sizeof(float)) : 0;
        if (difference > tolerance || (!a->floats && memcmp(a->host, b->host, a->bytes) != 0))
            fail_msg("seed %d: output %u (%zu bytes) differs by %g", seed, i, a->bytes, difference);
    }
}

/* The reference is the CPU, one trial at a time, with other poison: an unwritten byte shows as a difference.
 */
static void check_on(const KernelCase *test, DeviceKind device) {
    for (int first_seed = 0; first_seed < rounds * BATCH; first_seed += BATCH) {
        Trial batch[BATCH] = {0};
        run_batch(test, device, first_seed, batch);
        for (int i = 0; i < BATCH; i++) {
            Trial reference = run_alone(test, DEVICE_CPU, first_seed + i, 0x5a);
            compare(&reference, &batch[i], device == DEVICE_CPU ? 0 : test->tolerance, first_seed + i);
            trial_end(&reference);
            trial_end(&batch[i]);
        }
    }
}

static void check_cpu(void **state) {
    check_on(*state, DEVICE_CPU);
}

static void check_cuda(void **state) {
    if (!streams[DEVICE_CUDA])
        skip();
    check_on(*state, DEVICE_CUDA);
}

static void every_kernel_has_a_case(void **state) {
    int missing = 0;
    for (const GpuKernel *kernel = gpu_kernels(); kernel; kernel = kernel->next) {
        if (!g_hash_table_contains(kernels_seen, kernel)) {
            print_error("no case runs %s\n", kernel->name);
            missing++;
        }
    }
    assert_int_equal(missing, 0);
}

static void noting_launch(BackendStream *stream, const GpuLaunch *launches, int count) {
    for (int i = 0; i < count; i++)
        g_hash_table_add(kernels_seen, (void *)launches[i].kernel);
    gpu_cpu_backend.launch(stream, launches, count);
}

static void open_streams(void) {
    static GpuBackend noting;
    noting = gpu_cpu_backend;
    noting.launch = noting_launch;
    kernels_seen = g_hash_table_new(NULL, NULL);
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
        Problem problem;
        GpuDevice *device = gpu_device_open(kind, &problem);
        if (device && kind == DEVICE_CPU)
            device->backend = &noting;
        if (device)
            streams[kind] = gpu_stream_open(device, (GpuStreamOptions){.exact_scratch = true});
        else
            print_message("CUDA tests are skipped: %s\n", problem.detail);
    }
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (argc > 2)
        rounds = (int)strtol(argv[2], NULL, 10);
    open_streams();
    GArray *tests = g_array_new(false, false, sizeof(struct CMUnitTest));
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (KernelCase *test = cases; test; test = test->next) {
        for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++) {
            char *name = g_strdup_printf("%s/%s", test->name, kind == DEVICE_CPU ? "cpu" : "cuda");
            const struct CMUnitTest entry = {name, kind == DEVICE_CPU ? check_cpu : check_cuda, NULL, NULL,
                                             test};
            g_array_append_val(tests, entry);
            g_ptr_array_add(names, name);
        }
    }
    const struct CMUnitTest coverage = cmocka_unit_test(every_kernel_has_a_case);
    g_array_append_val(tests, coverage);
    const int failed =
        _cmocka_run_group_tests("kernels", (struct CMUnitTest *)tests->data, tests->len, NULL, NULL);
    g_array_unref(tests);
    g_ptr_array_unref(names);
    for (DeviceKind kind = 0; kind < DEVICE_KINDS; kind++)
        gpu_stream_close(streams[kind]);
    return failed != 0;
}
