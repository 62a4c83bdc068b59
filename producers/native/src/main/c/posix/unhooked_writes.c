#include "unhooked_writes.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <wchar.h>

#include "common/shared_memory.h"
#include "common/sys.h"
#include "common/text.h"
#include "core/host_paths.h"
#include "core/paths.h"
#include "coverage/backstop_notes.h"
#include "coverage/coverage_log.h"
#include "coverage/exclusions.h"

/*
 * The kernel charges a process for capture's own notes and journal, and on some file systems for the metadata
 * of what it reads, renames or deletes. It is charged again each time that such a page has been cleaned.
 * So this much in each second of its life is no sign of output.
 */
enum { METADATA_BYTES = 64 << 10 };
/* libc writes a few bytes by itself, as for a semaphore. */
enum { MIN_UNSEEN_BYTES = 2048 };

static char *const *own_arguments;
static int64_t began;
static atomic_bool saw_output, saw_stream;

static void start_counting(void)
{
    began = clock_nanos(CLOCK_REALTIME);
    hooked_bytes_written = 0;
}

static bool start(char *const *arguments)
{
    own_arguments = arguments;
    start_counting();
    return true;
}

void unhooked_writes_saw_output(bool by_stream)
{
    saw_output = true;
    if (by_stream)
        saw_stream = true;
}

static int64_t size_of(int fd)
{
    struct stat status;
    return sys_fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void unhooked_writes_check_on_close(int fd)
{
    KEEP_ERRNO;
    char *path BORROWED = coverage_log_exists() && size_of(fd) > 0 ? path_of_descriptor(fd) : NULL;
    char *held BORROWED = NULL;
    const char *outside = path ? host_path(path, &held) : NULL;
    if (outside)
        note_texts(NOTE_FILLED, program_invocation_short_name, outside);
}

static void send_note(enum note_kind kind, int pid, int64_t bytes, const char *name)
{
    struct program_note program = {.began = began};
    struct text text = text_in(program.name, sizeof program.name);
    text_add(&text, name);
    note_program((struct note){.kind = kind, .pid = pid, .dirtied = bytes}, program, "", own_arguments);
}

void unhooked_writes_child_ended(int child, int wait_status, int64_t dirtied)
{
    /* SIGTERM and SIGPIPE do not count, as healthy jobs end workers and pipelines with them. */
    bool is_killed = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) != SIGTERM && WTERMSIG(wait_status) != SIGPIPE;
    if (is_killed && dirtied > METADATA_BYTES && coverage_log_exists() && !exclusions_cover_this_process())
        send_note(NOTE_KILLED, child, dirtied, "a process that was killed");
}

/* The most that stdio can have written to this stream: 0 if it was never used, or else the size of its file. */
static int64_t max_written_to(FILE *stream, int fd)
{
    struct stat status;
    if (fwide(stream, 0) == 0)
        return 0;
    return sys_fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : INT64_MAX / 4;
}

/* The bytes that this thread has written by system calls that passed no hook. */
static int64_t unseen_by_calls(void)
{
    char counts[64] = "";
    int fd = saw_stream ? -1 : sys_open(AT_FDCWD, "/proc/thread-self/io", O_RDONLY);
    if (fd < 0)
        return 0;
    sys_pread(fd, counts, sizeof counts - 1, 0);
    sys_close(fd);
    const char *figure = strstr(counts, "wchar: ");
    int64_t unseen = figure ? atoll(figure + strlen("wchar: ")) - hooked_bytes_written : 0;
    return unseen < MIN_UNSEEN_BYTES
               ? 0
               : unseen - max_written_to(stdout, STDOUT_FILENO) - max_written_to(stderr, STDERR_FILENO);
}

/* If no hook saw this process write a file: the bytes that it wrote in any way, as by io_uring or on another thread. */
static int64_t unseen_by_pages(void)
{
    int64_t dirtied = saw_output ? 0 : dirtied_bytes_of(RUSAGE_SELF);
    int64_t overhead = (METADATA_BYTES + shared_memory_bytes()) * (1 + (clock_nanos(CLOCK_REALTIME) - began) / SECOND);
    if (dirtied <= METADATA_BYTES || dirtied <= overhead + size_of(STDOUT_FILENO) + size_of(STDERR_FILENO))
        return 0;
    return dirtied;
}

static void report_at_exit(int status, bool flushes_streams)
{
    (void)status, (void)flushes_streams;
    if (!coverage_log_exists())
        return;
    int64_t by_calls = unseen_by_calls(), by_pages = unseen_by_pages();
    int64_t unseen = by_calls > by_pages ? by_calls : by_pages;
    if (unseen >= MIN_UNSEEN_BYTES)
        send_note(NOTE_UNHOOKED, getpid(), unseen, program_invocation_short_name);
}

const struct module unhooked_writes_module = {.start = start, .forked = start_counting, .exiting = report_at_exit};
