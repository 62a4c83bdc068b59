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
#include "guarded_files.h"
#include "job_variables.h"
#include "options.h"
#include "preload.h"
#include "scheduler.h"
#include "shipping.h"
#include "site_exclusions.h"
#include "spool.h"
#include "unwatched_note.h"
#include "util.h"

enum { SITE_WAIT_MILLIS = 1000 };

static enum {
    REQUESTED,   /* the user has called `chunkwatch run` */
    CONTINUATION,  /* it continues a run from another host or from outside this allocation */
    AUTOMATIC, /* the library has started it for a job that did not ask to be watched, so it prints nothing */
} role;
static struct options options;
static bool is_name_generated;
static struct destination destination;
static const char *program, *run_id, *job, *spool, *libexec, *capture;
/* The job's deadline in milliseconds since 1970, which is valid on other hosts too; or 0. */
static int64_t ends_at;

static void note_unwatched(const char *why)
{
    if (role == REQUESTED && scheduler_is_first_rank() && !unwatched_note_write(job, why))
        print_message("'chunkwatch status' will not know of this run, as no note of it could be written: %s",
                      strerror(errno));
}

static void change_nothing(void)
{
}

static _Noreturn void run_unwatched(const char *why, bool should_warn)
{
    if (should_warn && role != AUTOMATIC)
        print_message("running the job unwatched%s: %s",
                      role == CONTINUATION ? format_string(" on %s", origin_this_host()) : "", why);
    /* The library is already preloaded, and must not fill a spool that no agent serves. */
    if (role != REQUESTED)
        unsetenv("CHUNKWATCH_SPOOL");
    note_unwatched(why);
    if (!options.gate)
        exec_command(options.command);
    struct child child = child_start(options.command, change_nothing, libexec);
    while (!child_ends_within(&child, SECOND))
        continue;
    if (child.wait_status == 0)
        exit(EXIT_UNVERIFIED);
    exit_like_child(&child);
}

static _Noreturn void run_without(const char *what, const char *why, const char *advice)
{
    run_unwatched(format_string("cannot use %s (%s); %s", what, why, advice), true);
}

static int64_t millis_in(const char *name, int64_t otherwise)
{
    return env_value(name) ? atoll(env_value(name)) : otherwise;
}

static int64_t millis_left(int64_t now)
{
    if (role != CONTINUATION)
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
    if (!problem && !journal_run_started(deadline, options.expect, role == CONTINUATION))
        problem = strerror(journal_error());
    if (problem)
        run_without(format_string("the spool %s", spool), problem,
                    "set CHUNKWATCH_SPOOL to a local folder of your own");
}

/* The spool was deleted, with its journals. Starts a new journal that reports the loss and can end the run. */
static void replace_lost_journal(void)
{
    static const char why[] = "its spool was deleted while it ran";
    journal_restart();
    if (spool_prepare(spool) || !journal_run_started(0, options.expect, role == CONTINUATION) ||
        !journal_unwatched(why, "Check its output with `chunkwatch verify`, and keep cleaners out of the spool."))
        note_unwatched(why);
    if (role != AUTOMATIC)
        print_message("part of the job is unwatched: %s", why);
}

static void export_millis(const char *name, int64_t millis)
{
    setenv(name, format_string("%" PRId64, millis), true);
}

static void export_capture(void)
{
    export_origin();
    setenv("CHUNKWATCH_SPOOL", spool, true);
    setenv("CHUNKWATCH_RUN", run_id, true);
    export_millis("CHUNKWATCH_WAIT_MILLIS", options.wait_millis);
    if (options.recording)
        setenv("CHUNKWATCH_RECORD", options.recording, true);
    if (*options.shared)
        setenv("CHUNKWATCH_SHARED", options.shared, true);
    if (options.guard_millis)
        export_millis("CHUNKWATCH_GUARD_MILLIS", options.guard_millis);
    if (ends_at)
        export_millis("CHUNKWATCH_DEADLINE_MILLIS", ends_at);
    preload_export(capture);
    coverage_report_export(program, options.command);
}

static void start_requested(char **arguments)
{
    job_variables_drop_inherited();
    options = options_parse(arguments);
    program = options.command[0];
    job_variables_export_allocation();
    is_name_generated = !options.job && !scheduler_known_job_name();
    job = options.job ? options.job : scheduler_job_name(program);
    job_variables_export_job(job);
}

/* The arguments are a program's path and its whole argv. Returns whether the run began on another host. */
static bool start_continuation(char **arguments)
{
    struct continuation continuation = continuation_prepare();
    role = continuation.is_new_run ? AUTOMATIC : CONTINUATION;
    export_origin();
    program = arguments[0];
    job_variables_export_allocation();
    /* Shortens the name. A usage error here would end a job that never asked for `run`. */
    job = format_string("%.200s", scheduler_job_name(program));
    if (continuation.is_new_run)
        job_variables_export_job(job);
    unsetenv("CHUNKWATCH_JOB");
    arguments[0] = "--";
    options = options_parse(arguments);
    options.wait_millis = millis_in("CHUNKWATCH_WAIT_MILLIS", options.wait_millis);
    child_set_program(options.command, program);
    return continuation.on_another_host;
}

/*
 * Limits the wait under a site agent, which outlives the job. An outage would otherwise delay each of a thousand
 * steps.
 */
static int64_t millis_to_wait(void)
{
    bool is_capped = role != REQUESTED && destination.kind == TO_SITE && options.wait_millis > SITE_WAIT_MILLIS;
    return is_capped ? SITE_WAIT_MILLIS : options.wait_millis;
}

int main(int count, char **arguments)
{
    if (env_value(SAVED_PRELOAD_VARIABLE))
        setenv("LD_PRELOAD", env_value(SAVED_PRELOAD_VARIABLE), true);
    unsetenv(SAVED_PRELOAD_VARIABLE);
    if (count > 3 && strcmp(arguments[1], APPTAINER_MODE) == 0)
        apptainer_exec(arguments[2], arguments + 3);
    bool on_another_host = false;
    if (count > 3 && strcmp(arguments[1], CONTINUATION_MODE) == 0)
        on_another_host = start_continuation(arguments + 2);
    else
        start_requested(arguments + (count > 0));
    block_signals();
    libexec = dirname(resolve_path("/proc/self/exe"));
    destination = destination_choose(options.recording);
    spool = destination.spool;
    run_id = role == CONTINUATION ? env_value("CHUNKWATCH_RUN") : format_string("%016" PRIx64, random_bits());
    setenv("CHUNKWATCH_JOB", job, true);
    bool has_several_hosts = on_another_host || scheduler_spans_hosts();
    if (destination.kind == TO_EMBEDDED && has_several_hosts)
        run_unwatched("it has several hosts, and the embedded broker serves one; " MANY_HOSTS_ADVICE,
                      scheduler_is_first_rank());
    if (!(capture = preload_locate(libexec, spool)))
        run_without(format_string("the capture library in %s", libexec), strerror(errno), "reinstall Chunkwatch");
    begin_journal();
    site_exclusions_export(role == CONTINUATION);
    coverage_report_begin(&destination, run_id, role == CONTINUATION, role == AUTOMATIC);
    if (!has_several_hosts)
        coverage_report_allow_unread();

    struct shipping shipping = shipping_for(&destination, libexec, role == AUTOMATIC);
    struct alert_reporter reporter = {&options, &destination, libexec, job, run_id, .late = shipping.deferred};
    if (role == REQUESTED) {
        /* Only the embedded stack always gives a summary, which has the name. */
        if (is_name_generated && destination.kind != TO_EMBEDDED && scheduler_is_first_rank())
            print_message("this job is named %s; --job gives it another name", job);
        unwatched_note_remove(job);
        alert_reporter_begin(&reporter);
    }
    struct backstop backstop = backstop_start(coverage_report_log_path());
    struct child child = child_start(options.command, export_capture, libexec);
    do {
        shipping_poll(&shipping);
        coverage_report_poll();
    } while (!child_ends_within(&child, SECOND));
    backstop_finish(&backstop, child.pid, &child.usage);
    if (!sys_exists(journal_path()))
        replace_lost_journal();
    coverage_report_end();
    if (child.pid > 0)
        journal_child_ended(child.pid, child.wait_status);
    guarded_files_restore(child.wait_status != 0, role == AUTOMATIC);
    journal_run_ended(child.wait_status);

    bool shipped = child.could_start && shipping_await(&shipping, millis_to_wait(), options.gate);
    if (role != REQUESTED)
        exit_like_child(&child);
    bool count_ranks = coverage_report_print(job, shipped);
    if (options.gate && child.wait_status == 0) {
        int status = alert_reporter_gate(&reporter, shipped, count_ranks);
        exit_if_interrupted_after(&child);
        return status;
    }
    alert_reporter_finish(&reporter, shipped, count_ranks);
    exit_if_interrupted_after(&child);
    exit_like_child(&child);
}
