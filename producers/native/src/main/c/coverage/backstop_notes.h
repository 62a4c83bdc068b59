/*
 * The notes that a job's processes send to the backstop (backstop/backstop.h), through a file beside the coverage
 * log. A note is a `struct note` and a payload, appended in one write. Strings end with a zero byte.
 *
 * The functions are safe in a signal handler and in a child of vfork. Without a coverage log they do nothing.
 */
#pragma once
#include <stdint.h>

#include "common/io_accounting.h"
#include "rank.h"

enum { PROGRAM_NAME_BYTES = 64, MAX_NOTE_BYTES = 32 << 10 };

enum note_kind {
    NOTE_TARGET,  /* a path that was journalled as opened for writing */
    NOTE_RENAMED, /* a target's old path, and its new one */
    NOTE_FILLED,  /* a program's name, and a file that it emptied and that grew without a hooked write */
    NOTE_STATIC,  /* a struct program_note: a static program starts */
    NOTE_UNHOOKED,  /* a struct program_note: a program ends that has made unhooked writes */
    NOTE_KILLED,  /* a struct program_note about its parent: a process that wrote much was killed */
    NOTE_REAPED,  /* no payload: a child was reaped. The pid is 0 if libc did not return it. */
    NOTE_EXCLUDED, /* no payload: the site excludes this process from capture */
};

struct note {
    uint32_t bytes; /* including this header */
    enum note_kind kind;
    int32_t pid, parent;
    uint64_t pid_namespace;
    int64_t time;    /* wall clock, in nanoseconds */
    int64_t dirtied; /* file bytes that the kernel charged to the process; in a NOTE_UNHOOKED, the unhooked bytes */
};

/*
 * Strings follow: the program's executable, its working folder, the files of its standard output and error, and its
 * arguments. A string that is not known is empty.
 */
struct program_note {
    char name[PROGRAM_NAME_BYTES];
    struct rank rank;
    int64_t began;
    int64_t stream_bytes[2]; /* the sizes of its standard output and error when it began */
};

/* `second` may be NULL. */
void note_texts(enum note_kind kind, const char *first, const char *second);
void note_excluded(int pid);
void note_reaped(int child, int64_t dirtied);
/* For a call that returns no `struct rusage`. `before` is dirtied_bytes_of(RUSAGE_CHILDREN) from before the call. */
void note_reaped_since(int child, int64_t before);
/* Sends a note about a program. The working folder and the streams are taken from this process. */
void note_program(struct note note, struct program_note program, const char *executable, char *const *arguments);
