/* Tracks which HDF5 or MPI call each thread is in. Only the outermost call counts. All preserve errno. */
#pragma once
#include "open_files.h"

struct call {
    bool outermost;
    int collective_handle;
};

/* Stores the call's name in the journal's header. */
struct call call_enter(const char *name);
/* Also journals `CallEntered`, if the file is collective and no enclosing call has journalled it. */
struct call call_enter_collective(struct file *file, const char *name, bool closing);
void call_leave(struct call call);

/* The name of the outermost call that this thread is in, or NULL. */
const char *call_in_progress(void);
