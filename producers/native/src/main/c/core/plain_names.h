/*
 * Decides which files need not be read before they are renamed, replaced or deleted.
 *
 * Only its content shows that a file is a target, and reading that takes four calls. So the first few files of each
 * group are read, and if none is a target, the run takes the others to be plain for a minute. The files that the run
 * has just created on this node are one group, and all others are grouped by formats/name_kinds.h. A kind of name that
 * any target has had under this spool is always read.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum name_use { NAME_DELETED, NAME_REPLACED, NAME_RENAMED };

struct name_guess {
    uint64_t group; /* 0 if the file must be read, whatever others have shown */
    bool is_own;    /* the run has created it, so nothing older can be lost with it */
    bool is_plain;
};

void plain_names_configure(const char *spool, const char *run);

/* Whether a file that has this name, or is given it, must always be read. */
bool plain_names_rule_out(const char *name);
struct name_guess plain_names_guess(int folder, const char *name, enum name_use use);
/* The file has been read, and is no target. */
void plain_names_confirm(struct name_guess guess);

/* The run has put an empty or plain file at this name. */
void plain_names_created(int folder, const char *name);
/* What was at this name is gone. */
void plain_names_gone(struct name_guess guess, const char *name);

/* A target has this path. `is_new` says that it has just been created or moved there. */
void plain_names_note_target(const char *path, bool is_new);
