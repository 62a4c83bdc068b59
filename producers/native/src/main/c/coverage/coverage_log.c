#include "coverage_log.h"

#include <limits.h>
#include <string.h>
#include <sys/resource.h>

#include "common/container.h"
#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"

/* More than all processes of a host can append between one process's size check and its write. */
#define MARGIN_BYTES (1 << 20)

static char path[PATH_MAX], notes_path[PATH_MAX], unread_path[PATH_MAX];
static struct rank own_rank;

void coverage_log_configure(char *const *environment)
{
    const char *named = environment_value(environment, COVERAGE_LOG_VARIABLE);
    struct text text = text_in(path, sizeof path);
    text_add(&text, named && *named == '/' && strlen(named) < sizeof path ? named : "");
    text = text_in(notes_path, sizeof notes_path);
    text_add(&text, path);
    text_add(&text, NOTES_SUFFIX);
    text = text_in(unread_path, sizeof unread_path);
    text_add(&text, path);
    text_add(&text, UNREAD_SUFFIX);
    own_rank = rank_counting_is_on(environment) ? rank_in(environment) : (struct rank){0};
    if (!*own_rank.launch && rank_counting_is_on(environment))
        own_rank = rank_in(container.variables);
}

bool coverage_log_exists(void)
{
    return *path;
}

const char *coverage_log_unread_path(void)
{
    return unread_path;
}

/* Checks `ulimit -f`, because growing a file past it raises SIGXFSZ. */
static bool has_room(int fd)
{
    struct rlimit limit;
    struct stat status;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && sys_fstat(fd, &status) && S_ISREG(status.st_mode) &&
           (rlim_t)status.st_size + MARGIN_BYTES < limit.rlim_cur;
}

/* Uses one write, so that lines from different processes do not interleave. */
static void append(const char *file, const struct iovec *parts, size_t count)
{
    KEEP_ERRNO;
    int fd = *path ? sys_open(AT_FDCWD, file, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    if (has_room(fd))
        syscall(SYS_writev, fd, parts, count);
    sys_close(fd);
}

void coverage_log_append_note(const struct iovec *parts, size_t count)
{
    append(notes_path, parts, count);
}

struct rank coverage_log_rank_of(char *const *environment)
{
    struct rank rank = rank_counting_is_on(environment) ? rank_in(environment) : (struct rank){0};
    return *rank.launch ? rank : own_rank;
}

static struct iovec part(const char *text)
{
    return (struct iovec){(void *)text, strlen(text)};
}

void coverage_log_rank(const struct rank *rank, bool watched)
{
    if (!*rank->launch)
        return;
    char numbers[40];
    struct text text = text_in(numbers, sizeof numbers);
    text_add(&text, rank->number < 0 ? "\t-" : "\t");
    text_add_number(&text, rank->number < 0 ? 1 : (uint64_t)rank->number, 10);
    text_add(&text, "\t");
    text_add_number(&text, (uint64_t)rank->of, 10);
    text_add(&text, watched ? "\t1" : "\t0");
    text_add(&text, rank->spans_hosts ? "\t1\n" : "\t0\n");
    const struct iovec line[] = {part(COVERAGE_RANK_LINE "\t"), part(rank->launch), part(numbers)};
    append(path, line, COUNT(line));
}

void coverage_log_unwatched(char *const *environment, const char *cause, const char *advice)
{
    const struct iovec line[] = {part(COVERAGE_UNWATCHED_LINE "\t"), part(cause), part("\t"), part(advice), part("\n")};
    append(path, line, COUNT(line));
    struct rank rank = coverage_log_rank_of(environment);
    coverage_log_rank(&rank, false);
}

void coverage_log_excluded(bool is_folder, const char *pattern, size_t length)
{
    const struct iovec line[] = {
        part(COVERAGE_EXCLUDED_LINE), part(is_folder ? "\t1\t" : "\t0\t"), {(void *)pattern, length}, part("\n")};
    append(path, line, COUNT(line));
}

void coverage_log_store_removed(const char *root, bool shared)
{
    const struct iovec line[] = {part(COVERAGE_STORE_LINE), part(shared ? "\t1\t" : "\t0\t"), part(root), part("\n")};
    if (!strchr(root, '\n'))
        append(path, line, COUNT(line));
}

static void append_numbers_and_path(const char *kind, const uint64_t *numbers, size_t count, const char *file)
{
    enum { MAX_NEWLINES = 8 };
    char start[80];
    struct text text = text_in(start, sizeof start);
    text_add(&text, kind);
    for (size_t i = 0; i < count; i++) {
        text_add(&text, "\t");
        text_add_number(&text, numbers[i], 16);
    }
    text_add(&text, "\t");
    struct iovec line[3 + 2 * MAX_NEWLINES] = {part(start)};
    size_t parts = 1;
    for (const char *newline; (newline = strchr(file, '\n')); file = newline + 1) {
        if (parts > 2 * MAX_NEWLINES)
            return;
        line[parts++] = (struct iovec){(void *)file, (size_t)(newline - file)};
        line[parts++] = (struct iovec){(void *)"", 1};
    }
    line[parts++] = part(file);
    line[parts++] = part("\n");
    append(path, line, parts);
}

void coverage_log_rollback_begun(uint64_t log, const char *file, bool shared)
{
    append_numbers_and_path(COVERAGE_ROLLBACK_BEGUN_LINE, (uint64_t[]){log, shared}, 2, file);
}

void coverage_log_rollback_ended(uint64_t log)
{
    append_numbers_and_path(COVERAGE_ROLLBACK_ENDED_LINE, &log, 1, "");
}

void coverage_log_restored(const char *file, int64_t commit_millis, int64_t length, int64_t displaced_bytes)
{
    uint64_t numbers[] = {(uint64_t)commit_millis, (uint64_t)length, (uint64_t)displaced_bytes};
    append_numbers_and_path(COVERAGE_RESTORED_LINE, numbers, COUNT(numbers), file);
}
