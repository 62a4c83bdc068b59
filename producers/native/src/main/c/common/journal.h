/*
 * Writes this process's journal, which is created with its first entry. The generated header has one function for
 * each kind of entry. All may be called from any thread or signal handler, and preserve errno.
 */
#pragma once
#include "journal_format.h"

/* Copies its arguments and the job's variables. Returns false if the spool's path is too long. */
bool journal_configure(const char *spool, const char *run, const char *program);

bool journal_exists(void);
/* If the first entry has been refused, the errno that says why. */
int journal_error(void);
/* journal_wrote, compiled as one function. */
void journal_wrote_quickly(int handle, int64_t offset, int64_t length, uint32_t digest, bool digested, bool unflushed);
/* Counts an entry as dropped. */
void journal_drop(void);
/* Counts an entry as dropped because of this limit, which the agent then names in its report. */
void journal_drop_over_limit(enum limit limit);
/* Stores in the segment's header the name of the call that is being entered. Pass NULL when it returns. */
void journal_set_last_call(const char *name);
/* The path of the latest segment, even if there was no room to create it. */
const char *journal_path(void);

/* Abandons the journal, so that the next entry starts a new one. Only for a process with one thread. */
void journal_restart(void);

void journal_before_fork(void);
void journal_after_fork(bool in_child);
