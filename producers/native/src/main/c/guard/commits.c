#include "commits.h"

#include "common/lock.h"

#define EACH_GUARDED(file) for (struct guarded *file = first; file; file = file->next)

/* Every slot that was ever used. */
static _Atomic(struct guarded *) first;
/* Protects the schedules. It is never held during a call of a library. */
static struct lock schedules;
static atomic_bool under_way;
static _Atomic enum urgency urgency;
static atomic_int calls_in_progress;
static _Atomic int64_t last_call_at, others_checked_at;

/* A child has its parent's caches, and must not flush them. */
void commits_forked(void)
{
    lock_release(&schedules);
    under_way = false;
    urgency = ROUTINE;
    calls_in_progress = 0;
    EACH_GUARDED(file) {
        guarded_close(file);
    }
}

void guarded_open(struct guarded *file, const struct driver *driver, const void *library, bool is_thread_safe,
                  bool created)
{
    int64_t now = monotonic_nanos();
    if (!lock_take(&schedules))
        return;
    schedule_begin(&file->schedule, created, now);
    file->driver = driver;
    file->library = library;
    file->is_thread_safe = is_thread_safe;
    file->is_unfinished = file->is_finished = false;
    file->is_open = true;
    if (!file->is_listed) {
        file->is_listed = true;
        file->next = first;
        first = file;
    }
    lock_release(&schedules);
}

void guarded_close(struct guarded *file)
{
    file->is_open = false;
}

/* Returns NULL, without the lock, if the file is closed. */
static struct schedule *lock_schedule(struct guarded *file)
{
    return file->is_open && lock_take(&schedules) ? &file->schedule : NULL;
}

static void unlock_schedule(struct guarded *file)
{
    file->is_unfinished = file->schedule.dirty_since && !file->is_finished;
    lock_release(&schedules);
}

void guarded_set_leaves_dead_copies(struct guarded *file)
{
    if (lock_schedule(file)) {
        file->schedule.leaves_dead_copies = true;
        unlock_schedule(file);
    }
}

uint64_t guarded_rows(struct guarded *file, uint64_t dataset)
{
    if (!lock_schedule(file))
        return 0;
    uint64_t rows = steps_rows(&file->schedule.steps, dataset);
    unlock_schedule(file);
    return rows;
}

static struct attempt plan(struct guarded *file, enum moment moment, bool is_in_job_call)
{
    int64_t now = monotonic_nanos();
    if (!file->is_unfinished || !lock_schedule(file))
        return (struct attempt){NO_COMMIT, false, 0};
    struct attempt attempt = {schedule_need(&file->schedule, moment, urgency, now), is_in_job_call, file->changes};
    unlock_schedule(file);
    return attempt;
}

bool attempt_is_current(const struct guarded *file, const struct attempt *attempt)
{
    return attempt->is_in_job_call || file->changes == attempt->changes;
}

static void commit_if_needed(struct guarded *file, enum moment moment, bool is_in_job_call)
{
    struct attempt attempt = plan(file, moment, is_in_job_call);
    if (attempt.need == NO_COMMIT || atomic_exchange(&under_way, true))
        return;
    int64_t began = monotonic_nanos();
    bool committed = file->driver->commit(file, &attempt);
    int64_t now = monotonic_nanos();
    if (committed && lock_schedule(file)) {
        schedule_committed(&file->schedule, false, began, now);
        if (file->changes != attempt.changes)
            schedule_changed(&file->schedule, now);
        file->is_finished = urgency != ROUTINE;
        unlock_schedule(file);
    }
    under_way = false;
}

/* Commits the file, and now and then the library's other files, which the job may have left alone for long. */
static void commit_in_job_call(struct guarded *file, enum moment moment, int64_t now)
{
    commit_if_needed(file, moment, true);
    if (urgency == ROUTINE && now - others_checked_at < schedule_pause_nanos())
        return;
    others_checked_at = now;
    EACH_GUARDED(other) {
        if (other != file && other->library == file->library)
            commit_if_needed(other, ELSEWHERE, true);
    }
}

void guarded_call_began(struct guarded *file, uint64_t dataset, bool resizes)
{
    int64_t now = monotonic_nanos();
    calls_in_progress++;
    file->changes++;
    if (!lock_schedule(file))
        return;
    schedule_call_began(&file->schedule, now);
    bool ends_step = steps_will_change(&file->schedule.steps, dataset, resizes);
    file->schedule.holds_step |= ends_step && file->schedule.dirty_since;
    unlock_schedule(file);
    if (ends_step)
        commit_in_job_call(file, BETWEEN_STEPS, now);
}

void guarded_call_ended(void)
{
    last_call_at = monotonic_nanos();
    calls_in_progress--;
}

void guarded_wrote(struct guarded *file, uint64_t dataset, bool has_pause_watcher)
{
    int64_t now = monotonic_nanos();
    file->changes++;
    if (!lock_schedule(file))
        return;
    file->schedule.has_pause_watcher = has_pause_watcher;
    schedule_wrote(&file->schedule, dataset, now);
    unlock_schedule(file);
    commit_in_job_call(file, AFTER_WRITE, now);
}

void guarded_resized(struct guarded *file, uint64_t dataset, uint64_t rows)
{
    int64_t now = monotonic_nanos();
    if (!lock_schedule(file))
        return;
    schedule_changed(&file->schedule, now);
    steps_resized(&file->schedule.steps, dataset, rows);
    file->schedule.appends = true;
    unlock_schedule(file);
}

void guarded_changed(struct guarded *file, bool made_dataset)
{
    int64_t now = last_call_at = monotonic_nanos();
    file->changes++;
    if (!lock_schedule(file))
        return;
    schedule_call_began(&file->schedule, now);
    schedule_changed(&file->schedule, now);
    file->schedule.appends |= made_dataset;
    file->schedule.awaits_first_write |= made_dataset;
    unlock_schedule(file);
}

void guarded_commit_if_due(struct guarded *file)
{
    if (urgency == ROUTINE)
        commit_if_needed(file, ELSEWHERE, true);
}

void guarded_job_committed(struct guarded *file)
{
    int64_t now = monotonic_nanos();
    if (!lock_schedule(file))
        return;
    schedule_committed(&file->schedule, true, file->schedule.changed_at, now);
    unlock_schedule(file);
}

void commits_set_urgency(enum urgency new_urgency)
{
    urgency = new_urgency;
}

bool commits_are_unfinished(void)
{
    EACH_GUARDED(file) {
        if (file->is_open && file->is_unfinished)
            return true;
    }
    return false;
}

bool commit_is_under_way(void)
{
    return under_way;
}

bool commits_are_needed(bool thread_safe_only)
{
    EACH_GUARDED(file) {
        if ((file->is_thread_safe || !thread_safe_only) && plan(file, ELSEWHERE, false).need != NO_COMMIT)
            return true;
    }
    return false;
}

void commit_those_needed(bool thread_safe_only)
{
    EACH_GUARDED(file) {
        if (file->is_thread_safe || !thread_safe_only)
            commit_if_needed(file, ELSEWHERE, false);
    }
}

bool commits_job_has_paused(void)
{
    return calls_in_progress <= 0 && monotonic_nanos() - last_call_at >= schedule_pause_nanos();
}

bool commits_await_time(void)
{
    bool awaits = false;
    int64_t now = monotonic_nanos();
    EACH_GUARDED(file) {
        if (!awaits && file->is_thread_safe && lock_schedule(file)) {
            awaits = schedule_awaits_time(&file->schedule, now);
            unlock_schedule(file);
        }
    }
    return awaits;
}
