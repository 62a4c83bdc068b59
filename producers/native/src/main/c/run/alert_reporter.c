#include "alert_reporter.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "child.h"
#include "common/journal.h"
#include "common/sys.h"
#include "scheduler.h"
#include "util.h"

/* Longer than all that the follower itself waits for. */
#define FOLLOWER_NANOS (70 * SECOND)
#define LAST_SHIPMENT_NANOS (2 * SECOND)
#define CHECK_NANOS (10 * MILLISECOND)

/* What the follower reads when the job's events are shipped. The pipe's end alone means that they are not. */
enum { SHIPPED = 's', SHIPPED_COUNT_RANKS = 'r', SUMMARISED = 'g' };

static void print_to_standard_error(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* What is left of the input belongs to whatever the caller runs next. */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    unsetenv("LD_PRELOAD");
}

/* A scheduler signals every process of a job, and the alerts that matter most come after that. */
static void ignore_the_jobs_signals(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    for (size_t i = 0; i < COUNT(numbers); i++)
        signal(numbers[i], SIG_IGN);
    /* The JVM would take SIGUSR2 for its own use, and crash on one from outside. */
    setenv("_JAVA_SR_SIGNUM", formatted("%d", SIGSTKFLT), true);
}

static char *const *follower_command(const struct reporter *reporter)
{
    static const char *command[8 + MAX_ALERT_FLAGS];
    const char **word = command;
    *word++ = launcher_beside(reporter->libexec);
    *word++ = "run-follower";
    *word++ = formatted("--job=%s", reporter->job);
    *word++ = formatted("--run=%s", reporter->run);
    *word++ = formatted("--pid=%d", getpid());
    *word++ = formatted("--since=%" PRId64, clock_nanos(CLOCK_REALTIME) / MILLISECOND);
    for (const char *const *flag = reporter->options->alert_flags; *flag; flag++)
        *word++ = *flag;
    return (char *const *)command;
}

/* Clear of the standard streams, any of which may be closed. */
static int moved_up(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static bool is_followed(const struct reporter *reporter)
{
    return *reporter->options->alert_flags && scheduler_is_first_rank();
}

static void start_follower(struct reporter *reporter)
{
    char *const *command = follower_command(reporter);
    int ends[2] = {-1, -1};
    bool piped = pipe2(ends, O_CLOEXEC) == 0;
    int input = moved_up(ends[0]), output = moved_up(ends[1]);
    pid_t pid = piped ? fork() : -1;
    if (pid == 0) {
        print_to_standard_error();
        dup2(input, STDIN_FILENO);
        ignore_the_jobs_signals();
        become(command);
    }
    if (pid < 0)
        say("nothing follows the job's alerts, as no process could be started for that");
    close(input);
    reporter->follower = pid > 0 ? pid : 0;
    reporter->pipe = output;
}

void reporter_begin(struct reporter *reporter)
{
    if (is_followed(reporter) && reporter->late)
        say("--alert-log and --on-alert will act only after the job, which may need the few threads that are left");
    else if (is_followed(reporter))
        start_follower(reporter);
}

/* A command that cancels the job may signal us again after its end, which cuts the wait for shipping short. */
static bool is_shipped_soon(void)
{
    for (int64_t end = monotonic_nanos() + LAST_SHIPMENT_NANOS; sys_exists(journal_path());) {
        if (monotonic_nanos() >= end)
            return false;
        interruption_within(CHECK_NANOS);
    }
    return true;
}

/* Only a terminal's signals end this wait: others are meant for the job. */
static void await_follower(pid_t follower)
{
    for (int64_t end = monotonic_nanos() + FOLLOWER_NANOS; waitpid(follower, NULL, WNOHANG) == 0;) {
        int number = interruption_within(CHECK_NANOS);
        if (number == SIGINT || number == SIGQUIT || number == SIGHUP || monotonic_nanos() >= end) {
            say("the job's last alerts may not have been passed on; see chunkwatch alerts");
            kill(follower, SIGKILL);
            return;
        }
    }
}

/* Returns false if there is no follower, or it was gone before the job's end. */
static bool finish_following(struct reporter *reporter, bool shipped, char word)
{
    if (is_followed(reporter) && reporter->late && shipped)
        start_follower(reporter);
    if (!reporter->follower)
        return false;
    if (waitpid(reporter->follower, NULL, WNOHANG) != 0 ||
        ((shipped || is_shipped_soon()) && write(reporter->pipe, &word, 1) != 1)) {
        say("--alert-log and --on-alert stopped before the job did; see chunkwatch alerts");
        return false;
    }
    close(reporter->pipe);
    await_follower(reporter->follower);
    return true;
}

static bool has_something_to_tell(const struct reporter *reporter, bool count_ranks)
{
    int kind = reporter->destination->kind;
    return kind == TO_EMBEDDED || (count_ranks && kind != TO_RECORD && variable("CHUNKWATCH_KAFKA_CONFIG"));
}

/* Runs the hidden command that tells what came of the run. `flags` ends with NULL. Returns its wait status. */
static int summarise(const struct reporter *reporter, bool count_ranks, const char *const *flags)
{
    const char *command[10] = {launcher_beside(reporter->libexec), "run-summary", formatted("--job=%s", reporter->job),
                               formatted("--run=%s", reporter->run)};
    const char **word = command + 4;
    if (count_ranks)
        *word++ = "--count-ranks";
    while (*flags)
        *word++ = *flags++;
    struct child summary = child_start((char *const *)command, print_to_standard_error, reporter->libexec);
    while (!child_ends_within(&summary, SECOND))
        continue;
    return summary.wait_status;
}

void reporter_finish(struct reporter *reporter, bool shipped, bool count_ranks)
{
    if (finish_following(reporter, shipped, count_ranks ? SHIPPED_COUNT_RANKS : SHIPPED))
        return;
    if (shipped && has_something_to_tell(reporter, count_ranks) && scheduler_is_first_rank())
        summarise(reporter, count_ranks, (const char *[]){NULL});
}

int reporter_gate(struct reporter *reporter, bool shipped, bool count_ranks)
{
    const struct options *options = reporter->options;
    const char *flags[] = {"--gate", formatted("--timeout=%" PRId64 "ms", options->timeout_millis),
                           options->allow_empty ? "--allow-empty" : NULL, NULL};
    /* The follower stays until the gate is through, so that it passes on the alerts of the last checks too. */
    int status = shipped ? summarise(reporter, count_ranks, flags) : W_EXITCODE(EXIT_UNVERIFIED, 0);
    finish_following(reporter, shipped, SUMMARISED);
    return WIFEXITED(status) && WEXITSTATUS(status) <= EXIT_UNVERIFIED ? WEXITSTATUS(status) : EXIT_USAGE;
}
