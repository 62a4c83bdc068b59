/* Follows the calls that rename, link, remove or truncate by name. All preserve errno. */
#pragma once
#include "core/plain_names.h"
#include "zarr/chunk_writes.h"

/* A directory entry as it was before a call. */
struct dir_entry {
    int folder;
    const char *name;
    struct name_guess guess; /* if it is taken to be plain, nothing below is known */
    bool exists;
    struct stat status;
    char *path;         /* borrowed; NULL if capture ignores the entry */
    enum format format; /* if it is a target */
    struct store_location location; /* if it is part of a store */
};

struct move {
    struct dir_entry from, to;
    struct replacement replacement;
};

enum move_kind { MOVE_RENAME, MOVE_LINK, MOVE_EXCHANGE };

/* `only_folder` says that the call removes nothing else. */
void removal_begin(struct dir_entry *name, int folder, const char *text, bool only_folder);
void removal_end(struct dir_entry *name, bool failed);

void move_begin(struct move *move, int from_folder, const char *from, int to_folder, const char *to);
void move_end(struct move *move, enum move_kind kind, bool failed);

void truncation_begin(struct dir_entry *name, const char *path);
void truncation_end(struct dir_entry *name, int64_t length, bool failed);
