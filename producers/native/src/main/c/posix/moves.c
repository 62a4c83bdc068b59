#include "moves.h"

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"
#include "cross_device_moves.h"
#include "write_failures.h"
#include "zarr/temporary_files.h"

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
    if (!from->exists || !entry_look_up(to) || is_same_file(from, to)) {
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
    entry_resolve(to);
    if (!to->path || !store_locate(to->path).root)
        return false;
    if (is_beside && !from->path)
        from->path = path_beside(to->path, from->name);
    /* A chunk's temporary file is not probed for a signature. */
    if (is_key_name(base_name(from->name)))
        entry_examine(from);
    entry_resolve(from);
    /* As late as possible: another process's write between this and the rename goes unnoticed. */
    from->exists = entry_look_up(to) && !is_same_file(from, to);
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
    if (!plain_names_rule_out(to_name) && entry_is_taken_for_plain(from, NAME_RENAMED)) {
        from->exists = true;
    } else {
        if (!entry_look_up(from) || !from->exists)
            return;
        if (to_key && !entry_is_folder(from) && begin_move_to_key(from, to, &move->replacement))
            return;
        entry_examine(from);
    }
    if (entry_is_plain(from) && entry_is_taken_for_plain(to, NAME_REPLACED))
        return;
    from->exists = entry_look_up(to) && !is_same_file(from, to);
    if (from->exists)
        entry_examine(to);
}

/* Skips the parts of a store: one that leaves its store counts as removed, wherever it goes. */
static void remember_cross_device_move(struct dir_entry *from, struct dir_entry *to)
{
    if (from->location.root || (!entry_is_folder(from) && from->format == FORMAT_UNKNOWN))
        return;
    entry_resolve(to);
    if (from->path && to->path && !store_locate(to->path).root)
        cross_device_move_begin(from->path, to->path, to->exists ? &to->status : NULL);
}

static void report_rename(struct dir_entry *from, struct dir_entry *to)
{
    if (entry_is_folder(from) || from->format != FORMAT_UNKNOWN)
        entry_resolve(to);
    bool is_target = from->format != FORMAT_UNKNOWN && !entry_is_folder(from);
    if (is_target && to->exists) {
        struct file *displaced = file_find(&to->status, FILE_TARGET);
        if (displaced)
            displaced->target.removed = true;
        entry_report_if_last_link(to);
    } else if (!entry_is_folder(to)) {
        entry_report_gone(to);
    }
    if (from->location.root) {
        store_folders_changed();
        entry_report_gone(from);
    } else if (!from->path || !to->path) {
        return;
    } else if (is_target) {
        report_moved_file(from->format, from->path, to->path, &from->status);
    } else if (entry_is_folder(from) && store_locate(to->path).root) {
        /* It has become a part of another store. */
        store_forget(from->path, strlen(from->path));
        entry_report_gone(from);
    } else if (entry_is_folder(from)) {
        report_moved_folder(from->path, to->path);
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
            entry_report_gone(from);
    } else if (from->exists && kind == MOVE_RENAME) {
        report_rename(from, to);
    } else if (from->exists && kind == MOVE_EXCHANGE) {
        /* The journal has no entry for an exchange, so both targets are reported as removed. */
        entry_report_gone(from);
        entry_report_gone(to);
    }
    if (from->exists && !failed && kind != MOVE_LINK) {
        entry_learn_from(from);
        entry_learn_from(to);
        if (kind == MOVE_RENAME && entry_is_plain(from))
            plain_names_created(to->folder, to->name);
    }
    path_return(&from->path);
    path_return(&to->path);
}
