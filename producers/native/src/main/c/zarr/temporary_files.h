/*
 * zarr-python writes a key to a file with a random name, closes it and renames it. Such a file is new and no other
 * writer knows it, so capture need not ask the file system what it is.
 */
#pragma once
#include <stdbool.h>

/* Whether zarr-python is writing a key, and this name is like those of its temporary files. Any pointer will do. */
bool is_temporary_name(const char *name);
/* Remembers the real path of a temporary file, for its rename. */
void temporary_file_opened(const char *path);
/* Where the temporary file with this base name was when it was opened. Borrowed, or NULL if that is not known. */
char *temporary_file_path(const char *name);
