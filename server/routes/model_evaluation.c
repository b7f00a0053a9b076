/* A model's cross-validated accuracy, and the subjects that it confuses most. */
#include <microhttpd.h>

#include "generated/api.h"
#include "models/faces/evaluate.h"
#include "server/faces/samples.h"
#include "server/faces/task.h"
#include "server/faces/wire.h"
#include "server/http/query.h"
#include "server/http/reply.h"

typedef struct {
    CrossValidation validation;
    int fold;
} Evaluation;

typedef struct {
    int low, high; /* the two subjects */
    int count;
    int row; /* one that was mistaken */
} Confusion;

static void run_fold(GpuStream *stream, const Image *unused, void *context) {
    const Evaluation *evaluation = context;
    face_validate_fold(stream, &evaluation->validation, evaluation->fold);
}

static int by_pair(const void *left, const void *right) {
    const Confusion *a = left, *b = right;
    return a->low != b->low ? a->low - b->low : a->high - b->high;
}

static int commonest_first(const void *a, const void *b) {
    return ((const Confusion *)b)->count - ((const Confusion *)a)->count;
}

static void add_confusions(const Roster *roster, GArray *mistakes, int most, cJSON *list) {
    g_array_sort(mistakes, by_pair);
    Confusion *pairs = (Confusion *)mistakes->data;
    guint distinct = 0;
    for (guint i = 0; i < mistakes->len; i++) {
        if (distinct > 0 && by_pair(&pairs[distinct - 1], &pairs[i]) == 0)
            pairs[distinct - 1].count++;
        else
            pairs[distinct++] = pairs[i];
    }
    g_array_sort(g_array_set_size(mistakes, distinct), commonest_first);
    for (int i = 0; i < MIN((int)distinct, most); i++) {
        const Confusion pair = g_array_index(mistakes, Confusion, i);
        cJSON *entry = json_add_object(list, NULL), *subjects = json_add_array(entry, "subjects");
        json_add_text(subjects, NULL, roster_subject(roster, pair.low));
        json_add_text(subjects, NULL, roster_subject(roster, pair.high));
        json_add_integer(entry, "count", pair.count);
        cJSON *example = json_add_object(entry, "example");
        json_add_text(example, "subject", roster->entries[pair.row].subject);
        json_add_text(example, "image", roster->entries[pair.row].id);
    }
}

/* A row that was never held out has no subject in `best`. */
static Status reply_evaluation(Request *request, const Roster *roster, const FaceCandidate *best,
                               double threshold) {
    g_autoptr(GArray) mistakes = g_array_new(false, false, sizeof(Confusion));
    int tested = 0, named = 0, misnamed = 0;
    for (int row = 0, subject = 0; row < roster->count; row++) {
        subject += row == roster->starts[subject + 1];
        const int said = best[row].subject;
        if (said < 0)
            continue;
        tested++;
        *(said == subject ? &named : &misnamed) += best[row].similarity >= threshold;
        if (said != subject)
            g_array_append_val(mistakes, ((Confusion){MIN(said, subject), MAX(said, subject), 1, row}));
    }
    if (tested == 0)
        return REFUSE(request, STATUS_CONFLICT, "too_few_images",
                      "Evaluation needs a subject with two images.");
    cJSON *reply = reply_object(request);
    json_add_integer(reply, "subjects", roster->subjects);
    json_add_integer(reply, "images", roster->count);
    json_add_integer(reply, "tested", tested);
    json_add_fixed(reply, "accuracy", 1 - (double)mistakes->len / tested, 4);
    json_add_fixed(reply, "named", (double)named / tested, 4);
    json_add_fixed(reply, "misnamed", (double)misnamed / tested, 4);
    add_confusions(roster, mistakes, (int)query_integer(request, "top"), json_add_array(reply, "confused"));
    return reply_json(request, MHD_HTTP_OK, reply);
}

Status route_evaluate_model(Request *request) {
    Gallery gallery;
    ImageList images;
    TRY(gallery_read_since(request, request_path(request, "model"), 0, &gallery, &images));
    TRY(wire_require_images(request, images.count));
    g_auto(Roster) roster;
    g_auto(SampleSet) samples = {gallery.settings.face};
    roster_draft(&roster, NULL, images, NULL);
    TRY(samples_load_all(request, gallery.name, &roster, &samples));
    FaceCandidate *best = request_keep(request, g_new(FaceCandidate, roster.count));
    for (int i = 0; i < roster.count; i++)
        best[i].subject = -1;
    const int folds = (int)query_integer(request, "folds");
    Evaluation evaluation = {{&samples.settings, samples.rows, roster.starts, roster.subjects, folds, best}};
    for (; evaluation.fold < folds; evaluation.fold++)
        TRY(task_run(request, face_training_cost(&samples.settings, roster.count), run_fold, &evaluation,
                     NULL, 0));
    return reply_evaluation(request, &roster, best, gallery.settings.threshold);
}
