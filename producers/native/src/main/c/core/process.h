/* The capture library's state in a process, and what it does at start, fork and exit. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "module.h"

extern struct process {
    /* False before the library's constructor has run, outside `run`, and in an excluded program. */
    bool watched;
    bool digests;
    /* The --shared folders, separated by colons. */
    char shared[4096];
    /* Incremented in a forked child, which invalidates all handles and table entries of the parent. Never 0. */
    unsigned epoch;
} process;

/* Reads the settings, registers the modules and begins to watch. Does nothing without a spool. */
void process_start(const struct module *const *modules, size_t count, char *const *arguments);
/* The value of an environment variable. Empty if it is unset, and in a setuid program. */
const char *process_setting(const char *name);

/*
 * Whether this is the watched process. False in a child of vfork, which shares its memory but not its descriptors,
 * and in any other child that ran no fork handlers. Costs a system call.
 */
bool process_is_ours(void);

/*
 * Protects the library's tables; hold it only briefly. On failure it counts a dropped entry, and the caller gives
 * up.
 */
bool process_lock(void);
void process_unlock(void);

int process_new_handle(void);

/* `flushes` says that libc will still write out the stdio streams. */
void process_exiting(int status, bool flushes);
void process_reaped(int pid, int wait_status);
