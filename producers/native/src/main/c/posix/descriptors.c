#include "descriptors.h"

#include <stdio.h>

#include "common/sys.h"
#include "core/paths.h"
#include "core/process.h"
#include "mappings.h"
#include "signature_probe.h"
#include "unhooked_writes.h"
#include "write_failures.h"
#include "zarr/chunk_writes.h"

/* No descriptor from this number on has been used. */
static atomic_uint in_use;

/* Once set, the flags that a descriptor was opened with are not trusted, as its duplicates share O_APPEND. */
static atomic_bool append_was_set;

static void use(int fd)
{
    for (unsigned count = in_use; count <= (unsigned)fd && !atomic_compare_exchange_weak(&in_use, &count, fd + 1);)
        continue;
}

static bool is_blank(const struct descriptor *entry)
{
    return !entry || (entry->kind == DESCRIPTOR_UNSEEN && !entry->flags && !entry->read);
}

static struct file *detach(int fd)
{
    struct descriptor *entry = &descriptors[fd];
    struct file *file = atomic_exchange(&entry->file, NULL);
    entry->read = entry->start = entry->flags = 0;
    entry->kind = DESCRIPTOR_UNSEEN;
    if (file && file->references > 1 && file->fd == fd)
        for (unsigned other = 0; other < in_use; other++)
            if (descriptors[other].file == file)
                file->fd = (int)other;
    return file;
}

struct descriptor *descriptor_opened(int fd, int flags)
{
    KEEP_ERRNO;
    struct descriptor *entry = descriptor(fd);
    if (!process_is_ours())
        return NULL;
    if (!entry) {
        if ((flags & O_ACCMODE) != O_RDONLY)
            journal_drop_over_limit(LIMIT_OPEN_TARGETS);
        return NULL;
    }
    release_file(detach(fd), CLOSE_IMPLICIT);
    use(fd);
    entry->flags = OPENED_BY_NAME | (flags & (O_TRUNC | O_EXCL) ? MADE_EMPTY : 0);
    if ((flags & O_ACCMODE) != O_RDONLY && !(flags & (O_APPEND | O_PATH)))
        entry->flags |= OPENED_TO_WRITE | ((flags & O_ACCMODE) == O_RDWR ? READABLE : 0);
    return entry;
}

void descriptor_attach(int fd, struct file *file)
{
    struct descriptor *entry = &descriptors[fd];
    struct file *none = NULL;
    /* If several threads make the first write at once, all classify the descriptor and one wins. */
    if (file && !atomic_compare_exchange_strong(&entry->file, &none, file))
        release_file(file, CLOSE_IMPLICIT);
    uint8_t unseen = DESCRIPTOR_UNSEEN;
    if (file)
        entry->kind = DESCRIPTOR_TRACKED;
    else
        atomic_compare_exchange_strong(&entry->kind, &unseen, DESCRIPTOR_PLAIN);
}

static void pass_on_flags(int fd)
{
    struct descriptor *entry = &descriptors[fd];
    struct file *file = entry->file;
    if (!file || !(entry->flags & (STREAM | OPAQUE)))
        return;
    if (file->kind != FILE_TARGET) {
        file->opaque = true;
        return;
    }
    if (entry->flags & STREAM)
        file->target.stream = true;
    target_mark_opaque(file);
}

static struct file *recognise(int fd, const struct stat *status, struct signature signature)
{
    struct file *file = target_find_or_add(fd, status, signature);
    if (!file)
        return NULL;
    if (file->references == 1) {
        file->target.created = descriptors[fd].flags & WAS_EMPTY;
        file->target.copied = fd == STDOUT_FILENO;
    }
    return file;
}

static void classify(int fd);

/* Attaches the target to earlier duplicates of its descriptor, and to other opens of the same file. */
static void recognise_others(const struct file *target)
{
    struct stat status;
    for (unsigned fd = 0; fd < in_use; fd++) {
        struct descriptor *entry = &descriptors[fd];
        bool undecided = entry->kind == DESCRIPTOR_PLAIN || (entry->kind == DESCRIPTOR_UNSEEN && entry->flags);
        if (undecided && sys_fstat((int)fd, &status) && file_is(target, &status))
            classify((int)fd);
    }
}

struct file *descriptor_recognise(int fd, struct signature signature)
{
    struct stat status;
    if (signature.format == FORMAT_UNKNOWN || !process_is_ours() || !sys_fstat(fd, &status))
        return NULL;
    descriptor_attach(fd, recognise(fd, &status, signature));
    pass_on_flags(fd);
    struct file *file = descriptors[fd].file;
    if (file)
        recognise_others(file);
    return file;
}

static struct file *find_file(int fd, const struct stat *status, bool readable)
{
    struct signature signature = {FORMAT_UNKNOWN, 0};
    if (file_find(status, FILE_TARGET))
        return recognise(fd, status, signature);
    struct descriptor_link link = descriptor_link(fd);
    signature = readable ? signature_in_file(fd, status->st_size) : probe_signature(AT_FDCWD, link.path, status);
    if (signature.format != FORMAT_UNKNOWN)
        return recognise(fd, status, signature);
    struct replacement replacement = {status->st_size > 0 ? file_version(status) : ENTRY_ABSENT, false};
    return fd > STDERR_FILENO ? chunk_open(fd, status, replacement) : NULL;
}

static long open_flags(int fd)
{
    uint8_t known = descriptors[fd].flags;
    if (known & OPENED_TO_WRITE && !append_was_set)
        return known & READABLE ? O_RDWR : O_WRONLY;
    return syscall(SYS_fcntl, fd, F_GETFL);
}

static void classify(int fd)
{
    struct descriptor *entry = &descriptors[fd];
    struct stat status;
    if (!process_is_ours() || !sys_fstat(fd, &status))
        return;
    use(fd);
    long flags = S_ISREG(status.st_mode) && status.st_nlink > 0 ? open_flags(fd) : O_RDONLY;
    /* Appends are ignored: they change no byte that has a digest, and nearly always go to a log. */
    bool is_log = status.st_size > 0 &&
                  (flags & O_APPEND || (fd <= STDERR_FILENO && sys_position(fd) == status.st_size));
    if ((flags & O_ACCMODE) != O_RDONLY)
        unhooked_writes_saw_output(false);
    if ((flags & O_ACCMODE) == O_RDONLY || is_log) {
        entry->kind = DESCRIPTOR_IGNORED;
        return;
    }
    /* With O_APPEND offsets are not known, as even pwrite writes at the end. */
    entry->flags |= ((flags & O_ACCMODE) == O_RDWR ? READABLE : 0) | (status.st_size == 0 ? WAS_EMPTY : 0) |
                    (flags & O_APPEND ? OPAQUE : 0);
    descriptor_attach(fd, find_file(fd, &status, entry->flags & READABLE));
    pass_on_flags(fd);
}

struct descriptor *descriptor_for_writing(int fd)
{
    struct descriptor *entry = descriptor(fd);
    if (entry && entry->kind == DESCRIPTOR_UNSEEN && process.watched) {
        KEEP_ERRNO;
        classify(fd);
        if (entry->file && entry->file->kind == FILE_TARGET)
            recognise_others(entry->file);
    }
    return entry && entry->kind >= DESCRIPTOR_PLAIN ? entry : NULL;
}

struct descriptor *descriptor_for_first_bytes(int fd)
{
    KEEP_ERRNO;
    if (descriptors[fd].kind == DESCRIPTOR_UNSEEN && process_is_ours() && !chunk_may_be_at(fd)) {
        descriptors[fd].flags |= WAS_EMPTY;
        descriptor_attach(fd, NULL);
    }
    return descriptor_for_writing(fd);
}

void descriptor_mark_opaque(int fd, enum descriptor_flag why)
{
    struct descriptor *entry = descriptor_for_writing(fd);
    if (!entry || (entry->flags & why && (!entry->file || entry->file->epoch == process.epoch)))
        return;
    KEEP_ERRNO;
    entry->flags |= why;
    pass_on_flags(fd);
}

void descriptor_set_to_append(int fd)
{
    append_was_set = true;
    descriptor_left_start(fd);
    if (descriptor_file(fd))
        descriptor_mark_opaque(fd, OPAQUE);
}

void descriptor_duplicated(int from, int to)
{
    struct descriptor *source = descriptor(from), *copy = descriptor(to);
    if (!copy && to >= 0 && descriptor_file(from) && process_is_ours())
        journal_drop_over_limit(LIMIT_OPEN_TARGETS);
    if (!copy || from == to || (is_blank(source) && is_blank(copy)))
        return;
    KEEP_ERRNO;
    if (!process_is_ours())
        return;
    struct file *file = source ? source->file : NULL;
    file = file && file_retain(file) ? file : NULL;
    release_file(detach(to), CLOSE_IMPLICIT);
    use(to);
    descriptor_left_start(from);
    copy->flags = source ? source->flags : 0;
    if (file)
        descriptor_attach(to, file);
}

struct close_call close_call_begin(int fd)
{
    struct descriptor *entry = descriptor(fd);
    KEEP_ERRNO;
    if (is_blank(entry) || !process_is_ours())
        return (struct close_call){0};
    if (entry->kind == DESCRIPTOR_UNSEEN && entry->flags & MADE_EMPTY)
        unhooked_writes_check_on_close(fd);
    /* Gets the path first: NFS and Lustre may report a failed write only at the close, when the descriptor is gone. */
    char *path = chunk_temporary_path(entry->file);
    if (!path && entry->kind >= DESCRIPTOR_PLAIN)
        path = path_of_descriptor(fd);
    return (struct close_call){detach(fd), path};
}

void close_call_end(struct close_call closing, const char *call, bool failed)
{
    KEEP_ERRNO;
    if (failed)
        failed_on_path(call, closing.path, closing.file);
    if (closing.path && closing.file && closing.file->kind == FILE_TARGET)
        target_report_final_version(closing.file, closing.path);
    path_return(&closing.path);
    release_file(closing.file, CLOSE_EXPLICIT);
}

void descriptors_closed_implicitly(unsigned first, unsigned last)
{
    KEEP_ERRNO;
    if (first >= in_use || (first == last && is_blank(&descriptors[first])) || !process_is_ours())
        return;
    for (unsigned fd = first; fd <= last && fd < in_use; fd++)
        if (!is_blank(&descriptors[fd]))
            release_file(detach((int)fd), CLOSE_IMPLICIT);
}

void descriptors_close_at_exit(bool succeeded, bool flushes_streams)
{
    if (flushes_streams && ferror_unlocked(stdout))
        failed_inside_stdio("printf", STDOUT_FILENO, descriptor_file(STDOUT_FILENO));
    mappings_ended(NULL, SIZE_MAX);
    EACH_FILE(file, FILE_CHUNK) {
        /* Stdio, or the program after an exec, may yet write more. */
        file->opaque = true;
        chunk_close(file);
    }
    /* All other targets stay open in the journal: a library that has not closed a file has not finished it. */
    EACH_FILE(file, FILE_TARGET) {
        const struct target *target = &file->target;
        enum format format = target->signature.format;
        bool is_whole =
            target->copied || format == FORMAT_HDF5 || (format == FORMAT_ZIP && !target->zip_lacks_directory);
        if (!target->library && !target->collective && (target->stream ? flushes_streams : succeeded && is_whole))
            target_report_closed(file, CLOSE_IMPLICIT);
    }
}

void descriptor_reclassify(int fd)
{
    uint8_t kept = descriptors[fd].flags & (OPENED_BY_NAME | STREAM | OPAQUE);
    release_file(detach(fd), CLOSE_IMPLICIT);
    descriptors[fd].flags = kept;
}

static void leave_at_exit(int status, bool flushes_streams)
{
    descriptors_close_at_exit(status == 0, flushes_streams);
}

static void target_added(struct file *file)
{
    (void)file;
    descriptors_forget_starts();
}

const struct module descriptors_module = {
    .forking = descriptors_forget_starts, .exiting = leave_at_exit, .target_added = target_added};
