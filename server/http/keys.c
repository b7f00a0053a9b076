#include "server/http/keys.h"

#include <glib.h>
#include <sodium.h>

enum { LEAST_SECRET_BYTES = 16, OWNER_BYTES = 8, ALL_SCOPES = (1 << SCOPE_COUNT) - 1 };

struct ApiKey {
    uint8_t digest[crypto_generichash_BYTES];
    char owner[2 * OWNER_BYTES + 1];
    unsigned scopes;
    GStrv models; /* NULL for all */
};

static GArray *keys;

const char *scope_name(Scope scope) {
    static const char *const names[SCOPE_COUNT] = {"open",     "any",  "identify", "verify",
                                                   "sessions", "read", "enrol",    "admin"};
    return names[scope];
}

static void digest_secret(const char *secret, uint8_t digest[crypto_generichash_BYTES]) {
    crypto_generichash(digest, crypto_generichash_BYTES, (const uint8_t *)secret, strlen(secret), NULL, 0);
}

static bool parse_scopes(const char *list, unsigned *scopes) {
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    *scopes = 1 << SCOPE_OPEN | 1 << SCOPE_ANY;
    for (char **name = names; *name; name++) {
        Scope scope = SCOPE_IDENTIFY;
        while (scope < SCOPE_COUNT && !g_str_equal(*name, scope_name(scope)))
            scope++;
        if (scope == SCOPE_COUNT)
            return false;
        *scopes |= scope == SCOPE_ADMIN ? ALL_SCOPES : 1U << scope;
    }
    return true;
}

/* Returns what is wrong with the line, or NULL. The answer never quotes it, since it may hold a secret. */
static const char *add_key(const char *line) {
    g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);
    /* A script with an unset variable writes such a line, and the settings would become a key with every
     * scope. */
    if (strstr(words[0], "scopes=") || strstr(words[0], "models="))
        return "a line begins with the key, and a space comes before its settings";
    if (strlen(words[0]) < LEAST_SECRET_BYTES || !g_str_is_ascii(words[0]))
        return "a key has at least 16 ASCII characters; `openssl rand -hex 24` makes one";
    if (keys_find(words[0]))
        return "this key is on an earlier line too";
    g_array_set_size(keys, keys->len + 1);
    ApiKey *key = &g_array_index(keys, ApiKey, keys->len - 1);
    *key = (ApiKey){.scopes = ALL_SCOPES};
    digest_secret(words[0], key->digest);
    sodium_bin2hex(key->owner, sizeof key->owner, key->digest, OWNER_BYTES);
    for (char **word = words + 1; *word && **word != '#'; word++) {
        if (g_str_has_prefix(*word, "models=") && !key->models)
            key->models = g_strsplit(*word + strlen("models="), ",", -1);
        else if (**word && !(g_str_has_prefix(*word, "scopes=") &&
                             parse_scopes(*word + strlen("scopes="), &key->scopes)))
            return "after the key come only scopes= (identify, verify, sessions, read, enrol, admin) and "
                   "models=";
    }
    return NULL;
}

Status keys_load(const char *path, Problem *problem) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &text, NULL, &error))
        return FAIL(problem, STATUS_INVALID, "bad_key_file", "%s.", error->message);
    keys = g_array_new(false, false, sizeof(ApiKey));
    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, byte_order_mark) ? 3 : 0), "\n", -1);
    for (int i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]), *fault = line[0] && line[0] != '#' ? add_key(line) : NULL;
        if (fault)
            return FAIL(problem, STATUS_INVALID, "bad_key_file", "%s, line %d: %s.", path, i + 1, fault);
    }
    return keys->len > 0 ? STATUS_OK
                         : FAIL(problem, STATUS_INVALID, "bad_key_file", "%s holds no key.", path);
}

bool keys_required(void) {
    return keys != NULL;
}

/* Compares digests, all of them, so that the time tells nothing about any key. */
const ApiKey *keys_find(const char *secret) {
    static const ApiKey anyone = {.owner = "local", .scopes = ALL_SCOPES};
    if (!keys)
        return &anyone;
    uint8_t digest[crypto_generichash_BYTES];
    digest_secret(secret ? secret : "", digest);
    const ApiKey *found = NULL;
    for (guint i = 0; i < keys->len; i++)
        if (sodium_memcmp(digest, g_array_index(keys, ApiKey, i).digest, sizeof digest) == 0)
            found = &g_array_index(keys, ApiKey, i);
    return found;
}

bool key_has_scope(const ApiKey *key, Scope scope) {
    return key->scopes >> scope & 1;
}

bool key_allows_model(const ApiKey *key, const char *model) {
    return !key->models || g_strv_contains((const char *const *)key->models, model);
}

const char *key_only_model(const ApiKey *key) {
    return key->models && g_strv_length(key->models) == 1 ? key->models[0] : NULL;
}

const char *key_owner(const ApiKey *key) {
    return key->owner;
}
