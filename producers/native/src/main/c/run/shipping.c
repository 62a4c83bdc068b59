#include "shipping.h"

#include <signal.h>

#include "child.h"
#include "common/journal.h"
#include "common/origin.h"
#include "common/sys.h"
#include "jobs_lock.h"
#include "stack_start.h"
#include "task_limits.h"
#include "util.h"

#define CHECK_NANOS (2 * MILLISECOND)
#define AGENT_EXIT_TIMEOUT_NANOS (5 * SECOND)

struct shipping shipping_for(const struct destination *destination, const char *libexec, bool quiet)
{
    static const char *command[5];
    bool records = destination->kind == TO_RECORDING, embedded = destination->kind == TO_EMBEDDED;
    bool deferred = (embedded || destination->kind == TO_CLUSTER) && count_free_tasks() < ENOUGH_FREE_TASKS;
    if (deferred)
        jobs_lock_acquire(destination->spool);
    else if (embedded && !agent_is_running(destination->spool))
        stack_start_if_absent(libexec, destination->spool);
    command[0] = records ? format_string("%s/chunkwatch-recorder", libexec) : launcher_path(libexec);
    command[1] = records ? destination->recording : "agent";
    command[2] = records ? NULL : "--on-demand";
    command[3] = deferred ? "--set=agent.idle=0s" : NULL;
    struct agent agent = {.command = destination->kind == TO_SITE ? NULL : command, .spool = destination->spool};
    return (struct shipping){.agent = agent, .quiet = quiet, .embedded = embedded, .deferred = deferred};
}

static void warn(const struct shipping *shipping, const char *message)
{
    if (!shipping->quiet)
        print_message("%s", message);
}

static void print_recorder_error(struct shipping *shipping)
{
    const char *message =
        shipping->recorder_failed ? NULL : agent_last_log_line(&shipping->agent, SPOOL_RECORDER_TROUBLE);
    if (message) {
        warn(shipping, message);
        shipping->recorder_failed = true;
    }
}

void shipping_poll(struct shipping *shipping)
{
    if (!shipping->deferred)
        agent_ensure(&shipping->agent, false);
    print_recorder_error(shipping);
}

/* Ignores SIGTERM under a scheduler: it may reach `run` after the job has died of it, and SIGKILL follows later. */
static bool is_interrupted(int64_t within_nanos)
{
    int signal = wait_for_interruption(within_nanos);
    return signal != 0 && !(signal == SIGTERM && origin_this_allocation());
}

/* Waits until this run's own journal is deleted. That happens last, once Kafka or the recording has everything. */
static bool await_agent(struct shipping *shipping, int64_t millis)
{
    struct agent *agent = &shipping->agent;
    int64_t end = monotonic_nanos() + millis * MILLISECOND;
    /* Allows one more attempt to start an agent, whatever failed while the job ran. */
    agent->failures -= agent_keeps_failing(agent) ? agent->failures - 1 : 0;
    while (sys_exists(journal_path())) {
        agent_ensure(agent, true);
        if (agent_keeps_failing(agent)) {
            const char *why = agent_last_log_line(agent, SPOOL_AGENT_LOG);
            warn(shipping, format_string("the job's events stay in %s, as its agent does not start: %s", agent->spool,
                                         why ? why : SPOOL_AGENT_LOG " there is empty"));
            return false;
        }
        if (monotonic_nanos() >= end) {
            print_recorder_error(shipping);
            if (millis > 0)
                warn(shipping, format_string("the job's events are not shipped yet, and wait in %s", agent->spool));
            return false;
        }
        if (is_interrupted(CHECK_NANOS))
            return false;
    }
    print_recorder_error(shipping);
    return true;
}

/* Waits for the agent to exit, as the next job may need its threads at once. */
static void await_agents_end(const char *spool)
{
    int64_t end = monotonic_nanos() + AGENT_EXIT_TIMEOUT_NANOS;
    while (agent_is_running(spool) && monotonic_nanos() < end && !is_interrupted(CHECK_NANOS))
        continue;
}

bool shipping_await(struct shipping *shipping, int64_t millis, bool wait_for_other_jobs)
{
    const char *spool = shipping->agent.spool;
    jobs_lock_release();
    if (!shipping->deferred || agent_is_running(spool))
        return await_agent(shipping, millis);
    int64_t end = monotonic_nanos() + (wait_for_other_jobs ? millis * MILLISECOND : 0);
    while (jobs_lock_has_other_holders() && monotonic_nanos() < end && !is_interrupted(10 * CHECK_NANOS))
        continue;
    if (jobs_lock_has_other_holders() || millis == 0) {
        warn(shipping,
             format_string("the job's events wait in %s, as your jobs may need the few threads that are left; "
                           "a later run or 'chunkwatch status --wait' ships them",
                           spool));
        return false;
    }
    /* The command that next reads the log runs the broker, the monitor and an agent in its own process. */
    if (shipping->embedded && count_free_tasks() < ENOUGH_FREE_TASKS)
        return true;
    bool shipped = await_agent(shipping, millis);
    if (shipped)
        await_agents_end(spool);
    return shipped;
}
