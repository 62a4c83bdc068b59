/* Lists the files that have changed lately in the places where a program is likely to write. */
#pragma once
#include <stdint.h>
#include <sys/stat.h>

struct changed_file {
    struct changed_file *next;
    struct stat status;
    char path[];
};

struct sweep {
    int64_t since; /* the time of day */
    struct changed_file *files;
    void *visited;
};

/* Adds a file, or what a folder holds, nearest first and up to a limit. No path is visited twice. */
void sweep_place(struct sweep *sweep, const char *path);
void sweep_free(struct sweep *sweep);
