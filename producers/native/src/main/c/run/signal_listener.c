#include "signal_listener.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "util.h"

#define PROGRAM "signal-witness"

enum { ANSWER_MILLIS = 2000 };

struct witness witness_start(const char *libexec)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){0};
    struct witness witness = {0, ends[0]};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* The second end is never descriptor 0 already, as the first has the lower number. */
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *const arguments[] = {PROGRAM, NULL}, *const environment[] = {NULL};
    if (posix_spawn(&witness.pid, formatted("%s/" PROGRAM, libexec), &actions, NULL, arguments, environment) != 0) {
        witness.pid = 0;
        close(ends[0]);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return witness;
}

bool witness_has_seen(struct witness *witness, const siginfo_t *signal)
{
    struct witness_question question = {signal->si_signo, signal->si_pid};
    bool seen = false;
    bool answered = witness->pid && write(witness->socket, &question, sizeof question) == sizeof question &&
                    poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, ANSWER_MILLIS) > 0 &&
                    read(witness->socket, &seen, sizeof seen) == sizeof seen;
    /* A late answer would be taken for that to the next question. */
    if (!answered)
        witness_stop(witness);
    return seen;
}

void witness_stop(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    witness->pid = 0;
}
