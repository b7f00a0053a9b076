/* OpenBLAS and LAPACKE. Their own threads are off: they would spin on cores that other workers need. */
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

#include "gpu/cpu/cpu.h"
#include "gpu/cpu/threads.h"

/* A large product is cut into tiles of c. The cut depends on the shape alone, so results repeat exactly. */
enum { TILE = 256 };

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

static void multiply(const GpuGemm *gemm) {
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
