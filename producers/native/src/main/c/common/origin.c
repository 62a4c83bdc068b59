#include "origin.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "environment.h"
#include "text.h"

const char *origin_this_allocation(void)
{
    return FIRST_IN(environ, "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID");
}

const char *origin_this_host(void)
{
    static struct utsname names;
    uname(&names);
    return names.nodename;
}

bool origin_is_on_this_host(const char *origin)
{
    const char *host = origin_this_host();
    return starts_with(origin, host) && origin[strlen(host)] == '/';
}

const char *origin_allocation(const char *origin)
{
    const char *slash = strchr(origin, '/');
    return slash ? slash + 1 : "";
}

bool origin_is_in_another_allocation(const char *origin)
{
    const char *allocation = origin_this_allocation();
    return allocation && strcmp(allocation, origin_allocation(origin)) != 0;
}
