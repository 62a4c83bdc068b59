/*
 * Reads the signature of a file that the job has not opened for reading. Closing any descriptor of
 * a file drops all the process's POSIX locks on it, so a file that may be locked is never opened.
 */
#pragma once
#include <sys/stat.h>

#include "formats/signature.h"

/* `status` is that of the file at `name`. */
struct signature probe_signature(int folder, const char *name, const struct stat *status);
/* Searches the first SIGNATURE_HEAD_BYTES of a readable descriptor in one read. */
struct signature signature_in_head(int fd);
/* The job is about to take a POSIX lock through this descriptor. */
void probe_expect_lock(int fd);
