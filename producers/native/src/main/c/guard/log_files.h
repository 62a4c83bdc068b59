/*
 * Creates, moves and deletes the rollback logs of this process's HDF5 files. log_writer.h fills them, and
 * rollback/log_format.h has the format. A log that cannot be kept complete is deleted. All may change errno.
 */
#pragma once
#include "common/lock.h"
#include "core/open_files.h"
#include "rollback/log_format.h"

enum log_origin {
    OF_NEW_FILE,
    OF_UPDATE,
    OF_HIDDEN_UPDATE, /* the library's flushes cannot be seen, so the log is applied only on request */
};

struct log {
    atomic_bool kept;
    unsigned epoch; /* of the process that began it */
    int fd;
    dev_t device;
    ino_t inode;
    uint64_t id;         /* in the coverage log */
    uint64_t path_hash;  /* of the file, when the log was put beside it */
    uint64_t generation; /* differs for each commit of each file */
    uint64_t last_write; /* its number among the writes of all files */
    const void *last_writer;
    struct log_header header;
};

/* Protects every `struct log`. */
extern struct lock logs_lock;

/* Call once, before any other function. Returns false if there is no memory. */
bool logs_start(void);
void logs_forked(void);

struct log *log_of(const struct file *file);
bool log_is_kept(const struct file *file);
/* False for the log that a forked child has inherited. A write of the child deletes that. */
bool log_is_own(const struct file *file);
/* Whether it is this process's, and the job has not closed its descriptor, and nobody has deleted or cut it. */
bool log_is_intact(const struct log *log);
/* The log's size in bytes. */
int64_t log_bytes(const struct file *file);

/* Creates the log, with no commit yet. Returns why it could not, or OBSTACLE_UNKNOWN. */
enum obstacle log_begin(struct file *file, enum log_origin origin);
/* Marks the log as one that is never applied in place. */
void log_keep_only_on_request(struct file *file);
/* Deletes the log, if there is one, and with it what an earlier restore displaced. */
void log_delete(struct file *file);
/* Deletes the log unless `succeeded`, and returns that. */
bool log_delete_unless(struct file *file, bool succeeded);
/* Leaves the log on disk for whoever restores the file. */
void log_leave(struct file *file);

/* Moves a file's log and displaced bytes, whoever wrote them, after the file has been renamed. */
void log_follow_rename(const char *from, const char *to);
/* The same for an open file after a rename that no hook has seen, or one of a folder. Hold the lock. */
void log_catch_up_with_file(const struct file *file);
