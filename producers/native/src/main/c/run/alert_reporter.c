#include "alert_reporter.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "child.h"
#include "common/journal.h"
#include "common/sys.h"
#include "scheduler.h"
#include "stack_question.h"
#include "util.h"

/* Longer than the sum of the follower's own time-outs. */
#define FOLLOWER_NANOS (70 * SECOND)
#define LAST_SHIPMENT_NANOS (2 * SECOND)
#define CHECK_NANOS (10 * MILLISECOND)

/* Written to the follower once the job's events are shipped. End of file without one means that they are not. */
enum { SHIPPED = 's', SHIPPED_COUNT_RANKS = 'r', SUMMARISED = 'g' };
enum { NO_GATE = -1 };

static void print_to_standard_error(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* Leaves the rest of standard input for whatever the caller runs next. */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    unsetenv("LD_PRELOAD");
}

/* The follower must survive these: a scheduler signals every process of a job, and the key alerts come after that. */
static void ignore_the_jobs_signals(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    for (size_t i = 0; i < COUNT(numbers); i++)
        signal(numbers[i], SIG_IGN);
    /* Moves the JVM's internal signal away from SIGUSR2, as one from outside would crash it. */
    setenv("_JAVA_SR_SIGNUM", format_string("%d", SIGSTKFLT), true);
}

static char *const *follower_command(const struct alert_reporter *reporter)
{
    static const char *command[8 + MAX_ALERT_FLAGS];
    const char **word = command;
    *word++ = launcher_path(reporter->libexec);
    *word++ = "run-follower";
    *word++ = format_string("--job=%s", reporter->job);
    *word++ = format_string("--run=%s", reporter->run);
    *word++ = format_string("--pid=%d", getpid());
    *word++ = format_string("--since=%" PRId64, clock_nanos(CLOCK_REALTIME) / MILLISECOND);
    for (const char *const *flag = reporter->options->alert_flags; *flag; flag++)
        *word++ = *flag;
    return (char *const *)command;
}

/* Keeps the descriptor clear of the standard streams, any of which may be closed. */
static int move_above_stderr(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static bool is_followed(const struct alert_reporter *reporter)
{
    return *reporter->options->alert_flags && scheduler_is_first_rank();
}

static void start_follower(struct alert_reporter *reporter)
{
    char *const *command = follower_command(reporter);
    int ends[2] = {-1, -1};
    bool piped = pipe2(ends, O_CLOEXEC) == 0;
    int input = move_above_stderr(ends[0]), output = move_above_stderr(ends[1]);
    pid_t pid = piped ? fork() : -1;
    if (pid == 0) {
        print_to_standard_error();
        dup2(input, STDIN_FILENO);
        ignore_the_jobs_signals();
        exec_command(command);
    }
    if (pid < 0)
        print_message("nothing follows the job's alerts, as no process could be started for that");
    close(input);
    reporter->follower = pid > 0 ? pid : 0;
    reporter->pipe = output;
}

void alert_reporter_begin(struct alert_reporter *reporter)
{
    if (is_followed(reporter) && reporter->late)
        print_message(
            "--alert-log and --on-alert will act only after the job, which may need the few threads that are left");
    else if (is_followed(reporter))
        start_follower(reporter);
}

/* Waits briefly once more. A command that cancels the job may signal `run` again, which cuts the first wait short. */
static bool is_shipped_soon(void)
{
    for (int64_t end = monotonic_nanos() + LAST_SHIPMENT_NANOS; sys_exists(journal_path());) {
        if (monotonic_nanos() >= end)
            return false;
        wait_for_interruption(CHECK_NANOS);
    }
    return true;
}

/* Only a terminal's signals end this wait. Others are meant for the job. */
static void await_follower(pid_t follower)
{
    for (int64_t end = monotonic_nanos() + FOLLOWER_NANOS; waitpid(follower, NULL, WNOHANG) == 0;) {
        int number = wait_for_interruption(CHECK_NANOS);
        if (number == SIGINT || number == SIGQUIT || number == SIGHUP || monotonic_nanos() >= end) {
            print_message("the job's last alerts may not have been passed on; see chunkwatch alerts");
            kill(follower, SIGKILL);
            return;
        }
    }
}

/* Returns false if there is no follower, or if it exited before the job did. */
static bool finish_following(struct alert_reporter *reporter, bool shipped, char word)
{
    if (is_followed(reporter) && reporter->late && shipped)
        start_follower(reporter);
    if (!reporter->follower)
        return false;
    if (waitpid(reporter->follower, NULL, WNOHANG) != 0 ||
        ((shipped || is_shipped_soon()) && write(reporter->pipe, &word, 1) != 1)) {
        print_message("--alert-log and --on-alert stopped before the job did; see chunkwatch alerts");
        return false;
    }
    close(reporter->pipe);
    await_follower(reporter->follower);
    return true;
}

static bool has_summary(const struct alert_reporter *reporter, bool count_ranks)
{
    int kind = reporter->destination->kind;
    return kind == TO_EMBEDDED || (count_ranks && kind != TO_RECORDING);
}

/* The hidden command run-summary. `gate_millis` is the gate's time-out, or NO_GATE. */
static const char *const *summary_command(const struct alert_reporter *reporter, bool count_ranks, int64_t gate_millis)
{
    static const char *command[10];
    const char **word = command;
    *word++ = launcher_path(reporter->libexec);
    *word++ = "run-summary";
    *word++ = format_string("--job=%s", reporter->job);
    *word++ = format_string("--run=%s", reporter->run);
    if (count_ranks)
        *word++ = "--count-ranks";
    if (gate_millis != NO_GATE) {
        *word++ = "--gate";
        *word++ = format_string("--timeout=%" PRId64 "ms", gate_millis);
        if (reporter->options->allow_empty)
            *word++ = "--allow-empty";
        if (reporter->options->allow_gaps)
            *word++ = "--allow-gaps";
    }
    *word = NULL;
    return command;
}

/* Has the embedded stack run that command, or else runs it here. Returns its wait status. */
static int summarise(const struct alert_reporter *reporter, bool count_ranks, int64_t gate_millis)
{
    if (reporter->destination->kind == TO_EMBEDDED) {
        int64_t asked_at = monotonic_nanos();
        int status = stack_question_ask(reporter->libexec, summary_command(reporter, count_ranks, gate_millis) + 2);
        if (status != STACK_GAVE_NO_ANSWER)
            return W_EXITCODE(status, 0);
        int64_t spent = (monotonic_nanos() - asked_at) / MILLISECOND;
        if (gate_millis != NO_GATE)
            gate_millis -= spent < gate_millis ? spent : gate_millis;
    }
    char *const *command = (char *const *)summary_command(reporter, count_ranks, gate_millis);
    struct child summary = child_start(command, print_to_standard_error, reporter->libexec);
    while (!child_ends_within(&summary, SECOND))
        continue;
    return summary.wait_status;
}

void alert_reporter_finish(struct alert_reporter *reporter, bool shipped, bool count_ranks)
{
    if (finish_following(reporter, shipped, count_ranks ? SHIPPED_COUNT_RANKS : SHIPPED))
        return;
    if (shipped && has_summary(reporter, count_ranks) && scheduler_is_first_rank())
        summarise(reporter, count_ranks, NO_GATE);
}

int alert_reporter_gate(struct alert_reporter *reporter, bool shipped, bool count_ranks)
{
    /* The follower stays until the gate has finished, so that it also passes on the alerts of the last checks. */
    int status =
        shipped ? summarise(reporter, count_ranks, reporter->options->timeout_millis) : W_EXITCODE(EXIT_UNVERIFIED, 0);
    finish_following(reporter, shipped, SUMMARISED);
    return WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_UNVERIFIED ? WEXITSTATUS(status) : EXIT_USAGE;
}
