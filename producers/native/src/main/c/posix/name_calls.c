#include "name_calls.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/data_actions.h"
#include "core/paths.h"
#include "core/process.h"
#include "core/target_reports.h"
#include "core/targets.h"
#include "cross_device_moves.h"
#include "signature_probe.h"
#include "write_failures.h"
#include "zarr/array_actions.h"
#include "zarr/temporary_files.h"

/* How far to search a renamed folder for the targets that moved with it. */
enum { MAX_DEPTH = 4, MAX_ENTRIES = 2000 };

static bool is_folder(const struct dir_entry *name)
{
    return name->exists && S_ISDIR(name->status.st_mode);
}

static void resolve(struct dir_entry *name)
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

/* Returns false if stat fails for another reason than that the entry does not exist. */
static bool look_up(struct dir_entry *name)
{
    name->exists = sys_stat(name->folder, name->name, &name->status, AT_SYMLINK_NOFOLLOW);
    return name->exists || errno == ENOENT;
}

/* A move between file systems is recognised by the status of what it deletes, so nothing is guessed then. */
static bool is_taken_for_plain(struct dir_entry *name, enum name_use use)
{
    if (!cross_device_move_is_pending())
        name->guess = plain_names_guess(name->folder, name->name, use);
    return name->guess.is_plain;
}

/* For an entry that is examined, or taken for plain. */
static bool is_plain(const struct dir_entry *name)
{
    return name->guess.is_plain ||
           (S_ISREG(name->status.st_mode) && name->format == FORMAT_UNKNOWN && !name->location.root);
}

static void examine(struct dir_entry *name)
{
    if (is_folder(name) || (name->exists && is_key_name(base_name(name->name)))) {
        resolve(name);
        if (name->path)
            name->location = store_locate_for_removal(name->path);
    }
    if (!name->exists || name->location.root)
        return;
    if (is_folder(name))
        name->format = name->path && store_has_metadata(name->path, strlen(name->path)) ? FORMAT_ZARR : FORMAT_UNKNOWN;
    else if ((name->format = format_of_file(name->folder, name->name, &name->status)) != FORMAT_UNKNOWN)
        resolve(name);
    if (name->format != FORMAT_UNKNOWN && !is_folder(name))
        plain_names_note_target(name->name, false);
}

/* Call once the entry has been deleted, replaced or renamed. */
static void learn_from(const struct dir_entry *name)
{
    if (!name->guess.is_plain && (!name->exists || is_plain(name)))
        plain_names_confirm(name->guess);
    plain_names_gone(name->guess, name->name);
}

static void report_if_last_link(const struct dir_entry *name)
{
    if (name->path && name->format != FORMAT_UNKNOWN && S_ISREG(name->status.st_mode) && name->status.st_nlink == 1)
        data_file_discarded(name->path, &name->status);
}

static void report_gone(const struct dir_entry *name)
{
    if (name->path && name->location.root) {
        chunk_removed(name->path, name->location, &name->status);
    } else if (name->path && name->format != FORMAT_UNKNOWN) {
        struct file *open = file_find(&name->status, FILE_TARGET);
        if (open && name->status.st_nlink == 1)
            open->target.removed = true;
        report_if_last_link(name);
        report_removed(name->path);
    }
}

void removal_begin(struct dir_entry *name, int folder, const char *text, bool only_folder)
{
    KEEP_ERRNO;
    *name = (struct dir_entry){0};
    if (only_folder && !store_is_being_deleted() && !cross_device_move_is_pending())
        return;
    if (!process_is_ours() || !name_is_readable(text))
        return;
    *name = (struct dir_entry){.folder = folder, .name = text};
    if ((!only_folder && is_taken_for_plain(name, NAME_DELETED)) || !look_up(name))
        return;
    /* An empty folder holds no target, so a path that is too long does not count as a dropped entry. */
    if (is_folder(name))
        name->path = path_of_name(folder, text);
    else if (name->exists)
        examine(name);
    else
        array_absent_key_removed(folder, text);
    if (!name->path && cross_device_move_is_pending())
        name->path = path_of_name(folder, text);
}

static bool ends_cross_device_move(const struct dir_entry *name);

void removal_end(struct dir_entry *name, bool failed)
{
    KEEP_ERRNO;
    bool is_gone = !failed && name->path && !(cross_device_move_is_pending() && ends_cross_device_move(name));
    if (is_gone && is_folder(name))
        store_folder_removed(name->path);
    else if (is_gone)
        report_gone(name);
    if (!failed && name->name)
        learn_from(name);
    path_return(&name->path);
}

static bool is_same_file(const struct dir_entry *one, const struct dir_entry *other)
{
    return one->exists && other->exists && one->status.st_ino == other->status.st_ino &&
           one->status.st_dev == other->status.st_dev;
}

static bool in_same_folder(int one_folder, const char *one, int other_folder, const char *other)
{
    size_t length = (size_t)(base_name(one) - one);
    return one_folder == other_folder && base_name(other) == other + length && memcmp(one, other, length) == 0;
}

/* The path of the entry beside `path` that has the base name of `name`. Borrowed. */
static char *path_beside(const char *path, const char *name)
{
    char *folder BORROWED = path_copy(path, (size_t)(base_name(path) - path));
    return folder ? path_join(folder, base_name(name)) : NULL;
}

/*
 * Begins the move of zarr-python's temporary file to its key, without resolving either name. The file's status is taken
 * at the path where it was opened, which also shows that it is still there.
 */
static bool begin_move_of_temporary(struct move *move)
{
    struct dir_entry *from = &move->from, *to = &move->to;
    if (!is_temporary_name(from->name) || !is_key_name(base_name(to->name)) ||
        !in_same_folder(from->folder, from->name, to->folder, to->name))
        return false;
    char *source = temporary_file_path(base_name(from->name)), *key = source ? path_beside(source, to->name) : NULL;
    from->exists = key && store_locate(key).root && sys_stat(AT_FDCWD, source, &from->status, AT_SYMLINK_NOFOLLOW);
    if (!from->exists || !look_up(to) || is_same_file(from, to)) {
        path_return(&source);
        path_return(&key);
        return false;
    }
    from->path = source;
    to->path = key;
    move->replacement = chunk_replacement(to->folder, to->name, to->exists ? &to->status : NULL);
    return true;
}

/* The real path of a file that is open to be renamed into a store, as TensorStore's are. Borrowed, or NULL. */
static char *path_if_staged(const struct dir_entry *name)
{
    const struct file *open = name->status.st_nlink == 1 ? file_find(&name->status, FILE_STAGED) : NULL;
    char *path = open ? path_of_descriptor(open->fd) : NULL;
    if (path && strcmp(base_name(path), base_name(name->name)) != 0)
        path_return(&path);
    return path;
}

/* Returns false if the move of this file is to no key of a store. */
static bool begin_move_to_key(struct dir_entry *from, struct dir_entry *to, struct replacement *replacement)
{
    bool is_beside = in_same_folder(from->folder, from->name, to->folder, to->name);
    if (is_beside && (from->path = path_if_staged(from)))
        to->path = path_beside(from->path, to->name);
    resolve(to);
    if (!to->path || !store_locate(to->path).root)
        return false;
    if (is_beside && !from->path)
        from->path = path_beside(to->path, from->name);
    /* A chunk's temporary file is not probed for a signature. */
    if (is_key_name(base_name(from->name)))
        examine(from);
    resolve(from);
    /* As late as possible: another process's write between this and the rename goes unnoticed. */
    from->exists = look_up(to) && !is_same_file(from, to);
    if (from->exists)
        *replacement = chunk_replacement(to->folder, to->name, to->exists ? &to->status : NULL);
    return true;
}

void move_begin(struct move *move, int from_folder, const char *from_name, int to_folder, const char *to_name)
{
    KEEP_ERRNO;
    *move = (struct move){0};
    if (!process_is_ours() || !name_is_readable(from_name) || !name_is_readable(to_name))
        return;
    struct dir_entry *from = &move->from, *to = &move->to;
    *from = (struct dir_entry){.folder = from_folder, .name = from_name};
    *to = (struct dir_entry){.folder = to_folder, .name = to_name};
    if (begin_move_of_temporary(move))
        return;
    bool to_key = is_key_name(base_name(to_name));
    if (!to_key && is_taken_for_plain(from, NAME_RENAMED)) {
        from->exists = true;
    } else {
        if (!look_up(from) || !from->exists)
            return;
        if (to_key && !is_folder(from) && begin_move_to_key(from, to, &move->replacement))
            return;
        examine(from);
    }
    if (is_plain(from) && is_taken_for_plain(to, NAME_REPLACED))
        return;
    from->exists = look_up(to) && !is_same_file(from, to);
    if (from->exists)
        examine(to);
}

static void report_moved_file(enum format format, const char *from, const char *to, const struct stat *status)
{
    target_moved(status, to);
    report_renamed(format, from, to);
}

struct search {
    const char *from, *to;
    int depth;
    int *budget;
};

static void report_moved_folder(struct search search);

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
        report_moved_folder((struct search){from, to, search->depth + 1, search->budget});
    else if (format != FORMAT_UNKNOWN)
        report_moved_file(format, from, to, &status);
    return --*search->budget > 0;
}

static void report_moved_folder(struct search search)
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

/* Whether the removal is the last part of a move to another file system, which is reported as a rename. */
static bool ends_cross_device_move(const struct dir_entry *name)
{
    char *from BORROWED = NULL, *to BORROWED = NULL;
    if (!cross_device_move_explains(name->path, &name->status, &from, &to))
        return false;
    if (from && strcmp(from, name->path) != 0)
        report_moved_folder((struct search){from, to, 0, &(int){MAX_ENTRIES}});
    else if (from && name->format != FORMAT_UNKNOWN)
        report_renamed(name->format, from, to);
    return true;
}

/* Skips the parts of a store: one that leaves its store counts as removed, wherever it goes. */
static void remember_cross_device_move(struct dir_entry *from, struct dir_entry *to)
{
    if (from->location.root || (!is_folder(from) && from->format == FORMAT_UNKNOWN))
        return;
    resolve(to);
    if (from->path && to->path && !store_locate(to->path).root)
        cross_device_move_begin(from->path, to->path, to->exists ? &to->status : NULL);
}

static void report_rename(struct dir_entry *from, struct dir_entry *to)
{
    if (is_folder(from) || from->format != FORMAT_UNKNOWN)
        resolve(to);
    bool is_target = from->format != FORMAT_UNKNOWN && !is_folder(from);
    if (is_target && to->exists) {
        struct file *displaced = file_find(&to->status, FILE_TARGET);
        if (displaced)
            displaced->target.removed = true;
        report_if_last_link(to);
    } else if (!is_folder(to)) {
        report_gone(to);
    }
    if (from->location.root) {
        store_folders_changed();
        report_gone(from);
    } else if (!from->path || !to->path) {
        return;
    } else if (is_target) {
        report_moved_file(from->format, from->path, to->path, &from->status);
    } else if (is_folder(from) && store_locate(to->path).root) {
        /* It has become a part of another store. */
        store_forget(from->path, strlen(from->path));
        report_gone(from);
    } else if (is_folder(from)) {
        report_moved_folder((struct search){from->path, to->path, 0, &(int){MAX_ENTRIES}});
    }
}

void move_end(struct move *move, enum move_kind kind, bool failed)
{
    KEEP_ERRNO;
    struct dir_entry *from = &move->from, *to = &move->to;
    if (from->exists && failed && errno == EXDEV && kind == MOVE_RENAME) {
        remember_cross_device_move(from, to);
    } else if (from->exists && failed) {
        failed_on_name(kind == MOVE_LINK ? "link" : "rename", to->folder, to->name, from->format != FORMAT_UNKNOWN);
    } else if (from->exists && move->replacement.version != ENTRY_NO_VERSION) {
        if (from->path)
            chunk_renamed_into_place(from->path, to->path, &from->status, move->replacement);
        if (kind != MOVE_LINK)
            report_gone(from);
    } else if (from->exists && kind == MOVE_RENAME) {
        report_rename(from, to);
    } else if (from->exists && kind == MOVE_EXCHANGE) {
        /* The journal has no entry for an exchange, so both targets are reported as removed. */
        report_gone(from);
        report_gone(to);
    }
    if (from->exists && !failed && kind != MOVE_LINK) {
        learn_from(from);
        learn_from(to);
        if (kind == MOVE_RENAME && is_plain(from))
            plain_names_created(to->folder, to->name);
    }
    path_return(&from->path);
    path_return(&to->path);
}

void truncation_begin(struct dir_entry *name, const char *path)
{
    KEEP_ERRNO;
    char *real BORROWED = process_is_ours() ? path_of_file(AT_FDCWD, path) : NULL;
    *name = (struct dir_entry){.folder = AT_FDCWD, .name = real};
    if (real && look_up(name) && !is_folder(name))
        examine(name);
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
