#include "coverage_report.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/journal.h"
#include "common/origin.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage/coverage_log.h"
#include "coverage/exec_check.h"
#include "scheduler.h"
#include "util.h"

/* Beyond so many, causes are not named and launches are summed up. */
enum { MAX_CAUSES = 16, MAX_LINES = 3 };

enum presence { UNSEEN, WATCHED, ESCAPED };

struct launch {
    struct launch *earlier;
    const char *name;
    int ranks;
    int count[ESCAPED + 1];
    unsigned char presence[];
};

static const struct destination *destination;
static bool is_branch, is_quiet;
static const char *path;
static FILE *roll;
static struct launch *latest;
/* The rank that this process is in, and whether it has answered for it. */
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
    *launch = (struct launch){latest, formatted("%s", name), ranks, {[UNSEEN] = ranks}};
    /* This says that the launch lies within the run, and so is over when that is. */
    journal_rank_seen(name, -1, ranks, false);
    return latest = launch;
}

static void take_rank(const struct rank *rank, bool watched)
{
    if (!is_branch && strcmp(rank->launch, own.launch) == 0) {
        if (claimed)
            journal_rank_seen(rank->launch, rank->number, rank->of, watched);
        claimed &= watched;
        return;
    }
    struct launch *launch = launch_named(rank->launch, rank->of);
    enum presence now = watched ? WATCHED : ESCAPED;
    if (!launch || rank->number < 0 || rank->number >= launch->ranks || launch->presence[rank->number] >= now)
        return;
    /* Wherever else rank 0 is, its own `run` says this. */
    if (rank->number == 0 && launch->presence[0] == UNSEEN && rank->spans_hosts && destination->kind == TO_EMBEDDED &&
        !is_quiet)
        say("the ranks on other hosts run unwatched, as the embedded broker serves one; " FOR_MANY_HOSTS);
    launch->count[launch->presence[rank->number]]--;
    launch->count[launch->presence[rank->number] = now]++;
    journal_rank_seen(rank->launch, rank->number, rank->of, watched);
}

static void take_escape(const char *cause, const char *advice)
{
    static uint64_t causes[MAX_CAUSES];
    size_t i = 0;
    while (i < COUNT(causes) && causes[i] && causes[i] != hash_string(cause))
        i++;
    if (i == COUNT(causes) || causes[i])
        return;
    causes[i] = hash_string(cause);
    journal_unwatched(cause, advice);
    /* A thousand ranks must not all say so; the alert speaks for them. */
    if (!is_quiet && scheduler_is_first_rank())
        say("part of the job is unwatched: %s. %s", cause, advice);
}

static void take_line(const char *line)
{
    struct rank rank = {0};
    int watched, spans_hosts;
    char cause[512], advice[512];
    if (sscanf(line, ROLL_RANK "\t%95[^\t]\t%9d\t%9d\t%1d\t%1d", rank.launch, &rank.number, &rank.of, &watched,
               &spans_hosts) == 5 &&
        rank.of > 0 && rank.number < rank.of) {
        rank.spans_hosts = spans_hosts;
        take_rank(&rank, watched);
    } else if (sscanf(line, ROLL_ESCAPE "\t%511[^\t]\t%511[^\n]", cause, advice) == 2) {
        take_escape(cause, advice);
    }
}

/* A branch answers at once, since a launch that fails may kill it before it has read the roll. */
static void claim_own_rank(void)
{
    const char *launch = variable(LAUNCH_VARIABLE) ? NULL : scheduler_hydra_launch();
    if (launch)
        setenv(LAUNCH_VARIABLE, launch, true);
    if (!variable(CLAIM_VARIABLE))
        setenv(CLAIM_VARIABLE, NOTHING_CLAIMED, true);
    struct rank rank = rank_claim(environ);
    own = *rank.launch ? rank : rank_in(environ);
    claimed = *rank.launch && (is_branch || !rank.by_slurm || scheduler_step_is_a_launch());
    if (claimed)
        take_rank(&own, true);
}

void attendance_begin(const struct destination *to, const char *run, bool branch, bool quiet)
{
    destination = to;
    is_branch = branch;
    is_quiet = quiet;
    path = formatted("%s/%s-%d" SPOOL_ROLL_SUFFIX, to->spool, run, getpid());
    /* Above the standard three, which may be closed. */
    int made = sys_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW);
    roll = made < 0 ? NULL : fdopen(fcntl(made, F_DUPFD_CLOEXEC, 3), "r");
    if (!roll)
        take_escape("the spool had no room to note what escapes capture", "Make room in the spool.");
    close(made);
    claim_own_rank();
}

const char *attendance_roll(void)
{
    return path;
}

void attendance_export(const char *program, char *const *arguments)
{
    setenv(ROLL_VARIABLE, path, true);
    roll_configure(environ);
    escape_configure(environ);
    escape_check(program, true, arguments, environ);
}

void attendance_take(void)
{
    static char *line;
    static size_t room;
    if (!roll)
        return;
    off_t from = ftello(roll);
    ssize_t length;
    while ((length = getline(&line, &room, roll)) > 0 && line[length - 1] == '\n')
        take_line(line);
    fseeko(roll, length > 0 ? -length : 0, SEEK_CUR);
    /* A loop around a static program must not fill the spool. */
    if (ftello(roll) > from)
        fallocate(fileno(roll), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, ftello(roll));
}

void attendance_end(void)
{
    unlink(path);
    attendance_take();
    const char *prefix = formatted("%s.", base_name(path));
    DIR *spool = opendir(destination->spool);
    for (struct dirent *entry; spool && (entry = readdir(spool));)
        if (starts_with(entry->d_name, prefix))
            unlinkat(dirfd(spool), entry->d_name, 0);
    if (spool)
        closedir(spool);
}

static bool is_worth_telling(const struct launch *launch)
{
    return launch->ranks > 1 || launch->count[WATCHED] == 0;
}

static void tell_each(const struct launch *launch, const char *where)
{
    while (launch && !is_worth_telling(launch))
        launch = launch->earlier;
    if (!launch)
        return;
    tell_each(launch->earlier, where);
    say("watched %d of %s%s", launch->count[WATCHED], launch->ranks == 1 ? "1 rank" : formatted("%d ranks", launch->ranks),
        launch->count[UNSEEN] ? where : "");
}

bool attendance_tell(const char *job, bool shipped)
{
    long launches = 0, ranks = 0, watched = 0, unseen = 0;
    for (const struct launch *launch = latest; launch; launch = launch->earlier) {
        if (is_worth_telling(launch)) {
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
    const char *total = formatted("%s'chunkwatch status --job %s' has the total",
                                  destination->kind == TO_RECORD ? "after 'chunkwatch ingest', " : "", job);
    const char *where = formatted(", counting only %s; %s", origin_this_host(), total);
    if (launches > MAX_LINES)
        say("watched %ld of %ld ranks in %ld launches%s", watched, ranks, launches, unseen ? where : "");
    else
        tell_each(latest, where);
    if (leads)
        say("watched this rank, one of %d; %s", own.of, total);
    return false;
}
