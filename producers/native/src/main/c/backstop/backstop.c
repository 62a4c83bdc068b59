#include "backstop.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/sys.h"
#include "common/text.h"
#include "coverage/backstop_notes.h"
#include "coverage/coverage_log.h"
#include "coverage/harmless_programs.h"
#include "excluded_processes.h"
#include "open_file_scan.h"
#include "suspect_files.h"
#include "unhooked_programs.h"
#include "watched_targets.h"

/* The pause after a round is this many times the processor time that the round took, within these bounds. */
enum { PAUSE_FACTOR = 200, MIN_PAUSE_MILLIS = 100, MAX_PAUSE_MILLIS = 10000, FINISH_TIMEOUT_MILLIS = 30000 };

static void handle_note(const struct note *note, const char *payload, size_t bytes)
{
    const char *second = payload + strlen(payload) + 1;
    switch (note->kind) {
    case NOTE_TARGET: watched_target_add(note, payload); break;
    case NOTE_RENAMED: watched_target_renamed(note, payload, second); break;
    case NOTE_FILLED: suspect_file_add(second, payload, 0, 0); break;
    case NOTE_EXCLUDED: excluded_process_add(note->pid); break;
    case NOTE_STATIC:
    case NOTE_UNHOOKED: unhooked_program_add(note, payload, bytes); break;
    case NOTE_KILLED:
        if (!is_watched_writer(note) && !is_excluded_process(note->pid))
            unhooked_program_add(note, payload, bytes);
        break;
    case NOTE_REAPED:
        watched_writer_ended(note);
        unhooked_program_reaped(note);
        break;
    }
}

/* Handles the complete notes, and frees their space in the file. Returns false if a partial note is left. */
static bool read_notes(FILE *notes)
{
    static char payload[MAX_NOTE_BYTES + 2];
    off_t from = ftello(notes), taken = from;
    struct note note;
    while (fread(&note, sizeof note, 1, notes) == 1) {
        size_t bytes = note.bytes - sizeof note;
        if (bytes > MAX_NOTE_BYTES || fread(payload, 1, bytes, notes) != bytes)
            break;
        payload[bytes] = payload[bytes + 1] = '\0';
        handle_note(&note, payload, bytes);
        taken += note.bytes;
    }
    bool whole = ftello(notes) == taken;
    fseeko(notes, taken, SEEK_SET);
    if (taken > from)
        fallocate(fileno(notes), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, taken);
    return whole;
}

static int pause_after(int64_t processor_nanos)
{
    int64_t millis = processor_nanos * PAUSE_FACTOR / MILLISECOND;
    return millis < MIN_PAUSE_MILLIS ? MIN_PAUSE_MILLIS : millis > MAX_PAUSE_MILLIS ? MAX_PAUSE_MILLIS : (int)millis;
}

/* Works in rounds until `run` shuts the socket. Returns false if it could not read all notes. */
static bool watch(FILE *notes, int socket)
{
    for (int pause = MIN_PAUSE_MILLIS; poll(&(struct pollfd){socket, POLLIN, 0}, 1, pause) <= 0;) {
        int64_t began = clock_nanos(CLOCK_PROCESS_CPUTIME_ID);
        read_notes(notes);
        open_file_scan();
        read_notes(notes);
        unhooked_programs_check(false);
        suspect_files_check(false);
        pause = pause_after(clock_nanos(CLOCK_PROCESS_CPUTIME_ID) - began);
    }
    bool whole = read_notes(notes);
    unhooked_programs_check(true);
    suspect_files_check(true);
    return whole;
}

static void use_coverage_log(const char *coverage_log)
{
    setenv(COVERAGE_LOG_VARIABLE, coverage_log, true);
    coverage_log_configure(environ);
}

/* The backstop's main function. Closes the job's streams, and inherits the blocked signals of `run`. */
static _Noreturn void serve(const char *coverage_log, int notes, int socket, int64_t began)
{
    prctl(PR_SET_NAME, "write-backstop");
    socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
    FILE *stream = fdopen(fcntl(notes, F_DUPFD, STDERR_FILENO + 1), "r");
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    use_coverage_log(coverage_log);
    harmless_programs_configure(environ);
    open_file_scan_begin(base_name(coverage_log), began);
    _exit(stream && socket >= 0 && watch(stream, socket) && write(socket, "", 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

struct backstop backstop_start(const char *coverage_log)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" NOTES_SUFFIX, coverage_log);
    int64_t began = clock_nanos(CLOCK_REALTIME);
    int notes = sys_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW), ends[2] = {-1, -1};
    pid_t pid = notes >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (pid == 0) {
        close(ends[0]);
        serve(coverage_log, notes, ends[1], began);
    }
    /* The socket is moved above the standard streams, any of which may be closed. */
    struct backstop backstop = {pid, fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1), coverage_log};
    close(notes);
    close(ends[0]);
    close(ends[1]);
    return backstop;
}

void backstop_finish(const struct backstop *backstop, pid_t job, const struct rusage *usage)
{
    use_coverage_log(backstop->coverage_log);
    note_reaped(job, dirtied_bytes_in(usage));
    char done;
    bool finished = backstop->pid > 0 && shutdown(backstop->socket, SHUT_WR) == 0 &&
                    poll(&(struct pollfd){backstop->socket, POLLIN, 0}, 1, FINISH_TIMEOUT_MILLIS) > 0 &&
                    read(backstop->socket, &done, 1) == 1;
    close(backstop->socket);
    if (backstop->pid > 0) {
        kill(backstop->pid, SIGKILL);
        waitpid(backstop->pid, NULL, finished ? 0 : WNOHANG);
    }
    if (!finished)
        coverage_log_unwatched(
            NULL, "the search for unwatched writers did not finish",
            "See that the spool has room, that the job's file systems answer, and that `ulimit -u` leaves a process.");
}
