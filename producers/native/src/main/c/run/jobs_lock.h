/*
 * A shared lock in the spool that each `run` holds while its job runs. It is used when few threads are left
 * (task_limits.h): no JVM starts until the last job of the spool has ended.
 */
#pragma once
#include <stdbool.h>

void jobs_lock_acquire(const char *spool);
void jobs_lock_release(void);
bool jobs_lock_has_other_holders(void);
