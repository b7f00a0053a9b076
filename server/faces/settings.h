/* A model's settings, and their JSON: as clients send it, and as Redis and exported files hold it. */
#pragma once

#include "models/faces/settings.h"
#include "server/base/json.h"

enum { SHA256_TEXT_BYTES = 65 };

typedef struct {
    FaceSettings face;
    double threshold;                 /* the least similarity at which a face is named */
    char detector[SHA256_TEXT_BYTES]; /* the hash of the weights that align its photos; "" for crops */
} ModelSettings;

/* The settings of a new model that is given `object`. A photo model's detector may be left "". */
Status settings_create(const cJSON *object, ModelSettings *settings, Problem *problem);

/* Changes the settings that `object` names. */
Status settings_change(const cJSON *object, ModelSettings *settings, Problem *problem);

void settings_describe(const ModelSettings *settings, cJSON *object);

/* JSON text that names every setting. The caller frees it. */
char *settings_print(const ModelSettings *settings);
Status settings_parse(Bytes text, ModelSettings *settings, Problem *problem);

/* Whether the two train the same subspace. */
bool settings_train_alike(const FaceSettings *a, const FaceSettings *b);
