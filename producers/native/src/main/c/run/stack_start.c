#include "stack_start.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "data_folder.h"
#include "detach.h"
#include "spool.h"
#include "util.h"

/* DataFolder.java describes the files. */
static int open_in(const char *data, const char *name, int flags)
{
    return open(format_string("%s/%s", data, name), flags | O_CREAT | O_NONBLOCK, 0600);
}

/* The stack inherits start.lock, and releases it when it is ready. The agent waits for that. */
static bool claim_start(const char *data)
{
    struct flock running = {.l_type = F_WRLCK};
    return fcntl(open_in(data, "start.lock", O_RDWR), F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
           fcntl(open_in(data, "stack.lock", O_RDWR | O_CLOEXEC), F_GETLK, &running) == 0 && running.l_type == F_UNLCK;
}

static void exec_stack(const char *libexec, const char *spool)
{
    const char *data = data_folder(), *launcher = launcher_path(libexec);
    detach_from_job(spool, -1);
    if (data && chdir("/") == 0 && make_private_folders(data) && open("/dev/null", O_RDONLY) == STDIN_FILENO &&
        open_in(data, "stack.log", O_WRONLY | O_APPEND) == STDOUT_FILENO && dup(STDOUT_FILENO) == STDERR_FILENO &&
        claim_start(data))
        execl(launcher, launcher, "up", "--background", (char *)NULL);
}

void stack_start_if_absent(const char *libexec, const char *spool)
{
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0)
            exec_stack(libexec, spool);
        _exit(EXIT_SUCCESS);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}
