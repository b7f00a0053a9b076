#include "server/faces/settings.h"

#include <glib.h>
#include <math.h>

/* In the order of their enums. */
static const char *const INPUTS[] = {"photo", "crop", NULL};
static const char *const FEATURES[] = {"pixels", "gabor", NULL};
static const char *const METHODS[] = {
    "eigenfaces",         "fisherfaces",           "laplacianfaces", "kernel-eigenfaces",
    "kernel-fisherfaces", "kernel-laplacianfaces", "shrinkage-lda",  NULL};

enum { USUAL_SIDE = 64 };

#define FAIL_SETTING(problem, ...) FAIL(problem, STATUS_INVALID, "bad_setting", __VA_ARGS__)

static Status read_choice(const cJSON *value, const char *const *names, unsigned *choice, Problem *problem) {
    for (unsigned i = 0; names[i]; i++) {
        if (g_strcmp0(cJSON_GetStringValue(value), names[i]) == 0) {
            *choice = i;
            return STATUS_OK;
        }
    }
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return FAIL_SETTING(problem, "\"%s\" must be one of %s.", value->string, known);
}

static bool is_between(const cJSON *value, double least, double most) {
    return cJSON_IsNumber(value) && value->valuedouble >= least && value->valuedouble <= most;
}

static bool is_whole(const cJSON *value, int least, int most) {
    return is_between(value, least, most) && value->valuedouble == floor(value->valuedouble);
}

static Status read_side(const cJSON *value, int *side, Problem *problem) {
    if (!is_whole(value, FACE_LEAST_SIDE, FACE_MOST_SIDE))
        return FAIL_SETTING(problem, "\"%s\" must be a whole number from %d to %d.", value->string,
                            FACE_LEAST_SIDE, FACE_MOST_SIDE);
    *side = value->valueint;
    return STATUS_OK;
}

static Status read_components(const cJSON *value, double *components, Problem *problem) {
    if (!is_whole(value, 1, FACE_MOST_COMPONENTS) && !(is_between(value, 0, 1) && value->valuedouble > 0))
        return FAIL_SETTING(problem,
                            "\"components\" must be a count from 1 to %d, or a share of the variance "
                            "between 0 and 1.",
                            FACE_MOST_COMPONENTS);
    *components = value->valuedouble;
    return STATUS_OK;
}

static Status read_threshold(const cJSON *value, double *threshold, Problem *problem) {
    if (!is_between(value, 0, 1))
        return FAIL_SETTING(problem, "\"threshold\" must be a similarity from 0 to 1.");
    *threshold = value->valuedouble;
    return STATUS_OK;
}

static Status read_detector(const cJSON *value, char *detector, Problem *problem) {
    const char *hash = cJSON_IsString(value) ? value->valuestring : "";
    const size_t digits = strspn(hash, "0123456789abcdef");
    if (!cJSON_IsNull(value) && (digits != SHA256_TEXT_BYTES - 1 || hash[digits]))
        return FAIL_SETTING(problem,
                            "\"detector\" must be a SHA-256 in lower case, or null for the server's.");
    g_strlcpy(detector, hash, SHA256_TEXT_BYTES);
    return STATUS_OK;
}

static Status read_setting(const cJSON *value, ModelSettings *settings, Problem *problem) {
    const char *key = value->string;
    FaceSettings *face = &settings->face;
    if (g_str_equal(key, "input"))
        return read_choice(value, INPUTS, &face->input, problem);
    if (g_str_equal(key, "features"))
        return read_choice(value, FEATURES, &face->features, problem);
    if (g_str_equal(key, "method"))
        return read_choice(value, METHODS, &face->method, problem);
    if (g_str_equal(key, "width"))
        return read_side(value, &face->width, problem);
    if (g_str_equal(key, "height"))
        return read_side(value, &face->height, problem);
    if (g_str_equal(key, "components"))
        return read_components(value, &face->components, problem);
    if (g_str_equal(key, "threshold"))
        return read_threshold(value, &settings->threshold, problem);
    if (g_str_equal(key, "detector"))
        return read_detector(value, settings->detector, problem);
    return FAIL_SETTING(problem,
                        "\"%.60s\" is not a setting. They are input, features, method, width, height, "
                        "components, threshold and detector.",
                        key);
}

Status settings_change(const cJSON *object, ModelSettings *settings, Problem *problem) {
    for (const cJSON *value = object->child; value; value = value->next)
        TRY(read_setting(value, settings, problem));
    if (settings->face.input == FACE_CROP)
        settings->detector[0] = '\0';
    return STATUS_OK;
}

Status settings_create(const cJSON *object, ModelSettings *settings, Problem *problem) {
    *settings = (ModelSettings){
        {FACE_PHOTO, FACE_GABOR, FACE_SHRINKAGE_LDA, USUAL_SIDE, USUAL_SIDE, FACE_USUAL_COMPONENTS},
        FACE_USUAL_THRESHOLD};
    TRY(settings_change(object, settings, problem));
    if (settings->face.method != FACE_SHRINKAGE_LDA && !cJSON_GetObjectItemCaseSensitive(object, "features"))
        settings->face.features = FACE_PIXELS;
    return STATUS_OK;
}

void settings_describe(const ModelSettings *settings, cJSON *object) {
    const FaceSettings *face = &settings->face;
    json_add_text(object, "input", INPUTS[face->input]);
    json_add_text(object, "features", FEATURES[face->features]);
    json_add_text(object, "method", METHODS[face->method]);
    json_add_integer(object, "width", face->width);
    json_add_integer(object, "height", face->height);
    json_add(object, "components", cJSON_CreateNumber(face->components));
    json_add(object, "threshold", cJSON_CreateNumber(settings->threshold));
    json_add_text(object, "detector", settings->detector[0] ? settings->detector : NULL);
}

char *settings_print(const ModelSettings *settings) {
    cJSON *object = cJSON_CreateObject();
    settings_describe(settings, object);
    char *text = cJSON_PrintUnformatted(object);
    cJSON_Delete(object);
    return text;
}

Status settings_parse(Bytes text, ModelSettings *settings, Problem *problem) {
    cJSON *object;
    TRY(json_parse(text, &object, problem));
    const Status status = cJSON_IsObject(object) ? settings_create(object, settings, problem)
                                                 : FAIL_SETTING(problem, "Settings must be a JSON object.");
    cJSON_Delete(object);
    return status;
}

bool settings_train_alike(const FaceSettings *a, const FaceSettings *b) {
    return a->input == b->input && a->features == b->features && a->method == b->method &&
           a->width == b->width && a->height == b->height && a->components == b->components;
}
