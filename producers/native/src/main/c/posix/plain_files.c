#include "plain_files.h"

#include <stdatomic.h>

#include "common/sys.h"
#include "common/text.h"
#include "formats/signature.h"

/* By descriptor. Files on higher descriptors are not remembered. */
static struct open_plain_file {
    _Atomic uint64_t file; /* 0 if it was not empty */
    _Atomic int64_t length, clean_length, written_at;
} open_files[1024];

/* By identity, where a later file may evict an earlier one. */
static struct closed_plain_file {
    _Atomic uint64_t identity;
    _Atomic int64_t written_at;
} closed_files[16381];

static _Atomic uint64_t generation;

static uint64_t file_of(const struct stat *status)
{
    uint64_t parts[] = {status->st_dev, status->st_ino, generation};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t identity_of(uint64_t file, int64_t length)
{
    uint64_t parts[] = {file, (uint64_t)length};
    return hash_bytes(parts, sizeof parts);
}

static struct open_plain_file *open_file(int fd)
{
    return (unsigned)fd < COUNT(open_files) ? &open_files[fd] : NULL;
}

void plain_file_classified(int fd, const struct stat *status)
{
    struct open_plain_file *open = open_file(fd);
    if (!open)
        return;
    open->length = open->clean_length = 0;
    open->file = status->st_size == 0 ? file_of(status) : 0;
}

void plain_file_wrote(int fd, size_t length, bool starts_clean)
{
    struct open_plain_file *open = open_file(fd);
    if (!open || !open->file)
        return;
    if (starts_clean)
        open->clean_length = (int64_t)length;
    open->length += (int64_t)length;
    open->written_at = clock_nanos(CLOCK_REALTIME);
}

void plain_file_closed(int fd, bool all_seen)
{
    struct open_plain_file *open = open_file(fd);
    uint64_t file = open ? atomic_exchange(&open->file, 0) : 0;
    /* A signature may be split between writes, so the first must cover all that a probe would read. */
    if (!file || !all_seen || (open->clean_length < open->length && open->clean_length < SIGNATURE_HEAD_BYTES))
        return;
    uint64_t identity = identity_of(file, open->length);
    struct closed_plain_file *closed = &closed_files[identity % COUNT(closed_files)];
    closed->identity = 0;
    closed->written_at = open->written_at;
    closed->identity = identity;
}

bool plain_file_is_known(const struct stat *status)
{
    uint64_t identity = identity_of(file_of(status), status->st_size);
    const struct closed_plain_file *closed = &closed_files[identity % COUNT(closed_files)];
    int64_t written_at = closed->written_at, second = written_at / SECOND;
    bool is_later = status->st_mtime > second ||
                    (status->st_mtime == second && status->st_mtim.tv_nsec > written_at % SECOND);
    /* A time that is much earlier has been set, as by `cp -p`. */
    return closed->identity == identity && !is_later && status->st_mtime >= second - 1;
}

void plain_files_forget(void)
{
    generation++;
}

static void target_added(struct file *file)
{
    (void)file;
    plain_files_forget();
}

const struct module plain_files_module = {.forked = plain_files_forget, .target_added = target_added};
