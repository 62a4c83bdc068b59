/* `chunkwatch run`: starts a job under capture, has its journals shipped, and exits as it did. */
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "agent.h"
#include "child.h"
#include "common/identity.h"
#include "common/journal.h"
#include "common/sys.h"
#include "common/text.h"
#include "options.h"
#include "preload.h"
#include "say.h"
#include "scheduler.h"
#include "spool.h"

#define AGENT_CHECK_NANOS SECOND
#define SHIPPED_CHECK_NANOS (5 * MILLISECOND)

static struct options options;
static const char *run_id, *job, *spool, *libexec, *capture;
/* In milliseconds since 1970, which mean the same on other hosts; or 0. */
static int64_t ends_at;

static _Noreturn void run_unwatched(const char *what, const char *why, const char *advice)
{
    say("running the job unwatched: cannot use %s (%s); %s", what, why, advice);
    become(options.command);
}

static void begin_journal(void)
{
    int64_t deadline = options.deadline_millis ? options.deadline_millis : scheduler_millis_left();
    ends_at = deadline ? clock_nanos(CLOCK_REALTIME) / MILLISECOND + deadline : 0;
    const char *problem = spool_prepare(spool);
    if (!problem && !journal_configure(spool, run_id, base_name(options.command[0])))
        problem = strerror(ENAMETOOLONG);
    if (!problem && !journal_run_started(deadline, options.expect))
        problem = strerror(errno);
    if (problem)
        run_unwatched(formatted("the spool %s", spool), problem, "set CHUNKWATCH_SPOOL to a local folder of your own");
}

static void export_capture(void)
{
    setenv("CHUNKWATCH_SPOOL", spool, true);
    setenv("CHUNKWATCH_RUN", run_id, true);
    if (*options.shared)
        setenv("CHUNKWATCH_SHARED", options.shared, true);
    if (options.guard_millis)
        setenv("CHUNKWATCH_GUARD_MILLIS", formatted("%" PRId64, options.guard_millis), true);
    if (ends_at && variable("CHUNKWATCH_GUARD_MILLIS"))
        setenv("CHUNKWATCH_DEADLINE_MILLIS", formatted("%" PRId64, ends_at), true);
    preload_export(capture);
}

/* The agent deletes this run's own journal last, once Kafka has all that the run wrote. */
static bool await_shipping(struct agent *agent)
{
    int64_t end = monotonic_nanos() + options.wait_millis * MILLISECOND;
    /* Whatever went wrong while the job ran, one more agent deserves a try. */
    agent->failures -= agent_keeps_failing(agent) ? agent->failures - 1 : 0;
    while (sys_exists(journal_path())) {
        agent_ensure(agent, true);
        if (agent_keeps_failing(agent)) {
            say("the job's events stay in %s, as its agent does not start: %s", spool, agent_last_words(agent));
            return false;
        }
        if (monotonic_nanos() >= end) {
            if (options.wait_millis > 0)
                say("the job's events are not shipped yet; the agent keeps trying (see %s/%s)", spool, SPOOL_AGENT_LOG);
            return false;
        }
        if (interrupted_within(SHIPPED_CHECK_NANOS))
            return false;
    }
    return true;
}

static void print_to_standard_error(void)
{
    dup2(STDERR_FILENO, STDOUT_FILENO);
    /* What is left of the input belongs to whatever the caller runs next. */
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    unsetenv("LD_PRELOAD");
}

static void print_summary(const char *launcher)
{
    const char *command[] = {launcher, "run-summary", "--job", job, "--run", run_id, NULL};
    struct child summary = child_start((char *const *)command, print_to_standard_error, libexec);
    while (!child_ends_within(&summary, SECOND))
        continue;
}

int main(int count, char **arguments)
{
    options = options_parse(arguments + (count > 0));
    hold_signals();
    libexec = dirname(resolved("/proc/self/exe"));
    struct agent agent = {
        .launcher = formatted("%s/bin/chunkwatch", dirname(formatted("%s", libexec))),
        .spool = spool = spool_locate(),
    };
    run_id = formatted("%016" PRIx64, random_bits());
    job = options.job ? options.job : scheduler_job_name(options.command[0]);
    setenv("CHUNKWATCH_JOB", job, true);
    if (!(capture = preload_locate(libexec, spool)))
        run_unwatched(formatted("the capture library in %s", libexec), strerror(errno), "reinstall Chunkwatch");
    begin_journal();

    struct child child = child_start(options.command, export_capture, libexec);
    do {
        agent_ensure(&agent, false);
    } while (!child_ends_within(&child, AGENT_CHECK_NANOS));
    if (child.pid > 0)
        journal_child_ended(child.pid, child.wait_status);
    journal_run_ended(child.wait_status);

    if (child.could_start && await_shipping(&agent) && !variable("CHUNKWATCH_KAFKA_CONFIG") &&
        scheduler_is_first_rank())
        print_summary(agent.launcher);
    return child_exit_status(&child);
}
