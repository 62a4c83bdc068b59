#include "target_reports.h"

#include "common/text.h"
#include "coverage/backstop_notes.h"
#include "coverage/coverage_log.h"
#include "coverage/exclusions.h"
#include "host_paths.h"
#include "module.h"
#include "mounts.h"
#include "paths.h"
#include "plain_names.h"

static const char *or_count_drop(const char *path)
{
    return path ? path : path_or_count_drop(NULL);
}

/* The host's name for a path that may be reported, or NULL. */
static const char *reportable(const char *path, char **held)
{
    const char *outside = or_count_drop(host_path(path, held));
    return outside && !excluded_folder_length(outside) ? outside : NULL;
}

/* A stand-in for a path in an excluded folder, which does not show the names below that folder. Borrowed. */
static char *masked(const char *outside)
{
    char name[32];
    struct text text = text_in(name, sizeof name);
    text_add(&text, "[excluded ");
    text_add_number(&text, hash_string(outside), 16);
    text_add(&text, "]");
    char *folder BORROWED = path_copy(outside, excluded_folder_length(outside));
    return path_or_count_drop(folder ? path_join(folder, name) : NULL);
}

bool report_opened(int handle, enum format format, enum access access, bool shared, bool collective, const char *path)
{
    char *held BORROWED = NULL;
    const char *outside = reportable(path, &held);
    if (outside && access != ACCESS_READ)
        note_texts(NOTE_TARGET, outside, NULL);
    return outside && journal_opened(handle, format, access, shared, collective, outside);
}

void report_renamed(enum format format, const char *from, const char *to)
{
    if (format != FORMAT_ZARR)
        plain_names_note_target(to, true);
    if (format == FORMAT_HDF5)
        NOTIFY_MODULES(hdf5_renamed, from, to);
    char *held_from BORROWED = NULL, *held_to BORROWED = NULL;
    const char *old = or_count_drop(host_path(from, &held_from)), *new = or_count_drop(host_path(to, &held_to));
    if (!old || !new)
        return;
    note_texts(NOTE_RENAMED, old, new);
    if (exclusions_note_target(new)) {
        report_removed(from);
        return;
    }
    char *stand_in BORROWED = NULL;
    if (excluded_folder_length(old) && !(old = stand_in = masked(old)))
        return;
    bool was_shared = is_shared(from), shared = is_shared(to);
    if (was_shared == shared)
        journal_renamed(format, shared, old, new);
    else
        journal_moved(format, was_shared, old, shared, new);
}

void report_removed(const char *path)
{
    char *held BORROWED = NULL;
    const char *outside = reportable(path, &held);
    if (outside)
        journal_removed(is_shared(path), outside);
}

void report_store_removed(const char *root)
{
    report_removed(root);
    char *held BORROWED = NULL;
    const char *outside = host_path(root, &held);
    if (outside && !excluded_folder_length(outside))
        coverage_log_store_removed(outside, is_shared(root));
}

void report_emptied(const char *path)
{
    char *held BORROWED = NULL;
    const char *outside = reportable(path, &held);
    if (outside)
        journal_emptied(is_shared(path), outside);
}
