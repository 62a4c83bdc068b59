#include "child.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "util.h"

enum { EXIT_CANNOT_START = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNAL_BASE = 128 };

static const int FORWARDED[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU,
                                SIGABRT, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGURG, SIGCONT, SIGWINCH};

static int interrupts; /* how many SIGINTs have arrived */
static sigset_t awaited, original_mask;
static struct sigaction original_on_child;
static struct {
    char *const *command;
    const char *program;
} named;

void block_signals(void)
{
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT(FORWARDED); i++)
        sigaddset(&awaited, FORWARDED[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    sigaddset(&awaited, SIGCHLD);
    /*
     * Also blocks these, so that a message to a closed pipe or a full log cannot kill `run` and lose the job's
     * status.
     */
    sigset_t held = awaited;
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    /* With SIGCHLD ignored, the kernel would reap the job and discard its status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &original_on_child);
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_IGN;
}

static int next_signal(int64_t nanos, siginfo_t *details)
{
    int number = sigtimedwait(&awaited, details, &(struct timespec){nanos / SECOND, nanos % SECOND});
    interrupts += number == SIGINT && !is_ignored(SIGINT);
    return number;
}

int wait_for_interruption(int64_t nanos)
{
    int number = next_signal(nanos, NULL);
    bool is_informational = number == SIGCHLD || number == SIGURG || number == SIGCONT || number == SIGWINCH;
    return number > 0 && !is_informational && !is_ignored(number) ? number : 0;
}

int wait_for_descriptor(struct pollfd *wanted, int64_t nanos)
{
    struct pollfd both[] = {*wanted, {.fd = signalfd(-1, &awaited, SFD_CLOEXEC), .events = POLLIN}};
    int ready = ppoll(both, COUNT(both), &(struct timespec){nanos / SECOND, nanos % SECOND}, NULL);
    wanted->revents = ready > 0 ? both[0].revents : 0;
    close(both[1].fd);
    return wait_for_interruption(0);
}

void child_set_program(char *const *command, const char *program)
{
    named.command = command;
    named.program = program;
}

/* Returns the exit status for a command that could not start. */
static int try_exec(char *const *command)
{
    sigaction(SIGCHLD, &original_on_child, NULL);
    sigprocmask(SIG_SETMASK, &original_mask, NULL);
    if (command == named.command)
        execv(named.program, command);
    else
        execvp(command[0], command);
    int error = errno;
    print_message("cannot run %s: %s", command[0], error == ENOENT ? "no such command" : strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_START;
}

void exec_command(char *const *command)
{
    _exit(try_exec(command));
}

struct child child_start(char *const *command, void (*prepare)(void), const char *libexec)
{
    /*
     * The child writes to this socket only if exec fails. That tells a command that never started from one that
     * failed.
     */
    int ends[2] = {-1, -1};
    char byte;
    pid_t parent = getpid();
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid == 0) {
        close(ends[0]);
        /* Dies with `run`, which cannot forward SIGKILL. `run` may have died already. */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        prepare();
        /*
         * Waits for the signal listener, which must see every signal that the command gets and none from before the
         * fork.
         */
        int status = read(ends[1], &byte, 1) == 0 ? try_exec(command) : EXIT_CANNOT_START;
        _exit(write(ends[1], "", 1) == 1 ? status : EXIT_CANNOT_START);
    }
    if (pid < 0)
        print_message("cannot run %s: %s", command[0], strerror(errno));
    close(ends[1]);
    struct signal_listener listener = pid > 0 ? signal_listener_start(libexec) : (struct signal_listener){0};
    shutdown(ends[0], SHUT_WR);
    bool could_start = pid > 0 && read(ends[0], &byte, 1) == 0;
    close(ends[0]);
    return (struct child){pid, could_start, W_EXITCODE(EXIT_CANNOT_START, 0), listener, .interrupts = interrupts};
}

static bool reached_child_too(struct child *child, const siginfo_t *signal)
{
    return getpgid(child->pid) == getpgrp() && signal_listener_has_seen(&child->listener, signal);
}

bool child_ends_within(struct child *child, int64_t nanos)
{
    if (child->pid < 0)
        return true;
    siginfo_t signal;
    int number = next_signal(nanos, &signal);
    if (number > 0 && number != SIGCHLD && !reached_child_too(child, &signal))
        kill(child->pid, number);
    bool ended = wait4(child->pid, &child->wait_status, WNOHANG, &child->usage) != 0;
    child->interrupts = interrupts;
    if (ended)
        signal_listener_stop(&child->listener);
    return ended;
}

int child_exit_status(const struct child *child)
{
    int status = child->wait_status;
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

static _Noreturn void die_by_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* Dumps no core, which would overwrite the job's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    /* Reached in a container's first process, which its own signals do not kill. */
    _exit(EXIT_SIGNAL_BASE + number);
}

void exit_if_interrupted_after(const struct child *child)
{
    while (next_signal(0, NULL) > 0)
        continue;
    if (interrupts > child->interrupts)
        die_by_signal(SIGINT);
}

void exit_like_child(const struct child *child)
{
    if (WIFSIGNALED(child->wait_status))
        die_by_signal(WTERMSIG(child->wait_status));
    _exit(child_exit_status(child));
}
