/* Reads the roll, and tells the journal and the user which ranks were watched and what escaped. */
#pragma once
#include <stdbool.h>

#include "destination.h"

#define MANY_HOSTS_ADVICE "add --record DIR with a shared folder, or name a cluster in CHUNKWATCH_KAFKA_CONFIG"

/* Makes the roll, and answers for the rank that this process is, if any. The journal must have begun. */
void coverage_report_begin(const struct destination *destination, const char *run, bool continuation, bool quiet);
/* The path of the roll. */
const char *coverage_report_log_path(void);
/* In the job's first process, once all else is in its environment. */
void coverage_report_export(const char *program, char *const *arguments);
/* To be called now and then while the job runs. */
void coverage_report_poll(void);
/* Reads the rest, and removes the roll and the files that are named after it. */
void coverage_report_end(void);
/* Says how many ranks were watched, or returns true if the monitor is to be asked instead. */
bool coverage_report_print(const char *job, bool shipped);
