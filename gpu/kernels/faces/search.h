/* Finds the subjects nearest to a probe. Distances are summed from differences: taking them from dot products
 * would cancel for the very faces that matter, the close ones. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/team.h"

/* The squared distance from the probe to each row. A cell is a row. */
typedef struct {
    Grid grid;
    const float *probe, *rows;
    int columns; /* a multiple of TEAM_LANES */
    float *squares;
} RowDistances;

KERNEL_FN Lanes squared_differences(const float *a, const float *b) {
    const Lanes difference = lanes_load(a) - lanes_load(b);
    return difference * difference;
}

KERNEL_FN void row_distances(const RowDistances *args, int row, int unused) {
    enum { CHAINS = 8 }; /* independent sums, so that loads overlap */
    const float *probe = args->probe, *sample = args->rows + (size_t)row * args->columns;
    Lanes sums[CHAINS];
    UNROLL
    for (int chain = 0; chain < CHAINS; chain++)
        sums[chain] = lanes_of(0);
    int i = 0;
    for (; i + CHAINS * TEAM_LANES <= args->columns; i += CHAINS * TEAM_LANES) {
        UNROLL
        for (int chain = 0; chain < CHAINS; chain++)
            sums[chain] +=
                squared_differences(probe + i + chain * TEAM_LANES, sample + i + chain * TEAM_LANES);
    }
    for (; i < args->columns; i += TEAM_LANES)
        sums[0] += squared_differences(probe + i, sample + i);
    UNROLL
    for (int chain = 1; chain < CHAINS; chain++)
        sums[0] += sums[chain];
    const float total = lanes_sum(sums[0]);
    if (team_leader())
        args->squares[row] = total;
}
KERNEL_TEAM(row_distances, RowDistances)

typedef struct {
    int subject, row; /* the row is the subject's nearest */
    float distance;
    float correlation; /* the best between the probe's texture and any of the subject's */
    float reach; /* how far the probe extends along the subject's direction, where their own faces give 1 */
} Neighbour;

/* How the probe stands to all subjects. */
typedef struct {
    float spread; /* the standard deviation of their distances */
    float correlation_sum;
    Neighbour claimed;
} Standing;

typedef struct {
    Grid grid;         /* one cell */
    const int *starts; /* subject s has rows [starts[s], starts[s + 1]) */
    int subjects;
    const float *squares;         /* to each row, in the subspace */
    const float *texture_squares; /* between unit textures; optional */
    /* Squared lengths in the subspace. With them a distance is 1 - cosine, and without them Euclidean. */
    const float *row_squares, *probe_square;
    float texture_share; /* of a distance */
    int wanted;          /* at most `subjects` */
    int claimed;         /* a subject to report whatever their rank */
    Neighbour *everyone; /* scratch, one for each subject */
    Neighbour *nearest;
    Standing *standing;
} RankSubjects;

/* 1 - cosine, from the sides of the triangle. */
KERNEL_FN float angular_distance(float square, float first_length, float second_length) {
    const float product = first_length * second_length, gap = first_length - second_length;
    return product > 0 ? clamp_f((square - gap * gap) / (2 * product), 0, 2) : 1;
}

KERNEL_FN Neighbour nearest_of_subject(const RankSubjects *args, int subject) {
    const int first = args->starts[subject], last = args->starts[subject + 1];
    const float probe_length = args->row_squares ? sqrtf(*args->probe_square) : 0;
    Neighbour best = {subject, first, INFINITY, -1, 0};
    float lengths = 0, least = INFINITY;
    for (int row = first; row < last; row++) {
        const float length = args->row_squares ? sqrtf(args->row_squares[row]) : 0;
        const float own = args->row_squares ? angular_distance(args->squares[row], probe_length, length)
                                            : sqrtf(args->squares[row]);
        const float texture = args->texture_squares ? args->texture_squares[row] / 2 : 1;
        const float distance = own + args->texture_share * (texture - own);
        lengths += length;
        least = min_f(own, least);
        best.correlation = max_f(1 - texture, best.correlation);
        if (distance < best.distance) {
            best.distance = distance;
            best.row = row;
        }
    }
    best.reach = lengths > 0 ? (1 - least) * probe_length * (float)(last - first) / lengths : 0;
    return best;
}

KERNEL_FN void rank_subjects(const RankSubjects *args, char *shared, int unused_x, int unused_y) {
    double sum = 0, squares = 0, correlations = 0;
    FOR_THREADS(subject, args->subjects) {
        const Neighbour best = args->everyone[subject] = nearest_of_subject(args, subject);
        sum += best.distance;
        squares += (double)best.distance * best.distance;
        correlations += best.correlation;
    }
    const double mean = block_sum_f64(sum) / args->subjects;
    const float variance = (float)(block_sum_f64(squares) / args->subjects - mean * mean);
    const float correlation_sum = (float)block_sum_f64(correlations);
    const Standing standing = {sqrtf(max_f(variance, 0)), correlation_sum, args->everyone[args->claimed]};
    if (block_leader())
        *args->standing = standing;
    uint64_t previous = 0;
    for (int rank = 0; rank < args->wanted; rank++) {
        uint64_t next = UINT64_MAX;
        FOR_THREADS(subject, args->subjects) {
            const uint64_t key = rank_key(args->everyone[subject].distance, subject);
            next = key > previous && key < next ? key : next;
        }
        previous = block_min_u64(next);
        if (block_leader())
            args->nearest[rank] = args->everyone[rank_key_index(previous)];
    }
}
KERNEL_BLOCK(rank_subjects, RankSubjects, char, 512)
