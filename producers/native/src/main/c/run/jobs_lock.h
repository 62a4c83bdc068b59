/*
 * Where tasks are scarce, jobs come first: nothing of Java starts until the last job of a spool has ended.
 * Each `run` holds a shared lock in the spool while its job runs.
 */
#pragma once
#include <stdbool.h>

void jobs_lock_acquire(const char *spool);
void jobs_lock_release(void);
bool jobs_lock_has_other_holders(void);
