#include "agent.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/journal.h"
#include "common/sys.h"
#include "detach.h"
#include "util.h"

#define MIN_HEALTHY_NANOS (5 * SECOND)

enum { MAX_FAILURES = 3, MAX_PAUSE_LOG2 = 6, HANDOVER_MILLIS = 1000 };

static int open_in_spool(const char *spool, const char *name, int flags)
{
    char *path = format_string("%s/%s", spool, name);
    /* O_NONBLOCK, because opening a named pipe would wait for its other end. */
    int fd = open(path, flags | O_NOFOLLOW | O_NONBLOCK, 0600);
    free(path);
    return fd;
}

bool agent_is_running(const char *spool)
{
    struct flock lock = {.l_type = F_WRLCK};
    int fd = open_in_spool(spool, SPOOL_AGENT_LOCK, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return held;
}

/*
 * Takes the agent's lock and execs the agent, which keeps the lock with its descriptor. Taking it here, long before
 * a JVM could, ensures that of many simultaneous runs only one starts an agent.
 */
static _Noreturn void exec_agent(const struct agent *agent, int handover)
{
    detach_from_job(agent->spool, fcntl(handover, F_DUPFD_CLOEXEC, 10));
    if (chdir("/") != 0 || open("/dev/null", O_RDONLY) != STDIN_FILENO ||
        open_in_spool(agent->spool, SPOOL_AGENT_LOG, O_WRONLY | O_CREAT | O_APPEND) != STDOUT_FILENO ||
        dup(STDOUT_FILENO) != STDERR_FILENO)
        _exit(EXIT_FAILURE);
    int lock = open_in_spool(agent->spool, SPOOL_AGENT_LOCK, O_RDWR | O_CREAT);
    if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        execv(agent->command[0], (char *const *)agent->command);
    else if (lock >= 0 && (errno == EAGAIN || errno == EACCES))
        _exit(EXIT_SUCCESS);
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", agent->command[0], strerror(errno));
    _exit(EXIT_FAILURE);
}

/* Returns once the new process has tried the lock, which it shows by closing a pipe. */
static void start(const struct agent *agent)
{
    int handover[2];
    if (pipe2(handover, O_CLOEXEC) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        if (setsid() >= 0 && fork() == 0)
            exec_agent(agent, handover[1]);
        _exit(EXIT_SUCCESS);
    }
    close(handover[1]);
    if (child > 0)
        waitpid(child, NULL, 0);
    poll(&(struct pollfd){.fd = handover[0], .events = POLLIN}, 1, HANDOVER_MILLIS);
    close(handover[0]);
}

void agent_ensure(struct agent *agent, bool urgent)
{
    int64_t now = monotonic_nanos();
    if (!agent->command || agent_is_running(agent->spool)) {
        agent->seen_at = now;
        if (now - agent->started_at >= MIN_HEALTHY_NANOS)
            agent->started_at = agent->failures = 0;
        return;
    }
    if (agent->started_at != 0)
        agent->failures++;
    agent->started_at = 0;
    int64_t pause = SECOND << (agent->failures < MAX_PAUSE_LOG2 ? agent->failures : MAX_PAUSE_LOG2);
    if (urgent ? agent_keeps_failing(agent) : agent->failures > 0 && now - agent->seen_at < pause)
        return;
    start(agent);
    agent->started_at = agent->seen_at = now;
}

bool agent_keeps_failing(const struct agent *agent)
{
    return agent->failures >= MAX_FAILURES;
}

const char *agent_last_log_line(const struct agent *agent, const char *file)
{
    static char tail[512];
    int fd = open_in_spool(agent->spool, file, O_RDONLY | O_CLOEXEC);
    off_t from = lseek(fd, 0, SEEK_END) - (off_t)(sizeof tail - 1);
    ssize_t length = pread(fd, tail, sizeof tail - 1, from < 0 ? 0 : from);
    close(fd);
    while (length > 0 && tail[length - 1] == '\n')
        length--;
    if (length <= 0)
        return NULL;
    tail[length] = '\0';
    const char *newline = strrchr(tail, '\n');
    return newline ? newline + 1 : tail;
}
