/* Starts our background programs, which outlive the job and take nothing of it along. */
#pragma once

/*
 * Calls `become` in a new session, in the root folder, with default signals, and with no descriptor but an empty
 * standard input. It is to take a lock and exec. Returns once it has done so or given up, or after a second.
 */
void start_detached(const char *spool, void (*become)(const void *subject), const void *subject);
