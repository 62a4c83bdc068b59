/*
 * Waits in the job's process group, and tells `run` which signals reached the group; see run/signal_listener.h. It
 * is a separate program so that `pkill` or `pidof` for `run` do not find it.
 */
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "common/sys.h"
#include "run/signal_listener.h"

/* How long to wait for a signal: a scheduler signals a job's processes one by one, and may reach `run` first. */
enum { GRACE_MILLIS = 20 };

/* Older signals are forgotten. `run` asks at once, so they did not reach it and say nothing about a new one. */
#define KEPT_NANOS SECOND

static struct receipt {
    struct signal_query signal;
    int64_t at; /* 0 once it is used */
} receipts[64];

static void receive(int signals)
{
    static size_t count;
    for (struct signalfd_siginfo got; read(signals, &got, sizeof got) == sizeof got;) {
        struct signal_query signal = {(int)got.ssi_signo, (pid_t)got.ssi_pid};
        receipts[count++ % COUNT(receipts)] = (struct receipt){signal, monotonic_nanos()};
    }
}

static bool use_receipt(struct signal_query asked)
{
    int64_t since = monotonic_nanos() - KEPT_NANOS;
    for (struct receipt *receipt = receipts; receipt < receipts + COUNT(receipts); receipt++) {
        if (receipt->at > since && receipt->signal.number == asked.number && receipt->signal.sender == asked.sender) {
            receipt->at = 0;
            return true;
        }
    }
    return false;
}

static bool has_seen(struct signal_query asked, struct pollfd *signals)
{
    do {
        receive(signals->fd);
        if (use_receipt(asked))
            return true;
    } while (poll(signals, 1, GRACE_MILLIS) > 0);
    return false;
}

/* Starts with the signals blocked, and ends when `run` does. */
int main(void)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    struct pollfd inputs[] = {{signalfd(-1, &blocked, SFD_NONBLOCK), POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    for (struct signal_query asked; inputs[0].fd >= 0 && poll(inputs, COUNT(inputs), -1) > 0;) {
        receive(inputs[0].fd);
        if (!inputs[1].revents)
            continue;
        if (read(STDIN_FILENO, &asked, sizeof asked) != sizeof asked)
            break;
        bool seen = has_seen(asked, &inputs[0]);
        if (write(STDIN_FILENO, &seen, sizeof seen) != sizeof seen)
            break;
    }
    return 0;
}
