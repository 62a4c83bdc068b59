/* Watches one process through /proc, by the same rules as the agent. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct process_liveness {
    int pid;             /* in the host's namespace; 0 if it could not be found */
    int64_t start_ticks; /* 0 if it is not known */
    int64_t seen_dead_at;
    int wait_status;
    int64_t resident_bytes;
    char oom_file[512];
    int64_t oom_kills, oom_counted_at;
};

/* Finds a process that has this pid in that namespace. */
struct process_liveness liveness_find(int pid, int64_t start_ticks, int64_t pid_namespace);
void liveness_probe(struct process_liveness *liveness, int64_t now);
bool liveness_oom_kill_counted(const struct process_liveness *liveness);
