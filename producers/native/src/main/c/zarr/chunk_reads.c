#include "chunk_reads.h"

#include "common/crc32c.h"
#include "common/lock.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/open_files.h"
#include "core/paths.h"
#include "core/process.h"

/* An older read is unlikely to be related to a write or a failure. */
#define RECENT_NANOS (30 * SECOND)

enum { MAX_READS = 1024, BLOSC_HEADER_BYTES = 16 };

static const struct basis NO_BASIS = {ENTRY_NO_VERSION, 0, false};

struct read {
    uint32_t number;
    unsigned epoch;
    int rewriters; /* how many writes are declared to be based on it */
    bool used; /* it cannot be the basis of an undeclared write */
    bool reported;
    bool writable; /* the descriptor is open for writing */
    bool coarse;   /* the file's time has only whole seconds, so different contents may have the same version */
    int64_t at;
    struct basis basis;
    int64_t length;
    const void *thread;
    const void *buffer;
    unsigned char head[BLOSC_HEADER_BYTES];
    char path[432]; /* empty if it does not fit */
};

/* A ring buffer, under the process lock. The hashes of the paths are a separate array, for a fast search. */
static struct read reads[MAX_READS];
static uint64_t hashes[MAX_READS];
static uint32_t newest;

/* How many reads the Python hook is making for itself, and in which process epoch. Under the lock. */
static int hook_reads;
static unsigned hook_reads_epoch;

static atomic_bool declarations;
static THREAD_LOCAL enum rewriting_stage thread_stage;
static THREAD_LOCAL bool thread_has_declared;

#define NEWEST_FIRST(slot) \
    for (uint32_t age = 0, slot; age < MAX_READS && hashes[slot = (newest - age) % MAX_READS] != 0; age++)

static bool is_python(void)
{
    extern int Py_IsInitialized(void) __attribute__((weak, visibility("default")));
    return Py_IsInitialized != NULL;
}

bool thread_runs_python_script(void)
{
    return is_python() && thread_stage == REWRITING_IDLE && syscall(SYS_gettid) == getpid();
}

static void take_status(struct read *read, const struct stat *status)
{
    read->basis.version = status ? file_version(status) : ENTRY_ABSENT;
    read->length = status ? status->st_size : 0;
    read->coarse = status && status->st_mtim.tv_nsec == 0;
}

/* `status` is NULL for a chunk that is absent. */
static uint32_t remember(const char *path, int64_t at, const struct stat *status, bool writable)
{
    if (!path || !store_locate(path).root || !process_lock())
        return 0;
    bool rewrites = thread_stage == REWRITING_READS;
    thread_has_declared |= rewrites;
    uint32_t number = ++newest;
    struct read *read = &reads[number % MAX_READS];
    *read = (struct read){.number = number, .epoch = process.epoch, .rewriters = rewrites, .at = at,
                          .used = thread_stage != REWRITING_IDLE, .writable = writable, .thread = this_thread()};
    take_status(read, status);
    if (strlen(path) < sizeof read->path)
        strcpy(read->path, path);
    hashes[number % MAX_READS] = hash_string(path);
    process_unlock();
    return number;
}

uint32_t chunk_read_opened(int fd, int64_t began, bool writable)
{
    struct stat status;
    if (!sys_fstat(fd, &status) || !S_ISREG(status.st_mode))
        return 0;
    char *path BORROWED = path_of_descriptor(fd);
    /* Another writer may have replaced the chunk since it was opened. */
    if (path && ends_with(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    return remember(path, began, &status, writable);
}

void chunk_read_missed(int folder, const char *name, bool by_stat)
{
    /*
     * A failed stat counts only in Python: zarr-python 2 calls stat before it reads. Others, such as cp, only
     * overwrite.
     */
    if (by_stat && thread_stage != REWRITING_READS && !(is_python() && thread_stage == REWRITING_IDLE))
        return;
    char *path BORROWED = path_of_name(folder, name);
    remember(path, monotonic_nanos(), NULL, false);
}

/* Takes the process lock and returns the read. If the ring has overwritten it, returns NULL without the lock. */
static struct read *lock_read(uint32_t number)
{
    if (!process_lock())
        return NULL;
    if (reads[number % MAX_READS].number == number)
        return &reads[number % MAX_READS];
    process_unlock();
    return NULL;
}

void chunk_read_got_bytes(uint32_t number, int fd, const void *buffer, size_t length)
{
    struct read *read = lock_read(number);
    if (!read)
        return;
    if (length >= BLOSC_HEADER_BYTES) {
        read->buffer = buffer;
        memcpy(read->head, buffer, sizeof read->head);
    }
    /* Takes the version again for a writer, which may have waited for a lock on the file since it opened it. */
    bool stats_again = read->writable;
    bool digests = process.digests && read->coarse && thread_stage != REWRITING_NOTHING;
    process_unlock();

    struct stat status;
    stats_again = stats_again && sys_fstat(fd, &status);
    uint32_t digest = digests ? crc32c(0, buffer, length) : 0;
    if ((!stats_again && !digests) || !(read = lock_read(number)))
        return;
    if (stats_again)
        take_status(read, &status);
    read->basis.digest = digest;
    read->basis.digested = digests && read->length == (int64_t)length;
    process_unlock();
}

static struct read *read_of(uint32_t slot, uint64_t path)
{
    return hashes[slot] == path && reads[slot].epoch == process.epoch ? &reads[slot] : NULL;
}

/* Takes this thread's declared read, or else the oldest that has no thread: zarr-python 3 writes from a thread pool. */
static struct basis declared_basis(uint64_t path)
{
    struct read *chosen = NULL;
    NEWEST_FIRST(slot) {
        struct read *read = read_of(slot, path);
        if (read && read->rewriters > 0 && (!read->thread || read->thread == this_thread()))
            chosen = read;
        if (chosen && chosen->thread)
            break;
    }
    if (!chosen)
        return NO_BASIS;
    chosen->rewriters--;
    return chosen->basis;
}

/* Notes a write to this array, and returns when this process last wrote to a different one. */
static int64_t last_write_elsewhere(uint64_t array, int64_t now)
{
    static uint64_t last_array;
    static int64_t last_at, elsewhere_at;
    if (array != last_array)
        elsewhere_at = last_at;
    last_array = array;
    last_at = now;
    return elsewhere_at;
}

/*
 * Guesses the basis: a read-modify-write reads a chunk and then writes it, with no write to another array in
 * between. In Python any thread of a pool may do either half, so there a write uses up the reads of all threads.
 */
static struct basis likely_basis(uint64_t path, uint64_t array)
{
    int64_t now = monotonic_nanos(), since = last_write_elsewhere(array, now);
    struct basis basis = NO_BASIS;
    NEWEST_FIRST(slot) {
        struct read *read = read_of(slot, path);
        if (!read || read->used || (!is_python() && read->thread != this_thread()))
            continue;
        if (basis.version == ENTRY_NO_VERSION && read->at > since && now - read->at < RECENT_NANOS)
            basis = read->basis;
        read->used = true;
    }
    return basis;
}

struct basis chunk_read_take_basis(const char *path, struct store_location location, enum basis_rule rule)
{
    if (is_metadata_name(base_name(path)) || !process_lock())
        return NO_BASIS;
    uint64_t hash = hash_string(path);
    struct basis declared = declared_basis(hash);
    /* Called under either rule, because any write uses up the undeclared reads. */
    struct basis likely = likely_basis(hash, hash_bytes(path, location.array));
    process_unlock();
    return declared.version == ENTRY_NO_VERSION && rule == BASIS_LIKELY ? likely : declared;
}

bool chunk_read_is_undeclared(const char *path)
{
    if (declarations || !process_lock())
        return false;
    uint64_t hash = hash_string(path);
    bool found = false;
    NEWEST_FIRST(slot)
        found |= read_of(slot, hash) != NULL;
    process_unlock();
    return found;
}

void chunk_reads_expect_declarations(void)
{
    declarations = true;
}

void declare_thread_stage(enum rewriting_stage stage)
{
    thread_stage = stage;
    if (stage != REWRITING_IDLE || !thread_has_declared || !process_lock())
        return;
    thread_has_declared = false;
    NEWEST_FIRST(slot)
        if (reads[slot].thread == this_thread())
            reads[slot].rewriters = 0;
    process_unlock();
}

void declare_hook_reading(int change)
{
    if (!process_lock())
        return;
    hook_reads = (hook_reads_epoch == process.epoch ? hook_reads : 0) + change;
    hook_reads_epoch = process.epoch;
    process_unlock();
}

static bool is_hook_reading(void)
{
    return hook_reads > 0 && hook_reads_epoch == process.epoch;
}

void declare_zarr_read(const char *key, int64_t from)
{
    if (!is_key_name(base_name(key)) || is_metadata_name(base_name(key)) || !process_lock())
        return;
    NEWEST_FIRST(slot) {
        struct read *read = &reads[slot];
        if (read->at >= from && !read->used && ends_with(read->path, key)) {
            read->used = true;
            break;
        }
    }
    process_unlock();
}

/* Any read in the range will do: overlapping reads differ in version only if a write overlaps them too. */
static struct read *read_between(const char *path, int64_t from, int64_t to)
{
    uint64_t hash = hash_string(path);
    NEWEST_FIRST(slot) {
        struct read *read = read_of(slot, hash);
        if (read && read->at >= from && read->at <= to)
            return read;
    }
    return NULL;
}

bool declare_rewrite(const char *path, int64_t from, int64_t to, bool rewriting)
{
    if (!process_lock())
        return false;
    struct read *read = read_between(path, from, to);
    if (read) {
        read->rewriters = rewriting ? read->rewriters + 1 : 0;
        read->thread = NULL;
    }
    process_unlock();
    return read != NULL;
}

/* The fields of a read that a `DecodeFailed` entry needs, copied so that the lock can be released. */
struct failure {
    bool should_report;
    int64_t version, length, at;
};

static struct failure take_failure(struct read *read)
{
    struct failure failure = {!read->reported, read->basis.version, read->length, read->at};
    read->reported = true;
    return failure;
}

static void report(const char *path, bool knows_key, struct failure failure, const char *codec, const char *detail)
{
    struct store_location location = store_locate(path);
    int handle = failure.should_report && location.root ? store_handle(path, location, ACCESS_READ) : 0;
    if (handle)
        journal_decode_failed(handle, knows_key ? path + location.root + 1 : "", codec, detail, failure.version,
                              failure.length, failure.at);
}

void declare_undecodable(const char *path, int64_t from, int64_t to, const char *codec, const char *detail)
{
    if (!process_lock())
        return;
    struct read *read = read_between(path, from, to);
    struct failure failure = read ? take_failure(read) : (struct failure){true, ENTRY_NO_VERSION, 0, from};
    failure.should_report &= !is_hook_reading();
    process_unlock();
    report(path, true, failure, codec, detail);
}

static bool is_candidate(const struct read *read, int64_t now)
{
    return read->epoch == process.epoch && read->basis.version != ENTRY_ABSENT && *read->path &&
           now - read->at < RECENT_NANOS;
}

/*
 * Finds the read that went into this buffer, if its first bytes are still there. Failing that, finds a read with
 * the same first bytes, or one too short to have a header; `certain` then says whether it is the only such read.
 */
static struct read *find_read_of_buffer(const void *source, bool *certain)
{
    int64_t now = monotonic_nanos();
    struct read *alike = NULL;
    *certain = true;
    NEWEST_FIRST(slot) {
        struct read *read = &reads[slot];
        if (!is_candidate(read, now))
            continue;
        /* Reading `source` is safe, as Blosc has just read a whole header there. */
        bool same_head = read->buffer && memcmp(read->head, source, sizeof read->head) == 0;
        if (same_head && read->buffer == source) {
            *certain = true;
            return read;
        }
        if (!same_head && (read->length >= BLOSC_HEADER_BYTES || read->reported))
            continue;
        if (!alike)
            alike = read;
        else if (strcmp(alike->path, read->path) != 0)
            *certain = false;
    }
    return alike;
}

void chunk_read_blosc_failed(const void *source, const char *detail)
{
    if (!process_lock())
        return;
    bool certain;
    struct read *read = find_read_of_buffer(source, &certain);
    /* A guess is left to the Python hook, which knows the key and reports once the error reaches zarr. */
    bool reports = read && !is_hook_reading() && (!declarations || read->buffer == source);
    char *path BORROWED = reports ? path_copy(read->path, strlen(read->path)) : NULL;
    struct failure failure = path && certain ? take_failure(read) : (struct failure){.should_report = true};
    process_unlock();
    if (path)
        report(path, certain, failure, "blosc", detail);
}
