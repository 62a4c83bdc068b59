/*
 * What a job's processes tell the backstop of their `run`, in a file beside the roll. A note is this
 * header and its payload, appended in one write. Texts end with a zero byte.
 *
 * Noting is safe in a signal handler and in a child of vfork, and does nothing where there is no roll.
 */
#pragma once
#include <stdint.h>

#include "common/io_accounting.h"
#include "rank.h"

enum { PROGRAM_NAME_BYTES = 64, MAX_NOTE_BYTES = 32 << 10 };

enum note_kind {
    NOTE_TARGET,  /* a path that was journalled as opened for writing */
    NOTE_RENAMED, /* a target's old path, and its new one */
    NOTE_FILLED,  /* a program's name, and a path that it made empty and that grew past the hooks */
    NOTE_STATIC,  /* a struct program_note: a static program starts */
    NOTE_UNHOOKED,  /* a struct program_note: a program ends that has written past the hooks */
    NOTE_KILLED,  /* a struct program_note with its parent's facts: a program that wrote much was killed */
    NOTE_REAPED,  /* no payload. The pid is 0 if libc did not tell it. */
};

struct note {
    uint32_t bytes; /* with this header */
    enum note_kind kind;
    int32_t pid, parent;
    uint64_t pid_namespace;
    int64_t time;    /* of day, in nanoseconds */
    int64_t dirtied; /* the bytes of files that the kernel has charged to the process; in a NOTE_UNHOOKED, those unseen */
};

/*
 * Texts follow: its executable, its working folder, the files of its standard output and error, and its
 * arguments. One that is not known is empty.
 */
struct program_note {
    char name[PROGRAM_NAME_BYTES];
    struct rank rank;
    int64_t began;
    int64_t stream_bytes[2]; /* the sizes of those two files when it began */
};

/* `second` may be NULL. */
void note_texts(enum note_kind kind, const char *first, const char *second);
void note_reaped(int child, int64_t dirtied);
/* For a call that gives no `struct rusage`: `before` is what RUSAGE_CHILDREN had dirtied as it began. */
void note_reaped_since(int child, int64_t before);
/* Adds the working folder and the streams, which are this process's. */
void note_program(struct note note, struct program_note program, const char *executable, char *const *arguments);
