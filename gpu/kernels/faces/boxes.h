/* From YuNet's output maps to a list of faces. */
#pragma once

#include "gpu/kernels/block.h"
#include "gpu/kernels/faces/face.h"

/* The channels of an output map. */
enum { HEAD_CLASS = 0, HEAD_BOX = 1, HEAD_OBJECT = 5, HEAD_LANDMARKS = 6, HEAD_CHANNELS = 16 };

typedef struct {
    Face face;
    int anchor; /* breaks ties, since proposals arrive in any order; negative once suppressed */
} Proposal;

/* Appends the anchors that score high enough. A cell is an anchor. */
typedef struct {
    Grid grid;
    const float *head;
    float step_x, step_y; /* image pixels from one anchor to the next */
    float least_score;
    int first_anchor;
    Proposal *proposals; /* has room for every anchor */
    int *count;
} ProposeFaces;

KERNEL_FN float logistic(float value) {
    return 1 / (1 + expf(-value));
}

KERNEL_FN void propose_faces(const ProposeFaces *args, int x, int y, bool edge) {
    const int anchor = y * args->grid.width + x;
    const float *head = args->head + (size_t)anchor * HEAD_CHANNELS, *box = head + HEAD_BOX;
    const float largest_log_size = 8;
    Proposal proposal;
    Face *face = &proposal.face;
    face->score = sqrtf(logistic(head[HEAD_CLASS]) * logistic(head[HEAD_OBJECT]));
    if (!(face->score >= args->least_score))
        return;
    face->width = expf(min_f(box[2], largest_log_size)) * args->step_x;
    face->height = expf(min_f(box[3], largest_log_size)) * args->step_y;
    face->x = ((float)x + box[0]) * args->step_x - face->width / 2;
    face->y = ((float)y + box[1]) * args->step_y - face->height / 2;
    for (int i = 0; i < FACE_LANDMARKS; i++) {
        face->landmarks[i].x = ((float)x + head[HEAD_LANDMARKS + 2 * i]) * args->step_x;
        face->landmarks[i].y = ((float)y + head[HEAD_LANDMARKS + 2 * i + 1]) * args->step_y;
    }
    proposal.anchor = args->first_anchor + anchor;
    args->proposals[global_add(args->count, 1)] = proposal;
}
KERNEL_MAP(propose_faces, ProposeFaces)

/* Greedy non-maximum suppression: takes the best proposal, drops those that overlap it, and repeats. */
typedef struct {
    Grid grid; /* one cell */
    Proposal *proposals;
    const int *count;
    int most_faces;
    Face *faces; /* best first; only `found` are written */
    int *found;
} SelectFaces;

KERNEL_FN bool same_face(const Face *a, const Face *b) {
    const float most_overlap = 0.3F; /* intersection over union */
    const float width = min_f(a->x + a->width, b->x + b->width) - max_f(a->x, b->x);
    const float height = min_f(a->y + a->height, b->y + b->height) - max_f(a->y, b->y);
    const float both = max_f(width, 0) * max_f(height, 0);
    return both > most_overlap * (a->width * a->height + b->width * b->height - both);
}

KERNEL_FN void select_faces(const SelectFaces *args, Face *chosen, int unused_x, int unused_y) {
    Proposal *proposals = args->proposals;
    const int count = *args->count;
    int found = 0;
    for (; found < args->most_faces; found++) {
        uint64_t best = UINT64_MAX;
        FOR_THREADS(i, count) {
            const uint64_t key = rank_key(-proposals[i].face.score, proposals[i].anchor);
            best = proposals[i].anchor >= 0 && key < best ? key : best;
        }
        best = block_min_u64(best);
        if (best == UINT64_MAX)
            break;
        FOR_THREADS(i, count) {
            if (proposals[i].anchor == rank_key_index(best)) {
                args->faces[found] = *chosen = proposals[i].face;
                proposals[i].anchor = -1;
            }
        }
        block_sync();
        FOR_THREADS(i, count)
            if (same_face(chosen, &proposals[i].face))
                proposals[i].anchor = -1;
    }
    if (block_leader())
        *args->found = found;
}
KERNEL_BLOCK(select_faces, SelectFaces, Face, 128)
