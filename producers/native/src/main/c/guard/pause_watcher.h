/*
 * A thread that commits the files of a thread-safe HDF5 while the job computes. HDF5's own lock keeps the job's threads
 * out of the library meanwhile. The thread blocks all signals, and runs only while there are uncommitted changes.
 */
#pragma once
#include <stdbool.h>

/* Starts the thread unless it runs. */
void pause_watcher_start(void);
/* False once the thread has failed to start. */
bool pause_watcher_works(void);
/* Its thread id, or 0. */
int pause_watcher_thread(void);

/* Keep the thread out of HDF5 from one call to the other. The first waits for a flush that is under way. */
void pause_watcher_hold(void);
void pause_watcher_release(void);
