#include "server/base/config.h"

#include <locale.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/base/limits.h"

Config config;

typedef struct {
    const char *name, *placeholder;
    GOptionArg type;
    void *value;
    const char *fallback;
    int least, most;
    const char *help;
} Option;

#define TEXT(name, placeholder, field, fallback, help) \
    { name, placeholder, G_OPTION_ARG_FILENAME, &config.field, fallback, 0, 0, help }
#define NUMBER(name, field, fallback, least, most, help) \
    { name, "N", G_OPTION_ARG_INT, &config.field, fallback, least, most, help }
#define FLAG(name, field, help) \
    { name, NULL, G_OPTION_ARG_NONE, &config.field, NULL, 0, 0, help }

static const Option OPTIONS[] = {
    TEXT("host", "ADDRESS", host, "127.0.0.1", "Address to listen on; any but loopback needs a key"),
    NUMBER("port", port, "8080", 0, 65535, "Port to listen on; 0 takes a free one"),
    TEXT("device", "auto|cpu|cuda", device, "auto", "Back end; cuda fails rather than fall back"),
    TEXT("data-dir", "DIR", data_dir, NULL, "Folder of the embedded Redis (default: ~/.local/share/sightd)"),
    TEXT("weights", "DIR", weights, NULL, "Folder of the face networks (default: DATA_DIR/weights)"),
    TEXT("redis", "URL", redis, NULL, "Use this Redis instead of the embedded one"),
    TEXT("session-redis", "URL", session_redis, NULL, "Redis for sessions (default: as --redis)"),
    TEXT("redis-ca", "FILE", redis_ca, NULL, "Authorities to trust for rediss:// (default: the system's)"),
    TEXT("api-key-file", "FILE", api_key_file, NULL, "One key a line: KEY [scopes=A,B] [models=X,Y]"),
    TEXT("tls-certificate", "FILE", tls_certificate, NULL, "Serve HTTPS with this PEM certificate chain"),
    TEXT("tls-key", "FILE", tls_key, NULL, "The certificate's PEM private key"),
    TEXT("cors-origins", "A,B", cors_origins, NULL, "Origins whose web pages may call the server"),
    NUMBER("max-body-mb", max_body_mb, "128", 1, 2047, "Largest request body"),
    NUMBER("max-megapixels", max_megapixels, "64", 1, 128, "Largest image"),
    NUMBER("max-connections", max_connections, "2048", 1, 100000, "Open connections"),
    NUMBER("max-requests", max_requests, "512", 1, 100000, "Requests in progress"),
    NUMBER("max-queued-mb", max_queued_mb, NULL, 1, INT_MAX,
           "Memory of requests in progress (default: a quarter of the host's)"),
    NUMBER("max-sessions", max_sessions, "100000", 1, INT_MAX, "Open sessions"),
    NUMBER("device-memory-mb", device_memory_mb, NULL, 1, INT_MAX,
           "Memory for jobs, sessions and models (default: all of a GPU's, half of the host's)"),
    NUMBER("session-cache-mb", session_cache_mb, NULL, 1, INT_MAX,
           "The part of it for sessions at rest (default: half)"),
    NUMBER("model-cache-mb", model_cache_mb, NULL, 1, INT_MAX,
           "The part of it for trained face models (default: a third)"),
    NUMBER("session-store-mb", session_store_mb, NULL, 1, INT_MAX,
           "Memory of the embedded session Redis (default: an eighth of the host's)"),
    NUMBER("timeout", timeout, "60", 1, 86400, "Seconds before an idle or trickling connection is closed"),
    NUMBER("drain-delay", drain_delay, "0", 0, 3600, "Seconds to keep serving, unready, after SIGTERM"),
    FLAG("log-requests", log_requests, "Log every request, not only the server's failures"),
    FLAG("version", version, "Print the version"),
};
enum { OPTION_COUNT = LENGTH_OF(OPTIONS) };

size_t config_host_memory(void) {
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    g_autofree char *quota = NULL;
    if (g_file_get_contents("/sys/fs/cgroup/memory.max", &quota, NULL, NULL) && g_ascii_isdigit(quota[0]))
        bytes = MIN(bytes, g_ascii_strtoull(quota, NULL, 10));
    struct rlimit limit;
    return getrlimit(RLIMIT_DATA, &limit) == 0 ? MIN(bytes, limit.rlim_cur) : bytes;
}

/* An empty variable counts as unset, which is how container tools pass an absent value. */
static const char *from_environment(const Option *option) {
    g_autofree char *upper = g_strdelimit(g_ascii_strup(option->name, -1), "-", '_');
    g_autofree char *variable = g_strconcat("SIGHTD_", upper, NULL);
    const char *text = option->value == &config.version ? NULL : getenv(variable);
    return text && text[0] ? text : NULL;
}

static Status assign(const Option *option, const char *text, Problem *problem) {
    static const char *const yes[] = {"1", "true", NULL}, *const no[] = {"0", "false", NULL};
    gint64 number;
    if (option->type == G_OPTION_ARG_FILENAME)
        *(char **)option->value = g_strdup(text);
    else if (option->type == G_OPTION_ARG_NONE && (g_strv_contains(yes, text) || g_strv_contains(no, text)))
        *(gboolean *)option->value = g_strv_contains(yes, text);
    else if (option->type == G_OPTION_ARG_NONE)
        return FAIL(problem, STATUS_INVALID, "bad_option", "--%s is true or false, not \"%s\".", option->name,
                    text);
    else if (g_ascii_string_to_signed(text, 10, option->least, option->most, &number, NULL))
        *(int *)option->value = (int)number;
    else
        return FAIL(problem, STATUS_INVALID, "bad_option",
                    "--%s is a whole number from %d to %d, not \"%s\".", option->name, option->least,
                    option->most, text);
    return STATUS_OK;
}

/* Leaves the text of each option that has a value in `given`, and sets the flags. */
static Status read_arguments(int argc, char **argv, char **given, Problem *problem) {
    GOptionEntry entries[OPTION_COUNT + 1] = {0};
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &OPTIONS[i];
        const bool flag = option->type == G_OPTION_ARG_NONE;
        char *help = option->fallback ? g_strdup_printf("%s (default: %s)", option->help, option->fallback)
                                      : g_strdup(option->help);
        g_ptr_array_add(helps, help);
        entries[i] = (GOptionEntry){.long_name = option->name,
                                    .arg = flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME,
                                    .arg_data = flag ? option->value : &given[i],
                                    .description = help,
                                    .arg_description = option->placeholder};
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* GLib's help has an ellipsis */
    g_autoptr(GOptionContext) context = g_option_context_new("- a recognition and tracking server");
    g_option_context_set_description(
        context,
        "Each option is also read from the environment: --data-dir from SIGHTD_DATA_DIR, and so on.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error))
        return FAIL(problem, STATUS_INVALID, "bad_option", "%s. See --help.", error->message);
    if (argc > 1)
        return FAIL(problem, STATUS_INVALID, "bad_option", "Unexpected argument \"%s\". See --help.",
                    argv[1]);
    return STATUS_OK;
}

static Status derive_defaults(Problem *problem) {
    static const char *const devices[] = {"auto", "cpu", "cuda", NULL};
    if (!g_strv_contains(devices, config.device))
        return FAIL(problem, STATUS_INVALID, "bad_option", "--device is auto, cpu or cuda, not \"%s\".",
                    config.device);
    if (!config.tls_certificate != !config.tls_key)
        return FAIL(problem, STATUS_INVALID, "bad_option", "--tls-certificate and --tls-key go together.");
    const int host_mb = (int)(config_host_memory() / MEGABYTE);
    if (!config.max_queued_mb)
        config.max_queued_mb = host_mb / 4;
    if (!config.session_store_mb)
        config.session_store_mb = host_mb / 8;
    if (!config.data_dir)
        config.data_dir = g_build_filename(g_get_user_data_dir(), "sightd", NULL);
    if (!config.weights)
        config.weights = g_build_filename(config.data_dir, "weights", NULL);
    if (!config.session_redis)
        config.session_redis = config.redis;
    return STATUS_OK;
}

Status config_parse(int argc, char **argv, Problem *problem) {
    char *given[OPTION_COUNT] = {0};
    Status status = read_arguments(argc, argv, given, problem);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &OPTIONS[i];
        const bool flag_given = option->type == G_OPTION_ARG_NONE && *(gboolean *)option->value;
        const char *text = given[i] ? given[i] : from_environment(option);
        if (status == STATUS_OK && !flag_given && (text || option->fallback))
            status = assign(option, text ? text : option->fallback, problem);
        g_free(given[i]);
    }
    return status == STATUS_OK ? derive_defaults(problem) : status;
}
