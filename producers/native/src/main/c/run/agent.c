#include "agent.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/journal.h"
#include "common/sys.h"
#include "detach.h"
#include "util.h"

#define MIN_HEALTHY_NANOS (5 * SECOND)

enum { MAX_FAILURES = 3, MAX_PAUSE_LOG2 = 6 };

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
static void exec_agent(const void *subject)
{
    const struct agent *agent = subject;
    if (open_in_spool(agent->spool, SPOOL_AGENT_LOG, O_WRONLY | O_CREAT | O_APPEND) != STDOUT_FILENO ||
        dup(STDOUT_FILENO) != STDERR_FILENO)
        return;
    int lock = open_in_spool(agent->spool, SPOOL_AGENT_LOCK, O_RDWR | O_CREAT);
    if (fcntl(lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        execv(agent->command[0], (char *const *)agent->command);
    else if (lock >= 0 && (errno == EAGAIN || errno == EACCES))
        return;
    dprintf(STDERR_FILENO, "cannot start %s: %s\n", agent->command[0], strerror(errno));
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
    start_detached(agent->spool, exec_agent, agent);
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
