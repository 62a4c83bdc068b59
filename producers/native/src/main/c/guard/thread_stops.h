/* Stops the job's other threads in their handlers of SIGTERM, so that none can enter a library during a flush. */
#pragma once
#include <signal.h>
#include <stdbool.h>

enum stop_result {
    ALL_STOPPED,
    SOME_SILENT, /* they block the signal, and go on running */
    SOME_BUSY,   /* they were not at rest */
};

/* One thread at a time calls this, and then threads_resume whatever the result. `spared` is a thread id, or 0. */
enum stop_result threads_stop(int spared);
void threads_resume(void);

/* Call first in the handler. If the signal came from threads_stop, it waits to be resumed and returns true. */
bool thread_answer_stop(const siginfo_t *signal, bool is_at_rest);
