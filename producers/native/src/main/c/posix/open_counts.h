/* Counts opens and stats on shared mounts, and journals the totals about twice a second. */
#pragma once
#include <stdbool.h>

/* The call has returned, and did not fail with EFAULT. Leaves errno alone. */
void opens_count(int folder, const char *name, bool is_folder);
/* At exit. */
void opens_report_rest(void);
/* In a forked child. */
void opens_forget(void);
