#include "process_liveness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/identity.h"
#include "common/sys.h"

#define OOM_COUNT_NANOS (5 * SECOND)

/* Fields of /proc/PID/stat; see proc_pid_stat(5). */
enum { STATE = 3, THREADS = 20, START_TIME = 22, RSS = 24, EXIT_CODE = 52 };

/* A file's text, valid until the next call. NULL, with errno set, if it cannot be read. */
static const char *contents(const char *path)
{
    static char text[8192];
    int fd = sys_open(AT_FDCWD, path, O_RDONLY);
    if (fd < 0)
        return NULL;
    ssize_t length = sys_pread(fd, text, sizeof text - 1, 0);
    KEEP_ERRNO;
    sys_close(fd);
    if (length < 0)
        return NULL;
    text[length] = '\0';
    return text;
}

static const char *proc_path(int pid, const char *name)
{
    static char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return path;
}

static const char *after(const char *text, const char *label)
{
    const char *at = text ? strstr(text, label) : NULL;
    return at ? at + strlen(label) : NULL;
}

static bool is_known_as(int pid, int64_t pid_namespace, int pid_there)
{
    struct stat status;
    if (!sys_stat(AT_FDCWD, proc_path(pid, "ns/pid"), &status, 0) || (int64_t)status.st_ino != pid_namespace)
        return false;
    const char *pids = after(contents(proc_path(pid, "status")), "NSpid:");
    const char *last = pids ? memrchr(pids, '\t', strcspn(pids, "\n")) : NULL;
    return last && atoi(last) == pid_there;
}

struct process_liveness liveness_find(int pid, int64_t start_ticks, int64_t pid_namespace)
{
    struct process_liveness liveness = {.pid = pid, .start_ticks = start_ticks};
    if (pid_namespace == identity_read()->pid_namespace)
        return liveness;
    liveness.pid = 0;
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && !liveness.pid && (entry = readdir(processes));)
        if (atoi(entry->d_name) > 0 && is_known_as(atoi(entry->d_name), pid_namespace, pid))
            liveness.pid = atoi(entry->d_name);
    if (processes)
        closedir(processes);
    return liveness;
}

static int64_t oom_kills(const struct process_liveness *liveness)
{
    const char *count = after(contents(liveness->oom_file), "oom_kill ");
    return count ? atoll(count) : 0;
}

/* Version 1 of control groups counts in memory.oom_control, version 2 in memory.events. */
static void count_oom_kills(struct process_liveness *liveness, int64_t now)
{
    const char *groups = contents(proc_path(liveness->pid, "cgroup"));
    const char *old = after(groups, ":memory:"), *group = old ? old : after(groups, "0::");
    if (group)
        snprintf(liveness->oom_file, sizeof liveness->oom_file, "/sys/fs/cgroup%s%.*s/memory.%s", old ? "/memory" : "",
                 (int)strcspn(group, "\n"), group, old ? "oom_control" : "events");
    liveness->oom_kills = oom_kills(liveness);
    liveness->oom_counted_at = now;
}

/* `state` is where the third field begins. */
static int64_t field(const char *state, int number)
{
    for (int at = STATE; state && at < number; at++)
        state = strchr(state + 1, ' ');
    return state ? atoll(state) : 0;
}

void liveness_probe(struct process_liveness *liveness, int64_t now)
{
    if (liveness->seen_dead_at)
        return;
    const char *line = contents(proc_path(liveness->pid, "stat"));
    if (!line && errno != ENOENT && errno != ESRCH)
        return;
    /* The program's name may hold spaces and brackets. */
    const char *state = line && strrchr(line, ')') ? strrchr(line, ')') + 2 : NULL;
    if (!state || (liveness->start_ticks && field(state, START_TIME) != liveness->start_ticks)) {
        liveness->seen_dead_at = now;
    } else if (strchr("ZX", *state) && field(state, THREADS) <= 1) {
        liveness->seen_dead_at = now;
        liveness->wait_status = (int)field(state, EXIT_CODE);
    } else if (field(state, RSS) > 0) {
        liveness->resident_bytes = field(state, RSS) * sysconf(_SC_PAGESIZE);
        if (!liveness->oom_counted_at || now - liveness->oom_counted_at > OOM_COUNT_NANOS)
            count_oom_kills(liveness, now);
    }
}

bool liveness_oom_kill_counted(const struct process_liveness *liveness)
{
    return oom_kills(liveness) > liveness->oom_kills;
}
