/* The limits on processes and threads, which the kernel counts together as tasks. Ours share the job's limits. */
#pragma once

/* With this many free, the job is unlikely to miss the 130 or so that we use. Jvm.java has the same number. */
enum { ENOUGH_FREE_TASKS = 1000 };

/* How many more tasks this process may start under `ulimit -u` and its control groups. At most ENOUGH_FREE_TASKS. */
int count_free_tasks(void);
