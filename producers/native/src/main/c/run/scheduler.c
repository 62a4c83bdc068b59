#include "scheduler.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/environment.h"
#include "common/identity.h"
#include "common/sys.h"
#include "common/text.h"
#include "durations.h"
#include "util.h"

#define COMMAND_TIMEOUT_NANOS (2 * SECOND)

#define FIRST_OF(...) FIRST_IN(environ, __VA_ARGS__)

static int number_in(const char *text)
{
    return text ? atoi(text) : 0;
}

/* A node file has a line for each slot, which begins with its host. */
static bool lists_several_hosts(const char *path)
{
    char first[256], other[256];
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    bool several = false;
    if (fscanf(file, "%255s%*[^\n]", first) == 1)
        while (!several && fscanf(file, "%255s%*[^\n]", other) == 1)
            several = strcmp(first, other) != 0;
    fclose(file);
    return several;
}

bool scheduler_spans_hosts(void)
{
    int ranks_here = number_in(FIRST_OF("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"));
    return (ranks_here > 0 && ranks_here < number_in(FIRST_OF("OMPI_COMM_WORLD_SIZE", "PMI_SIZE"))) ||
           number_in(FIRST_OF("SLURM_JOB_NUM_NODES", "SLURM_NNODES", "PBS_NUM_NODES")) > 1 ||
           lists_several_hosts(FIRST_OF("PBS_NODEFILE", "LSB_DJOB_HOSTFILE"));
}

bool scheduler_is_first_rank(void)
{
    const char *rank = FIRST_OF("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID");
    return !rank || atoi(rank) == 0;
}

/* The first 4 KiB of /proc/PID/FILE, with a newline for each zero byte. Empty if it cannot be read. */
static const char *read_proc_file(int pid, const char *file)
{
    char text[4096];
    int fd = sys_open(AT_FDCWD, format_string("/proc/%d/%s", pid, file), O_RDONLY);
    ssize_t length = sys_pread(fd, text, sizeof text, 0);
    sys_close(fd);
    for (ssize_t i = 0; i < length; i++)
        text[i] = text[i] ? text[i] : '\n';
    return format_string("%.*s", length < 0 ? 0 : (int)length, text);
}

static int parent_of(int pid)
{
    const char *field = strstr(read_proc_file(pid, "status"), "\nPPid:");
    return field ? atoi(strchr(field, ':') + 1) : 0;
}

/* Hydra exports no id, so this uses the address of mpiexec that its proxy on every host is given. */
const char *scheduler_hydra_launch(void)
{
    static const char flag[] = "\n--control-port\n";
    for (int pid = env_value("MPI_LOCALNRANKS") ? getppid() : 0; pid > 1; pid = parent_of(pid)) {
        const char *address = strstr(read_proc_file(pid, "cmdline"), flag);
        if (address)
            return format_string("%.*s", (int)strcspn(address + strlen(flag), "\n"), address + strlen(flag));
    }
    return NULL;
}

bool scheduler_step_is_a_launch(void)
{
    return !env_value("SLURM_PTY_PORT") && !strstr(read_proc_file(getpid(), "cgroup"), "/step_batch");
}

const char *scheduler_array_owner(const char *array)
{
    const char *known = env_value("CHUNKWATCH_ARRAY");
    return known && starts_with(known, format_string("%s/", array)) ? known + strlen(array) + 1 : NULL;
}

const char *scheduler_array_id(void)
{
    const char *array = env_value("SLURM_ARRAY_JOB_ID"), *id = env_value("SLURM_JOB_ID");
    const char *owner = array ? scheduler_array_owner(array) : NULL;
    return !owner || (id && strcmp(owner, id) == 0) ? array : NULL;
}

/* A task is 12[3].server, or under old Torque 12-3.server; its array is 12[].server. */
static const char *pbs_job(const char *id)
{
    int number = (int)strspn(id, "0123456789");
    if (id[number] != '[' && id[number] != '-')
        return id;
    return format_string("%.*s[]%s", number, id, strchrnul(id, '.'));
}

const char *scheduler_known_job_name(void)
{
    const char *id;
    if ((id = env_value("CHUNKWATCH_JOB")) || (id = scheduler_array_id()) || (id = env_value("SLURM_JOB_ID")))
        return id;
    if ((id = env_value("PBS_JOBID")))
        return pbs_job(id);
    return env_value("LSB_JOBID");
}

const char *scheduler_job_name(const char *command)
{
    const char *id;
    if ((id = scheduler_known_job_name()))
        return id;
    if ((id = FIRST_OF("PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PALS_APID", "PMI_JOBID", "PMI_KVSNAME")))
        return format_string("mpi-%s", id);
    if ((id = scheduler_hydra_launch()))
        return format_string("mpi-%s", id);
    /* As a last resort uses the parent's pid, since one process starts all the ranks of a node. */
    if (env_value("PMI_RANK"))
        return format_string("mpi-%s-%d", identity_read()->host, getppid());

    char when[32];
    time_t now = time(NULL);
    strftime(when, sizeof when, "%Y%m%d-%H%M%S", localtime(&now));
    return format_string("%.64s-%s-%04x", base_name(command), when, (unsigned)(random_bits() & 0xffff));
}

/* What a command prints before it ends or times out. */
static char *output_of(const char *const *command)
{
    static char answer[1 << 16];
    int ends[2];
    *answer = '\0';
    if (pipe2(ends, O_CLOEXEC) != 0)
        return answer;
    pid_t child = fork();
    if (child == 0) {
        int out = fcntl(ends[1], F_DUPFD_CLOEXEC, 3), nothing = open("/dev/null", O_RDWR);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDERR_FILENO);
        dup2(out, STDOUT_FILENO);
        execvp(command[0], (char *const *)command);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    size_t length = 0;
    for (int64_t end = monotonic_nanos() + COMMAND_TIMEOUT_NANOS, left; (left = end - monotonic_nanos()) > 0;) {
        struct pollfd output = {.fd = ends[0], .events = POLLIN};
        if (poll(&output, 1, (int)(left / MILLISECOND)) <= 0)
            break;
        ssize_t more = read(ends[0], answer + length, sizeof answer - 1 - length);
        if (more <= 0)
            break;
        length += (size_t)more;
    }
    answer[length] = '\0';
    close(ends[0]);
    if (child > 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return answer;
}

bool scheduler_denies_array(const char *id)
{
    return starts_with(output_of((const char *[]){"squeue", "-h", "-j", id, "-o", "%K", NULL}), "N/A");
}

static bool began_in_pbs_job(int pid, const char *id)
{
    const char *wanted = format_string("PBS_JOBID=%s", id);
    FILE *variables = fopen(format_string("/proc/%d/environ", pid), "re");
    char *entry = NULL;
    bool found = false;
    for (size_t room = 0; variables && !found && getdelim(&entry, &room, '\0', variables) > 0;)
        found = strcmp(entry, wanted) == 0;
    free(entry);
    if (variables)
        fclose(variables);
    return found;
}

/*
 * Uses the cookie that PBS generates each time it starts a job. That is a secret, so only a part of its hash is
 * used. Without a cookie, uses the job's outermost process.
 */
const char *scheduler_pbs_execution(void)
{
    const char *source = env_value("PBS_JOBCOOKIE");
    if (!source) {
        int script = getpid();
        while (began_in_pbs_job(parent_of(script), env_value("PBS_JOBID")))
            script = parent_of(script);
        source = format_string("%s %d", identity_read()->boot_id, script);
    }
    return format_string("%08" PRIx32, (uint32_t)hash_string(source));
}

static int64_t time_after(const char *answer, const char *label)
{
    const char *at = strstr(answer, label);
    if (!at)
        return -1;
    at += strlen(label);
    at += strspn(at, " ");
    return parse_clock_time(format_string("%.*s", (int)strcspn(at, " \r\n"), at));
}

/* A limit that has passed becomes 1 ms, since 0 means no deadline. */
static int64_t at_least_one(int64_t millis)
{
    return millis < 1 ? 1 : millis;
}

int64_t scheduler_millis_left(void)
{
    const char *end = env_value("SLURM_JOB_END_TIME"), *id;
    int64_t end_seconds = end ? atoll(end) : 0;
    if (end_seconds > 0 && end_seconds <= UINT32_MAX)
        return at_least_one(end_seconds * 1000 - clock_nanos(CLOCK_REALTIME) / MILLISECOND);
    /* Only the first rank asks the controller, and not a thousand. */
    if (!scheduler_is_first_rank())
        return 0;
    if ((id = env_value("SLURM_JOB_ID"))) {
        const char *array = scheduler_array_id(), *task = env_value("SLURM_ARRAY_TASK_ID");
        id = array && task ? format_string("%s_%s", array, task) : id;
        int64_t left = time_after(output_of((const char *[]){"squeue", "-h", "-j", id, "-o", "%L", NULL}), "");
        return left < 0 ? 0 : at_least_one(left);
    }
    if ((id = env_value("PBS_JOBID"))) {
        const char *answer = output_of((const char *[]){"qstat", "-f", id, NULL});
        int64_t limit = time_after(answer, "Resource_List.walltime =");
        int64_t used = time_after(answer, "resources_used.walltime =");
        return limit < 0 ? 0 : at_least_one(limit - (used < 0 ? 0 : used));
    }
    return 0;
}
