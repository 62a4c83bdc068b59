/* The capture library's settings, and its life in a process from start through fork to exit. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

extern struct process {
    /* False before the library's constructor has run, and outside `run`. */
    bool watched;
    bool digests;
    /* Folders separated by colons. */
    char shared[4096];
    /* Rises in a forked child, in which its parent's handles mean nothing. Never 0. */
    unsigned epoch;
} process;

/* Reads the settings, starts the registered modules and begins to watch. Does nothing without a spool. */
void process_start(char *const *arguments);
/* The value of an environment variable. Empty if it is unset, and in a setuid program. */
const char *process_setting(const char *name);

/*
 * False in a child of vfork, which shares this memory but not the descriptors, and in any other
 * child that ran no fork handlers. Costs a system call.
 */
bool process_is_ours(void);

/* Guards tables, for moments. On failure the caller gives up, and the loss has been counted. */
bool process_lock(void);
void process_unlock(void);

int process_new_handle(void);

/* `flushes` says that libc will still write out the stdio streams. */
void process_exiting(int status, bool flushes);
void process_reaped(int pid, int wait_status);
