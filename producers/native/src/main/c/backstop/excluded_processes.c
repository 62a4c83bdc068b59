#include "excluded_processes.h"

/* The kernel's PID_MAX_LIMIT. Only the pages that are used take memory. */
enum { MAX_PIDS = 1 << 22 };

static unsigned char excluded[MAX_PIDS / 8];

void excluded_process_add(int pid)
{
    if (pid > 0 && pid < MAX_PIDS)
        excluded[pid / 8] |= (unsigned char)(1 << pid % 8);
}

bool is_excluded_process(int pid)
{
    return pid > 0 && pid < MAX_PIDS && excluded[pid / 8] >> pid % 8 & 1;
}
