#include "shipping.h"

#include <signal.h>

#include "child.h"
#include "common/journal.h"
#include "common/sys.h"
#include "say.h"
#include "scheduler.h"

#define CHECK_NANOS (2 * MILLISECOND)

struct shipping shipping_for(const struct destination *destination, const char *libexec, bool quiet)
{
    static const char *command[4];
    bool records = destination->kind == TO_RECORD;
    command[0] = records ? formatted("%s/chunkwatch-recorder", libexec) : launcher_beside(libexec);
    command[1] = records ? destination->record : "agent";
    command[2] = records ? NULL : "--on-demand";
    struct agent agent = {.command = destination->kind == TO_SITE ? NULL : command, .spool = destination->spool};
    return (struct shipping){.agent = agent, .quiet = quiet};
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
    agent_ensure(&shipping->agent, false);
    pass_on_trouble(shipping);
}

/* A scheduler's SIGTERM may come to us after the job has died of it, and SIGKILL follows in time. */
static bool is_told_to_leave(int64_t within_nanos)
{
    int signal = interruption_within(within_nanos);
    return signal != 0 && !(signal == SIGTERM && scheduler_allocation());
}

/* This run's own journal is deleted last, once Kafka or the record has all that the run wrote. */
bool shipping_await(struct shipping *shipping, int64_t millis)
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
