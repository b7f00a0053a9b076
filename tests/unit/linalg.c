/* The CPU's products and eigenvalue solver. */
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

/* Small whole numbers, whose sums are exact in any order. */
static float *random_matrix(GRand *random, int count) {
    float *matrix = g_new(float, count);
    for (int i = 0; i < count; i++)
        matrix[i] = (float)g_rand_int_range(random, -9, 10);
    return matrix;
}

static void check_product(GpuStream *stream, GRand *random, int rows, float beta) {
    const int columns = g_rand_int_range(random, 1, 300), inner = g_rand_int_range(random, 1000, 1200);
    const int stride = inner + 3, c_stride = columns + 1;
    g_autofree float *a = random_matrix(random, rows * stride), *b = random_matrix(random, columns * stride),
                     *before = random_matrix(random, rows * c_stride),
                     *c = g_memdup2(before, sizeof *c * (size_t)(rows * c_stride));
    gpu_gemm(stream, (GpuGemm){rows, columns, inner, 2, beta, {a, stride}, {b, stride, true}, c, c_stride});
    assert_int_equal(gpu_wait(stream), STATUS_OK);
    for (int i = 0; i < rows * c_stride; i++) {
        const int row = i / c_stride, column = i % c_stride;
        float expected = column < columns ? beta * before[i] : before[i];
        for (int k = 0; column < columns && k < inner; k++)
            expected += 2 * a[row * stride + k] * b[column * stride + k];
        assert_true(c[i] == expected);
    }
}

static void few_rows_times_a_basis_are_exact(void **state) {
    GpuStream *stream = gpu_stream_open(gpu_device_open(DEVICE_CPU, &(Problem){0}), (GpuStreamOptions){0});
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 32; i++)
        check_product(stream, random, 1 + i / 2, (float)(i % 2 * 3));
    gpu_stream_close(stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_large_matrix_is_solved),
                                       cmocka_unit_test(few_rows_times_a_basis_are_exact)};
    return cmocka_run_group_tests_name("linalg", tests, NULL, NULL) != 0;
}
