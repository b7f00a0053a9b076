#include "models/track/trail.h"

enum { MOST_MISSES = 3, MOST_COASTED_FRAMES = 8 };

/* Confidences. A lost target is taken up again more readily where it was lost than far away. */
static const float LEAST_NEARBY = 0.47F, LEAST_FAR_AWAY = 0.6F, LEAST_FOLLOWED = 0.4F, LEAST_TWIN = 0.7F;
/* A candidate that is this much likelier than a rival was is not that rival. */
static const float RIVAL_MARGIN = 0.3F;
/* Separations. */
static const float CROWDED = 1.3F, FAR_AWAY = 3, GATE = 0.7F, GATE_GROWTH = 0.1F /* a frame */;
static const float VELOCITY_RATE = 0.25F;

static float coasted(int frames) {
    return (float)min_i(frames, MOST_COASTED_FRAMES);
}

Point trail_advance(Trail *trail, const TrailRules *rules, int elapsed) {
    for (Rival *rival = trail->rivals; rival < trail->rivals + trail->rival_count; rival++) {
        rival->place = point_plus(rival->place, coasted(elapsed), rival->velocity);
        rival->unseen += min_i(elapsed, MOST_COASTED_FRAMES);
    }
    const float trust = trail->unseen > 0                             ? 0
                        : trail_is_crowded(trail, trail->pose.centre) ? 1
                                                                      : rules->coasting;
    return point_plus(trail->pose.centre, trust * coasted(elapsed), trail->velocity);
}

/* In the target's own widths and heights. */
static float separation(const Trail *trail, Point a, Point b) {
    const Point apart = view_pixels(pose_view(trail->pose, (Point){1, 1}, 0), point_minus(a, b));
    return point_distance(apart, (Point){0, 0});
}

static bool crowds(const Trail *trail, const Rival *rival, Point place) {
    return trail->unseen == 0 && rival->confidence >= LEAST_TWIN && rival->age > 1 &&
           separation(trail, rival->place, place) < CROWDED;
}

bool trail_is_crowded(const Trail *trail, Point place) {
    for (int i = 0; i < trail->rival_count; i++)
        if (crowds(trail, &trail->rivals[i], place))
            return true;
    return false;
}

/* The first sightings of a path count fully, and later ones refine it. */
static Point refined_velocity(Point velocity, Point surprise, int frames, int age) {
    return point_plus(velocity, max_f(1 / (float)max_i(age, 1), VELOCITY_RATE) / (float)max_i(frames, 1),
                      surprise);
}

/* Several probes may have found the same thing. */
static void take_around(const Trail *trail, Point place, Candidate *candidates, int count) {
    for (int i = 0; i < count; i++)
        candidates[i].taken |= separation(trail, candidates[i].place, place) < 0.5F;
}

/* The nearest candidate that is likelier to be the rival than the target. */
static const Candidate *find_rival(const Trail *trail, const Rival *rival, Point expected,
                                   const Candidate *candidates, int count) {
    const Candidate *found = NULL;
    float nearest = GATE + GATE_GROWTH * (float)min_i(rival->unseen, MOST_COASTED_FRAMES);
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        const float distance = separation(trail, candidate->place, rival->place);
        if (!candidate->taken && candidate->confidence >= LEAST_FOLLOWED && distance < nearest &&
            candidate->confidence < rival->confidence + RIVAL_MARGIN &&
            (trail->unseen > 0 || distance < separation(trail, candidate->place, expected))) {
            found = candidate;
            nearest = distance;
        }
    }
    return found;
}

static void follow_rival(Trail *trail, Rival *rival, Point expected, Candidate *candidates, int count,
                         bool surveyed) {
    const Candidate *found = find_rival(trail, rival, expected, candidates, count);
    /* A peak between the two is both of them. */
    if (crowds(trail, rival, expected) && !(found && separation(trail, found->place, expected) > GATE)) {
        rival->misses += rival->unseen > 4 * MOST_COASTED_FRAMES;
        return;
    }
    if (!found) {
        rival->misses += surveyed || separation(trail, rival->place, expected) < 1.5F;
        return;
    }
    *rival = (Rival){
        found->place,
        refined_velocity(rival->velocity, point_minus(found->place, rival->place), rival->unseen, rival->age),
        0.5F * (rival->confidence + found->confidence), min_i(rival->age + 1, MOST_COUNTED)};
    take_around(trail, found->place, candidates, count);
}

static void follow_rivals(Trail *trail, Point expected, Candidate *candidates, int count, bool surveyed) {
    int kept = 0;
    for (int i = 0; i < trail->rival_count; i++) {
        follow_rival(trail, &trail->rivals[i], expected, candidates, count, surveyed);
        if (trail->rivals[i].misses < MOST_MISSES)
            trail->rivals[kept++] = trail->rivals[i];
    }
    trail->rival_count = kept;
}

/* A full list gives up its least alike. */
static void note_rival(Trail *trail, const Candidate *candidate) {
    Rival *weakest = trail->rivals;
    for (Rival *rival = trail->rivals; rival < trail->rivals + trail->rival_count; rival++) {
        if (separation(trail, rival->place, candidate->place) < 1)
            return;
        weakest = rival->confidence < weakest->confidence ? rival : weakest;
    }
    if (trail->rival_count < MOST_RIVALS)
        weakest = &trail->rivals[trail->rival_count++];
    else if (weakest->confidence >= candidate->confidence)
        return;
    *weakest = (Rival){candidate->place, .confidence = candidate->confidence, .age = 1};
}

static const Candidate *best_near(const Candidate *candidates, int count, float least) {
    const Candidate *best = NULL;
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++)
        if (candidate->near && !candidate->taken && (!best || candidate->score > best->score))
            best = candidate;
    return best && best->confidence >= least ? best : NULL;
}

static const Candidate *best_anywhere(const Trail *trail, const Candidate *candidates, int count) {
    const Candidate *best = NULL;
    float best_margin = 0;
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        const float far = min_f(separation(trail, candidate->place, trail->pose.centre) / FAR_AWAY, 1);
        const float margin = candidate->confidence - LEAST_NEARBY - far * (LEAST_FAR_AWAY - LEAST_NEARBY);
        if (!candidate->taken && margin > best_margin) {
            best = candidate;
            best_margin = margin;
        }
    }
    return best;
}

const Candidate *trail_choose(Trail *trail, const TrailRules *rules, Point expected, Candidate *candidates,
                              int count, bool surveyed) {
    follow_rivals(trail, expected, candidates, count, surveyed);
    if (trail->unseen > 0)
        return best_anywhere(trail, candidates, count);
    const Candidate *chosen = best_near(candidates, count, rules->least_confidence);
    for (const Candidate *other = candidates; chosen && other < candidates + count; other++)
        if (!other->taken && other->confidence >= LEAST_NEARBY &&
            separation(trail, other->place, chosen->place) >= 1)
            note_rival(trail, other);
    return chosen;
}

void trail_extend(Trail *trail, Point place, int elapsed) {
    const Point coasting = point_plus(trail->pose.centre, (float)elapsed, trail->velocity);
    if (trail->unseen > 0)
        trail->velocity = (Point){0, 0};
    else if (trail->age > 0 && !trail_is_crowded(trail, place))
        trail->velocity =
            refined_velocity(trail->velocity, point_minus(place, coasting), elapsed, trail->age);
    trail->pose.centre = place;
    trail->age += trail->age < MOST_COUNTED;
    trail->unseen = 0;
}

bool trail_is_sound(const Trail *trail) {
    const uint32_t most = MOST_COUNTED;
    bool sound = (uint32_t)trail->rival_count <= MOST_RIVALS && (uint32_t)trail->age <= most &&
                 (uint32_t)trail->unseen <= most;
    for (const Rival *rival = trail->rivals; rival < trail->rivals + MOST_RIVALS; rival++)
        sound &= (uint32_t)rival->age <= most && (uint32_t)rival->unseen <= most &&
                 (uint32_t)rival->misses <= most;
    return sound;
}
