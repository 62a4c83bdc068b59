#include "backstop_notes.h"

#include <string.h>

#include "coverage_log.h"

enum { MAX_PATH_BYTES = 4096 };

static void append(struct note note, struct iovec first, struct iovec second)
{
    KEEP_ERRNO;
    if (!coverage_log_exists())
        return;
    struct stat namespace;
    note.pid_namespace = sys_stat(AT_FDCWD, "/proc/self/ns/pid", &namespace, 0) ? namespace.st_ino : 0;
    note.bytes = (uint32_t)(sizeof note + first.iov_len + second.iov_len);
    note.time = clock_nanos(CLOCK_REALTIME);
    const struct iovec parts[] = {{&note, sizeof note}, first, second};
    coverage_log_append_note(parts, COUNT(parts));
    hooked_bytes_written += note.bytes;
}

static struct iovec text_part(const char *text)
{
    return (struct iovec){(void *)text, text ? strlen(text) + 1 : 0};
}

void note_texts(enum note_kind kind, const char *first, const char *second)
{
    append((struct note){.kind = kind, .pid = getpid()}, text_part(first), text_part(second));
}

void note_excluded(int pid)
{
    append((struct note){.kind = NOTE_EXCLUDED, .pid = pid}, text_part(NULL), text_part(NULL));
}

void note_reaped(int child, int64_t dirtied)
{
    struct note note = {.kind = NOTE_REAPED, .pid = child, .parent = getpid(), .dirtied = dirtied};
    append(note, text_part(NULL), text_part(NULL));
}

void note_reaped_since(int child, int64_t before)
{
    note_reaped(child, dirtied_bytes_of(RUSAGE_CHILDREN) - before);
}

/* These two write a string into zeroed memory, and return the position after it. */
static char *add_link(char *at, const char *link)
{
    long length = syscall(SYS_readlinkat, AT_FDCWD, link, at, (long)MAX_PATH_BYTES - 1);
    return at + (length > 0 ? length : 0) + 1;
}

static char *add_stream(char *at, int fd, int64_t *bytes)
{
    struct stat status;
    if (!sys_fstat(fd, &status) || !S_ISREG(status.st_mode))
        return at + 1;
    *bytes = status.st_size;
    return add_link(at, fd == STDOUT_FILENO ? "/proc/self/fd/1" : "/proc/self/fd/2");
}

void note_program(struct note note, struct program_note program, const char *executable, char *const *arguments)
{
    KEEP_ERRNO;
    size_t room = MAX_NOTE_BYTES - sizeof note - sizeof program;
    char *texts = sys_map(-1, room), *at = texts;
    if (texts) {
        at = (char *)mempcpy(at, executable, strnlen(executable, MAX_PATH_BYTES - 1)) + 1;
        at = add_link(at, "/proc/self/cwd");
        at = add_stream(at, STDOUT_FILENO, &program.stream_bytes[0]);
        at = add_stream(at, STDERR_FILENO, &program.stream_bytes[1]);
        for (size_t i = 1; arguments && arguments[0] && arguments[i]; i++)
            if (strlen(arguments[i]) < room - (size_t)(at - texts))
                at = stpcpy(at, arguments[i]) + 1;
    }
    append(note, (struct iovec){&program, sizeof program}, (struct iovec){texts, (size_t)(at - texts)});
    if (texts)
        sys_unmap(texts, room);
}
