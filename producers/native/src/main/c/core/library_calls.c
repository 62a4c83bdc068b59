#include "library_calls.h"

#include "common/sys.h"
#include "targets.h"

static THREAD_LOCAL const char *outermost;
static THREAD_LOCAL bool in_collective;

const char *call_in_progress(void)
{
    return outermost;
}

struct call call_enter(const char *name)
{
    if (outermost)
        return (struct call){false, 0};
    KEEP_ERRNO;
    outermost = name;
    journal_set_last_call(name);
    return (struct call){true, 0};
}

struct call call_enter_collective(struct file *file, const char *name, bool closing)
{
    KEEP_ERRNO;
    struct call call = call_enter(name);
    int handle = file && file->target.collective && !in_collective ? target_handle_if_any(file) : 0;
    /* Uses the outermost name: for a user, a hang in H5Dclose says more than a hang in MPI_Barrier. */
    if (handle && journal_call_entered(handle, outermost, closing)) {
        call.collective_handle = handle;
        in_collective = true;
    }
    return call;
}

void call_leave(struct call call)
{
    KEEP_ERRNO;
    if (call.collective_handle) {
        in_collective = false;
        journal_call_left(call.collective_handle);
    }
    if (call.outermost) {
        outermost = NULL;
        journal_set_last_call(NULL);
    }
}
