#include "journal.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "container.h"
#include "environment.h"
#include "identity.h"
#include "io_accounting.h"
#include "lock.h"
#include "sys.h"
#include "text.h"

#define RETRY_NANOS (10 * MILLISECOND)
/* MADV_WIPEONFORK and MADV_POPULATE_WRITE, which older headers lack and older kernels refuse. */
#define WIPE_ON_FORK 18
#define POPULATE_WRITE 23
#define POPULATED_BYTES (256 << 10)
#define HEADER(type, at) ((_Atomic type *)(cursor->segment + (at)))

static struct {
    char prefix[PATH_MAX - 64];
    char program[128];
    char environment[2048];
} settings;

static struct lock lock;
static pid_t owner;
static uint64_t nonce;
static int segments;
static int64_t retry_at;
static int64_t quiet_until;
static int segment_error;
static _Atomic uint64_t dropped;
static _Atomic uint8_t limit_passed;
static char path[PATH_MAX];
static THREAD_LOCAL bool locked_for_fork;

/* The write position. Its page reads as zeros after a fork, even a fork that runs no fork handlers. */
static struct cursor {
    unsigned char *segment;
    size_t size;
    size_t end;
    size_t ready; /* the pages before this offset are populated */
} *_Atomic cursor;

static THREAD_LOCAL bool starting;

bool journal_configure(const char *spool, const char *run, const char *program)
{
    static const char *const variables[] = SPOOL_VARIABLES;
    struct text text = text_in(settings.environment, sizeof settings.environment);
    for (size_t i = 0; i < COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        value = value ? value : environment_value(container.variables, variables[i]);
        if (value && !strchr(value, '\n')) {
            text_add(&text, variables[i]);
            text_add(&text, "=");
            text_add(&text, value);
            text_add(&text, "\n");
        }
    }
    text = text_in(settings.program, sizeof settings.program);
    text_add(&text, program);

    size_t digits = run ? strspn(run, "0123456789abcdef") : 0;
    text = text_in(settings.prefix, sizeof settings.prefix);
    text_add(&text, spool);
    text_add(&text, "/");
    text_add(&text, digits > 0 && digits <= 32 && !run[digits] ? run : JOURNAL_NAME_NO_RUN);
    text_add(&text, "-");
    owner = getpid();
    return !text.cut;
}

static const char *name_segment(int number)
{
    struct text text = text_in(path, sizeof path);
    text_add(&text, settings.prefix);
    text_add_number(&text, (uint64_t)owner, 10);
    text_add(&text, "-");
    text_add_number(&text, nonce, 16);
    text_add(&text, ".");
    text_add_number(&text, (uint64_t)number, 10);
    text_add(&text, JOURNAL_NAME_SUFFIX);
    return path;
}

const char *journal_path(void)
{
    return path;
}

/* Allocates real blocks. With a sparse file on a full disk, a store to the mapping would kill the job with SIGBUS. */
static bool reserve(int fd, size_t size)
{
    static char zeros[4096];
    struct rlimit limit;
    /* Growing a file past this limit raises SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        errno = EFBIG;
        return false;
    }
    long result;
    do {
        result = syscall(SYS_fallocate, fd, 0, 0L, size);
    } while (result != 0 && errno == EINTR);
    if (result == 0 || errno != EOPNOTSUPP)
        return result == 0;
    for (size_t at = 0; at < size; at += sizeof zeros)
        if (syscall(SYS_pwrite64, fd, zeros, sizeof zeros, at) != sizeof zeros)
            return false;
    hooked_bytes_written += (int64_t)size;
    return true;
}

static unsigned char *map_segment(int number, size_t size)
{
    int fd = sys_open(AT_FDCWD, name_segment(number), O_RDWR | O_CREAT | O_NOFOLLOW);
    if (fd < 0)
        return NULL;
    unsigned char *segment = reserve(fd, size) ? sys_map(fd, size) : NULL;
    KEEP_ERRNO;
    if (!segment)
        syscall(SYS_ftruncate, fd, 0L);
    sys_close(fd);
    return segment;
}

static size_t segment_size(int number)
{
    size_t size = (size_t)SEGMENT_FIRST_BYTES << (number < 16 ? number : 16);
    return size < SEGMENT_LARGEST_BYTES ? size : SEGMENT_LARGEST_BYTES;
}

static void switch_to(unsigned char *next, size_t size)
{
    struct cursor last = *cursor;
    *cursor = (struct cursor){next, size, SEGMENT_HEADER_BYTES, last.segment ? 0 : size};
    if (last.segment)
        memcpy(next + SEGMENT_CALLS_AT, last.segment + SEGMENT_CALLS_AT, SEGMENT_HEADER_BYTES - SEGMENT_CALLS_AT);
    *HEADER(uint32_t, SEGMENT_VERSION_AT) = SEGMENT_VERSION;
    *HEADER(uint64_t, SEGMENT_COMMITTED_AT) = SEGMENT_HEADER_BYTES;
    *HEADER(uint64_t, SEGMENT_DROPPED_AT) = dropped;
    *HEADER(uint64_t, SEGMENT_MAGIC_AT) = SEGMENT_MAGIC;
    if (last.segment) {
        *(_Atomic uint32_t *)(last.segment + SEGMENT_SEALED_AT) = 1;
        sys_unmap(last.segment, last.size);
    }
}

static bool make_cursor(void)
{
    struct cursor *page = sys_map(-1, sizeof *page);
    if (page)
        syscall(SYS_madvise, page, sizeof *page, WIPE_ON_FORK);
    cursor = page;
    return page != NULL;
}

/* Appends the `Started` entry. It runs inside the append of another entry, which already holds the lock. */
static void write_started_entry(void)
{
    const struct identity *self = identity_read();
    starting = true;
    journal_started(owner, self->start_ticks, clock_nanos(CLOCK_REALTIME), self->pid_namespace, self->host,
                    self->boot_id, settings.program, settings.environment);
    starting = false;
}

static bool open_next_segment(void)
{
    if (monotonic_nanos() < retry_at || getpid() != owner || (!cursor && !make_cursor()))
        return false;
    if (!nonce)
        nonce = random_bits();
    int too_old = segments - SEGMENT_MAX_WAITING;
    bool agent_is_behind = too_old >= 0 && sys_exists(name_segment(too_old));
    unsigned char *next = agent_is_behind ? NULL : map_segment(segments, segment_size(segments));
    if (!next) {
        retry_at = monotonic_nanos() + RETRY_NANOS;
        return false;
    }
    switch_to(next, segment_size(segments));
    if (segments++ == 0)
        write_started_entry();
    return true;
}

/*
 * Prefaults the next pages, because a fault for each page costs more than the entries in it. This starts with the
 * second segment. The batches are small, so that no write of the job waits for a whole segment.
 */
static void populate(void)
{
    size_t left = cursor->size - cursor->ready, bytes = left < POPULATED_BYTES ? left : POPULATED_BYTES;
    syscall(SYS_madvise, cursor->segment + cursor->ready, bytes, POPULATE_WRITE);
    cursor->ready += bytes;
}

__attribute__((cold, noinline)) static bool make_room(size_t bytes)
{
    KEEP_ERRNO;
    if ((!cursor || cursor->end + bytes > cursor->size) && !open_next_segment()) {
        segment_error = errno;
        return false;
    }
    if (cursor->end + bytes > cursor->ready)
        populate();
    return true;
}

int journal_error(void)
{
    return segment_error;
}

bool journal_exists(void)
{
    return cursor != NULL && nonce != 0;
}

static bool is_mapped(void)
{
    return cursor && cursor->segment;
}

static void publish_drops(void)
{
    if (!is_mapped())
        return;
    atomic_store_explicit(HEADER(uint8_t, SEGMENT_LIMIT_AT), limit_passed, memory_order_relaxed);
    atomic_store_explicit(HEADER(uint64_t, SEGMENT_DROPPED_AT), dropped, memory_order_release);
}

void journal_drop(void)
{
    KEEP_ERRNO;
    dropped++;
    if (lock_take(&lock)) {
        /* If the very first entry is dropped, a journal is still needed to hold the count. */
        if (!is_mapped())
            open_next_segment();
        publish_drops();
        lock_release(&lock);
    }
}

void journal_drop_over_limit(enum limit limit)
{
    limit_passed = (uint8_t)limit;
    journal_drop();
}

/*
 * The time of a new entry. Reading the clock costs about as much as the rest of a write's entry. So in a long series
 * of writes with no other entry between, the later ones within a tick of the kernel's clock repeat the last time. That
 * is early by less than a tick, and never before this process's last entry of another kind.
 */
static int64_t time_of_entry(uint16_t code)
{
    enum { TIMED_WRITES = 16 };
    static struct {
        int64_t tick, time;
        int writes;
    } series;
    int64_t tick = code == CODE_WROTE ? clock_nanos(CLOCK_MONOTONIC_COARSE) : -1;
    if (RARELY(tick != series.tick || series.writes < TIMED_WRITES)) {
        series.writes = code != CODE_WROTE ? 0 : tick == series.tick ? series.writes + 1 : 1;
        series.tick = tick;
        series.time = monotonic_nanos();
    }
    return series.time;
}

unsigned char *journal_begin(uint16_t code, size_t body_bytes)
{
    size_t bytes = ENTRY_TYPE_HEAD_BYTES + body_bytes;
    if (bytes > ENTRY_TYPE_MAX_BYTES) {
        journal_drop_over_limit(LIMIT_ENTRY_SIZE);
        return NULL;
    }
    /* Only write_started_entry skips the lock. A signal handler that interrupts it must not. */
    if (!(starting && code == CODE_STARTED) && !lock_take(&lock)) {
        dropped++;
        return NULL;
    }
    if (RARELY(!cursor || cursor->end + bytes > cursor->ready) && !make_room(bytes)) {
        dropped++;
        publish_drops();
        lock_release(&lock);
        return NULL;
    }
    uint16_t length = (uint16_t)bytes;
    int64_t now = time_of_entry(code);
    unsigned char *at = cursor->segment + cursor->end;
    cursor->end += bytes;
    return journal_put(journal_put(journal_put(at, &length, 2), &code, 2), &now, 8);
}

/* See Segment.RING_INTERVAL_NANOS. This needs no descriptor and no listener, so it cannot harm the job. */
__attribute__((noinline)) static void ring(void)
{
    int64_t now = monotonic_nanos();
    if (now < quiet_until)
        return;
    KEEP_ERRNO;
    quiet_until = now + SEGMENT_RING_INTERVAL_NANOS;
    syscall(SYS_utimensat, AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
}

void journal_commit(bool urgent)
{
    if (RARELY(dropped))
        publish_drops();
    if (is_mapped())
        atomic_store_explicit(HEADER(uint64_t, SEGMENT_COMMITTED_AT), cursor->end, memory_order_release);
    if (urgent)
        ring();
    if (!RARELY(starting))
        lock_release(&lock);
}

__attribute__((flatten)) void journal_wrote_quickly(int handle, int64_t offset, int64_t length, uint32_t digest,
                                                    bool digested, bool unflushed)
{
    journal_wrote(handle, offset, length, (int32_t)digest, digested, unflushed);
}

void journal_set_last_call(const char *name)
{
    if (!cursor || !lock_take(&lock))
        return;
    if (is_mapped()) {
        _Atomic uint64_t *calls = HEADER(uint64_t, SEGMENT_CALLS_AT);
        if (name)
            strncpy((char *)cursor->segment + SEGMENT_LAST_CALL_AT, name, SEGMENT_LAST_CALL_BYTES - 1);
        /* The counter is odd inside a call and even outside, however threads overlap. */
        atomic_store_explicit(calls, name ? (*calls + 1) | 1 : (*calls | 1) + 1, memory_order_release);
    }
    lock_release(&lock);
}

static THREAD_LOCAL struct cursor at_fork;

void journal_before_fork(void)
{
    locked_for_fork = lock_take(&lock);
    at_fork = locked_for_fork && cursor ? *cursor : (struct cursor){0};
}

void journal_after_fork(bool in_child)
{
    if (in_child) {
        if (at_fork.segment)
            sys_unmap(at_fork.segment, at_fork.size);
        if (cursor)
            *cursor = (struct cursor){0};
        owner = getpid();
        nonce = dropped = limit_passed = 0;
        quiet_until = retry_at = segments = 0;
    }
    if (in_child || locked_for_fork)
        lock_release(&lock);
}

void journal_restart(void)
{
    journal_before_fork();
    journal_after_fork(true);
}
