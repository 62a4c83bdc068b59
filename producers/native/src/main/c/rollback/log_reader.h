/* Loads a rollback log, and checks it against its file. It allocates, so a signal handler must not use it. */
#pragma once
#include "log_format.h"

struct loaded_record {
    struct log_record record;
    int64_t bytes_at; /* in the log */
};

struct loaded_log {
    int log, file; /* descriptors, which the caller owns */
    int64_t file_length;
    struct log_header header;
    struct loaded_record *records; /* oldest first */
    size_t count;
    struct log_record *buffer; /* one record, and room for its bytes */
};

/* Reads the records of a log whose other fields are set. Returns false if any of it is missing or damaged. */
bool log_load(struct loaded_log *log);
void log_unload(struct loaded_log *log);

/* Whether the file is as the log's writer left it, or as an interrupted restore did. */
bool log_matches_file(const struct loaded_log *log);

/* content_readers for a `struct loaded_log`: the file as it was at the commit, and as a restore leaves it. */
bool log_read_committed(const void *log, void *bytes, size_t length, int64_t offset);
bool log_read_restored(const void *log, void *bytes, size_t length, int64_t offset);
