#include "journal_copy.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/identity.h"
#include "common/sys.h"
#include "common/text.h"
#include "frames.h"

/* The first segment is kept under this suffix, so that a later recorder can still read the `Started` entry. */
#define FIRST_SUFFIX ".first"

/* A header that is being written can look wrong once. After this many failures, the segment counts as torn. */
enum { MAX_READ_FAILURES = 3 };
enum { CODE_AT = 2, TIME_AT = 4, WINDOW_BYTES = RECORDING_LARGEST_BYTES - 2 * ENTRY_TYPE_MAX_BYTES };
/* The offsets of the numbers in Entry.Started, and the order of the strings after them. */
enum { PID_AT = 12, START_TICKS_AT = 16, PID_NAMESPACE_AT = 32, TEXTS_AT = 40 };
enum { HOST, BOOT_ID, PROGRAM, ENVIRONMENT };

static int64_t number_at(const unsigned char *at, size_t bytes)
{
    int64_t number = 0;
    memcpy(&number, at, bytes);
    return number;
}

static const char *file_of(const struct journal_copy *copy, int segment)
{
    static char names[2][sizeof copy->name + 32];
    if (segment < 0)
        snprintf(names[0], sizeof names[0], "%s" FIRST_SUFFIX, copy->name);
    else
        snprintf(names[1], sizeof names[1], "%s.%d" JOURNAL_NAME_SUFFIX, copy->name, segment);
    return names[segment >= 0];
}

const char *journal_name_of(const char *file, int *segment)
{
    static char name[sizeof((struct journal_copy *)0)->name];
    int dot = 0, end = 0;
    sscanf(file, "%*32[0-9a-f]-%*9[0-9]-%*32[0-9a-f]%n.%*9[0-9]%n", &dot, &end);
    if (end == 0 || strcmp(file + end, JOURNAL_NAME_SUFFIX) != 0)
        return NULL;
    *segment = atoi(file + dot + 1);
    snprintf(name, sizeof name, "%.*s", dot, file);
    return name;
}

static const char *started_text(const struct journal_copy *copy, int which)
{
    static char text[ENTRY_TYPE_MAX_BYTES];
    for (size_t at = TEXTS_AT; at + 2 <= copy->started_bytes; which--) {
        size_t length = (size_t)number_at(copy->started + at, 2);
        if (which == 0 && at + 2 + length <= copy->started_bytes) {
            *(char *)mempcpy(text, copy->started + at + 2, length) = '\0';
            return text;
        }
        at += 2 + length;
    }
    return "";
}

const char *journal_copy_variable(const struct journal_copy *copy, const char *name)
{
    static char value[256];
    for (const char *line = started_text(copy, ENVIRONMENT); *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n"), skip = strlen(name) + 1;
        if (starts_with(line, name) && line[skip - 1] == '=') {
            snprintf(value, sizeof value, "%.*s", (int)(length - skip), line + skip);
            return value;
        }
        line += length;
    }
    return "";
}

static void read_started(struct journal_copy *copy, const unsigned char *entry, size_t bytes)
{
    if (copy->started || bytes < TEXTS_AT || !(copy->started = malloc(bytes)))
        return;
    memcpy(copy->started, entry, copy->started_bytes = bytes);
    copy->liveness = liveness_find((int)number_at(entry + PID_AT, 4), number_at(entry + START_TICKS_AT, 8),
                                   number_at(entry + PID_NAMESPACE_AT, 8));
    if (strcmp(started_text(copy, BOOT_ID), identity_read()->boot_id) != 0)
        copy->liveness.seen_dead_at = monotonic_nanos();
}

/* Returns how many of the bytes are whole entries. */
static size_t scan_entries(struct journal_copy *copy, const unsigned char *entries, size_t bytes)
{
    size_t at = 0;
    while (at + ENTRY_TYPE_HEAD_BYTES <= bytes) {
        size_t length = (size_t)number_at(entries + at, 2);
        if (length < ENTRY_TYPE_HEAD_BYTES || length > ENTRY_TYPE_MAX_BYTES || at + length > bytes)
            break;
        int code = (int)number_at(entries + at + CODE_AT, 2);
        if (code == CODE_STARTED)
            read_started(copy, entries + at, length);
        copy->is_run |= code == CODE_RUN_STARTED || code == CODE_RUN_ENDED;
        if (code == CODE_RUN_ENDED && length >= ENTRY_TYPE_HEAD_BYTES + 4) {
            copy->run_status = (int)number_at(entries + at + ENTRY_TYPE_HEAD_BYTES, 4);
            copy->run_over_at = monotonic_nanos();
        }
        copy->latest = number_at(entries + at + TIME_AT, 8);
        at += length;
    }
    return at;
}

static int open_segment(const struct journal_copy *copy, int segment)
{
    return sys_open(AT_FDCWD, file_of(copy, segment), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
}

static int64_t position(int segment, size_t offset)
{
    return (int64_t)segment << 32 | (int64_t)offset;
}

struct journal_copy *journal_copy_begin(const char *name, int any_segment)
{
    struct journal_copy *copy = calloc(1, sizeof *copy);
    if (!copy)
        errx(EXIT_FAILURE, "out of memory");
    snprintf(copy->name, sizeof copy->name, "%s", name);
    sscanf(name, "%32[^-]-%d", copy->run, &copy->liveness.pid);
    copy->found_at = monotonic_nanos();
    int oldest_segment = any_segment;
    /* A writer never has more than SEGMENT_MAX_WAITING segments in the spool. */
    for (int earlier = any_segment - 1; earlier >= 0 && earlier >= any_segment - SEGMENT_MAX_WAITING; earlier--)
        oldest_segment = sys_exists(file_of(copy, earlier)) ? earlier : oldest_segment;
    copy->oldest = copy->segment = oldest_segment;
    copy->offset = SEGMENT_HEADER_BYTES;
    if (oldest_segment > 0) {
        static unsigned char first[ENTRY_TYPE_MAX_BYTES];
        copy->reached = position(oldest_segment - 1, SEGMENT_HEADER_BYTES);
        int fd = open_segment(copy, -1);
        ssize_t bytes = sys_pread(fd, first, sizeof first, SEGMENT_HEADER_BYTES);
        scan_entries(copy, first, bytes < 0 ? 0 : (size_t)bytes);
        sys_close(fd);
    }
    return copy;
}

static void make_frame(struct journal_copy *copy, const unsigned char *header, const unsigned char *entries,
                       size_t bytes)
{
    char call[SEGMENT_LAST_CALL_BYTES + 1] = "";
    memcpy(call, header + SEGMENT_LAST_CALL_AT, SEGMENT_LAST_CALL_BYTES);
    frame_open();
    frame_add(copy->started, copy->started_bytes);
    journal_journal_copied(copy->name, copy->reached, position(copy->segment, copy->offset), copy->liveness.pid,
                           copy->torn, number_at(header + SEGMENT_DROPPED_AT, 8), (enum limit)header[SEGMENT_LIMIT_AT],
                           number_at(header + SEGMENT_CALLS_AT, 8), call);
    frame_add(entries, bytes);
    frame_close();
    copy->offset += bytes;
    copy->reached = position(copy->segment, copy->offset);
    memmove(copy->last_header, header + SEGMENT_DROPPED_AT, sizeof copy->last_header);
    copy->needs_frame = false;
}

static void next_segment(struct journal_copy *copy)
{
    copy->segment++;
    copy->offset = SEGMENT_HEADER_BYTES;
    copy->failures = 0;
    copy->drained = false;
}

/* Follows the same rules as JournalReader. Returns false if the segment is not valid. */
static bool read_segment(struct journal_copy *copy, int fd)
{
    static unsigned char window[WINDOW_BYTES];
    unsigned char header[SEGMENT_HEADER_BYTES], again[8];
    ssize_t got = sys_pread(fd, header, sizeof header, 0);
    copy->drained = true;
    if (got != sizeof header || number_at(header + SEGMENT_MAGIC_AT, 8) == 0)
        return got >= 0 && copy->offset == SEGMENT_HEADER_BYTES && !sys_exists(file_of(copy, copy->segment + 1));
    if (number_at(header + SEGMENT_MAGIC_AT, 8) != SEGMENT_MAGIC ||
        number_at(header + SEGMENT_VERSION_AT, 4) != SEGMENT_VERSION ||
        sys_pread(fd, again, sizeof again, SEGMENT_COMMITTED_AT) != sizeof again)
        return false;
    /* The committed length is read twice, because pread does not copy a header atomically while it is being written. */
    bool sealed = number_at(header + SEGMENT_SEALED_AT, 4) != 0;
    size_t first = (size_t)number_at(header + SEGMENT_COMMITTED_AT, 8), committed = (size_t)number_at(again, 8);
    committed = sealed || committed < first ? committed : first;
    if (committed < copy->offset || committed > SEGMENT_LARGEST_BYTES)
        return false;
    size_t wanted = committed - copy->offset < sizeof window ? committed - copy->offset : sizeof window;
    got = wanted ? sys_pread(fd, window, wanted, (int64_t)copy->offset) : 0;
    size_t bytes = scan_entries(copy, window, got < 0 ? 0 : (size_t)got);
    if (wanted && !bytes)
        return false;
    if (bytes || copy->needs_frame ||
        memcmp(copy->last_header, header + SEGMENT_DROPPED_AT, sizeof copy->last_header) != 0)
        make_frame(copy, header, window, bytes);
    copy->drained = copy->offset == committed;
    if (copy->drained && sealed)
        next_segment(copy);
    return true;
}

static void count_torn(struct journal_copy *copy)
{
    unsigned char header[SEGMENT_HEADER_BYTES] = {0};
    memcpy(header + SEGMENT_DROPPED_AT, copy->last_header, sizeof copy->last_header);
    copy->torn++;
    make_frame(copy, header, NULL, 0);
}

void journal_copy_more(struct journal_copy *copy)
{
    if (copy->failures < MAX_READ_FAILURES) {
        int fd = open_segment(copy, copy->segment);
        copy->failures = read_segment(copy, fd) ? 0 : copy->failures + 1;
        copy->drained &= copy->failures == 0;
        sys_close(fd);
        if (copy->failures == MAX_READ_FAILURES)
            count_torn(copy);
    } else if (sys_exists(file_of(copy, copy->segment + 1))) {
        next_segment(copy);
    } else {
        copy->drained = true;
    }
}

void journal_copy_end(struct journal_copy *copy, int64_t now)
{
    const struct process_liveness *liveness = &copy->liveness;
    if (!copy->drained)
        count_torn(copy);
    frame_open();
    journal_journal_ended(copy->name, liveness->seen_dead_at ? liveness->seen_dead_at : now, liveness->wait_status,
                          liveness->resident_bytes, liveness_oom_kill_counted(liveness));
    frame_close();
    copy->ended = true;
}

void journal_copy_free(struct journal_copy *copy)
{
    for (; copy->oldest < copy->segment; copy->oldest++)
        if (copy->oldest > 0 || rename(file_of(copy, 0), file_of(copy, -1)) != 0)
            remove(file_of(copy, copy->oldest));
    if (!copy->ended)
        return;
    remove(file_of(copy, -1));
    remove(file_of(copy, copy->segment));
    for (int later = copy->segment + 1; remove(file_of(copy, later)) == 0;)
        later++;
    free(copy->started);
    free(copy);
}
