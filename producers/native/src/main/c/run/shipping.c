#include "shipping.h"

#include <signal.h>

#include "child.h"
#include "common/journal.h"
#include "common/origin.h"
#include "common/sys.h"
#include "jobs_lock.h"
#include "task_limits.h"
#include "util.h"

#define CHECK_NANOS (2 * MILLISECOND)
#define LEAVING_NANOS (5 * SECOND)

struct shipping shipping_for(const struct destination *destination, const char *libexec, bool quiet)
{
    static const char *command[5];
    bool records = destination->kind == TO_RECORD, embedded = destination->kind == TO_EMBEDDED;
    bool deferred = (embedded || destination->kind == TO_CLUSTER) && tasks_free() < PLENTY_OF_TASKS;
    if (deferred)
        turn_begin_job(destination->spool);
    command[0] = records ? formatted("%s/chunkwatch-recorder", libexec) : launcher_beside(libexec);
    command[1] = records ? destination->record : "agent";
    command[2] = records ? NULL : "--on-demand";
    command[3] = deferred ? "--set=agent.idle=0s" : NULL;
    struct agent agent = {.command = destination->kind == TO_SITE ? NULL : command, .spool = destination->spool};
    return (struct shipping){.agent = agent, .quiet = quiet, .embedded = embedded, .deferred = deferred};
}

static void tell(const struct shipping *shipping, const char *message)
{
    if (!shipping->quiet)
        say("%s", message);
}

static void pass_on_trouble(struct shipping *shipping)
{
    const char *trouble = shipping->troubled ? NULL : agent_last_words(&shipping->agent, SPOOL_RECORDER_TROUBLE);
    if (trouble) {
        tell(shipping, trouble);
        shipping->troubled = true;
    }
}

void shipping_tend(struct shipping *shipping)
{
    if (!shipping->deferred)
        agent_ensure(&shipping->agent, false);
    pass_on_trouble(shipping);
}

/* A scheduler's SIGTERM may come to us after the job has died of it, and SIGKILL follows in time. */
static bool is_told_to_leave(int64_t within_nanos)
{
    int signal = interruption_within(within_nanos);
    return signal != 0 && !(signal == SIGTERM && origin_this_allocation());
}

/* This run's own journal is deleted last, once Kafka or the record has all that the run wrote. */
static bool await_agent(struct shipping *shipping, int64_t millis)
{
    struct agent *agent = &shipping->agent;
    int64_t end = monotonic_nanos() + millis * MILLISECOND;
    /* Whatever went wrong while the job ran, one more agent deserves a try. */
    agent->failures -= agent_keeps_failing(agent) ? agent->failures - 1 : 0;
    while (sys_exists(journal_path())) {
        agent_ensure(agent, true);
        if (agent_keeps_failing(agent)) {
            const char *why = agent_last_words(agent, SPOOL_AGENT_LOG);
            tell(shipping, formatted("the job's events stay in %s, as its agent does not start: %s", agent->spool,
                                     why ? why : SPOOL_AGENT_LOG " there is empty"));
            return false;
        }
        if (monotonic_nanos() >= end) {
            pass_on_trouble(shipping);
            if (millis > 0)
                tell(shipping, formatted("the job's events are not shipped yet, and wait in %s", agent->spool));
            return false;
        }
        if (is_told_to_leave(CHECK_NANOS))
            return false;
    }
    pass_on_trouble(shipping);
    return true;
}

/* The next job may need the agent's tasks at once. */
static void await_agents_end(const char *spool)
{
    int64_t end = monotonic_nanos() + LEAVING_NANOS;
    while (agent_serves(spool) && monotonic_nanos() < end && !is_told_to_leave(CHECK_NANOS))
        continue;
}

bool shipping_await(struct shipping *shipping, int64_t millis, bool outwait)
{
    const char *spool = shipping->agent.spool;
    turn_end_job();
    if (!shipping->deferred || agent_serves(spool))
        return await_agent(shipping, millis);
    int64_t end = monotonic_nanos() + (outwait ? millis * MILLISECOND : 0);
    while (turn_has_other_jobs() && monotonic_nanos() < end && !is_told_to_leave(10 * CHECK_NANOS))
        continue;
    if (turn_has_other_jobs() || millis == 0) {
        tell(shipping, formatted("the job's events wait in %s, as your jobs may need the few threads that are left; "
                                 "a later run or 'chunkwatch status --wait' ships them", spool));
        return false;
    }
    /* The command that then reads the log runs the stack and an agent within itself. */
    if (shipping->embedded && tasks_free() < PLENTY_OF_TASKS)
        return true;
    bool shipped = await_agent(shipping, millis);
    if (shipped)
        await_agents_end(spool);
    return shipped;
}
