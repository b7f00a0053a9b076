/* OpenBLAS and LAPACKE. Their own threads are off: they would spin on cores that other workers need. */
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

#include "gpu/cpu/clones.h"
#include "gpu/cpu/cpu.h"
#include "gpu/cpu/threads.h"

/* A large product is cut into tiles of c. The cut depends on the shape alone, so results repeat exactly. */
enum { TILE = 256 };

enum { MOST_FEW_ROWS = 12, LEAST_LONG_ROW = 1024, DOT_LANES = 16, DOT_ROWS = 2, DOT_COLUMNS = 4 };

void cpu_open_linalg(void) {
    openblas_set_num_threads(1);
}

static enum CBLAS_TRANSPOSE operation(bool transposed) {
    return transposed ? CblasTrans : CblasNoTrans;
}

/* sgemm would copy all of b before using each element once. */
static void multiply_row(const GpuGemm *gemm) {
    const bool flipped = gemm->b.transposed;
    cblas_sgemv(CblasRowMajor, operation(!flipped), flipped ? gemm->columns : gemm->inner,
                flipped ? gemm->inner : gemm->columns, gemm->alpha, gemm->b.data, gemm->b.stride,
                gemm->a.data, gemm->a.transposed ? gemm->a.stride : 1, gemm->beta, gemm->c, 1);
}

/* The dot products for c from (row, column) on. Past its edges, the last row and column are repeated. */
KERNEL_FN void dot_block(const GpuGemm *gemm, int row, int column) {
    const float *a[DOT_ROWS], *b[DOT_COLUMNS];
    for (int i = 0; i < DOT_ROWS; i++)
        a[i] = gemm->a.data + (ptrdiff_t)min_i(row + i, gemm->rows - 1) * gemm->a.stride;
    for (int j = 0; j < DOT_COLUMNS; j++)
        b[j] = gemm->b.data + (ptrdiff_t)min_i(column + j, gemm->columns - 1) * gemm->b.stride;
    float sums[DOT_ROWS][DOT_COLUMNS][DOT_LANES] = {0};
    const int whole = gemm->inner / DOT_LANES * DOT_LANES;
    for (ptrdiff_t k = 0; k < whole; k += DOT_LANES) {
        UNROLL
        for (int n = 0; n < DOT_ROWS * DOT_COLUMNS; n++) {
            const int i = n / DOT_COLUMNS, j = n % DOT_COLUMNS;
            SIMD_LOOP()
            for (int lane = 0; lane < DOT_LANES; lane++)
                sums[i][j][lane] += a[i][k + lane] * b[j][k + lane];
        }
    }
    for (int i = 0; i < min_i(DOT_ROWS, gemm->rows - row); i++) {
        for (int j = 0; j < min_i(DOT_COLUMNS, gemm->columns - column); j++) {
            float sum = 0, *c = gemm->c + (ptrdiff_t)(row + i) * gemm->c_stride + column + j;
            for (int lane = 0; lane < DOT_LANES; lane++)
                sum += sums[i][j][lane];
            for (int k = whole; k < gemm->inner; k++)
                sum += a[i][k] * b[j][k];
            *c = gemm->alpha * sum + (gemm->beta == 0 ? 0 : gemm->beta * *c);
        }
    }
}

/* A few probes against a basis. sgemm's copy of b would cost more than the product, and this reads b once. */
CPU_CLONES static void multiply_few_rows(const GpuGemm *gemm) {
    for (int column = 0; column < gemm->columns; column += DOT_COLUMNS)
        for (int row = 0; row < gemm->rows; row += DOT_ROWS)
            dot_block(gemm, row, column);
}

static void multiply(const GpuGemm *gemm) {
    if (gemm->rows > 1 && gemm->rows <= MOST_FEW_ROWS && gemm->inner >= LEAST_LONG_ROW &&
        !gemm->a.transposed && gemm->b.transposed) {
        multiply_few_rows(gemm);
        return;
    }
    if (gemm->rows > 1 || gemm->inner == 0) {
        cblas_sgemm(CblasRowMajor, operation(gemm->a.transposed), operation(gemm->b.transposed), gemm->rows,
                    gemm->columns, gemm->inner, gemm->alpha, gemm->a.data, gemm->a.stride, gemm->b.data,
                    gemm->b.stride, gemm->beta, gemm->c, gemm->c_stride);
        return;
    }
    /* sgemv may scale c by a beta of 0, which would keep a NaN. */
    for (int i = 0; gemm->beta == 0 && i < gemm->columns; i++)
        gemm->c[i] = 0;
    multiply_row(gemm);
}

static void multiply_tiles(const void *context, int first, int last) {
    const GpuGemm *whole = context;
    const int across = divide_up(whole->columns, TILE);
    for (int i = first; i < last; i++) {
        const int row = i / across * TILE, column = i % across * TILE;
        GpuGemm tile = *whole;
        tile.rows = min_i(TILE, whole->rows - row);
        tile.columns = min_i(TILE, whole->columns - column);
        tile.a.data += (ptrdiff_t)row * (whole->a.transposed ? 1 : whole->a.stride);
        tile.b.data += (ptrdiff_t)column * (whole->b.transposed ? whole->b.stride : 1);
        tile.c += (ptrdiff_t)row * whole->c_stride + column;
        multiply(&tile);
    }
}

void cpu_gemm(BackendStream *stream, const GpuGemm *gemm) {
    cpu_begin_work(stream);
    cpu_parallel(multiply_tiles, gemm, divide_up(gemm->rows, TILE) * divide_up(gemm->columns, TILE));
}

/* LAPACK's eigenvectors are columns in column-major order, which are rows here. The workspace has its
 * documented size: LAPACK would report that as a float, which from 2,895 rows can round it too low. */
static int solve(const GpuEigen *eigen) {
    const int size = eigen->size, floats = 1 + 6 * size + 2 * size * size, integers = 3 + 5 * size;
    float *work = malloc((size_t)floats * sizeof *work);
    int *indices = malloc((size_t)integers * sizeof *indices);
    const int result = work && indices
                           ? LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, 'V', 'L', size, eigen->matrix, size,
                                                 eigen->values, work, floats, indices, integers)
                           : LAPACK_WORK_MEMORY_ERROR;
    free(work);
    free(indices);
    return result;
}

void cpu_eigen(BackendStream *stream, const GpuEigen *eigen) {
    cpu_begin_work(stream);
    const int result = solve(eigen);
    if (result == LAPACK_WORK_MEMORY_ERROR)
        (void)FAIL_NO_MEMORY(&stream->problem);
    else if (result != 0)
        problem_set(&stream->problem, STATUS_NO_ANSWER, "no_convergence",
                    "The eigenvalue solver did not converge on this data.");
}
