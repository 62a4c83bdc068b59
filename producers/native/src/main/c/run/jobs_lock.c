#include "jobs_lock.h"

#include "common/sys.h"
#include "util.h"

static int jobs = -1;

void jobs_lock_acquire(const char *spool)
{
    jobs = sys_open(AT_FDCWD, format_string("%s/jobs.lock", spool), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
    fcntl(jobs, F_SETLK, &(struct flock){.l_type = F_RDLCK});
}

void jobs_lock_release(void)
{
    fcntl(jobs, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool jobs_lock_has_other_holders(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(jobs, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
