#include "detach.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "util.h"

enum { HANDOVER_MILLIS = 1000 };

static void close_all_but(int kept)
{
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        int fd = atoi(entry->d_name);
        if (entry->d_name[0] != '.' && fd != kept && fd != dirfd(descriptors))
            close(fd);
    }
    if (descriptors)
        closedir(descriptors);
}

static void detach_from_job(const char *spool, int kept)
{
    static const char *const paths[] = {"CHUNKWATCH_KAFKA_CONFIG", "CHUNKWATCH_DATA", "CHUNKWATCH_CONFIG"};
    static const char *const job_variables[] = {"LD_PRELOAD", "CHUNKWATCH_RUN", "CHUNKWATCH_JOB"};
    for (size_t i = 0; i < COUNT(paths); i++)
        if (env_value(paths[i]) && *env_value(paths[i]) != '/')
            setenv(paths[i], resolve_path(env_value(paths[i])), true);
    for (size_t i = 0; i < COUNT(job_variables); i++)
        unsetenv(job_variables[i]);
    setenv("CHUNKWATCH_SPOOL", spool, true);

    /* Resets all signals. Ignoring each one first discards any that is pending from the job's process group. */
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_IGN);
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    close_all_but(kept);
}

void start_detached(const char *spool, void (*become)(const void *subject), const void *subject)
{
    /* The new process closes this pipe by its exec or its exit. */
    int handover[2];
    if (pipe2(handover, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0) {
            detach_from_job(spool, fcntl(handover[1], F_DUPFD_CLOEXEC, 10));
            if (chdir("/") == 0 && open("/dev/null", O_RDONLY) == STDIN_FILENO)
                become(subject);
        }
        _exit(EXIT_SUCCESS);
    }
    close(handover[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    poll(&(struct pollfd){.fd = handover[0], .events = POLLIN}, 1, HANDOVER_MILLIS);
    close(handover[0]);
}
