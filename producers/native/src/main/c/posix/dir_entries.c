#include "dir_entries.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "core/targets.h"
#include "cross_device_moves.h"
#include "signature_probe.h"

/* How far to search a renamed folder for the targets that moved with it. */
enum { MAX_DEPTH = 4, MAX_ENTRIES = 2000 };

bool entry_is_folder(const struct dir_entry *name)
{
    return name->exists && S_ISDIR(name->status.st_mode);
}

void entry_resolve(struct dir_entry *name)
{
    if (!name->path)
        name->path = path_or_count_drop(path_of_name(name->folder, name->name));
}

static enum format format_of_file(int folder, const char *name, const struct stat *status)
{
    const struct file *open = file_find(status, FILE_TARGET);
    if (open && open->epoch == process.epoch && open->target.signature.format != FORMAT_UNKNOWN)
        return open->target.signature.format;
    return probe_signature(folder, name, status).format;
}

bool entry_look_up(struct dir_entry *name)
{
    name->exists = sys_stat(name->folder, name->name, &name->status, AT_SYMLINK_NOFOLLOW);
    return name->exists || errno == ENOENT;
}

/* A move between file systems is recognised by the status of what it deletes, so nothing is guessed then. */
bool entry_is_taken_for_plain(struct dir_entry *name, enum name_use use)
{
    if (!cross_device_move_is_pending())
        name->guess = plain_names_guess(name->folder, name->name, use);
    return name->guess.is_plain;
}

bool entry_is_plain(const struct dir_entry *name)
{
    return name->guess.is_plain ||
           (S_ISREG(name->status.st_mode) && name->format == FORMAT_UNKNOWN && !name->location.root);
}

void entry_examine(struct dir_entry *name)
{
    if (entry_is_folder(name) || (name->exists && is_key_name(base_name(name->name)))) {
        entry_resolve(name);
        if (name->path)
            name->location = store_locate_for_removal(name->path);
    }
    if (!name->exists || name->location.root)
        return;
    if (entry_is_folder(name))
        name->format = name->path && store_has_metadata(name->path, strlen(name->path)) ? FORMAT_ZARR : FORMAT_UNKNOWN;
    else if ((name->format = format_of_file(name->folder, name->name, &name->status)) != FORMAT_UNKNOWN)
        entry_resolve(name);
    if (name->format != FORMAT_UNKNOWN && !entry_is_folder(name))
        plain_names_note_target(name->name, false);
}

void entry_learn_from(const struct dir_entry *name)
{
    if (!name->guess.is_plain && (!name->exists || entry_is_plain(name)))
        plain_names_confirm(name->guess);
    plain_names_gone(name->guess, name->name);
}

void entry_report_if_last_link(const struct dir_entry *name)
{
    if (name->path && name->format != FORMAT_UNKNOWN && S_ISREG(name->status.st_mode) && name->status.st_nlink == 1)
        data_file_discarded(name->path, &name->status);
}

void entry_report_gone(const struct dir_entry *name)
{
    if (name->path && name->location.root) {
        chunk_removed(name->path, name->location, &name->status);
    } else if (name->path && name->format != FORMAT_UNKNOWN) {
        struct file *open = file_find(&name->status, FILE_TARGET);
        if (open && name->status.st_nlink == 1)
            open->target.removed = true;
        entry_report_if_last_link(name);
        report_removed(name->path);
    }
}

void report_moved_file(enum format format, const char *from, const char *to, const struct stat *status)
{
    target_moved(status, to);
    report_renamed(format, from, to);
}

struct search {
    const char *from, *to;
    int depth;
    int *budget;
};

static void search_folder(struct search search);

static bool report_moved_entry(const char *name, void *context)
{
    const struct search *search = context;
    char *from BORROWED = path_join(search->from, name);
    char *to BORROWED = path_join(search->to, name);
    struct stat status;
    if (!from || !to || !sys_stat(AT_FDCWD, to, &status, AT_SYMLINK_NOFOLLOW))
        return true;
    enum format format = format_of_file(AT_FDCWD, to, &status);
    if (S_ISDIR(status.st_mode))
        search_folder((struct search){from, to, search->depth + 1, search->budget});
    else if (format != FORMAT_UNKNOWN)
        report_moved_file(format, from, to, &status);
    return --*search->budget > 0;
}

static void search_folder(struct search search)
{
    if (store_has_metadata(search.to, strlen(search.to))) {
        store_moved(search.from, search.to);
        report_renamed(FORMAT_ZARR, search.from, search.to);
        return;
    }
    int folder = search.depth < MAX_DEPTH ? sys_open(AT_FDCWD, search.to, O_RDONLY | O_DIRECTORY) : -1;
    if (folder >= 0) {
        each_name(folder, report_moved_entry, &search);
        sys_close(folder);
    }
}

void report_moved_folder(const char *from, const char *to)
{
    search_folder((struct search){from, to, 0, &(int){MAX_ENTRIES}});
}
