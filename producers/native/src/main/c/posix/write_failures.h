/* Journals writes that the file system refused. The functions read the error from errno, and preserve it. */
#pragma once
#include "core/open_files.h"

/* Whether an errno means a fault of the file system, and not of the program. */
bool is_file_system_error(int error);

/* `file` is the descriptor's open file, or NULL. */
void failed_on_descriptor(const char *call, int fd, struct file *file);
void failed_on_path(const char *call, const char *path, struct file *file);
/* `is_target` says that the name is known to be meant for a target. */
void failed_on_name(const char *call, int folder, const char *name, bool is_target);

/* A stream has its error flag set, and the errno is lost. Reports ENOSPC if its disk is full. */
void failed_inside_stdio(const char *call, int fd, struct file *file);
