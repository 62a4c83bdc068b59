#include "open_file_scan.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "suspect_files.h"
#include "watched_targets.h"

struct host_process {
    int pid;
    bool in_job;
    /* How many scans have found it outside the job, or -1 if it is older than the job. */
    int64_t scans_outside;
    long long written;
};

/* Sorted by pid, which is the order of /proc. */
static struct host_process *processes;
static size_t process_count;
static const char *coverage_log;
static int64_t scanned_at;

static FILE *open_of(int pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

/*
 * Skips a process without the library, which is harmless or was reported at its start. A nested `run` has its own
 * log.
 */
static bool is_in_job(int pid)
{
    static char *variable;
    static size_t room;
    bool has_coverage_log = false, has_capture = false;
    FILE *environment = open_of(pid, "environ");
    while (environment && getdelim(&variable, &room, '\0', environment) > 0) {
        has_coverage_log |=
            starts_with(variable, COVERAGE_LOG_VARIABLE "=") && strcmp(base_name(variable), coverage_log) == 0;
        has_capture |= environment_preloads_capture((char *[]){variable, NULL});
    }
    if (environment)
        fclose(environment);
    return has_coverage_log && has_capture;
}

/* A counter that rises when the process writes, through the page cache or a system call. -1 if it is not known. */
static long long written_by(int pid)
{
    long long by_calls, to_pages;
    FILE *counts = open_of(pid, "io");
    if (!counts)
        return -1;
    int found = fscanf(counts, "rchar: %*d wchar: %lld syscr: %*d syscw: %*d read_bytes: %*d write_bytes: %lld",
                       &by_calls, &to_pages);
    fclose(counts);
    return found == 2 ? by_calls + to_pages : -1;
}

/* A link in /proc/PID/fd has the owner's write permission if the descriptor is open for writing. */
static bool leads_to_output(int folder, const char *fd, char path[PATH_MAX])
{
    struct stat link;
    if (!sys_stat(folder, fd, &link, AT_SYMLINK_NOFOLLOW) || !S_ISLNK(link.st_mode) || !(link.st_mode & S_IWUSR))
        return false;
    ssize_t length = readlinkat(folder, fd, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return *path == '/' && !ends_with(path, " (deleted)") &&
           (!starts_with(path, "/dev/") || starts_with(path, "/dev/shm/"));
}

static void read_name(int pid, char name[16])
{
    FILE *file = open_of(pid, "comm");
    if (!file || fscanf(file, "%15[^\n]", name) != 1)
        strcpy(name, "a process");
    if (file)
        fclose(file);
}

static void scan_descriptors(struct host_process *process)
{
    char path[PATH_MAX], name[16] = "";
    snprintf(path, sizeof path, "/proc/%d/fd", process->pid);
    DIR *descriptors = opendir(path);
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        if (!leads_to_output(dirfd(descriptors), entry->d_name, path) || watched_target_is_in_use(path))
            continue;
        if (!*name) {
            read_name(process->pid, name);
            /* Checks again, as it may have exec'd another program since it was first seen. */
            if (!(process->in_job = is_in_job(process->pid)))
                break;
        }
        suspect_file_add(path, name, process->pid, scanned_at);
    }
    if (descriptors)
        closedir(descriptors);
}

static void scan_process(struct host_process *process)
{
    /* A process gets the job's environment only at its exec, so it is checked at the 1st scan, the 2nd, the 4th... */
    if (!process->in_job && process->scans_outside >= 0 &&
        __builtin_popcountll((uint64_t)++process->scans_outside) == 1)
        process->in_job = is_in_job(process->pid);
    long long written = process->in_job ? written_by(process->pid) : process->written;
    if (process->in_job && (written < 0 || written != process->written))
        scan_descriptors(process);
    process->written = written;
}

static void list_processes(void)
{
    struct host_process *listed = NULL;
    size_t count = 0, room = 0, old = 0;
    DIR *proc = opendir("/proc");
    for (struct dirent *entry; proc && (entry = readdir(proc));) {
        int pid = atoi(entry->d_name);
        if (pid <= 0)
            continue;
        if (count == room && !(listed = realloc(listed, (room = 2 * room + 256) * sizeof *listed)))
            _exit(EXIT_FAILURE);
        while (old < process_count && processes[old].pid < pid)
            old++;
        listed[count++] =
            old < process_count && processes[old].pid == pid ? processes[old] : (struct host_process){.pid = pid};
    }
    if (proc)
        closedir(proc);
    free(processes);
    processes = listed;
    process_count = count;
}

void open_file_scan_begin(const char *coverage_log_name, int64_t began)
{
    coverage_log = coverage_log_name;
    scanned_at = began;
    list_processes();
    pid_t own = getpid();
    for (size_t i = 0; i < process_count && processes[i].pid <= own; i++)
        processes[i].scans_outside = -1;
}

void open_file_scan(void)
{
    int64_t now = clock_nanos(CLOCK_REALTIME);
    list_processes();
    for (size_t i = 0; i < process_count; i++)
        scan_process(&processes[i]);
    scanned_at = now;
}
