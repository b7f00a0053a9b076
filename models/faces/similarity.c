/* A distance alone cannot say who is a stranger: its scale depends on the method and the gallery. Two measures
 * have nearly the same distribution for strangers in every gallery tried:
 *
 * - The lead: how much nearer the subject is than the runners-up, in standard deviations of all subjects'
 *   distances. It needs enough subjects to compare with.
 * - The correlation of textures, less part of what the probe shares with everyone else. It needs no training,
 *   and works with one subject, but names fewer faces than a well-trained subspace does.
 *
 * Each gives evidence: how far it lies above what about 1% of strangers reach, in units of its own spread. That
 * bar rises with the number of chances that a stranger has. Small galleries weigh the correlation, large ones
 * the lead, and a logistic curve turns the evidence into a similarity.
 */
#include "models/faces/similarity.h"

enum { SUBJECTS_FOR_TEXTURE_ALONE = 2, SUBJECTS_FOR_LEAD_ALONE = 32 };

typedef struct {
    float bar;  /* with one chance */
    float rise; /* for each factor of e in the chances */
    float spread;
} Measure;

static const Measure CORRELATION = {0.605F, 0.012F, 0.05F};
static const Measure ANGULAR_LEAD = {1.2F, 0.32F, 0.35F};
static const Measure EUCLIDEAN_LEAD = {1.2F, 0.32F, 0.35F};

/* The usual correlation of two people, and the part of an excess over it that is put down to the probe. */
static const float USUAL_CORRELATION = 0.45F, SHARED_PART = 0.5F;

static float evidence_of(Measure measure, float value, int chances) {
    return (value - measure.bar - measure.rise * logf((float)chances)) / measure.spread;
}

static float similarity_of(float evidence) {
    const float odds_against_at_bar = (float)((1 - FACE_USUAL_THRESHOLD) / FACE_USUAL_THRESHOLD);
    return 1 / (1 + odds_against_at_bar * expf(-evidence));
}

float face_texture_trust(int subjects) {
    const float range = SUBJECTS_FOR_LEAD_ALONE - SUBJECTS_FOR_TEXTURE_ALONE;
    return clamp_f((float)(SUBJECTS_FOR_LEAD_ALONE - subjects) / range, 0, 1);
}

static float correlation_evidence(const FaceIndex *index, const Ranking *ranking, Neighbour neighbour) {
    const int others = index->subjects - 1;
    const float shared =
        others ? (ranking->standing.correlation_sum - neighbour.correlation) / (float)others : USUAL_CORRELATION;
    return evidence_of(CORRELATION, neighbour.correlation - SHARED_PART * (shared - USUAL_CORRELATION),
                       index->coordinates.count);
}

static float lead_evidence(const FaceIndex *index, const Ranking *ranking, Neighbour neighbour) {
    const int rivals = min_i(FACE_RIVALS, ranking->count - 1);
    float lead = 0;
    for (int i = 1; i <= rivals && ranking->standing.spread > 0; i++)
        lead += (ranking->nearest[i].distance - neighbour.distance) / ((float)rivals * ranking->standing.spread);
    /* After deletions the bar stays where it was: among a few subjects, every probe has a lead. */
    return evidence_of(subspace_is_angular(index->subspace) ? ANGULAR_LEAD : EUCLIDEAN_LEAD, lead,
                       max_i(index->subjects, index->subspace->subjects));
}

float face_similarity(const FaceIndex *index, const Ranking *ranking, Neighbour neighbour) {
    const float trust = face_texture_trust(index->subspace->subjects);
    return similarity_of(trust * correlation_evidence(index, ranking, neighbour) +
                         (1 - trust) * lead_evidence(index, ranking, neighbour));
}

float face_pair_similarity(float correlation) {
    return similarity_of(evidence_of(CORRELATION, correlation, 1));
}
