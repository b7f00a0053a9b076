#include "server/store/embedded.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu/clock.h"
#include "server/base/config.h"
#include "server/base/log.h"

enum { PRIVATE_FOLDER = 0700, INHERITED_LOCK = 3, PREDECESSOR_SECONDS = 30 };

struct Embedded {
    Store store;
    char *folder, *url;
    int folder_fd; /* locked, also by the process: the lock outlives a killed server until its Redis has ended
                    */
    GPid process;  /* 0 if none is running */
};

static Status lock_folder(const char *path, int patience_seconds, int *fd, Problem *problem) {
    if (g_mkdir_with_parents(path, PRIVATE_FOLDER) != 0 ||
        (*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return FAIL(problem, STATUS_UNAVAILABLE, "bad_data_dir",
                    "Cannot use the data folder %s: %s. See --data-dir.", path, g_strerror(errno));
    for (const double deadline = clock_seconds() + patience_seconds; flock(*fd, LOCK_EX | LOCK_NB) != 0;) {
        if (clock_seconds() >= deadline)
            return FAIL(problem, STATUS_UNAVAILABLE, "data_dir_locked",
                        "Another sightd is using %s. Stop it, or give this one another --data-dir.", path);
        g_usleep(G_USEC_PER_SEC / 200);
    }
    return STATUS_OK;
}

/* The size of a file without the zeros at its end; negative if it cannot be read. */
static off_t size_before_zeros(int fd) {
    char block[1 << 14];
    off_t end = lseek(fd, 0, SEEK_END);
    for (ssize_t left = 0; end > 0 && left == 0;) {
        left = MIN(end, (off_t)sizeof block);
        if (pread(fd, block, (size_t)left, end - left) != left)
            return -1;
        for (; left > 0 && block[left - 1] == 0; left--)
            end--;
    }
    return end;
}

static void for_each_file(const Embedded *embedded, const char *pattern,
                          void (*action)(const Embedded *embedded, const char *path)) {
    g_autofree char *full = g_strdup_printf("/proc/self/fd/%d/%s", embedded->folder_fd, pattern);
    glob_t found = {0};
    glob(full, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        action(embedded, found.gl_pathv[i]);
    globfree(&found);
}

/* A power cut can leave a file longer than what reached the disk, with zeros for the rest. Redis drops a cut
 * last command by itself, but will not start on zeros. Every command ends in a line feed, so none is lost. */
static void trim_log(const Embedded *embedded, const char *path) {
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    const off_t size = size_before_zeros(fd);
    if (size >= 0 && size < lseek(fd, 0, SEEK_END) && ftruncate(fd, size) == 0)
        log_message(LOG_WARNING, "store_trimmed", "Dropped the unwritten end of a file in %s.",
                    embedded->folder);
    close(fd);
}

/* A rewrite that was cut off leaves a copy of the data, which no later erasure would reach. */
static void remove_leftover(const Embedded *embedded, const char *path) {
    unlink(path);
}

/* Runs in the child. A session of its own keeps Ctrl-C from it until the server has drained. */
static void prepare_child(void *parent) {
    setsid();
    umask(S_IRWXG | S_IRWXO);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != *(const pid_t *)parent)
        _exit(1);
}

/* Galleries are on disk before a write is answered. Sessions can write 100 MB a second, so they are handed to
 * the kernel before it is answered, which survives any crash but the machine's. */
static Status spawn(Embedded *embedded, Problem *problem) {
    for_each_file(embedded, "temp-*", remove_leftover);
    const bool sessions = embedded->store == STORE_SESSIONS;
    g_autofree char *command = g_strdup_printf(
        "redis-server --port 0 --unixsocket redis.sock --unixsocketperm 700 --tcp-backlog 4096 --logfile "
        "redis.log "
        "--loglevel warning --save '' --appendonly yes --rdbcompression no --appendfsync %s --maxmemory %dmb "
        "--auto-aof-rewrite-min-size %s",
        sessions ? "no" : "always", sessions ? config.session_store_mb : 0, sessions ? "512mb" : "64mb");
    g_auto(GStrv) arguments = NULL;
    g_autoptr(GError) error = NULL;
    pid_t parent = getpid();
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL;
    if (g_shell_parse_argv(command, NULL, &arguments, &error) &&
        g_spawn_async_with_pipes_and_fds(
            embedded->folder, (const char *const *)arguments, NULL, flags, prepare_child, &parent, -1, -1, -1,
            &embedded->folder_fd, &(int){INHERITED_LOCK}, 1, &embedded->process, NULL, NULL, NULL, &error))
        return STATUS_OK;
    return FAIL(problem, STATUS_UNAVAILABLE, "no_redis", "%s. Install redis-server, or give --redis URL.",
                error->message);
}

Status embedded_start(Store store, Embedded **result, Problem *problem) {
    static int data_dir_fd = -1;
    if (data_dir_fd < 0)
        TRY(lock_folder(config.data_dir, 0, &data_dir_fd, problem));
    Embedded *embedded = *result = g_new0(Embedded, 1);
    embedded->store = store;
    embedded->folder =
        g_build_filename(config.data_dir, store == STORE_SESSIONS ? "sessions" : "galleries", NULL);
    TRY(lock_folder(embedded->folder, PREDECESSOR_SECONDS, &embedded->folder_fd, problem));
    fchmod(embedded->folder_fd, PRIVATE_FOLDER);
    for_each_file(embedded, "appendonlydir/*.incr.aof", trim_log);
    /* A socket's path has only 108 bytes, and the folder's may be longer. */
    embedded->url = g_strdup_printf("unix:///proc/self/fd/%d/redis.sock", embedded->folder_fd);
    return spawn(embedded, problem);
}

const char *embedded_url(const Embedded *embedded) {
    return embedded->url;
}

/* Ends the process's group too, in which a rewrite may live on. Its number is safe to use until it is reaped.
 */
static bool reap_if_ended(GPid process) {
    siginfo_t ending = {0};
    if (waitid(P_PID, (id_t)process, &ending, WEXITED | WNOHANG | WNOWAIT) != 0)
        return true;
    if (ending.si_pid == 0)
        return false;
    kill(-process, SIGKILL);
    waitpid(process, NULL, 0);
    return true;
}

Status embedded_check(Embedded *embedded, Problem *problem) {
    if (embedded->process && !reap_if_ended(embedded->process))
        return STATUS_OK;
    embedded->process = 0;
    return FAIL(problem, STATUS_UNAVAILABLE, "redis_ended",
                "The embedded Redis ended. Its log is %s/redis.log.", embedded->folder);
}

void embedded_supervise(Embedded *embedded) {
    Problem problem;
    if (embedded_check(embedded, &problem) == STATUS_OK)
        return;
    log_message(LOG_ERROR, problem.code, "%s Starting it again.", problem.detail);
    if (spawn(embedded, &problem) != STATUS_OK)
        log_message(LOG_ERROR, problem.code, "%s", problem.detail);
}

void embedded_stop(Embedded *embedded) {
    if (embedded->process && kill(embedded->process, SIGTERM) == 0)
        waitpid(embedded->process, NULL, 0);
}
