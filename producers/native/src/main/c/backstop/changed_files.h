/* Lists the recently changed files in the places where a program is likely to write. */
#pragma once
#include <stdint.h>
#include <sys/stat.h>

struct changed_file {
    struct changed_file *next;
    struct stat status;
    char path[];
};

struct change_search {
    int64_t since; /* wall clock */
    struct changed_file *files;
    void *visited;
};

/* Adds a file, or searches a folder breadth first up to a limit. No path is visited twice. */
void change_search_add(struct change_search *search, const char *path);
void change_search_free(struct change_search *search);
