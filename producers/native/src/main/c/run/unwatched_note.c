#include "unwatched_note.h"

#include <inttypes.h>
#include <string.h>

#include "common/crc32c.h"
#include "common/sys.h"
#include "spool.h"
#include "util.h"

static const char *folder(void)
{
    const char *state = variable("XDG_STATE_HOME");
    if (variable("CHUNKWATCH_DATA"))
        return formatted("%s/unwatched", absolute(variable("CHUNKWATCH_DATA")));
    if (state && *state == '/')
        return formatted("%s/chunkwatch/unwatched", state);
    return variable("HOME") ? formatted("%s/.local/state/chunkwatch/unwatched", variable("HOME")) : NULL;
}

static uint32_t digest_of_variables(const char *const *names, size_t count, bool *any)
{
    uint32_t digest = 0;
    for (size_t i = 0; i < count; i++) {
        const char *line = formatted("%s\n", variable(names[i]) ? variable(names[i]) : "");
        digest = crc32c(digest, line, strlen(line));
        *any |= variable(names[i]) != NULL;
    }
    return digest;
}

static const char *note_of(const char *job)
{
    static const char *const task[] = {"SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID", "LSB_JOBINDEX"};
    return formatted("%s/%08" PRIx32 "-%08" PRIx32, folder(), crc32c(0, job, strlen(job)),
                     digest_of_variables(task, COUNT(task), &(bool){false}));
}

/* Equal for the steps of one attempt under a scheduler. Empty outside any, where each run is an attempt. */
static const char *attempt(void)
{
    static const char *const names[] = {"SLURM_JOB_ID", "SLURM_RESTART_COUNT", "PBS_JOBID", "PBS_JOBCOOKIE", "LSB_JOBID"};
    bool scheduled = false;
    uint32_t digest = digest_of_variables(names, COUNT(names), &scheduled);
    return scheduled ? formatted("%08" PRIx32, digest) : "";
}

bool unwatched_note(const char *job, const char *why)
{
    if (!folder() || !make_private_folders(folder()))
        return false;
    const char *text = formatted("%s\n%s\n%s\n", attempt(), job, why);
    int note = sys_open(AT_FDCWD, note_of(job), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (note < 0)
        return false;
    /* On a full disk the note stays empty, and its name alone still counts. */
    bool told = write(note, text, strlen(text)) >= 0 || errno == ENOSPC || errno == EDQUOT;
    close(note);
    return told;
}

void unwatched_supersede(const char *job)
{
    int note = folder() ? sys_open(AT_FDCWD, note_of(job), O_RDONLY | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (note < 0)
        return;
    char noted[9] = "";
    bool same_attempt = read(note, noted, sizeof noted - 1) > 0 && *attempt() && strcmp(noted, attempt()) == 0;
    close(note);
    if (!same_attempt)
        unlink(note_of(job));
}
