/* Journals writes that the file system refused. Each reads errno and leaves it alone. */
#pragma once
#include "core/open_files.h"

/* Whether an errno blames the file system and not the program. */
bool is_file_system_error(int error);

/* `file` is that of the descriptor, if it has one. */
void failed_on_descriptor(const char *call, int fd, struct file *file);
void failed_on_path(const char *call, const char *path, struct file *file);
/* `is_target` if the name is known to be meant for one. */
void failed_on_name(const char *call, int folder, const char *name, bool is_target);

/* A stream has met an error that libc has forgotten by now. Reports it if its disk is full. */
void failed_inside_stdio(const char *call, int fd, struct file *file);
