/*
 * The rollback log of an HDF5 file: the bytes that its writer has overwritten since the last commit. A commit is a
 * moment at which the file was consistent. RollbackLog.java reads the same format.
 *
 * The log is a header and then records, little-endian. A record is appended first, the header is updated second, and
 * the job's write comes last. So whenever the writer is killed, the log is complete up to the header's `end`.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For the file NAME, the log is .NAME plus the first suffix. A finished restore renames it to the second. */
#define LOG_SUFFIX ".chunkwatch-log"
#define DISPLACED_SUFFIX ".chunkwatch-displaced"
#define LOG_MAGIC "CWUNDO1\n"

/*
 * A restored file has this many zero bytes after HDF5's data. Readers ignore them, they travel with a copy, and any
 * HDF5 writer cuts them off when it closes the file. Until then they tell `verify` that the file is incomplete.
 */
enum { RESTORED_MARK_BYTES = 1021 };

/* The most bytes that one record covers. */
enum { MAX_RECORD_BYTES = 256 << 10 };
/* A kill can interrupt a write between two pages of memory, and no page is smaller than this. */
enum { PAGE_BYTES = 4096 };
/* The bytes of the log that are locked by its writer while that lives, and by a process that restores the file. */
enum { WRITER_LOCK_AT, RESTORER_LOCK_AT };

enum log_state { LOG_UNCOMMITTED, LOG_COMMITTED, LOG_RESTORING };

enum log_flag {
    LOG_LOCKED = 1,     /* the writer has its lock; otherwise the file system has no locks */
    LOG_ON_REQUEST = 2, /* the file may hold much good data beyond the commit, so it is never restored in place */
};

struct log_header {
    char magic[8];
    uint32_t state, flags;
    int64_t end;           /* of the records */
    int64_t last_write;    /* where the records of the latest write begin; that write may not have happened */
    int64_t commit_length; /* where HDF5's data ended; writes beyond it need no record */
    int64_t commit_millis; /* since 1970 */
    int64_t superblock_at;
    int64_t displaced_end; /* from `end` to here, records hold the bytes that the restore replaces or cuts off */
    int64_t left_length;   /* of the file before the restore */
    int64_t pid_namespace;
    int32_t pid;
    uint32_t commit_sample; /* log_sample of the file at the commit */
    char boot_id[40];
    uint32_t restored_sample; /* the same after the restore, which marks the superblock as closed */
    uint32_t crc;             /* of the bytes above; all checksums are CRC32C */
};

enum record_flag {
    RECORD_SAVED = 1,   /* the range's old bytes follow; otherwise an earlier record has them */
    RECORD_CHECKED = 2, /* `after` is known */
    RECORD_CUT = 4,     /* the range was cut off the file */
};

struct log_record {
    int64_t offset;
    uint32_t length, flags;
    uint32_t before; /* the checksum of the old bytes, if they follow or are no more than PAGE_BYTES */
    uint32_t after;  /* the checksum of the bytes that replace them */
    uint32_t zero;
    uint32_t crc; /* of the fields above */
};

_Static_assert(sizeof(struct log_header) == 136 && sizeof(struct log_record) == 32, "the format has no padding");

/* Puts the path of a file's log or displaced bytes into PATH_MAX bytes. Returns false if it does not fit. */
bool log_path_of(const char *file, const char *suffix, char *path);

/* These fail, with errno set, unless all the bytes are read or written. The limit on file size raises no signal. */
bool read_fully(int fd, void *bytes, size_t length, int64_t offset);
bool write_fully(int fd, const void *bytes, size_t length, int64_t offset);

/* Sets the checksum and writes the header. */
bool log_write_header(int log, struct log_header *header);
/* Writes a record at `*end` and advances that. With RECORD_SAVED, the old bytes must follow the record in memory. */
bool log_write_record(int log, struct log_record *record, int64_t *end);
bool log_header_is_sound(const struct log_header *header);
bool log_record_is_sound(const struct log_record *record);

/* Gives `length` bytes of some version of a file. */
typedef bool content_reader(const void *context, void *bytes, size_t length, int64_t offset);
/*
 * Computes a checksum that identifies a file's content up to the header's commit length. It covers the superblock and
 * 16 evenly spread pieces of 16 KiB, which is the whole of a small file. `buffer` has room for MAX_RECORD_BYTES.
 */
bool log_sample(const struct log_header *header, content_reader *read, const void *context, void *buffer,
                uint32_t *sample);
