/* The limits on processes and threads, which the kernel counts alike, as tasks. Ours count against the job's. */
#pragma once

/* With this many free, our 130 or so take nothing from a job that it is likely to need. Also in Jvm.java. */
enum { ENOUGH_FREE_TASKS = 1000 };

/* How many more this process may start, by `ulimit -u` and by its control groups. At most PLENTY_OF_TASKS. */
int count_free_tasks(void);
