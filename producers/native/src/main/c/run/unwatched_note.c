#include "unwatched_note.h"

#include <inttypes.h>
#include <string.h>

#include "common/crc32c.h"
#include "common/sys.h"
#include "data_folder.h"
#include "spool.h"
#include "util.h"

static const char *folder(void)
{
    const char *data = data_folder_of_all_hosts();
    return data ? format_string("%s/unwatched", data) : NULL;
}

static uint32_t hash_variables(const char *const *names, size_t count, bool *any)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const char *line = format_string("%s\n", env_value(names[i]) ? env_value(names[i]) : "");
        hash = crc32c(hash, line, strlen(line));
        *any |= env_value(names[i]) != NULL;
    }
    return hash;
}

static const char *note_path(const char *job)
{
    static const char *const task[] = {"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID", "LSB_JOBINDEX"};
    return format_string("%s/%08" PRIx32 "-%08" PRIx32, folder(), crc32c(0, job, strlen(job)),
                         hash_variables(task, COUNT(task), &(bool){false}));
}

/* An id that the steps of one attempt share under a scheduler. Empty without one, where each run is an attempt. */
static const char *attempt(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_RESTART_COUNT", "PBS_JOBID", "PBS_JOBCOOKIE",
                                        "LSB_JOBID"};
    bool scheduled = false;
    uint32_t hash = hash_variables(names, COUNT(names), &scheduled);
    return scheduled ? format_string("%08" PRIx32, hash) : "";
}

bool unwatched_note_write(const char *job, const char *why)
{
    if (!folder() || !make_private_folders(folder()))
        return false;
    const char *text = format_string("%s\n%s\n%s\n", attempt(), job, why);
    int note = sys_open(AT_FDCWD, note_path(job), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (note < 0)
        return false;
    /* On a full disk the note stays empty. Its file name alone is enough. */
    bool written = write(note, text, strlen(text)) >= 0 || errno == ENOSPC || errno == EDQUOT;
    close(note);
    return written;
}

void unwatched_note_remove(const char *job)
{
    int note = folder() ? sys_open(AT_FDCWD, note_path(job), O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (note < 0)
        return;
    char noted[9] = "";
    bool same_attempt = read(note, noted, sizeof noted - 1) > 0 && *attempt() && strcmp(noted, attempt()) == 0;
    close(note);
    if (!same_attempt)
        unlink(note_path(job));
}
