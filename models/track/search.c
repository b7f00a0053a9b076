/* Looking for a target: the stages scan and probe, and the choice among their peaks. */
#include <pthread.h>
#include <stdlib.h>

#include "models/track/pursuit.h"

enum {
    SURVEY_PERIOD = 8, /* frames, while the target is in view */
    SURVEY_LEADS = 2,
    TILE_STEP = 28, /* cells */
    TAPER_CELLS = 21,
};

static const float LEAST_LEAD = 0.5F;      /* of the scan's best score */
static const float SURROUND_SHARE = 0.25F; /* that counts against a place's colours */
static const float LEAST_TAPER = 0.7F;     /* undoing more than this would raise noise above the target */
static const float MOST_COLOUR = 1.2F;     /* better colours than usual are little more evidence */
/* A lost target may come back nearer or further, so the tiles look for each of these sizes in turn. */
static const float SEARCH_SCALES[] = {1, 1, 1.25F, 1, 0.8F, 1.5F, 1, 0.67F};

static float taper[MAP_SIDE];

static void make_taper(void) {
    for (int i = 0; i < MAP_SIDE; i++)
        taper[i] =
            (float)pow(sin(M_PI_2 * fmin((MAP_CENTRE + 0.5 - abs(i - MAP_CENTRE)) / TAPER_CELLS, 1)), 2);
}

bool pursuit_surveys(const Sighting *sighting, int elapsed) {
    return elapsed == 0 || sighting->lost || sighting->trail.age == 1 ||
           sighting->trail.age % SURVEY_PERIOD == 0;
}

static float middle_of(int cell_side) {
    return (float)cell_side * (MAP_CENTRE + 0.5F) - 0.5F;
}

static Point place_of(const Probe *probe, Peak peak) {
    return point_plus(probe->pose.centre, (float)probe->cell_side, view_step(probe->view, peak.x, peak.y));
}

static int reach_of(float cells) {
    return (int)clamp_f(0.5F * cells, 0, MAP_CENTRE);
}

static const CellColour *see_colours(GpuStream *stream, const Pursuit *pursuit, const Probe *probe,
                                     const PatchPixel **patch) {
    CellColour *colours = GPU_SCRATCH(stream, CellColour, MAP_CELLS);
    *patch = patches_sample(stream, pursuit->frame, &probe->view, 1, probe->cell_side * MAP_SIDE);
    GPU_RUN(stream, colour_cells, {MAP_SIDE, MAP_SIDE}, *patch, probe->cell_side,
            &pursuit->appearance->colours, colours);
    return colours;
}

void pursuit_scan(GpuStream *stream, Pursuit *pursuit) {
    pursuit->surveying = pursuit_surveys(&pursuit->sighting, pursuit->elapsed);
    if (pursuit->elapsed == 0)
        pursuit_start(stream, pursuit);
    if (!pursuit->surveying)
        return;
    /* The map's outermost cells have no peaks, so they lie outside the frame. */
    const Image frame = pursuit->frame.image;
    const Point cell = {(float)frame.width / (MAP_SIDE - 2), (float)frame.height / (MAP_SIDE - 2)};
    const Pose whole = {{(MAP_CENTRE - 0.5F) * cell.x, (MAP_CENTRE - 0.5F) * cell.y}, cell.x, cell.y};
    Probe *scan = &pursuit->scan;
    *scan = (Probe){whole, pose_view(whole, (Point){CELL, CELL}, middle_of(CELL)), CELL};
    const PatchPixel *patch;
    const CellColour *colours = see_colours(stream, pursuit, scan, &patch);
    const Box window = pursuit->sighting.window;
    GPU_RUN(stream, peak_search, {1, 1}, colours, .colour_gain = 1, .surround_share = 1,
            .reach_x = reach_of(window.width / cell.x), .reach_y = reach_of(window.height / cell.y),
            .peaks = GPU_OUTPUT(stream, scan->peaks, PEAKS));
}

/* Does nothing if another probe already has a good view of that place. */
static void add_probe(Pursuit *pursuit, Point centre, float scale) {
    const Image frame = pursuit->frame.image;
    centre = (Point){clamp_f(centre.x, 0, (float)frame.width), clamp_f(centre.y, 0, (float)frame.height)};
    for (const Probe *probe = pursuit->probes; probe < pursuit->probes + pursuit->probe_count; probe++) {
        const Point pixels = view_pixels(probe->view, point_minus(centre, probe->pose.centre));
        if (scale == 1 &&
            max_f(fabsf(pixels.x), fabsf(pixels.y)) < (float)probe->cell_side * (MAP_SIDE / 6.0F))
            return;
    }
    const int cell_side = pursuit->tuning->cell_side;
    const Point span = point_plus((Point){0, 0}, (float)cell_side, pursuit->sighting.norms.cells);
    Pose pose = pursuit->sighting.trail.pose;
    pose.centre = centre;
    pose.width *= scale;
    pose.height *= scale;
    pursuit->probes[pursuit->probe_count++] =
        (Probe){pose, pose_view(pose, span, middle_of(cell_side)), cell_side};
}

/* Colours alone may not single a target out, so the filter also goes over the frame, some tiles at a time. */
static void add_tiles(Pursuit *pursuit, int most) {
    Sighting *sighting = &pursuit->sighting;
    const Image frame = pursuit->frame.image;
    const float scale = SEARCH_SCALES[sighting->trail.unseen % LENGTH_OF(SEARCH_SCALES)];
    const float step_x = TILE_STEP * sighting->window.width / sighting->norms.cells.x;
    const float step_y = TILE_STEP * sighting->window.height / sighting->norms.cells.y;
    const int across = (int)clamp_f(ceilf((float)frame.width / step_x), 1, 1000),
              down = (int)clamp_f(ceilf((float)frame.height / step_y), 1, 1000);
    for (int left = min_i(most, across * down); left > 0 && pursuit->probe_count < MOST_PROBES; left--) {
        const int tile = (int)((uint32_t)sighting->next_tile % (uint32_t)(across * down)),
                  row = tile / across;
        add_probe(pursuit,
                  (Point){((float)(tile % across) + 0.5F) * (float)frame.width / (float)across,
                          ((float)row + 0.5F) * (float)frame.height / (float)down},
                  scale);
        sighting->next_tile = tile + 1;
    }
}

static void plan_probes(Pursuit *pursuit) {
    Trail *trail = &pursuit->sighting.trail;
    pursuit->probe_count = 0;
    add_probe(pursuit, trail_advance(trail, &pursuit->tuning->rules, pursuit->elapsed), 1);
    if (!pursuit->surveying)
        return;
    for (int i = 0; i < trail->rival_count; i++)
        add_probe(pursuit, trail->rivals[i].place, 1);
    const int leads = pursuit->sighting.lost || trail->age <= 1 ? PEAKS : SURVEY_LEADS + 1;
    for (const Peak *lead = pursuit->scan.peaks; lead < pursuit->scan.peaks + leads; lead++)
        if (lead->score > LEAST_LEAD * pursuit->scan.peaks[0].score)
            add_probe(pursuit, place_of(&pursuit->scan, *lead), 1);
    if (pursuit->tuning->has_filters)
        add_tiles(pursuit, pursuit->sighting.lost ? MOST_PROBES : 1);
}

static const float *see_features(GpuStream *stream, const PatchPixel *patch, const CellColour *colours) {
    static pthread_once_t tables = PTHREAD_ONCE_INIT;
    pthread_once(&tables, make_taper);
    float *features =
        patches_features(stream, patch, 1, MAP_SIDE, colours, gpu_input(stream, taper, sizeof taper));
    filter_transform_features(stream, features);
    return features;
}

static void run_probe(GpuStream *stream, const Pursuit *pursuit, Probe *probe, const float *spectrum) {
    const PatchPixel *patch;
    const CellColour *colours = see_colours(stream, pursuit, probe, &patch);
    const float *response = NULL;
    if (pursuit->tuning->has_filters) {
        probe->exposure = filter_expose(stream, see_features(stream, patch, colours), spectrum);
        response = filter_response(stream, probe->exposure);
    }
    const Point cells = pursuit->sighting.norms.cells;
    const bool expected = probe == pursuit->probes && !pursuit->sighting.lost;
    const Tuning *tuning = pursuit->tuning;
    const float pull = tuning->pull / (cells.x * cells.y * (float)max_i(pursuit->elapsed, 1));
    GPU_RUN(stream, peak_search, {1, 1}, colours, response, FILTER_LAG, 1.0F / MAP_CELLS, tuning->colour_gain,
            SURROUND_SHARE, reach_of(tuning->colour_box * cells.x), reach_of(tuning->colour_box * cells.y),
            expected ? pull : 0, GPU_OUTPUT(stream, probe->peaks, PEAKS));
}

static void train_first_filter(GpuStream *stream, Pursuit *pursuit) {
    const PatchPixel *patch;
    const CellColour *colours = see_colours(stream, pursuit, pursuit->probes, &patch);
    filter_start(stream, pursuit->appearance->filter, see_features(stream, patch, colours), &pursuit->label,
                 pursuit->sighting.norms.cells);
}

void pursuit_probe(GpuStream *stream, Pursuit *pursuit) {
    plan_probes(pursuit);
    if (pursuit->tuning->has_filters && pursuit->elapsed == 0)
        train_first_filter(stream, pursuit);
    const float *spectrum =
        pursuit->tuning->has_filters ? filter_spectrum(stream, pursuit->appearance->filter) : NULL;
    GPU_EACH(stream, i, pursuit->probe_count)
        run_probe(stream, pursuit, &pursuit->probes[i], spectrum);
}

/* Undoes the taper, so that peaks compare wherever in a probe they lie. */
static Peak levelled(Peak peak) {
    const float gain =
        taper[MAP_CENTRE + (int)rintf(peak.x * 0.95F)] * taper[MAP_CENTRE + (int)rintf(peak.y * 0.95F)];
    peak.response /= max_f(gain, LEAST_TAPER);
    return peak;
}

static float confidence_in(const Pursuit *pursuit, Peak peak) {
    const Norms *norms = &pursuit->sighting.norms;
    const float floor = pursuit->tuning->contrast_floor, power = pursuit->tuning->response_power;
    const float colour = max_f(peak.contrast + floor, 0) / (max_f(norms->contrast, 0) + floor);
    if (!pursuit->tuning->has_filters)
        return colour;
    return powf(max_f(peak.response, 0) / max_f(norms->response, 0.01F), power) *
           powf(min_f(colour, MOST_COLOUR), 1 - power);
}

static int list_candidates(const Pursuit *pursuit, Candidate *candidates) {
    const Image frame = pursuit->frame.image;
    int count = 0;
    for (int i = 0; i < pursuit->probe_count * PEAKS; i++) {
        const Probe *probe = &pursuit->probes[i / PEAKS];
        const Peak peak = probe->peaks[i % PEAKS];
        const Point bias = pursuit->sighting.norms.first_peak;
        const Point place = place_of(probe, (Peak){peak.x - bias.x, peak.y - bias.y});
        if (peak.score > 0 && place.x >= 0 && place.y >= 0 && place.x <= (float)frame.width &&
            place.y <= (float)frame.height)
            candidates[count++] = (Candidate){place,
                                              confidence_in(pursuit, levelled(peak)),
                                              peak.score,
                                              i < PEAKS,
                                              .probe = i / PEAKS,
                                              .peak = i % PEAKS};
    }
    return count;
}

/* A new target is where it was said to be, and the peak nearest to that is the measure of later ones. */
static void take_first_peak(Pursuit *pursuit) {
    const Peak *peaks = pursuit->probes[0].peaks, *nearest = peaks;
    for (const Peak *peak = peaks; peak < peaks + PEAKS && peak->score > 0; peak++)
        nearest = hypotf(peak->x, peak->y) < hypotf(nearest->x, nearest->y) ? peak : nearest;
    pursuit->sighting.norms.response = nearest->response;
    pursuit->sighting.norms.contrast = nearest->contrast;
    if (!pursuit->tuning->has_filters)
        pursuit->sighting.norms.first_peak = (Point){nearest->x, nearest->y};
}

void pursuit_choose(Pursuit *pursuit) {
    Sighting *sighting = &pursuit->sighting;
    const bool starting = pursuit->elapsed == 0;
    if (starting)
        take_first_peak(pursuit);
    Candidate candidates[MOST_PROBES * PEAKS + 1];
    int count = list_candidates(pursuit, candidates);
    if (starting)
        candidates[count++] = (Candidate){sighting->trail.pose.centre, 1, INFINITY, true};
    const Candidate *chosen =
        trail_choose(&sighting->trail, &pursuit->tuning->rules, pursuit->probes[0].pose.centre, candidates,
                     count, pursuit->surveying);
    pursuit->found = chosen != NULL;
    sighting->confidence = chosen ? min_f(chosen->confidence, 1) : 0;
    if (!chosen)
        return;
    pursuit->finder = &pursuit->probes[chosen->probe];
    pursuit->peak = levelled(pursuit->finder->peaks[chosen->peak]);
    pursuit->pose = pursuit->finder->pose;
    pursuit->pose.centre = chosen->place;
}
