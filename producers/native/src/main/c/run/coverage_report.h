/*
 * Reads the coverage log (coverage/coverage_log.h). Tells the journal and the user which ranks were watched, and
 * what ran unwatched.
 */
#pragma once
#include <stdbool.h>

#include "destination.h"

#define MANY_HOSTS_ADVICE "add --record DIR with a shared folder, or name a cluster in CHUNKWATCH_KAFKA_CONFIG"

/* Creates the log, and reports this process's own rank, if it is one. The journal must have been started. */
void coverage_report_begin(const struct destination *destination, const char *run, bool continuation, bool quiet);
/* Makes the record of core/unread_names.h, without which the job reads every older file before it deletes it. */
void coverage_report_allow_unread(void);
const char *coverage_report_log_path(void);
/* Call in the job's first process, after all other variables are set. */
void coverage_report_export(const char *program, char *const *arguments);
/* Call regularly while the job runs. */
void coverage_report_poll(void);
/* Reads the rest of the log. Removes it, and the files that are named after it. */
void coverage_report_end(void);
/* Prints how many ranks were watched. Returns true instead if only the monitor knows, and is to be asked. */
bool coverage_report_print(const char *job, bool shipped);
