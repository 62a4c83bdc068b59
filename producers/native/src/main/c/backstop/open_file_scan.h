/* Finds in /proc the files that the job's processes have open for writing, without accessing those files. */
#pragma once
#include <stdint.h>

/* A process belongs to the job if its environment names this log. `began` is the job's wall-clock start. */
void open_file_scan_begin(const char *coverage_log_name, int64_t began);
/* For each process that has written since the last scan, passes its unwatched files to suspect_files.h. */
void open_file_scan(void);
