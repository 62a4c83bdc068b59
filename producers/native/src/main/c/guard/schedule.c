#include "schedule.h"

#include <stdlib.h>

#include "common/sys.h"

#define MAX_MILLIS (INT64_MAX / MILLISECOND / 4)
#define MIN_INTERVAL_NANOS (100 * MILLISECOND)
#define PAUSE_NANOS (500 * MILLISECOND)
/* How long a commit that is due waits for a step that has overrun, and for one that is only slow. */
#define OVERRUN_WAIT_NANOS SECOND
#define SLOW_STEP_WAIT_NANOS (10 * SECOND)

/* Early commits may take one part in this many of the job's time, and guesses at a burst's end of its last pause. */
enum { EARLY_SHARE = 50, GUESS_SHARE = 100 };

/* In nanoseconds, or 0 for none. The deadline is a wall-clock time. */
static int64_t interval, deadline;
/* The last change to any file. A new file's first burst follows the pause since then. */
static int64_t last_change;

static int64_t nanos_in(const char *variable)
{
    const char *text = secure_getenv(variable);
    char *end;
    long long millis = text ? strtoll(text, &end, 10) : 0;
    return millis > 0 && millis < MAX_MILLIS && !*end ? millis * MILLISECOND : 0;
}

bool schedule_configure(void)
{
    interval = nanos_in("CHUNKWATCH_GUARD_MILLIS");
    deadline = nanos_in("CHUNKWATCH_DEADLINE_MILLIS");
    last_change = monotonic_nanos() - SECOND;
    return interval != 0;
}

int64_t schedule_pause_nanos(void)
{
    return interval < PAUSE_NANOS ? interval : PAUSE_NANOS;
}

/* Near the deadline, the interval shrinks to a quarter of the time left. After the deadline it grows again. */
static int64_t present_interval(void)
{
    int64_t wait = deadline ? llabs(deadline - clock_nanos(CLOCK_REALTIME)) / 4 : interval;
    wait = wait < MIN_INTERVAL_NANOS ? MIN_INTERVAL_NANOS : wait;
    return wait < interval ? wait : interval;
}

void schedule_begin(struct schedule *schedule, bool created, int64_t now)
{
    *schedule = (struct schedule){
        .changed_at = last_change, .committed_at = now, .appends = created, .awaits_first_commit = created};
    steps_begin(&schedule->steps);
}

void schedule_call_began(struct schedule *schedule, int64_t now)
{
    int64_t pause = now - schedule->changed_at;
    schedule->changed_at = last_change = now;
    if (pause < schedule_pause_nanos())
        return;
    steps_begin_burst(&schedule->steps);
    schedule->pause_nanos = pause;
    schedule->credit_nanos = pause / GUESS_SHARE;
    schedule->job_ends_bursts = schedule->job_committed && !schedule->dirty_since;
    schedule->step_ended_at = 0;
}

void schedule_changed(struct schedule *schedule, int64_t now)
{
    schedule->changed_at = last_change = now;
    schedule->dirty_since = schedule->dirty_since ? schedule->dirty_since : now;
}

void schedule_wrote(struct schedule *schedule, uint64_t dataset, int64_t now)
{
    schedule_changed(schedule, now);
    steps_wrote(&schedule->steps, dataset);
    schedule->awaits_first_write = false;
    enum step_state state = steps_state(&schedule->steps);
    schedule->holds_step |= state == STEP_WHOLE;
    if (state >= STEP_UNSURE) {
        schedule->step_nanos = schedule->step_ended_at ? now - schedule->step_ended_at : 0;
        schedule->step_ended_at = now;
    }
}

void schedule_committed(struct schedule *schedule, bool by_job, int64_t began, int64_t now)
{
    if (by_job)
        steps_job_flushed(&schedule->steps);
    else
        schedule->credit_nanos -= schedule->flush_nanos = now - began;
    /* The time of a flush is no pause of the job's. */
    if (began - schedule->changed_at < schedule_pause_nanos())
        schedule->changed_at = now;
    bool has_data = schedule->steps.place.writes > 0;
    schedule->job_committed = by_job && has_data;
    schedule->awaits_first_commit &= !has_data;
    schedule->committed_at = now;
    schedule->dirty_since = 0;
    schedule->holds_step = false;
}

static enum need need_at(enum step_state state)
{
    return state == STEP_WHOLE ? COMMIT : state == STEP_UNSURE ? COMMIT_IF_EVEN : NO_COMMIT;
}

/* A file that is only overwritten may hold a checkpoint, half of which is worse than the whole of the last one. */
static enum need need_to_terminate(const struct schedule *schedule, enum step_state state, enum urgency urgency)
{
    if (urgency == LAST_CHANCE)
        return schedule->holds_step || state >= STEP_UNSURE ? COMMIT : NO_COMMIT;
    return state == STEP_UNSURE && (!schedule->appends || schedule->awaits_first_write) ? NO_COMMIT : need_at(state);
}

/* Whether a commit before the interval has passed is cheap enough, and does not pre-empt the job's own. */
static bool may_commit_early(const struct schedule *schedule, int64_t pause_end)
{
    return !schedule->job_ends_bursts && !schedule->leaves_dead_copies &&
           schedule->flush_nanos <= (pause_end - schedule->committed_at) / EARLY_SHARE;
}

/* `late` is how long ago the oldest uncommitted change became one interval old. */
static enum need need_elsewhere(const struct schedule *schedule, enum step_state state, int64_t late, int64_t now)
{
    int64_t quiet = now - schedule->changed_at;
    if (quiet < PAUSE_NANOS)
        return late >= 0 && !schedule->awaits_first_write ? need_at(state) : NO_COMMIT;
    if (late >= 0 && (schedule->holds_step || state >= STEP_UNSURE))
        return COMMIT;
    if (late >= 0)
        return state == STEP_PARTIAL ? COMMIT_IF_EVEN : NO_COMMIT;
    bool has_ended = schedule->appends || state == STEP_WHOLE || steps_at_expected_burst_end(&schedule->steps);
    return has_ended && may_commit_early(schedule, now) ? need_at(state) : NO_COMMIT;
}

static bool should_commit_for_burst(const struct schedule *schedule, int64_t late, int64_t now)
{
    if (schedule->job_ends_bursts)
        return false;
    if (steps_at_expected_burst_end(&schedule->steps))
        return late + schedule->pause_nanos >= 0 || may_commit_early(schedule, now + schedule->pause_nanos);
    return !schedule->has_pause_watcher && schedule->appends && schedule->credit_nanos > schedule->flush_nanos &&
           (!schedule->leaves_dead_copies || late + schedule->pause_nanos >= 0);
}

enum need schedule_need(const struct schedule *schedule, enum moment moment, enum urgency urgency, int64_t now)
{
    if (!schedule->dirty_since)
        return NO_COMMIT;
    enum step_state state = moment == BETWEEN_STEPS ? STEP_WHOLE : steps_state(&schedule->steps);
    if (urgency != ROUTINE)
        return need_to_terminate(schedule, state, urgency);
    int64_t late = now - schedule->dirty_since - present_interval();
    if (moment == ELSEWHERE)
        return need_elsewhere(schedule, state, late, now);
    /* The next chance is one step away, which must not be too late. */
    if (late + schedule->step_nanos < 0 && !schedule->awaits_first_commit)
        return moment == AFTER_WRITE && should_commit_for_burst(schedule, late, now) ? need_at(state) : NO_COMMIT;
    if (late >= OVERRUN_WAIT_NANOS && steps_have_overrun(&schedule->steps))
        return COMMIT;
    return state == STEP_PARTIAL && late >= SLOW_STEP_WAIT_NANOS ? COMMIT_IF_EVEN : need_at(state);
}

bool schedule_awaits_time(const struct schedule *schedule, int64_t now)
{
    return schedule->dirty_since && now - schedule->changed_at < interval + 2 * PAUSE_NANOS;
}
