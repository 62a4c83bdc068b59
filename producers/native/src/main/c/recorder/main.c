/*
 * `chunkwatch-recorder DIR` stands in for the agent under `run --record`: it copies the spool's
 * journals to a record in DIR. As only this process touches DIR, no state of that can stall a job.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/identity.h"
#include "common/sys.h"
#include "frames.h"
#include "recording_folder.h"
#include "spool_journals.h"

#define BEAT_NANOS (RECORDING_BEAT_MILLIS * MILLISECOND)
#define LOOK_NANOS (50 * MILLISECOND)
#define RETRY_NANOS SECOND
#define IDLE_NANOS (10 * SECOND)
/* With frames or marks in hand that the folder has not taken. */
#define LONGEST_TROUBLE_NANOS (600 * SECOND)
/* After a scheduler's SIGTERM the job's writers die, and SIGKILL may follow at once. */
#define HURRIED_LOOK_NANOS (2 * MILLISECOND)
#define DRAIN_NANOS (15 * SECOND)

static const char *folder, *spool;
static volatile sig_atomic_t terminated;
static int64_t horizon;
static int trouble;
static bool owes_marks;

static void on_terminate(int signal)
{
    (void)signal;
    terminated = true;
}

static void beat(int writers)
{
    const struct identity *self = identity_read();
    frame_open();
    journal_recorder_beat(self->host, self->boot_id, spool, folder_wall_nanos(), horizon, writers);
    frame_close();
}

static void note_trouble(int error)
{
    FILE *note = error && error != trouble ? fopen(SPOOL_RECORDER_TROUBLE, "w") : NULL;
    if (note) {
        fprintf(note, "cannot record to %s (%s); the job's events are lost unless that ends before the job does\n",
                folder, strerror(error));
        fclose(note);
    } else if (!error && trouble) {
        unlink(SPOOL_RECORDER_TROUBLE);
        folder_unmark();
    }
    trouble = error;
}

/* Returns whether there is more to write at once. */
static bool write_record(void)
{
    if (folder_renew())
        writers_reintroduce();
    int64_t now = monotonic_nanos(), reached = writers_copy(now);
    horizon = reached > horizon ? reached : horizon;
    size_t without_beat = frames_length();
    beat(writers_count());
    note_trouble(folder_append(frames_bytes(), frames_length(), writers_count() > 0));
    frames_cut(trouble ? without_beat : 0);
    if (trouble)
        writers_hold_up(trouble, now);
    else
        writers_free();
    owes_marks = folder_retry_marks();
    return !trouble && reached < now;
}

/* A run that comes meanwhile keeps the folder from going, and starts another recorder. */
static void leave_spool(void)
{
    unlink(SPOOL_RECORDER_TROUBLE);
    unlink(SPOOL_AGENT_LOG);
    unlink(SPOOL_AGENT_LOCK);
    rmdir(spool);
}

static void record(void)
{
    int64_t written_at = 0, busy_at = monotonic_nanos(), leave_at = INT64_MAX;
    bool told_idle = true, behind = false;
    for (int64_t now; (now = monotonic_nanos()) < leave_at && sys_exists(SPOOL_AGENT_LOCK);) {
        bool urgent = writers_watch(now) && terminated;
        if (terminated && leave_at == INT64_MAX) {
            leave_at = now + DRAIN_NANOS;
            urgent = true;
        }
        bool busy = writers_count() > 0;
        urgent |= behind || told_idle || writers_have_run_over(now);
        if (trouble || (owes_marks && !busy) ? now - written_at >= RETRY_NANOS : busy && (urgent || now - written_at >= BEAT_NANOS)) {
            behind = write_record();
            told_idle = writers_count() == 0;
            written_at = now;
        }
        busy_at = busy ? now : busy_at;
        int64_t timeout = terminated ? 0 : trouble || owes_marks ? LONGEST_TROUBLE_NANOS : IDLE_NANOS;
        if (now - busy_at > timeout) {
            leave_spool();
            return;
        }
        if (!behind)
            nanosleep(&(struct timespec){0, terminated ? HURRIED_LOOK_NANOS : LOOK_NANOS}, NULL);
    }
}

int main(int count, char **arguments)
{
    /* A scheduler sends a job's warnings to all its processes. */
    static const int ignored[] = {SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ, SIGPIPE};
    for (size_t i = 0; i < COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGTERM, on_terminate);
    if (count != 2 || !(spool = getenv("CHUNKWATCH_SPOOL")))
        errx(EXIT_FAILURE, "this is for 'chunkwatch run --record' to start");
    if (chdir(spool) != 0)
        err(EXIT_FAILURE, "cannot enter %s", spool);
    unlink(SPOOL_RECORDER_TROUBLE);
    folder_choose(folder = arguments[1], spool);
    record();
    return EXIT_SUCCESS;
}
