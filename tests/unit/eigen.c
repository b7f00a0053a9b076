/* The CPU's eigenvalue solver. */
#include <glib.h>

#include "gpu/stream.h"
#include "tests/check.h"

/* The least size at which the workspace that LAPACK reports, as a float, is less than it needs. */
enum { SIZE = 2895 };

static void a_large_matrix_is_solved(void **state) {
    GpuStream *stream = gpu_stream_open(gpu_device_open(DEVICE_CPU, &(Problem){0}), (GpuStreamOptions){0});
    g_autofree float *matrix = g_new0(float, (size_t)SIZE *SIZE), *values = g_new(float, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        matrix[i * SIZE + i] = (float)(SIZE - i);
    gpu_eigen(stream, (GpuEigen){SIZE, matrix, values});
    assert_int_equal(gpu_wait(stream), STATUS_OK);
    for (int i = 0; i < SIZE; i++)
        assert_float_equal(values[i], i + 1, 1e-2);
    gpu_stream_close(stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_large_matrix_is_solved)};
    return cmocka_run_group_tests_name("eigen", tests, NULL, NULL) != 0;
}
