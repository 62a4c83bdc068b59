/*
 * `chunkwatch-recorder DIR` replaces the agent under `run --record`: it copies the spool's journals to a recording
 * in DIR. Only this process accesses DIR, so a DIR that is full or hangs cannot stall a job.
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

#define HEARTBEAT_NANOS (RECORDING_BEAT_MILLIS * MILLISECOND)
#define POLL_NANOS (50 * MILLISECOND)
#define RETRY_NANOS SECOND
#define IDLE_NANOS (10 * SECOND)
/* How long an idle recorder keeps retrying frames or markers that it could not write. */
#define WRITE_ERROR_TIMEOUT_NANOS (600 * SECOND)
/* Used after a scheduler's SIGTERM, when the job's writers die and SIGKILL may follow at once. */
#define FAST_POLL_NANOS (2 * MILLISECOND)
#define DRAIN_NANOS (15 * SECOND)

static const char *folder, *spool;
static volatile sig_atomic_t terminated;
static int64_t horizon;
static int write_error;
static bool markers_missing;

static void on_terminate(int signal)
{
    (void)signal;
    terminated = true;
}

static void add_heartbeat(int writers)
{
    const struct identity *self = identity_read();
    frame_open();
    journal_recorder_beat(self->host, self->boot_id, spool, recording_wall_nanos(), horizon, writers);
    frame_close();
}

static void set_write_error(int error)
{
    FILE *note = error && error != write_error ? fopen(SPOOL_RECORDER_TROUBLE, "w") : NULL;
    if (note) {
        fprintf(note, "cannot record to %s (%s); the job's events are lost unless that ends before the job does\n",
                folder, strerror(error));
        fclose(note);
    } else if (!error && write_error) {
        unlink(SPOOL_RECORDER_TROUBLE);
        recording_remove_running_markers();
    }
    write_error = error;
}

/* Returns whether there is more to write at once. */
static bool write_recording(void)
{
    if (recording_ensure_open())
        journals_repeat_started();
    int64_t now = monotonic_nanos(), reached = journals_copy(now);
    horizon = reached > horizon ? reached : horizon;
    size_t without_heartbeat = frames_length();
    add_heartbeat(journals_open_count());
    set_write_error(recording_append(frames_bytes(), frames_length(), journals_open_count() > 0));
    frames_cut(write_error ? without_heartbeat : 0);
    if (write_error)
        journals_write_failed(write_error, now);
    else
        journals_free_copied();
    markers_missing = recording_retry_markers();
    return !write_error && reached < now;
}

/* If a new run has arrived meanwhile, rmdir fails, and that run starts another recorder. */
static void remove_spool(void)
{
    unlink(SPOOL_RECORDER_TROUBLE);
    unlink(SPOOL_NAME_HASHES);
    unlink(SPOOL_AGENT_LOG);
    unlink(SPOOL_AGENT_LOCK);
    rmdir(spool);
}

static void record_until_idle(void)
{
    int64_t written_at = 0, busy_at = monotonic_nanos(), leave_at = INT64_MAX;
    bool reported_idle = true, behind = false;
    for (int64_t now; (now = monotonic_nanos()) < leave_at && sys_exists(SPOOL_AGENT_LOCK);) {
        bool urgent = journals_poll(now) && terminated;
        if (terminated && leave_at == INT64_MAX) {
            leave_at = now + DRAIN_NANOS;
            urgent = true;
        }
        bool busy = journals_open_count() > 0;
        urgent |= behind || reported_idle || journals_have_finished_run(now);
        bool retrying = write_error || (markers_missing && !busy);
        if (retrying ? now - written_at >= RETRY_NANOS : busy && (urgent || now - written_at >= HEARTBEAT_NANOS)) {
            behind = write_recording();
            reported_idle = journals_open_count() == 0;
            written_at = now;
        }
        busy_at = busy ? now : busy_at;
        int64_t timeout = terminated ? 0 : write_error || markers_missing ? WRITE_ERROR_TIMEOUT_NANOS : IDLE_NANOS;
        if (now - busy_at > timeout) {
            remove_spool();
            return;
        }
        if (!behind)
            nanosleep(&(struct timespec){0, terminated ? FAST_POLL_NANOS : POLL_NANOS}, NULL);
    }
}

int main(int count, char **arguments)
{
    /* Ignored, because a scheduler sends a job's warning signals to all its processes. */
    static const int ignored[] = {SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGXFSZ, SIGPIPE};
    for (size_t i = 0; i < COUNT(ignored); i++)
        signal(ignored[i], SIG_IGN);
    signal(SIGTERM, on_terminate);
    if (count != 2 || !(spool = getenv("CHUNKWATCH_SPOOL")))
        errx(EXIT_FAILURE, "this is for 'chunkwatch run --record' to start");
    if (chdir(spool) != 0)
        err(EXIT_FAILURE, "cannot enter %s", spool);
    unlink(SPOOL_RECORDER_TROUBLE);
    recording_configure(folder = arguments[1], spool);
    record_until_idle();
    return EXIT_SUCCESS;
}
