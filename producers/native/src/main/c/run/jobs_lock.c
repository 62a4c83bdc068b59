#include "jobs_lock.h"

#include "common/sys.h"
#include "util.h"

static int jobs = -1;

void turn_begin_job(const char *spool)
{
    jobs = sys_open(AT_FDCWD, formatted("%s/jobs.lock", spool), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK);
    fcntl(jobs, F_SETLK, &(struct flock){.l_type = F_RDLCK});
}

void turn_end_job(void)
{
    fcntl(jobs, F_SETLK, &(struct flock){.l_type = F_UNLCK});
}

bool turn_has_other_jobs(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(jobs, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
