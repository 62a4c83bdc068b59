/* Says which HDF5 or MPI call a writer is in. Only the outermost counts. All leave errno alone. */
#pragma once
#include "open_files.h"

struct call {
    bool outermost;
    int collective_handle;
};

/* Sets the header's last call. */
struct call call_enter(const char *name);
/* Journals CallEntered too, if the file is collective and no enclosing call has. */
struct call call_enter_collective(struct file *file, const char *name, bool closing);
void call_leave(struct call call);

/* The name of the outermost call that this thread is in, or NULL. */
const char *call_in_progress(void);
