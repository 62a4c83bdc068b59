#include "task_limits.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

static long least(long one, long other)
{
    return one < other ? one : other;
}

/* The number in the first line of a file that fits the format, or -1. */
static long number_in(const char *folder, const char *name, const char *format)
{
    char path[PATH_MAX], line[256];
    long number = -1;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    while (file && fgets(line, sizeof line, file) && sscanf(line, format, &number) != 1)
        continue;
    if (file)
        fclose(file);
    return number;
}

static long tasks_of_this_user(void)
{
    long count = 0;
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        char folder[32];
        snprintf(folder, sizeof folder, "/proc/%d", atoi(entry->d_name));
        long threads =
            number_in(folder, "status", "Uid: %ld") == getuid() ? number_in(folder, "status", "Threads: %ld") : 0;
        count += threads > 0 ? threads : 0;
    }
    if (processes)
        closedir(processes);
    return count;
}

static long free_by_ulimit(void)
{
    struct rlimit limit;
    struct sysinfo machine;
    if (getuid() == 0 || getrlimit(RLIMIT_NPROC, &limit) != 0 || limit.rlim_cur > INT_MAX)
        return ENOUGH_FREE_TASKS;
    /* Counting the user's tasks is slow, and not needed if enough are free even with the whole machine's counted. */
    if (sysinfo(&machine) == 0 && (long)limit.rlim_cur - machine.procs >= ENOUGH_FREE_TASKS)
        return ENOUGH_FREE_TASKS;
    return (long)limit.rlim_cur - tasks_of_this_user();
}

/* Checks every control group above ours too, as each has its own limit. */
static long free_in_groups(const char *mount, const char *group)
{
    char folder[PATH_MAX];
    long room = ENOUGH_FREE_TASKS;
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    for (; strlen(folder) >= strlen(mount); *strrchr(folder, '/') = '\0') {
        long limit = number_in(folder, "pids.max", "%ld");
        if (limit >= 0)
            room = least(room, limit - number_in(folder, "pids.current", "%ld"));
    }
    return room;
}

int count_free_tasks(void)
{
    long room = least(ENOUGH_FREE_TASKS, free_by_ulimit());
    char line[2048], group[2048];
    FILE *groups = fopen("/proc/self/cgroup", "re");
    while (groups && fgets(line, sizeof line, groups)) {
        if (sscanf(line, "0::%2047[^\n]", group) == 1)
            room = least(room, free_in_groups("/sys/fs/cgroup", group));
        else if (sscanf(line, "%*d:pids:%2047[^\n]", group) == 1)
            room = least(room, free_in_groups("/sys/fs/cgroup/pids", group));
    }
    if (groups)
        fclose(groups);
    return room < 0 ? 0 : (int)room;
}
