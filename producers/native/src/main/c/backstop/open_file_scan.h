/* Finds in /proc what the job's processes hold open for writing. That touches none of their files. */
#pragma once
#include <stdint.h>

/* The job's processes are those whose environment names this roll. None is older than the time of day `began`. */
void open_file_scan_begin(const char *coverage_log_name, int64_t began);
/* Hands the unannounced files of each process that has written since the last scan to suspects.h. */
void open_file_scan(void);
