#include "models/anomalies/statistics.h"

#include <lapacke.h>
#include <stdlib.h>

static const double LEAST_EIGENVALUE = 1e-10; /* of the correlation matrix: a smaller one is rounding */
static const double LEAST_VARIATION = 1e-12;  /* of a band's mean, likewise */

static double covariance(const double *sums, int i, int j) {
    const double count = sums[0], product = sums[term_at(1 + max_i(i, j), 1 + min_i(i, j))];
    return count > 1 ? (product - sums[term_at(1 + i, 0)] * sums[term_at(1 + j, 0)] / count) / (count - 1)
                     : 0;
}

/* Works on correlations, so that the bands' units do not decide what counts as negligible. */
void whitening_from_moments(const double *sums, Whitening *whitening) {
    const int bands = whitening->bands;
    double vectors[RX_MOST_BANDS][RX_MOST_BANDS], values[RX_MOST_BANDS], scales[RX_MOST_BANDS];
    for (int i = 0; i < bands; i++) {
        const double deviation = whitening->deviation[i] = sqrt(fmax(covariance(sums, i, i), 0));
        scales[i] = deviation > LEAST_VARIATION * fabs(whitening->mean[i]) ? 1 / deviation : 0;
    }
    for (int i = 0; i < bands; i++)
        for (int j = 0; j < bands; j++)
            vectors[i][j] = covariance(sums, i, j) * scales[i] * scales[j];
    const bool solved =
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', bands, vectors[0], RX_MOST_BANDS, values) == 0;
    whitening->rank = 0;
    for (int i = bands - 1; solved && i >= 0 && values[i] > LEAST_EIGENVALUE; i--) {
        const int axis = whitening->rank++;
        for (int band = 0; band < bands; band++) {
            whitening->forward[axis][band] = vectors[i][band] * scales[band] / sqrt(values[i]);
            whitening->backward[band][axis] = vectors[i][band] * sqrt(values[i]);
        }
    }
}

/* Two more freedoms add one term to the tail. */
static double chi_squared_tail(int freedoms, double value) {
    const double half = value / 2;
    double tail = freedoms % 2 ? erfc(sqrt(half)) : 0;
    for (int have = freedoms % 2; have < freedoms; have += 2)
        tail += pow(half, have / 2.0) * exp(-half) / tgamma(have / 2.0 + 1);
    return tail;
}

double chi_squared_threshold(int freedoms, double tail) {
    const double precision = 1e-9;
    double low = 0, high = 1000;
    while (high - low > precision) {
        const double middle = (low + high) / 2;
        *(chi_squared_tail(freedoms, middle) > tail ? &low : &high) = middle;
    }
    return high;
}

static int by_pixel(const void *one, const void *other) {
    return ((const Outlier *)one)->pixel - ((const Outlier *)other)->pixel;
}

static int by_falling_score(const void *one, const void *other) {
    const Outlier *a = &((const Anomaly *)one)->peak, *b = &((const Anomaly *)other)->peak;
    return a->score == b->score ? a->pixel - b->pixel : a->score < b->score ? 1 : -1;
}

static int root_of(int *parents, int i) {
    while (parents[i] != i)
        i = parents[i] = parents[parents[i]];
    return i;
}

/* A group's root is its first pixel. */
static void join(int *parents, int i, int j) {
    const int one = root_of(parents, i), other = root_of(parents, j);
    parents[max_i(one, other)] = min_i(one, other);
}

static void join_neighbours(const Outlier *outliers, int count, int width, int *parents) {
    for (int i = 0, above = 0; i < count; i++) {
        const int pixel = outliers[i].pixel, x = pixel % width;
        parents[i] = i;
        if (i > 0 && x > 0 && outliers[i - 1].pixel == pixel - 1)
            join(parents, i, i - 1);
        while (outliers[above].pixel < pixel - width - (x > 0))
            above++;
        for (int j = above; outliers[j].pixel <= pixel - width + (x < width - 1); j++)
            join(parents, i, j);
    }
}

int group_outliers(Outlier *outliers, int count, int width, int *parents, Anomaly *anomalies) {
    qsort(outliers, (size_t)count, sizeof *outliers, by_pixel);
    join_neighbours(outliers, count, width, parents);
    for (int i = 0; i < count; i++) {
        const Rect pixel = {outliers[i].pixel % width, outliers[i].pixel / width, 1, 1};
        anomalies[i] = (Anomaly){pixel, 0, outliers[i]};
        Anomaly *group = &anomalies[root_of(parents, i)];
        group->box = rect_union(group->box, pixel);
        group->pixels++;
        if (outliers[i].score > group->peak.score)
            group->peak = outliers[i];
    }
    int groups = 0;
    for (int i = 0; i < count; i++)
        if (parents[i] == i)
            anomalies[groups++] = anomalies[i];
    qsort(anomalies, (size_t)groups, sizeof *anomalies, by_falling_score);
    return groups;
}
