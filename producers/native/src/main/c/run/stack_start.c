#include "stack_start.h"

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

static void exec_stack(const void *launcher)
{
    const char *data = data_folder();
    if (data && make_private_folders(data) && open_in(data, "stack.log", O_WRONLY | O_APPEND) == STDOUT_FILENO &&
        dup(STDOUT_FILENO) == STDERR_FILENO && claim_start(data))
        execl(launcher, launcher, "up", "--background", (char *)NULL);
}

void stack_start_if_absent(const char *libexec, const char *spool)
{
    start_detached(spool, exec_stack, launcher_path(libexec));
}
