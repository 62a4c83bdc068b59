/* `chunkwatch run`: starts a job under capture, has its journals shipped, and exits as it did. */
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "child.h"
#include "common/identity.h"
#include "common/journal.h"
#include "common/sys.h"
#include "common/text.h"
#include "destination.h"
#include "options.h"
#include "preload.h"
#include "reporter.h"
#include "say.h"
#include "scheduler.h"
#include "shipping.h"
#include "spool.h"

static struct options options;
static struct destination destination;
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
    if (!problem && !journal_run_started(deadline, options.expect, false))
        problem = strerror(errno);
    if (problem)
        run_unwatched(formatted("the spool %s", spool), problem, "set CHUNKWATCH_SPOOL to a local folder of your own");
}

static void export_capture(void)
{
    setenv("CHUNKWATCH_SPOOL", spool, true);
    setenv("CHUNKWATCH_RUN", run_id, true);
    if (options.record)
        setenv("CHUNKWATCH_RECORD", options.record, true);
    if (*options.shared)
        setenv("CHUNKWATCH_SHARED", options.shared, true);
    if (options.guard_millis)
        setenv("CHUNKWATCH_GUARD_MILLIS", formatted("%" PRId64, options.guard_millis), true);
    if (ends_at && variable("CHUNKWATCH_GUARD_MILLIS"))
        setenv("CHUNKWATCH_DEADLINE_MILLIS", formatted("%" PRId64, ends_at), true);
    preload_export(capture);
}

int main(int count, char **arguments)
{
    options = options_parse(arguments + (count > 0));
    hold_signals();
    libexec = dirname(resolved("/proc/self/exe"));
    destination = destination_choose(options.record);
    spool = destination.spool;
    run_id = formatted("%016" PRIx64, random_bits());
    job = options.job ? options.job : scheduler_job_name(options.command[0]);
    setenv("CHUNKWATCH_JOB", job, true);
    if (!(capture = preload_locate(libexec, spool)))
        run_unwatched(formatted("the capture library in %s", libexec), strerror(errno), "reinstall Chunkwatch");
    begin_journal();

    struct shipping shipping = shipping_for(&destination, libexec, false);
    struct reporter reporter = {&options, &destination, libexec, job, run_id};
    reporter_begin(&reporter);
    struct child child = child_start(options.command, export_capture, libexec);
    do {
        shipping_tend(&shipping);
    } while (!child_ends_within(&child, SECOND));
    if (child.pid > 0)
        journal_child_ended(child.pid, child.wait_status);
    journal_run_ended(child.wait_status);

    reporter_finish(&reporter, child.could_start && shipping_await(&shipping, options.wait_millis), false);
    return child_exit_status(&child);
}
