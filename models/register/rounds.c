#include "models/register/rounds.h"

#include "gpu/kernels/register/blocks.h"
#include "gpu/kernels/register/consensus.h"
#include "gpu/kernels/register/fit.h"
#include "gpu/kernels/register/tiles.h"
#include "models/image/blur.h"
#include "models/image/warp.h"

enum { DENSE_BLUR_RADIUS = 3 };
static const double DENSE_SIGMA = 0.9;
static const double LEAST_VARIANCE = 0.1;
static const double MOST_SCALE = 8;
static const double SAME_SCALE = 1.19; /* pixels that differ by less count as the same size */
static const double MOST_ENLARGING = 2;
enum { CROWD = 5 }; /* agreeing blocks, of nine */
static const double MOST_FOCUS = 0.7,
                    CHANCE_AGREEMENT = 0.15; /* of the cells, and of those outside the focus */

Lens attempt_lens(const Attempt *attempt, const GreyPyramid *image) {
    Lens lens = image->lens;
    if (attempt->pair->options.fit_lens)
        lens.k = attempt->lens_k;
    return lens;
}

static GreyPyramid with_lens(const Attempt *attempt, const GreyPyramid *image) {
    GreyPyramid copy = *image;
    copy.lens = attempt_lens(attempt, image);
    return copy;
}

static Bounds bounds_through_lens(const Attempt *attempt, const GreyPyramid *image) {
    return ideal_bounds(image->levels[0].width, image->levels[0].height, attempt_lens(attempt, image));
}

Overlap attempt_overlap(const Attempt *attempt) {
    return matrix_overlap(&attempt->matrix, bounds_through_lens(attempt, &attempt->pair->a),
                          bounds_through_lens(attempt, &attempt->pair->b));
}

/* The width of one of b's pixels, in a's. */
static double pixel_of_b(const Attempt *attempt) {
    return 1 / matrix_scale(&attempt->matrix, attempt_overlap(attempt).centre);
}

/* The finer image's pixel, doubled for as long as it stays finer than the other's. */
double finest_step(const Attempt *attempt) {
    const double pixel = pixel_of_b(attempt), finer = pixel * SAME_SCALE < 1 ? pixel : 1;
    return ldexp(finer, max_i(ilogb(SAME_SCALE * fmax(pixel, 1) / finer), 0));
}

static double block_step(const Round *round, Overlap overlap, double coarser_pixel) {
    const double cell_area =
        fmax(overlap.area / round->blocks, 2 * bounds_area(overlap.bounds) / MOST_BLOCKS);
    return fmax(sqrt(cell_area) / BLOCK_SIDE, coarser_pixel / MOST_ENLARGING);
}

/* Returns false if the estimate leaves nothing to measure. */
static bool plan_lattice(const Round *round, Attempt *attempt) {
    const Overlap overlap = bounds_area(attempt->focus) > 0
                                ? matrix_overlap(&attempt->matrix, attempt->focus,
                                                 bounds_through_lens(attempt, &attempt->pair->b))
                                : attempt_overlap(attempt);
    const double pixel = pixel_of_b(attempt), coarser = fmax(pixel, 1);
    if (!(overlap.area > 0 && pixel < MOST_SCALE && pixel > 1 / MOST_SCALE &&
          fabsf(attempt->lens_k) <= REGISTER_MOST_LENS_K))
        return false;
    const bool dense = round->blocks == 0;
    const double step =
        dense ? ldexp(finest_step(attempt), attempt->halvings) : block_step(round, overlap, coarser);
    const Bounds bounds = overlap.bounds;
    const double cell = step * BLOCK_SIDE, spare = dense ? 0.9 : 0.5;
    const int columns = (int)((bounds.right - bounds.left) / cell + spare);
    const int rows = (int)((bounds.bottom - bounds.top) / cell + spare);
    const int margin = dense ? TILE_MARGIN : lattice_margin(round->reach);
    const int width = columns * BLOCK_SIDE + 2 * margin, height = rows * BLOCK_SIDE + 2 * margin;
    const Vec2 middle = {(float)(width - 1) / 2, (float)(height - 1) / 2};
    /* With a step that is a power of two, the grid's pixels are then those of a level of a. */
    const Position centre = bounds_centre(bounds);
    const double left = step * (rint(centre.x / step - middle.x) + 0.5) - 0.5;
    const double top = step * (rint(centre.y / step - middle.y) + 0.5) - 0.5;
    attempt->lattice = (Lattice){step,
                                 fmax(ldexp(coarser, attempt->halvings) / step, 1),
                                 matrix_zoom(step, left, top),
                                 bounds,
                                 columns,
                                 rows,
                                 width,
                                 height,
                                 {middle, max_f(middle.x, middle.y)}};
    return columns > 0 && rows > 0 && (dense || columns * rows <= MOST_BLOCKS);
}

Matrix unit_frame_to_a(const Lattice *lattice) {
    const UnitFrame frame = lattice->frame;
    return matrix_product(lattice->to_a, matrix_zoom(frame.radius, frame.centre.x, frame.centre.y));
}

/* Overwrites `plane`. */
static MaskedPlane band_pass(GpuStream *stream, MaskedPlane plane, double sigma) {
    const MaskedPlane passed = scratch_masked_plane(stream, plane.width, plane.height);
    plane_blur(stream, plane.data, plane.width, plane.height, (float)sigma, DENSE_BLUR_RADIUS, plane.data);
    GPU_RUN(stream, high_pass, {plane.width, plane.height, 1}, plane.data, passed.data);
    return passed;
}

/* `pixel` is the width of the image's pixels in the grid's. */
static MaskedPlane onto_grid(GpuStream *stream, const Attempt *attempt, const GreyPyramid *image,
                             Matrix to_image, double pixel, bool dense) {
    const Lattice *lattice = &attempt->lattice;
    const GreyPyramid pyramid = with_lens(attempt, image);
    const int level = pyramid_level(image, (dense ? SAME_SCALE : M_SQRT2) / pixel);
    const double sample = ldexp(pixel, level);
    const bool on_pixels = image == &attempt->pair->a && pyramid.lens.k == 0 && sample == 1;
    const bool spline = dense && !on_pixels;
    const MaskedPlane plane =
        pyramid_resample(stream, &pyramid, level, to_image, spline ? INTERPOLATE_SPLINE : INTERPOLATE_LINEAR,
                         lattice->width, lattice->height);
    if (!dense)
        return plane;
    /* Both images end up equally blurred, counting what the spline has done. */
    const double sigma = DENSE_SIGMA * lattice->blur, done = spline ? sample * sample / 3 : 0;
    return band_pass(stream, plane, sqrt(fmax(sigma * sigma - done, LEAST_VARIANCE)));
}

static LensFrame lens_frame(const GreyPyramid *image, Matrix unit_to_ideal) {
    const Lens lens = image->lens;
    const Matrix to_lens =
        matrix_product(matrix_inverse(matrix_zoom(lens.radius, lens.centre.x, lens.centre.y)), unit_to_ideal);
    return (LensFrame){matrix_for_kernels(to_lens), matrix_for_kernels(matrix_inverse(to_lens))};
}

static void measure_and_fit(GpuStream *stream, const Round *round, Attempt *attempt) {
    const ImagePair *pair = attempt->pair;
    const Lattice *lattice = &attempt->lattice;
    const bool dense = round->blocks == 0;
    const int count = lattice->columns * lattice->rows;
    const Grid cells = {lattice->columns, lattice->rows, 0};
    const MaskedPlane a = onto_grid(stream, attempt, &pair->a, lattice->to_a, 1 / lattice->step, dense);
    const MaskedPlane b = onto_grid(stream, attempt, &pair->b, matrix_product(attempt->matrix, lattice->to_a),
                                    pixel_of_b(attempt) / lattice->step, dense);
    Match *matches = GPU_SCRATCH(stream, Match, count);
    Correction *start = dense ? NULL : GPU_SCRATCH(stream, Correction, 1);
    if (dense) {
        GPU_RUN(stream, measure_tiles, cells, a, b, matches);
    } else {
        GPU_RUN(stream, select_features, cells, a, b, round->reach, matches);
        GPU_RUN(stream, match_blocks, {count, 1}, a, b, round->reach, pair->options.cost, round->lead,
                matches);
        GPU_RUN(stream, find_consensus, {1, 1}, matches, count, lattice->frame, round->tolerance, start);
    }
    if (round->keeps_matches) {
        attempt->matches = gpu_host_scratch(stream, (size_t)count * sizeof *attempt->matches);
        attempt->points = gpu_host_scratch(stream, (size_t)count * sizeof *attempt->points);
    }
    const Matrix unit_to_a = unit_frame_to_a(lattice);
    GPU_RUN(stream, fit_matches, {1, 1}, matches, count, lattice->frame, round->tolerance, start,
            min_i(round->terms, pair->options.fit_lens ? ALL_TERMS : HOMOGRAPHY_TERMS),
            lens_frame(&pair->a, unit_to_a), lens_frame(&pair->b, matrix_product(attempt->matrix, unit_to_a)),
            GPU_OUTPUT(stream, &attempt->fit, 1),
            round->keeps_matches ? GPU_OUTPUT(stream, attempt->matches, count) : NULL);
}

static Vec2 own_pixel(const Attempt *attempt, const GreyPyramid *image, const Matrix *to_ideal,
                      Vec2 on_grid) {
    const Lens lens = attempt_lens(attempt, image);
    const Position ideal = matrix_apply(to_ideal, (Position){on_grid.x, on_grid.y});
    return lens_distort(&lens, (Vec2){(float)ideal.x, (float)ideal.y});
}

static void keep_points(Attempt *attempt) {
    const Lattice *lattice = &attempt->lattice;
    const Matrix to_b = matrix_product(attempt->matrix, lattice->to_a);
    PointPair *point = attempt->points;
    for (int i = 0; i < lattice->columns * lattice->rows; i++) {
        const Match *match = &attempt->matches[i];
        const Vec2 found = {match->at.x + match->shift.x, match->at.y + match->shift.y};
        if (match_found(match))
            *point++ = (PointPair){own_pixel(attempt, &attempt->pair->a, &lattice->to_a, match->at),
                                   own_pixel(attempt, &attempt->pair->b, &to_b, found)};
    }
}

static int agreeing_within(const Attempt *attempt, Rect cells) {
    const Lattice *lattice = &attempt->lattice;
    const Rect inside = rect_intersect(cells, (Rect){0, 0, lattice->columns, lattice->rows});
    int count = 0;
    for (int row = inside.y; row < inside.y + inside.height; row++)
        for (int column = inside.x; column < inside.x + inside.width; column++)
            count += match_found(&attempt->matches[row * lattice->columns + column]);
    return count;
}

bool focus_on_agreement(Attempt *attempt) {
    const Lattice *lattice = &attempt->lattice;
    const int all = lattice->columns * lattice->rows;
    Rect box = {0};
    for (int i = 0; i < all; i++) {
        const Rect cell = {i % lattice->columns, i / lattice->columns, 1, 1};
        if (match_found(&attempt->matches[i]) &&
            agreeing_within(attempt, (Rect){cell.x - 1, cell.y - 1, 3, 3}) >= CROWD)
            box = rect_union(box, cell);
    }
    const int cells = box.width * box.height, inside = agreeing_within(attempt, box);
    const int outside = attempt->fit.agreeing - inside;
    if (cells > MOST_FOCUS * all || inside <= outside || outside > CHANCE_AGREEMENT * (all - cells))
        return false;
    const int margin = (lattice->width - lattice->columns * BLOCK_SIDE) / 2;
    const Bounds on_grid = {box.x, box.y, box.x + box.width, box.y + box.height};
    const Matrix to_a = matrix_product(lattice->to_a, matrix_zoom(BLOCK_SIDE, margin - 0.5, margin - 0.5));
    attempt->focus = bounds_mapped(on_grid, &to_a);
    return true;
}

static void apply_correction(Attempt *attempt) {
    const Lattice *lattice = &attempt->lattice;
    const Matrix identity = matrix_identity(), unit_to_a = unit_frame_to_a(lattice);
    Matrix correction = identity;
    for (int i = 0; i < HOMOGRAPHY_TERMS; i++)
        correction.m[i] += attempt->fit.correction.terms[i];
    correction = matrix_product(unit_to_a, matrix_product(correction, matrix_inverse(unit_to_a)));
    attempt->moved = matrix_distance(&correction, &identity, lattice->bounds) / lattice->step;
    attempt->matrix = matrix_product(attempt->matrix, correction);
    attempt->lens_k += attempt->fit.correction.terms[LENS_TERM];
}

static bool takes_part(const Attempt *attempt) {
    return attempt->active && !attempt->resting;
}

Status run_round(GpuStream *stream, const Round *round, Attempt *attempts, int count) {
    const ScratchMark mark = gpu_scratch_mark(stream);
    GPU_EACH(stream, i, count) {
        if (takes_part(&attempts[i]))
            attempts[i].active = plan_lattice(round, &attempts[i]);
        if (takes_part(&attempts[i]))
            measure_and_fit(stream, round, &attempts[i]);
    }
    TRY(gpu_wait(stream));
    gpu_scratch_rewind(stream, mark);
    for (Attempt *attempt = attempts; attempt < attempts + count; attempt++) {
        if (takes_part(attempt) && round->keeps_matches)
            keep_points(attempt);
        if (takes_part(attempt))
            apply_correction(attempt);
    }
    return STATUS_OK;
}
