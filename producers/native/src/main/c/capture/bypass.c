#include "bypass.h"

#include <stdatomic.h>

#include "common/notes.h"
#include "common/roll.h"
#include "common/sys.h"
#include "common/text.h"
#include "host.h"
#include "paths.h"

/* Some file systems charge a process for the metadata of what it reads, renames or deletes. */
enum { METADATA_BYTES = 64 << 10 };

static char *const *own_arguments;
static int64_t began;
static atomic_bool saw_output;

void bypass_begin(char *const *arguments)
{
    own_arguments = arguments ? arguments : own_arguments;
    began = clock_nanos(CLOCK_REALTIME);
}

void bypass_saw_output(void)
{
    saw_output = true;
}

static int64_t size_of(int fd)
{
    struct stat status;
    return sys_fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : 0;
}

void bypass_check_unwritten(int fd)
{
    KEEP_ERRNO;
    char *path BORROWED = roll_exists() && size_of(fd) > 0 ? path_of_descriptor(fd) : NULL, *held BORROWED = NULL;
    const char *outside = path ? host_path(path, &held) : NULL;
    if (outside)
        note_texts(NOTE_FILLED, program_invocation_short_name, outside);
}

void bypass_end(void)
{
    KEEP_ERRNO;
    int64_t dirtied = saw_output || !roll_exists() ? 0 : dirtied_by(RUSAGE_SELF);
    if (dirtied <= METADATA_BYTES || dirtied <= METADATA_BYTES + size_of(STDOUT_FILENO) + size_of(STDERR_FILENO))
        return;
    struct program_note program = {.rank = roll_rank_of(NULL), .began = began};
    struct text name = text_in(program.name, sizeof program.name);
    text_add(&name, program_invocation_short_name);
    note_program((struct note){.kind = NOTE_BYPASS, .pid = getpid(), .dirtied = dirtied}, program, "", own_arguments);
}
