/* Absolute paths with links resolved, kept off the stack. */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* An empty string with room for PATH_MAX bytes, or NULL. */
char *path_borrow(void);
void path_return(char **path);

/* Marks a variable whose path is returned when it goes out of scope. */
#define BORROWED __attribute__((cleanup(path_return)))

/* These return a borrowed path, or NULL with errno set. */
char *path_copy(const char *path, size_t length);
char *path_join(const char *folder, const char *name);
char *path_of_descriptor(int fd);
/* Follows a link at the end too. */
char *path_of_file(int folder, const char *name);
/* The directory entry itself, which like the folders just above it need not exist. */
char *path_of_name(int folder, const char *name);

/* Passes on what one of those returned. A path that was too long counts as a lost entry. */
char *path_or_count_drop(char *path);

/* How much of the first `length` bytes names their folder: 0 for the root. */
size_t path_folder_length(const char *path, size_t length);

/* The link through which /proc names a descriptor. */
struct descriptor_link {
    char path[32];
};
struct descriptor_link descriptor_link(int fd);

/* Calls `visit` with each name in an open folder but "." and "..", until it returns false. */
void each_name(int folder, bool (*visit)(const char *name, void *context), void *context);
