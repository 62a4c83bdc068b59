/* Finds out what a name stands for before a call changes it, and reports that afterwards. */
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

/* Whether the entry need not be looked up, as core/plain_names.h decides. */
bool entry_is_taken_for_plain(struct dir_entry *name, enum name_use use);
/* Takes the status. Returns false if stat fails for another reason than that the entry does not exist. */
bool entry_look_up(struct dir_entry *name);
/* Finds the path. */
void entry_resolve(struct dir_entry *name);
/* Finds the format or the location, and if there is one, the path. */
void entry_examine(struct dir_entry *name);

bool entry_is_folder(const struct dir_entry *name);
/* For an entry that is examined, or taken for plain. */
bool entry_is_plain(const struct dir_entry *name);

/* These are for an entry that has been deleted, replaced or renamed. */
void entry_learn_from(const struct dir_entry *name);
void entry_report_if_last_link(const struct dir_entry *name);
void entry_report_gone(const struct dir_entry *name);

void report_moved_file(enum format format, const char *from, const char *to, const struct stat *status);
/* Reports the store that the folder is, or else the targets in it. */
void report_moved_folder(const char *from, const char *to);
