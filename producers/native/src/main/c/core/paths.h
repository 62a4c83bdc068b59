/*
 * Builds absolute paths with links resolved. The buffers are "borrowed" from a pool and must be returned, because a
 * signal handler has little stack and must not call malloc.
 */
#pragma once
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* An empty string with room for PATH_MAX bytes, or NULL. */
char *path_borrow(void);
void path_return(char **path);

/* Marks a variable whose buffer is returned to the pool when it goes out of scope. */
#define BORROWED __attribute__((cleanup(path_return)))

/* These return a borrowed path, or NULL with errno set. */
char *path_copy(const char *path, size_t length);
char *path_join(const char *folder, const char *name);
char *path_of_descriptor(int fd);
/* `folder` is a descriptor or AT_FDCWD. */
char *path_of_folder(int folder);
/* Also follows a link in the last component. */
char *path_of_file(int folder, const char *name);
/* Does not follow a link in the last component. The entry and the folders just above it need not exist. */
char *path_of_name(int folder, const char *name);

/* Returns its argument, a result of the functions above. If the path was too long, counts a dropped entry. */
char *path_or_count_drop(char *path);

/* Whether a string of the job's can be read without a crash. Asks the kernel, but no file system. */
bool name_is_readable(const char *name);

/* The length of the parent folder of the first `length` bytes of the path: 0 for the root. */
size_t path_folder_length(const char *path, size_t length);

/* The path /proc/self/fd/N. */
struct descriptor_link {
    char path[32];
};
struct descriptor_link descriptor_link(int fd);

/* Calls `visit` with each name in an open folder but "." and "..", until it returns false. */
void each_name(int folder, bool (*visit)(const char *name, void *context), void *context);
