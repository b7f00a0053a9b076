#include "models/register/search.h"

#include "gpu/kernels/register/search.h"
#include "gpu/linalg.h"

enum { MOST_ANGLES = 18, MOST_SCALES = 9 };

/* For cross_power. Under a tilt no view fits well, and only the strong frequencies survive the misfit. */
static const float CEILING = 4, TILTED_CEILING = 1e5F;

/* A view shrunk along one direction, as a tilted camera sees it, with its area kept. */
typedef struct {
    double ratio, degrees;
} Tilt;

typedef struct {
    SearchReach reach;
    int side;       /* of the FFT */
    double fill;    /* the share of that side that the images' mean extent takes */
    int angles;     /* centred on 0 */
    double degrees; /* between angles */
    int turns;      /* 2 also tries each angle plus 180 degrees, which costs no further view */
    double octaves[MOST_SCALES];
    int scales;
    bool tilted;
    int candidates;
} Tier;

static const Tier TIERS[TIER_COUNT] = {
    [TIER_NEAR] = {SEARCH_NEAR, 128, 0.625, 3, 4, 1, {0}, 1, false, 2},
    [TIER_TURNS] =
        {SEARCH_WIDE, 64, 0.75, 18, 10, 2, {-1, -0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75, 1}, 9, false, 8},
    [TIER_FINE] = {SEARCH_WIDE, 256, 0.55, 7, 3, 1, {-0.08, 0, 0.08}, 3, false, 4},
    [TIER_FINE_TURNS] =
        {SEARCH_FULL, 128, 0.75, 18, 10, 2, {-0.75, -0.5, -0.25, 0, 0.25, 0.5, 0.75}, 7, false, 8},
    [TIER_ZOOMS] =
        {SEARCH_FULL, 128, 0.75, 18, 10, 2, {-2, -1.75, -1.5, -1.25, 1.25, 1.5, 1.75, 2}, 8, false, 8},
    [TIER_TILTS] = {SEARCH_FULL, 64, 0.75, 18, 10, 2, {-0.6, -0.3, 0, 0.3, 0.6}, 5, true, MOST_CANDIDATES},
};

static const Tilt UPRIGHT = {1, 0};
static const Tilt TILTS[] = {{1.4, 0}, {1.4, 45}, {1.4, 90}, {1.4, 135}, {2, 0},   {2, 22.5},
                             {2, 45},  {2, 67.5}, {2, 90},   {2, 112.5}, {2, 135}, {2, 157.5}};

/* One scale and tilt of one pair, at all of a tier's angles: one view of b, then one of a for each angle. */
typedef struct {
    const ImagePair *pair;
    Matrix shape; /* the scale and tilt */
    double cell;  /* in b's pixels */
    View views[1 + MOST_ANGLES];
    SurfacePeak peaks[2 * MOST_ANGLES];
} Sweep;

/* Device memory for a number of sweeps. Each array is one run of planes, so one FFT call covers them all. */
typedef struct {
    float *greys, *planes, *spectra, *products, *surfaces;
} Buffers;

static double radians(double degrees) {
    return degrees * M_PI / 180;
}

static int frequencies(const Tier *tier) {
    return (tier->side / 2 + 1) * tier->side;
}

static int view_count(const Tier *tier) {
    return 1 + tier->angles;
}

static int surface_count(const Tier *tier) {
    return tier->angles * tier->turns;
}

static Position picture_centre(const GreyPyramid *pyramid) {
    return (Position){pyramid->levels[0].width / 2.0 - 0.5, pyramid->levels[0].height / 2.0 - 0.5};
}

static double picture_extent(const GreyPyramid *pyramid) {
    return max_i(pyramid->levels[0].width, pyramid->levels[0].height);
}

/* The linear part of the transform that a surface stands for. */
static Matrix surface_shape(const Tier *tier, const Sweep *sweep, int surface) {
    const int angle = surface / tier->turns - tier->angles / 2, half_turns = surface % tier->turns;
    return matrix_product(matrix_rotation(radians(angle * tier->degrees + 180 * half_turns)), sweep->shape);
}

/* `steps` is the linear map from cells to the image's pixels. */
static View view_of(const GreyPyramid *pyramid, Matrix steps) {
    const int level = pyramid_level(pyramid, 0.75 * matrix_scale(&steps, (Position){0, 0}));
    const Matrix zoom = level_zoom(level);
    const Position centre = matrix_apply(&zoom, picture_centre(pyramid));
    const Homography linear = matrix_for_kernels(matrix_product(zoom, steps));
    return (View){pyramid->levels[level],
                  {(float)centre.x, (float)centre.y},
                  {linear.m[0], linear.m[3]},
                  {linear.m[1], linear.m[4]}};
}

static void plan_sweep(const Tier *tier, const ImagePair *pair, double scale, Tilt tilt, Sweep *sweep) {
    const double stretch = sqrt(tilt.ratio);
    const Matrix squeeze = {{scale / stretch, 0, 0, 0, scale * stretch, 0, 0, 0, 1}};
    const double extent_a = scale * picture_extent(&pair->a), extent_b = picture_extent(&pair->b);
    sweep->pair = pair;
    sweep->shape = matrix_product(matrix_rotation(radians(tilt.degrees)),
                                  matrix_product(squeeze, matrix_rotation(radians(-tilt.degrees))));
    sweep->cell = fmax((extent_a + extent_b) / 2 / tier->fill, fmax(extent_a, extent_b)) / tier->side;
    const Matrix cells = matrix_zoom(sweep->cell, 0, 0);
    sweep->views[0] = view_of(&pair->b, cells);
    for (int angle = 0; angle < tier->angles; angle++) {
        const Matrix b_to_a = matrix_inverse(surface_shape(tier, sweep, angle * tier->turns));
        sweep->views[1 + angle] = view_of(&pair->a, matrix_product(b_to_a, cells));
    }
}

static int sweep_count(const Tier *tier) {
    return tier->scales * (tier->tilted ? LENGTH_OF(TILTS) : 1);
}

static void plan_sweeps(const Tier *tier, const ImagePair *pair, Sweep *sweeps) {
    for (int i = 0; i < sweep_count(tier); i++)
        plan_sweep(tier, pair, exp2(tier->octaves[i % tier->scales]),
                   tier->tilted ? TILTS[i / tier->scales] : UPRIGHT, &sweeps[i]);
}

static Buffers scratch_buffers(GpuStream *stream, const Tier *tier, int sweeps) {
    const size_t cells = (size_t)tier->side * (size_t)tier->side, spectrum = 2 * (size_t)frequencies(tier);
    const size_t views = (size_t)sweeps * view_count(tier), surfaces = (size_t)sweeps * surface_count(tier);
    return (Buffers){GPU_SCRATCH(stream, float, views *cells),
                     GPU_SCRATCH(stream, float, views *VIEW_PLANES *cells),
                     GPU_SCRATCH(stream, float, views *VIEW_PLANES *spectrum),
                     GPU_SCRATCH(stream, float, surfaces *SURFACE_PLANES *spectrum),
                     GPU_SCRATCH(stream, float, surfaces *SURFACE_PLANES *cells)};
}

static void run_sweeps(GpuStream *stream, const Tier *tier, Sweep *sweeps, int count, Buffers buffers) {
    const int side = tier->side, views = view_count(tier), surfaces = surface_count(tier);
    const size_t cells = (size_t)side * (size_t)side, spectrum = (size_t)frequencies(tier);
    GPU_EACH(stream, i, count) {
        float *greys = buffers.greys + (size_t)i * views * cells;
        GPU_RUN(stream, view_sample, {side, side * views},
                gpu_input(stream, sweeps[i].views, views * sizeof(View)), greys);
        GPU_RUN(stream, view_field, {views, 1}, side, sweeps[i].pair->options.phase_correlation, greys,
                buffers.planes + (size_t)i * views * VIEW_PLANES * cells);
    }
    gpu_fft(stream, (GpuFft){FFT_REAL_FORWARD, side, side, count * views * VIEW_PLANES, buffers.planes,
                             buffers.spectra});
    GPU_EACH(stream, i, count) {
        const Vec2 *fixed = (const Vec2 *)buffers.spectra + (size_t)i * views * VIEW_PLANES * spectrum;
        GPU_RUN(stream, cross_power, {(int)spectrum, surfaces}, fixed, fixed + VIEW_PLANES * spectrum,
                tier->turns, sweeps[i].pair->options.phase_correlation,
                tier->tilted ? TILTED_CEILING : CEILING,
                (Vec2 *)buffers.products + (size_t)i * surfaces * SURFACE_PLANES * spectrum);
    }
    gpu_fft(stream, (GpuFft){FFT_REAL_INVERSE, side, side, count * surfaces * SURFACE_PLANES,
                             buffers.products, buffers.surfaces});
    GPU_EACH(stream, i, count)
        GPU_RUN(stream, find_peak, {surfaces, 1}, side, sweeps[i].pair->options.phase_correlation,
                buffers.surfaces + (size_t)i * surfaces * SURFACE_PLANES * cells,
                GPU_OUTPUT(stream, sweeps[i].peaks, surfaces));
}

static Matrix peak_matrix(const Tier *tier, const Sweep *sweep, int surface) {
    const Position from = picture_centre(&sweep->pair->a), to = picture_centre(&sweep->pair->b);
    const Vec2 shift = sweep->peaks[surface].shift;
    return matrix_product(
        matrix_zoom(1, to.x + sweep->cell * shift.x, to.y + sweep->cell * shift.y),
        matrix_product(surface_shape(tier, sweep, surface), matrix_zoom(1, -from.x, -from.y)));
}

/* Whether block matching from an earlier candidate would end in the same place. */
static bool is_repeat(const Proposal *proposal, const Matrix *matrix) {
    const double nearby = 0.06; /* of the overlap's diagonal */
    const Overlap overlap =
        matrix_overlap(matrix, pyramid_bounds(&proposal->pair->a), pyramid_bounds(&proposal->pair->b));
    const double reach = nearby * bounds_diagonal(overlap.bounds) * matrix_scale(matrix, overlap.centre);
    for (int i = 0; i < proposal->count; i++)
        if (matrix_distance(matrix, &proposal->candidates[i], overlap.bounds) < reach)
            return true;
    return false;
}

static void choose_candidates(const Tier *tier, Sweep *sweeps, Proposal *proposal) {
    proposal->count = 0;
    while (proposal->count < tier->candidates) {
        Sweep *best = sweeps;
        int best_surface = 0;
        for (Sweep *sweep = sweeps; sweep < sweeps + sweep_count(tier); sweep++)
            for (int surface = 0; surface < surface_count(tier); surface++)
                if (sweep->peaks[surface].score > best->peaks[best_surface].score)
                    best = sweep, best_surface = surface;
        SurfacePeak *peak = &best->peaks[best_surface];
        if (!(peak->score > 0))
            return;
        peak->score = 0;
        const Matrix matrix = peak_matrix(tier, best, best_surface);
        if (is_repeat(proposal, &matrix))
            continue;
        const Position step = {best->cell * peak->to_second.x, best->cell * peak->to_second.y};
        proposal->runners_up[proposal->count] = (RunnerUp){step, peak->second_share};
        proposal->candidates[proposal->count++] = matrix;
    }
}

/* The CPU takes one sweep at a time, which stays in its cache; a GPU needs many to be busy. */
static int sweeps_at_once(const GpuStream *stream, const Tier *tier) {
    const int most_cells = 1 << 22;
    return gpu_stream_device(stream)->kind == DEVICE_CPU
               ? 1
               : most_cells / (view_count(tier) * tier->side * tier->side);
}

bool search_has_tier(SearchReach reach, SearchTier tier) {
    return TIERS[tier].reach <= reach;
}

Status search_propose(GpuStream *stream, SearchTier which, Proposal *proposals, int count) {
    const Tier *tier = &TIERS[which];
    const int each = sweep_count(tier), total = count * each,
              chunk = min_i(sweeps_at_once(stream, tier), total);
    const ScratchMark mark = gpu_scratch_mark(stream);
    const Buffers buffers = scratch_buffers(stream, tier, chunk);
    Sweep *sweeps = gpu_host_scratch(stream, (size_t)total * sizeof *sweeps);
    if (!sweeps)
        return gpu_wait(stream);
    for (int i = 0; i < count; i++)
        plan_sweeps(tier, proposals[i].pair, sweeps + i * each);
    for (int first = 0; first < total; first += chunk)
        run_sweeps(stream, tier, sweeps + first, min_i(chunk, total - first), buffers);
    TRY(gpu_wait(stream));
    gpu_scratch_rewind(stream, mark);
    for (int i = 0; i < count; i++)
        choose_candidates(tier, sweeps + i * each, &proposals[i]);
    return STATUS_OK;
}

/* The back end splits a run of planes into powers of two, so a count of all ones makes each plan. */
void search_warm_up(GpuStream *stream) {
    const int planes = 511;
    for (const Tier *tier = TIERS; tier <= &TIERS[TIER_TURNS]; tier++) {
        const size_t bytes = (size_t)planes * 2 * frequencies(tier) * sizeof(float);
        float *one = gpu_scratch(stream, bytes), *other = gpu_scratch(stream, bytes);
        gpu_zero(stream, one, bytes);
        gpu_fft(stream, (GpuFft){FFT_REAL_FORWARD, tier->side, tier->side, planes, one, other});
        gpu_fft(stream, (GpuFft){FFT_REAL_INVERSE, tier->side, tier->side, planes, other, one});
    }
}
