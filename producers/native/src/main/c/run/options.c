#include "options.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/journal.h"
#include "common/sys.h"
#include "durations.h"
#include "util.h"

enum { MAX_JOB_NAME_BYTES = 200, EMBEDDED_WAIT_MILLIS = 60000, CLUSTER_WAIT_MILLIS = 10000, GATE_MILLIS = 600000 };

#define DEFAULT_GUARD "30s"

static const char ALERT_KINDS[] =
    "any, agent-lost, capture-gap, close-hang, content-mismatch, deadline-near, decode-failed, duplicate-output, "
    "excluded, guard-skipped, incomplete-output, missing-close, open-storm, overwritten, space-low, unflushed-swmr, "
    "write-conflict, write-failed";

static const char HELP[] =
    "Usage: chunkwatch run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "Runs COMMAND and its children under capture, and ends as it did.\n"
    "\n"
    "  --job NAME           The job's name in alerts and for 'chunkwatch status'.\n"
    "                       Default: the scheduler's job id, or a new name.\n"
    "  --gate               If COMMAND succeeds, exit as 'chunkwatch status --wait' would\n"
    "                       for this run: 0 only if all was watched and is intact.\n"
    "  --allow-empty        Let the gate pass a run that left no target.\n"
    "  --allow-gaps         Let the gate pass arrays with parts that hold no data.\n"
    "  --timeout DURATION   How long the gate waits for verdicts. Default: 10m.\n"
    "  --deadline DURATION  How long the job may run, such as 90m or 1:30:00.\n"
    "                       Default: the scheduler's wall-time limit.\n"
    "  --expect 'GLOB=N'    The job is to leave N targets that match GLOB. Repeatable.\n"
    "  --shared DIR         Other hosts see the same files below DIR. Repeatable.\n"
    "                       Network file systems are recognised without it.\n"
    "  --guard[=DURATION]   Commit the job's HDF5 and NetCDF files at least this often, and\n"
    "                       restore them if it is killed. Default: off; alone, " DEFAULT_GUARD ".\n"
    "  --record DIR         Copy the events to this shared folder, for 'chunkwatch ingest'.\n"
    "                       It needs no Java and no Kafka on the nodes.\n"
    "  --alert-log FILE     Append the job's alerts as they fire, as JSON Lines.\n"
    "  --on-alert KIND=CMD  Run CMD in a shell when such an alert fires, with the alert as\n"
    "                       JSON on its standard input. Signals to $CHUNKWATCH_PID reach\n"
    "                       the job. The kind 'any' stands for all above info. Repeatable.\n"
    "  --wait DURATION      How long to wait afterwards for the events to be shipped.\n"
    "                       Default: 60s for the embedded broker, and otherwise 10s.\n"
    "  -h, --help           Show this help.\n"
    "\n"
    "Exit status: that of COMMAND, or death by the same signal; 127 if it was not\n"
    "found, 126 if it could not be started, and 2 for wrong usage. With --gate, after\n"
    "COMMAND has succeeded: that of 'chunkwatch status'.\n"
    "\n"
    "Example: chunkwatch run --job mc-17 --expect 'out/*.nc=1850' -- python split.py\n";

static int64_t duration(const char *flag, const char *text)
{
    int64_t millis = strcmp(text, "0") == 0 ? 0
                     : strchr(text, ':')    ? parse_clock_time(text)
                                            : parse_duration_with_units(text);
    if (millis < 0)
        usage_error("%s needs a duration such as 45s, 90m or 1:30:00, not '%s'", flag, text);
    return millis;
}

static const char *job_name(const char *source, const char *name)
{
    if (strlen(name) > MAX_JOB_NAME_BYTES || strchr(name, '\n'))
        usage_error("%s needs a name of one line and at most %d bytes", source, MAX_JOB_NAME_BYTES);
    return name;
}

static void set_job(struct options *options, const char *name)
{
    options->job = job_name("--job", name);
}

static void set_deadline(struct options *options, const char *text)
{
    options->deadline_millis = duration("--deadline", text);
    if (options->deadline_millis == 0)
        usage_error("--deadline must be more than zero");
}

static void set_guard(struct options *options, const char *text)
{
    options->guard_millis = duration("--guard", text);
    if (options->guard_millis == 0)
        usage_error("--guard must be at least 1ms; leave it out for no guard");
}

static void set_wait(struct options *options, const char *text)
{
    options->wait_millis = duration("--wait", text);
}

static void set_timeout(struct options *options, const char *text)
{
    options->timeout_millis = duration("--timeout", text);
    if (options->timeout_millis == 0)
        usage_error("--timeout must be more than zero");
}

static char *escape_for_glob(const char *literal)
{
    char *escaped = format_string("%s%s", literal, literal), *at = escaped;
    for (; *literal; *at++ = *literal++)
        if (strchr("*?[]{}\\", *literal))
            *at++ = '\\';
    *at = '\0';
    return escaped;
}

/* Resolves the folders before the first wildcard, because targets are known by their real paths. */
static void add_expect(struct options *options, const char *text)
{
    const char *equals = strrchr(text, '=');
    size_t digits = equals ? strspn(equals + 1, "0123456789") : 0;
    if (digits == 0 || digits > 9 || equals[1 + digits] || equals == text || strchr(text, '\n'))
        usage_error("--expect needs a pattern and a count, such as 'out/*.nc=1850', not '%s'", text);
    const char *pattern = text + strcspn(text, "*?[{\\");
    for (pattern = pattern < equals ? pattern : equals - 1; pattern > text && pattern[-1] != '/';)
        pattern--;
    const char *folder = resolve_path(pattern == text ? "." : format_string("%.*s", (int)(pattern - text), text));
    options->expect =
        format_string("%s%s/%s\n", options->expect, strcmp(folder, "/") == 0 ? "" : escape_for_glob(folder), pattern);
    if (strlen(options->expect) > ENTRY_TYPE_MAX_STRING_BYTES)
        usage_error("the --expect patterns are longer than %d bytes in all", ENTRY_TYPE_MAX_STRING_BYTES);
}

static void add_shared(struct options *options, const char *text)
{
    const char *folder = resolve_path(text);
    if (strchr(folder, ':'))
        usage_error("--shared cannot take a folder with a colon in its path; name one above '%s'", folder);
    options->shared = format_string("%s%s%s", options->shared, *options->shared ? ":" : "", folder);
}

static void set_recording(struct options *options, const char *folder)
{
    options->recording = absolute_path(folder);
}

static void add_alert_flag(struct options *options, const char *flag, const char *value)
{
    size_t count = 0;
    while (options->alert_flags[count])
        count++;
    if (count == MAX_ALERT_FLAGS)
        usage_error("%s can be given at most %d times", flag, MAX_ALERT_FLAGS);
    options->alert_flags[count] = format_string("%s=%s", flag, value);
}

static void set_alert_log(struct options *options, const char *file)
{
    if (options->alert_log)
        usage_error("--alert-log can be given only once");
    options->alert_log = file;
    add_alert_flag(options, "--alert-log", file);
}

static void add_on_alert(struct options *options, const char *text)
{
    int length = (int)strcspn(text, "=");
    if (!text[length] || !text[length + 1 + strspn(text + length + 1, " \t\n")])
        usage_error("--on-alert needs a kind and a command, such as 'close-hang=scancel 17', not '%s'", text);
    const char *kind = format_string("%.*s", length, text);
    if (strchr(kind, ',') || !strstr(format_string(" %s,", ALERT_KINDS), format_string(" %s,", kind)))
        usage_error("--on-alert knows no kind '%s'; give one of %s", kind, ALERT_KINDS);
    add_alert_flag(options, "--on-alert", text);
}

/* Refuses flags that cannot work. A user who relies on alerts must learn that at the start, and not after a hang. */
static void check_alert_flags(const struct options *options)
{
    if (options->recording)
        usage_error("with --record no alerts reach this node; give --alert-log and --on-alert to "
                    "'chunkwatch ingest --follow' instead");
    if (!options->alert_log)
        return;
    int log = open(options->alert_log, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);
    if (log < 0)
        usage_error("--alert-log cannot write %s: %s", options->alert_log, strerror(errno));
    close(log);
}

static void check_gate(const struct options *options)
{
    if (!options->gate && (options->allow_empty || options->allow_gaps || options->timeout_millis))
        usage_error("--allow-empty, --allow-gaps and --timeout are for --gate");
    if (options->gate && options->recording)
        usage_error("with --record no verdicts reach this node; in place of --gate, call 'chunkwatch status --wait' "
                    "after 'chunkwatch ingest'");
}

static const struct {
    const char *name;
    void (*apply)(struct options *, const char *);
} FLAGS[] = {
    {"--job", set_job},       {"--deadline", set_deadline}, {"--expect", add_expect},
    {"--shared", add_shared}, {"--wait", set_wait},         {"--guard", set_guard},
    {"--record", set_recording}, {"--on-alert", add_on_alert}, {"--alert-log", set_alert_log},
    {"--timeout", set_timeout},
};

/* Returns the arguments that follow the flag and its value. */
static char **parse_flag(struct options *options, char **arguments)
{
    const char *flag = *arguments++;
    bool *on = strcmp(flag, "--gate") == 0          ? &options->gate
               : strcmp(flag, "--allow-empty") == 0 ? &options->allow_empty
               : strcmp(flag, "--allow-gaps") == 0  ? &options->allow_gaps
                                                    : NULL;
    if (on) {
        *on = true;
        return arguments;
    }
    if (strcmp(flag, "--guard") == 0) {
        if (*arguments && isdigit((unsigned char)**arguments) && parse_duration_with_units(*arguments) >= 0)
            usage_error("--guard takes its duration after an equals sign, as in --guard=%s", *arguments);
        flag = "--guard=" DEFAULT_GUARD;
    }
    size_t length = strcspn(flag, "=");
    for (size_t i = 0; i < COUNT(FLAGS); i++) {
        if (strlen(FLAGS[i].name) != length || strncmp(FLAGS[i].name, flag, length) != 0)
            continue;
        const char *value = flag[length] ? flag + length + 1 : *arguments++;
        if (!value || !*value || (!flag[length] && strncmp(value, "--", 2) == 0))
            usage_error("%s needs a value", FLAGS[i].name);
        FLAGS[i].apply(options, value);
        return arguments;
    }
    usage_error("run has no option '%.*s'", (int)length, flag);
}

struct options options_parse(char **arguments)
{
    const char *shared = env_value("CHUNKWATCH_SHARED");
    struct options options = {
        .wait_millis = -1,
        .recording = env_value("CHUNKWATCH_RECORD") ? absolute_path(env_value("CHUNKWATCH_RECORD")) : NULL,
        .expect = "",
        .shared = shared ? shared : "",
    };
    while (*arguments && **arguments == '-') {
        if (strcmp(*arguments, "--") == 0) {
            arguments++;
            break;
        }
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0) {
            fputs(HELP, stdout);
            exit(EXIT_SUCCESS);
        }
        arguments = parse_flag(&options, arguments);
    }
    if (!*arguments)
        usage_error("run needs a command, as in 'chunkwatch run -- python job.py'");
    if (!options.job && env_value("CHUNKWATCH_JOB"))
        options.job = job_name("CHUNKWATCH_JOB", env_value("CHUNKWATCH_JOB"));
    bool embedded = !options.recording && !env_value("CHUNKWATCH_KAFKA_CONFIG") && !env_value("CHUNKWATCH_SITE");
    check_gate(&options);
    if (!options.timeout_millis)
        options.timeout_millis = GATE_MILLIS;
    if (options.wait_millis < 0 && options.gate)
        options.wait_millis = options.timeout_millis;
    if (options.wait_millis < 0)
        options.wait_millis = embedded ? EMBEDDED_WAIT_MILLIS : CLUSTER_WAIT_MILLIS;
    if (*options.alert_flags)
        check_alert_flags(&options);
    options.command = arguments;
    return options;
}
