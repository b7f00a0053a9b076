#include "models/register/model.h"

#include <lapacke.h>

enum { MOST_PARAMETERS = AFFINE_TERMS };

/* A model is `fixed` plus any combination of `free`. */
typedef struct {
    Matrix fixed;
    int count;
    Matrix free[MOST_PARAMETERS];
} ModelBasis;

static const ModelBasis BASES[] = {
    [MODEL_TRANSLATION] = {{{[0] = 1, [4] = 1, [8] = 1}}, 2, {{{[2] = 1}}, {{[5] = 1}}}},
    [MODEL_SIMILARITY] = {{{[8] = 1}},
                          4,
                          {{{[2] = 1}}, {{[5] = 1}}, {{[0] = 1, [4] = 1}}, {{[1] = -1, [3] = 1}}}},
    [MODEL_AFFINE] = {{{[8] = 1}},
                      6,
                      {{{[2] = 1}}, {{[5] = 1}}, {{[0] = 1}}, {{[1] = 1}}, {{[3] = 1}}, {{[4] = 1}}}},
};

typedef struct {
    double terms[HOMOGRAPHY_TERMS];
} Departure;

/* The correction that would turn the attempt's estimate into `matrix`, to first order. Linear in `matrix`. */
static Departure departure_of(const Attempt *attempt, Matrix matrix) {
    const Matrix unit_to_a = unit_frame_to_a(&attempt->lattice);
    const Matrix b_to_unit = matrix_inverse(matrix_product(attempt->matrix, unit_to_a));
    const Matrix correction = matrix_product(b_to_unit, matrix_product(matrix, unit_to_a));
    const Matrix identity = matrix_identity();
    Departure departure;
    for (int i = 0; i < HOMOGRAPHY_TERMS; i++)
        departure.terms[i] = correction.m[i] - correction.m[8] * identity.m[i];
    return departure;
}

static double weighed_product(const FitResult *fit, const Departure *one, const Departure *other) {
    double sum = 0;
    for (int row = 0; row < HOMOGRAPHY_TERMS; row++)
        for (int column = 0; column < HOMOGRAPHY_TERMS; column++)
            sum += one->terms[row] * fit->normal[normal_entry(max_i(row, column), min_i(row, column))] *
                   other->terms[column];
    return sum;
}

Matrix nearest_of_model(const Attempt *attempt, TransformModel model) {
    if (model == MODEL_HOMOGRAPHY)
        return matrix_normalised(attempt->matrix);
    const ModelBasis *basis = &BASES[model];
    const int count = basis->count;
    const Departure fixed = departure_of(attempt, basis->fixed);
    Departure free[MOST_PARAMETERS];
    double normal[MOST_PARAMETERS * MOST_PARAMETERS], amounts[MOST_PARAMETERS];
    for (int i = 0; i < count; i++)
        free[i] = departure_of(attempt, basis->free[i]);
    for (int i = 0; i < count; i++) {
        amounts[i] = -weighed_product(&attempt->fit, &free[i], &fixed);
        for (int j = 0; j < count; j++)
            normal[i * count + j] = weighed_product(&attempt->fit, &free[i], &free[j]);
    }
    const bool solved = LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', count, 1, normal, count, amounts, count) == 0;
    Matrix matrix = basis->fixed;
    for (int i = 0; i < count; i++)
        for (int entry = 0; entry < AFFINE_TERMS; entry++)
            matrix.m[entry] += solved ? amounts[i] * basis->free[i].m[entry] : NAN;
    return matrix;
}

/* The last pivot of the Cholesky factor is what is left of the lens term once the others have been solved
 * for. */
double lens_leverage(const Attempt *attempt) {
    const float *sums = attempt->fit.normal;
    double normal[ALL_TERMS * (ALL_TERMS + 1) / 2];
    for (int i = 0; i < LENGTH_OF(normal); i++)
        normal[i] = sums[i];
    if (!attempt->pair->options.fit_lens || LAPACKE_dpptrf(LAPACK_COL_MAJOR, 'U', ALL_TERMS, normal) != 0)
        return 0;
    const double weight = (sums[normal_entry(2, 2)] + sums[normal_entry(5, 5)]) / 2;
    return normal[normal_entry(LENS_TERM, LENS_TERM)] / sqrt(weight) * attempt->lattice.frame.radius *
           attempt->lattice.step;
}
