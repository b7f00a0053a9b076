/* API keys and what each may do. */
#pragma once

#include "server/http/route.h"

typedef struct ApiKey ApiKey;

/* Reads lines of `KEY [scopes=A,B] [models=X,Y]`. A key with no scopes named has them all. */
Status keys_load(const char *path, Problem *problem);
bool keys_required(void);

/* Returns NULL for an unknown or NULL secret. Without a key file, every caller has one key that may do
 * anything. */
const ApiKey *keys_find(const char *secret);

bool key_has_scope(const ApiKey *key, Scope scope);
bool key_allows_model(const ApiKey *key, const char *model);

/* The model, if the key is limited to exactly one; otherwise NULL. */
const char *key_only_model(const ApiKey *key);

/* Stands for the key in Redis and in logs, and does not reveal it. */
const char *key_owner(const ApiKey *key);

const char *scope_name(Scope scope);
