#include "harmless_programs.h"

#include <string.h>

#include "common/environment.h"
#include "common/text.h"

/* Programs that write no job data, and that libraries and scripts often start with a cleaned environment. */
static const char HARMLESS[] =
    "chunkwatch:chunkwatch-run:chunkwatch-recorder:signal-witness:"
    "ldconfig:ldconfig.real:ldd:ld:ld.so:objdump:readelf:gcc:cc:file:which:git:hg:"
    "uname:hostname:lscpu:lspci:lsb_release:nproc:getconf:getent:id:whoami:ps:free:df:date:locale:stty:tput:true:"
    "sysctl:ip:ifconfig:nvidia-smi:nvidia-modprobe:rocm-smi:lfs:mail:sendmail:"
    "ssh:rsh:sudo:sbatch:squeue:scontrol:sinfo:sacct:scancel:qsub:qstat:bsub:bjobs";

static char also_harmless[1024];

void harmless_programs_configure(char *const *environment)
{
    const char *names = environment_value(environment, HARMLESS_VARIABLE);
    struct text text = text_in(also_harmless, sizeof also_harmless);
    text_add(&text, names ? names : "");
}

bool list_contains(const char *list, const char *name)
{
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ":, ");
        if (length == strlen(name) && strncmp(list, name, length) == 0)
            return true;
    }
    return false;
}

/* The dynamic loader, which ldd runs, counts as harmless. It would otherwise look like a static program. */
bool is_harmless(const char *name, char *const *environment)
{
    return list_contains(HARMLESS, name) || list_contains(also_harmless, name) || starts_with(name, "ld-") ||
           starts_with(name, "ld64.so") || list_contains(environment_value(environment, HARMLESS_VARIABLE), name);
}

bool is_harmless_program(const char *name)
{
    return is_harmless(name, NULL);
}
