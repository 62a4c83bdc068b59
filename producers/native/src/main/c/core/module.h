/*
 * How the core calls the layers above it without naming them.
 *
 * A module is a constant table of callbacks. hooks/startup.c lists the modules, which are registered
 * when the library loads. posix/open_counts.c is the example to copy.
 *
 * Any callback may be NULL. They run in the order of that list, and only in a watched process. The caller
 * restores errno. All but `start` may run on any thread, in a signal handler or just after a fork, so they
 * must not allocate, print, call a hooked function (use common/sys.h) or take a lock other than
 * common/lock.h's.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

struct file;

struct module {
    /* Once, in the library's constructor. A module that returns false is off, and gets no other event. */
    bool (*start)(char *const *arguments);
    /* Whether `start` also runs in a program that the site excludes. No other event comes there. */
    bool starts_when_excluded;
    /* Before a fork, in the parent. */
    void (*forking)(void);
    /* In the child of a fork, where no journal entry or handle of the parent counts. */
    void (*forked)(void);
    /* `flushes_streams` says whether libc will still write out the stdio buffers. */
    void (*exiting)(int status, bool flushes_streams);

    /* A slot of the file table now holds a new target. Reset any state that is kept by file_index. */
    void (*target_added)(struct file *file);
    /* A target is about to be written at `offset`. Without `parts`, or at a negative offset, any byte may change. */
    void (*before_write)(struct file *file, int64_t offset, const struct iovec *parts, int count);
    void (*before_resize)(struct file *file, int64_t length);
    /* These bytes have been written to a target, and their `Wrote` entry comes next. But see target_wrote_data. */
    void (*before_write_entry)(struct file *file, int handle, int64_t offset, const void *bytes, size_t length);
    /* That entry, and any that the core derives from the bytes, are in the journal. */
    void (*after_write_entry)(struct file *file);
    /* An HDF5 file, open or not, has a new path. */
    void (*hdf5_renamed)(const char *from, const char *to);
    /* The last reference to a file of any kind is gone, and its slot is about to be reused. */
    void (*file_released)(struct file *file);
};

enum { MAX_MODULES = 15 };

/* Starts a module and subscribes its callbacks. Only for the library's constructor, as readers take no lock. */
void module_register(const struct module *module, char *const *arguments);

/* For each event the callbacks are packed at the front, so a write pays only for those that exist. */
extern struct module module_callbacks[MAX_MODULES + 1] __attribute__((visibility("hidden")));

#define NOTIFY_MODULES(event, ...)                                       \
    for (const struct module *row = module_callbacks; row->event; row++) \
        row->event(__VA_ARGS__)
