/*
 * Writes this process's journal, which comes into being with its first entry. The functions for the
 * entries are in the generated header. All may be called from any thread or signal handler.
 */
#pragma once
#include "journal_format.h"

/* Copies what it needs, the environment included. Returns false if there can be no journal. */
bool journal_configure(const char *spool, const char *run, const char *program);

bool journal_exists(void);
/* Counts an entry that could not even be attempted. */
void journal_drop(void);
/* Likewise, for a reason that the agent can name. */
void journal_drop_over_limit(enum limit limit);
/* Keeps the header's last call: the name of one that is entered, or NULL when it returns. */
void journal_set_last_call(const char *name);
/* The file of the latest segment, whether or not there was room for it. */
const char *journal_path(void);

/* Gives the journal up, so that the next entry begins another. For a process with one thread. */
void journal_restart(void);

void journal_before_fork(void);
void journal_after_fork(bool in_child);
