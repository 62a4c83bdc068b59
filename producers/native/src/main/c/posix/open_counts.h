/* Counts opens and stats on shared mounts, and journals the totals about twice a second. */
#pragma once
#include "core/module.h"

extern const struct module open_counts_module;

/* Counts a call that has returned and did not fail with EFAULT. Preserves errno. */
void open_counts_add(int folder, const char *name, bool is_folder);
