/* Reads the roll, and tells the journal and the user which ranks were watched and what escaped. */
#pragma once
#include <stdbool.h>

#include "destination.h"

#define FOR_MANY_HOSTS "add --record DIR with a shared folder, or name a cluster in CHUNKWATCH_KAFKA_CONFIG"

/* Makes the roll, and answers for the rank that this process is, if any. The journal must have begun. */
void attendance_begin(const struct destination *destination, const char *run, bool branch, bool quiet);
/* The path of the roll. */
const char *attendance_roll(void);
/* In the job's first process, once all else is in its environment. */
void attendance_export(const char *program, char *const *arguments);
/* To be called now and then while the job runs. */
void attendance_take(void);
/* Reads the rest, and removes the roll and the files that are named after it. */
void attendance_end(void);
/* Says how many ranks were watched, or returns true if the monitor is to be asked instead. */
bool attendance_tell(const char *job, bool shipped);
