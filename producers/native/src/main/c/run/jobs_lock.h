/*
 * Where tasks are scarce, jobs come first: nothing of Java starts until the last job of a spool has ended.
 * Each `run` holds a shared lock in the spool while its job runs.
 */
#pragma once
#include <stdbool.h>

void turn_begin_job(const char *spool);
void turn_end_job(void);
bool turn_has_other_jobs(void);
