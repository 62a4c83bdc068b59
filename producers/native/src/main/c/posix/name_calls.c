#include "name_calls.h"

#include "common/sys.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "core/targets.h"
#include "cross_device_moves.h"
#include "write_failures.h"
#include "zarr/array_actions.h"

void removal_begin(struct dir_entry *name, int folder, const char *text, bool only_folder)
{
    KEEP_ERRNO;
    *name = (struct dir_entry){0};
    if (only_folder && !store_is_being_deleted() && !cross_device_move_is_pending())
        return;
    if (!process_is_ours() || !name_is_readable(text))
        return;
    *name = (struct dir_entry){.folder = folder, .name = text};
    if ((!only_folder && entry_is_taken_for_plain(name, NAME_DELETED)) || !entry_look_up(name))
        return;
    /* An empty folder holds no target, so a path that is too long does not count as a dropped entry. */
    if (entry_is_folder(name))
        name->path = path_of_name(folder, text);
    else if (name->exists)
        entry_examine(name);
    else
        array_absent_key_removed(folder, text);
    if (!name->path && cross_device_move_is_pending())
        name->path = path_of_name(folder, text);
}

/* Whether the removal is the last part of a move to another file system, which is reported as a rename. */
static bool ends_cross_device_move(const struct dir_entry *name)
{
    char *from BORROWED = NULL, *to BORROWED = NULL;
    if (!cross_device_move_explains(name->path, &name->status, &from, &to))
        return false;
    if (from && strcmp(from, name->path) != 0)
        report_moved_folder(from, to);
    else if (from && name->format != FORMAT_UNKNOWN)
        report_renamed(name->format, from, to);
    return true;
}

void removal_end(struct dir_entry *name, bool failed)
{
    KEEP_ERRNO;
    bool is_gone = !failed && name->path && !(cross_device_move_is_pending() && ends_cross_device_move(name));
    if (is_gone && entry_is_folder(name))
        store_folder_removed(name->path);
    else if (is_gone)
        entry_report_gone(name);
    if (!failed && name->name)
        entry_learn_from(name);
    path_return(&name->path);
}

void truncation_begin(struct dir_entry *name, const char *path)
{
    KEEP_ERRNO;
    char *real BORROWED = process_is_ours() ? path_of_file(AT_FDCWD, path) : NULL;
    *name = (struct dir_entry){.folder = AT_FDCWD, .name = real};
    if (real && entry_look_up(name) && !entry_is_folder(name))
        entry_examine(name);
    name->name = path;
}

static void report_truncated_target(const struct dir_entry *name, int64_t length)
{
    if (length == 0) {
        data_file_discarded(name->path, &name->status);
        report_emptied(name->path);
        return;
    }
    struct file *file = target_find_or_add(-1, &name->status, (struct signature){name->format, 0});
    if (file && target_handle_at(file, name->path))
        target_resized(file, length);
    if (file)
        release_file(file, CLOSE_EXPLICIT);
}

void truncation_end(struct dir_entry *name, int64_t length, bool failed)
{
    KEEP_ERRNO;
    struct stat now;
    if (failed && name->exists)
        failed_on_name("truncate", AT_FDCWD, name->name, name->format != FORMAT_UNKNOWN);
    else if (name->path && name->format != FORMAT_UNKNOWN)
        report_truncated_target(name, length);
    else if (name->path && name->location.root && sys_stat(AT_FDCWD, name->path, &now, 0))
        chunk_renamed_into_place(name->path, name->path, &now, chunk_replacement(AT_FDCWD, name->path, &name->status));
    path_return(&name->path);
}
