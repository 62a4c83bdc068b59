/* Separates a forked process from the job, before it becomes one of our background programs. */
#pragma once

/*
 * Resets the signals, drops the job's variables, and closes every descriptor but `kept`, which may be -1. Call it
 * before leaving the job's folder.
 */
void detach_from_job(const char *spool, int kept);
