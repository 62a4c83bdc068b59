/* `chunkwatch run`: starts a job under capture, has its journals shipped, and ends as it did. */
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>

#include "alert_reporter.h"
#include "apptainer.h"
#include "backstop/backstop.h"
#include "child.h"
#include "common/container.h"
#include "common/environment.h"
#include "common/identity.h"
#include "common/journal.h"
#include "common/origin.h"
#include "common/sys.h"
#include "common/text.h"
#include "continuation.h"
#include "coverage_report.h"
#include "destination.h"
#include "job_variables.h"
#include "options.h"
#include "preload.h"
#include "scheduler.h"
#include "shipping.h"
#include "spool.h"
#include "unwatched_note.h"
#include "util.h"

enum { SITE_WAIT_MILLIS = 1000 };

static enum {
    ASKED,   /* by the user */
    BRANCH,  /* of a run on another host or outside this allocation */
    UNASKED, /* for a job that has not been told that it is watched */
} role;
static struct options options;
static struct destination destination;
static const char *program, *run_id, *job, *spool, *libexec, *capture;
/* In milliseconds since 1970, which mean the same on other hosts; or 0. */
static int64_t ends_at;

static void note_unwatched(const char *why)
{
    if (role == ASKED && scheduler_is_first_rank() && !unwatched_note(job, why))
        say("'chunkwatch status' will not know of this run, as no note of it could be written: %s", strerror(errno));
}

static void change_nothing(void)
{
}

static _Noreturn void run_unwatched(const char *why, bool tell)
{
    if (tell && role != UNASKED)
        say("running the job unwatched%s: %s", role == BRANCH ? formatted(" on %s", origin_this_host()) : "", why);
    /* The library is in the job already, and must not fill a spool that nobody serves. */
    if (role != ASKED)
        unsetenv("CHUNKWATCH_SPOOL");
    note_unwatched(why);
    if (!options.gate)
        become(options.command);
    struct child child = child_start(options.command, change_nothing, libexec);
    while (!child_ends_within(&child, SECOND))
        continue;
    if (child.wait_status == 0)
        exit(EXIT_UNVERIFIED);
    end_like(&child);
}

static _Noreturn void do_without(const char *what, const char *why, const char *advice)
{
    run_unwatched(formatted("cannot use %s (%s); %s", what, why, advice), true);
}

static int64_t millis_in(const char *name, int64_t otherwise)
{
    return variable(name) ? atoll(variable(name)) : otherwise;
}

static int64_t millis_left(int64_t now)
{
    if (role != BRANCH)
        return options.deadline_millis ? options.deadline_millis : scheduler_millis_left();
    int64_t end = millis_in("CHUNKWATCH_DEADLINE_MILLIS", 0);
    return !end ? 0 : end > now ? end - now : 1;
}

static void begin_journal(void)
{
    int64_t now = clock_nanos(CLOCK_REALTIME) / MILLISECOND, deadline = millis_left(now);
    ends_at = deadline ? now + deadline : 0;
    const char *problem = spool_prepare(spool);
    if (!problem && !journal_configure(spool, run_id, base_name(options.command[0])))
        problem = strerror(ENAMETOOLONG);
    if (!problem && !journal_run_started(deadline, options.expect, role == BRANCH))
        problem = strerror(errno);
    if (problem)
        do_without(formatted("the spool %s", spool), problem, "set CHUNKWATCH_SPOOL to a local folder of your own");
}

/* The journals that were deleted with this one are lost. A new one says so, and ends the run in the log. */
static void replace_lost_journal(void)
{
    static const char why[] = "its spool was deleted while it ran";
    journal_begin_anew();
    if (spool_prepare(spool) || !journal_run_started(0, options.expect, role == BRANCH) ||
        !journal_unwatched(why, "Check its output with `chunkwatch verify`, and keep cleaners out of the spool."))
        note_unwatched(why);
    if (role != UNASKED)
        say("part of the job is unwatched: %s", why);
}

static void export_millis(const char *name, int64_t millis)
{
    setenv(name, formatted("%" PRId64, millis), true);
}

static void export_capture(void)
{
    branch_export_origin();
    setenv("CHUNKWATCH_SPOOL", spool, true);
    setenv("CHUNKWATCH_RUN", run_id, true);
    export_millis("CHUNKWATCH_WAIT_MILLIS", options.wait_millis);
    if (options.record)
        setenv("CHUNKWATCH_RECORD", options.record, true);
    if (*options.shared)
        setenv("CHUNKWATCH_SHARED", options.shared, true);
    if (options.guard_millis)
        export_millis("CHUNKWATCH_GUARD_MILLIS", options.guard_millis);
    if (ends_at)
        export_millis("CHUNKWATCH_DEADLINE_MILLIS", ends_at);
    preload_export(capture);
    attendance_export(program, options.command);
}

static void take_request(char **arguments)
{
    membership_leave_submitter();
    options = options_parse(arguments);
    program = options.command[0];
    membership_export_allocation();
    job = options.job ? options.job : scheduler_job_name(program);
    membership_export_job(job);
}

/* The arguments are a program and its own, from the zeroth on. Returns whether the run began on another host. */
static bool take_over(char **arguments)
{
    struct branch branch = branch_settle();
    role = branch.is_new_run ? UNASKED : BRANCH;
    branch_export_origin();
    program = arguments[0];
    membership_export_allocation();
    /* A name that is refused would end a job that never asked for us. */
    job = formatted("%.200s", scheduler_job_name(program));
    if (branch.is_new_run)
        membership_export_job(job);
    unsetenv("CHUNKWATCH_JOB");
    arguments[0] = "--";
    options = options_parse(arguments);
    options.wait_millis = millis_in("CHUNKWATCH_WAIT_MILLIS", options.wait_millis);
    child_names_program(options.command, program);
    return branch.on_another_host;
}

/* A site's agent outlives the job, so an outage must not cost each of a thousand steps its whole wait. */
static int64_t millis_to_wait(void)
{
    bool hurried = role != ASKED && destination.kind == TO_SITE && options.wait_millis > SITE_WAIT_MILLIS;
    return hurried ? SITE_WAIT_MILLIS : options.wait_millis;
}

int main(int count, char **arguments)
{
    if (variable(CARRIED_PRELOAD))
        setenv("LD_PRELOAD", variable(CARRIED_PRELOAD), true);
    unsetenv(CARRIED_PRELOAD);
    if (count > 3 && strcmp(arguments[1], APPTAINER_MODE) == 0)
        apptainer_become(arguments[2], arguments + 3);
    bool far_away = false;
    if (count > 3 && strcmp(arguments[1], BRANCH_MODE) == 0)
        far_away = take_over(arguments + 2);
    else
        take_request(arguments + (count > 0));
    hold_signals();
    libexec = dirname(resolved("/proc/self/exe"));
    destination = destination_choose(options.record);
    spool = destination.spool;
    run_id = role == BRANCH ? variable("CHUNKWATCH_RUN") : formatted("%016" PRIx64, random_bits());
    setenv("CHUNKWATCH_JOB", job, true);
    if (destination.kind == TO_EMBEDDED && (far_away || scheduler_spans_hosts()))
        run_unwatched("it has several hosts, and the embedded broker serves one; " FOR_MANY_HOSTS,
                      scheduler_is_first_rank());
    if (!(capture = preload_locate(libexec, spool)))
        do_without(formatted("the capture library in %s", libexec), strerror(errno), "reinstall Chunkwatch");
    begin_journal();
    attendance_begin(&destination, run_id, role == BRANCH, role == UNASKED);

    struct shipping shipping = shipping_for(&destination, libexec, role == UNASKED);
    struct reporter reporter = {&options, &destination, libexec, job, run_id, .late = shipping.deferred};
    if (role == ASKED) {
        unwatched_supersede(job);
        reporter_begin(&reporter);
    }
    struct backstop backstop = backstop_start(attendance_roll());
    struct child child = child_start(options.command, export_capture, libexec);
    do {
        shipping_tend(&shipping);
        attendance_take();
    } while (!child_ends_within(&child, SECOND));
    backstop_finish(&backstop, child.pid, &child.usage);
    if (!sys_exists(journal_path()))
        replace_lost_journal();
    attendance_end();
    if (child.pid > 0)
        journal_child_ended(child.pid, child.wait_status);
    journal_run_ended(child.wait_status);

    bool shipped = child.could_start && shipping_await(&shipping, millis_to_wait(), options.gate);
    if (role != ASKED)
        end_like(&child);
    bool count_ranks = attendance_tell(job, shipped);
    if (options.gate && child.wait_status == 0) {
        int status = reporter_gate(&reporter, shipped, count_ranks);
        end_if_interrupted_after(&child);
        return status;
    }
    reporter_finish(&reporter, shipped, count_ranks);
    end_if_interrupted_after(&child);
    end_like(&child);
}
