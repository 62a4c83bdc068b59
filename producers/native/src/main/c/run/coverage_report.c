#include "coverage_report.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/journal.h"
#include "common/origin.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "coverage/exec_check.h"
#include "coverage/harmless_programs.h"
#include "guarded_files.h"
#include "scheduler.h"
#include "store_remains.h"
#include "util.h"

/* Further causes are not reported, and more launches are summed up in one line. */
enum { MAX_CAUSES = 16, MAX_LINES = 3 };

enum coverage { UNSEEN, WATCHED, UNWATCHED };

struct launch {
    struct launch *earlier;
    const char *name;
    int ranks;
    int count[UNWATCHED + 1];
    unsigned char coverage[];
};

static const struct destination *destination;
static bool is_continuation, is_quiet;
static const char *path;
static FILE *log_file;
static struct launch *latest;
/* This process's own rank, and whether it has claimed and reported that. */
static struct rank own;
static bool claimed;

static struct launch *launch_named(const char *name, int ranks)
{
    for (struct launch *launch = latest; launch; launch = launch->earlier)
        if (strcmp(launch->name, name) == 0)
            return launch;
    struct launch *launch = calloc(1, sizeof *launch + (size_t)ranks);
    if (!launch)
        return NULL;
    *launch = (struct launch){latest, format_string("%s", name), ranks, {[UNSEEN] = ranks}};
    /* Rank -1 says that the launch is part of this run, and so has ended when the run has. */
    journal_rank_seen(name, -1, ranks, false);
    return latest = launch;
}

static void handle_rank(const struct rank *rank, bool watched)
{
    if (!is_continuation && strcmp(rank->launch, own.launch) == 0) {
        if (claimed)
            journal_rank_seen(rank->launch, rank->number, rank->of, watched);
        claimed &= watched;
        return;
    }
    struct launch *launch = launch_named(rank->launch, rank->of);
    enum coverage now = watched ? WATCHED : UNWATCHED;
    if (!launch || rank->number < 0 || rank->number >= launch->ranks || launch->coverage[rank->number] >= now)
        return;
    /* If rank 0 is on another host, the `run` there prints this. */
    if (rank->number == 0 && launch->coverage[0] == UNSEEN && rank->spans_hosts && destination->kind == TO_EMBEDDED &&
        !is_quiet)
        print_message("the ranks on other hosts run unwatched, as the embedded broker serves one; " MANY_HOSTS_ADVICE);
    launch->count[launch->coverage[rank->number]]--;
    launch->count[launch->coverage[rank->number] = now]++;
    journal_rank_seen(rank->launch, rank->number, rank->of, watched);
}

/* Adds the cause to the set, unless it is there or the set is full. */
static bool add_cause(uint64_t causes[MAX_CAUSES], const char *cause)
{
    size_t i = 0;
    while (i < MAX_CAUSES && causes[i] && causes[i] != hash_string(cause))
        i++;
    if (i == MAX_CAUSES || causes[i])
        return false;
    causes[i] = hash_string(cause);
    return true;
}

static void handle_excluded(bool is_folder, const char *pattern)
{
    static uint64_t patterns[MAX_CAUSES];
    if (add_cause(patterns, pattern))
        journal_excluded(is_folder, pattern);
}

static void handle_unwatched(const char *cause, const char *advice)
{
    static uint64_t causes[MAX_CAUSES];
    if (!add_cause(causes, cause))
        return;
    journal_unwatched(cause, advice);
    /* Only the first rank prints, and not a thousand. The alert covers the others. */
    if (!is_quiet && scheduler_is_first_rank())
        print_message("part of the job is unwatched: %s. %s", cause, advice);
}

static void handle_line(const char *line)
{
    struct rank rank = {0};
    int watched, spans_hosts, shared, is_folder;
    char cause[512], advice[512], root[PATH_MAX];
    if (sscanf(line, COVERAGE_RANK_LINE "\t%95[^\t]\t%9d\t%9d\t%1d\t%1d", rank.launch, &rank.number, &rank.of, &watched,
               &spans_hosts) == 5 &&
        rank.of > 0 && rank.number < rank.of) {
        rank.spans_hosts = spans_hosts;
        handle_rank(&rank, watched);
    } else if (sscanf(line, COVERAGE_UNWATCHED_LINE "\t%511[^\t]\t%511[^\n]", cause, advice) == 2) {
        handle_unwatched(cause, advice);
    } else if (sscanf(line, COVERAGE_EXCLUDED_LINE "\t%1d\t%4095[^\n]", &is_folder, root) == 2) {
        handle_excluded(is_folder, root);
    } else if (sscanf(line, COVERAGE_STORE_LINE "\t%1d\t%4095[^\n]", &shared, root) == 2) {
        store_remains_watch(root, shared);
    }
}

/* A continuation reports its rank at once, since a failing launch may kill it before it reads the log. */
static void claim_own_rank(void)
{
    const char *launch = env_value(LAUNCH_VARIABLE) ? NULL : scheduler_hydra_launch();
    if (launch)
        setenv(LAUNCH_VARIABLE, launch, true);
    if (!env_value(CLAIM_VARIABLE))
        setenv(CLAIM_VARIABLE, NOTHING_CLAIMED, true);
    struct rank rank = rank_claim(environ);
    own = *rank.launch ? rank : rank_in(environ);
    claimed = *rank.launch && (is_continuation || !rank.by_slurm || scheduler_step_is_a_launch());
    if (claimed)
        handle_rank(&own, true);
}

void coverage_report_begin(const struct destination *to, const char *run, bool continuation, bool quiet)
{
    destination = to;
    is_continuation = continuation;
    is_quiet = quiet;
    path = format_string("%s/%s-%d" SPOOL_ROLL_SUFFIX, to->spool, run, getpid());
    /* The descriptor is moved above the standard streams, any of which may be closed. */
    int made = sys_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    log_file = made < 0 ? NULL : fdopen(fcntl(made, F_DUPFD_CLOEXEC, 3), "r");
    if (!log_file)
        handle_unwatched("the spool had no room to note what escapes capture", "Make room in the spool.");
    close(made);
    claim_own_rank();
}

void coverage_report_allow_unread(void)
{
    close(sys_open(AT_FDCWD, format_string("%s" UNREAD_SUFFIX, path), O_RDWR | O_CREAT | O_NOFOLLOW));
}

const char *coverage_report_log_path(void)
{
    return path;
}

void coverage_report_export(const char *program, char *const *arguments)
{
    setenv(COVERAGE_LOG_VARIABLE, path, true);
    coverage_log_configure(environ);
    harmless_programs_configure(environ);
    exec_check(program, true, arguments, environ);
}

void coverage_report_poll(void)
{
    static char *line;
    static size_t room;
    if (!log_file)
        return;
    off_t from = ftello(log_file);
    ssize_t length;
    while ((length = getline(&line, &room, log_file)) > 0 && line[length - 1] == '\n')
        if (!guarded_files_read(line, (size_t)length, is_quiet))
            handle_line(line);
    fseeko(log_file, length > 0 ? -length : 0, SEEK_CUR);
    /* Frees the lines that have been read, so that a loop around a static program cannot fill the spool. */
    if (ftello(log_file) > from)
        fallocate(fileno(log_file), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, ftello(log_file));
}

void coverage_report_end(void)
{
    unlink(path);
    coverage_report_poll();
    store_remains_report();
    const char *prefix = format_string("%s.", base_name(path));
    DIR *spool = opendir(destination->spool);
    for (struct dirent *entry; spool && (entry = readdir(spool));)
        if (starts_with(entry->d_name, prefix))
            unlinkat(dirfd(spool), entry->d_name, 0);
    if (spool)
        closedir(spool);
}

static bool is_worth_printing(const struct launch *launch)
{
    return launch->ranks > 1 || launch->count[WATCHED] == 0;
}

static void print_launches(const struct launch *launch, const char *where)
{
    while (launch && !is_worth_printing(launch))
        launch = launch->earlier;
    if (!launch)
        return;
    print_launches(launch->earlier, where);
    print_message("watched %d of %s%s", launch->count[WATCHED],
                  launch->ranks == 1 ? "1 rank" : format_string("%d ranks", launch->ranks),
                  launch->count[UNSEEN] ? where : "");
}

bool coverage_report_print(const char *job, bool shipped)
{
    long launches = 0, ranks = 0, watched = 0, unseen = 0;
    for (const struct launch *launch = latest; launch; launch = launch->earlier) {
        if (is_worth_printing(launch)) {
            launches++;
            ranks += launch->ranks;
            watched += launch->count[WATCHED];
            unseen += launch->count[UNSEEN];
        }
    }
    bool leads = *own.launch && claimed && own.number == 0 && own.of > 1;
    bool can_ask = shipped && (destination->kind == TO_EMBEDDED || destination->kind == TO_CLUSTER);
    if ((unseen || leads) && can_ask)
        return true;
    const char *total = format_string("%s'chunkwatch status --job %s' has the total",
                                      destination->kind == TO_RECORDING ? "after 'chunkwatch ingest', " : "", job);
    const char *where = format_string(", counting only %s; %s", origin_this_host(), total);
    if (launches > MAX_LINES)
        print_message("watched %ld of %ld ranks in %ld launches%s", watched, ranks, launches, unseen ? where : "");
    else
        print_launches(latest, where);
    if (leads)
        print_message("watched this rank, one of %d; %s", own.of, total);
    return false;
}
