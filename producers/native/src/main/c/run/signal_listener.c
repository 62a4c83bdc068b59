#include "signal_listener.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "util.h"

#define PROGRAM "signal-witness"

enum { ANSWER_MILLIS = 2000 };

struct signal_listener signal_listener_start(const char *libexec)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct signal_listener){0};
    struct signal_listener listener = {0, ends[0]};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    /* The second end is never descriptor 0 already, as the first has the lower number. */
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    char *const arguments[] = {PROGRAM, NULL}, *const environment[] = {NULL};
    const char *program = format_string("%s/" PROGRAM, libexec);
    if (posix_spawn(&listener.pid, program, &actions, NULL, arguments, environment) != 0) {
        listener.pid = 0;
        close(ends[0]);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return listener;
}

bool signal_listener_has_seen(struct signal_listener *listener, const siginfo_t *signal)
{
    struct signal_query question = {signal->si_signo, signal->si_pid};
    bool seen = false;
    bool answered = listener->pid && write(listener->socket, &question, sizeof question) == sizeof question &&
                    poll(&(struct pollfd){listener->socket, POLLIN, 0}, 1, ANSWER_MILLIS) > 0 &&
                    read(listener->socket, &seen, sizeof seen) == sizeof seen;
    /* Stops the listener, as its late answer would be mistaken for the answer to the next query. */
    if (!answered)
        signal_listener_stop(listener);
    return seen;
}

void signal_listener_stop(struct signal_listener *listener)
{
    if (!listener->pid)
        return;
    kill(listener->pid, SIGKILL);
    waitpid(listener->pid, NULL, 0);
    close(listener->socket);
    listener->pid = 0;
}
