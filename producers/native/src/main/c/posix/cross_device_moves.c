#include "cross_device_moves.h"

#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"

/* Threads may move side by side. A rename that is never followed by a copy gives way to later ones. */
enum { MAX_CROSSINGS = 32 };

static struct crossing {
    bool pending, reported;
    struct timespec displaced_at; /* the change time of what was at `to`, or zero */
    char from[PATH_MAX], to[PATH_MAX];
} crossings[MAX_CROSSINGS];
static unsigned tried;
static _Atomic int pending;

static void set_pending(struct crossing *crossing, bool now)
{
    pending += now - crossing->pending;
    crossing->pending = now;
}

static struct crossing *find(const char *path)
{
    for (struct crossing *crossing = crossings; crossing < crossings + MAX_CROSSINGS; crossing++) {
        size_t length = crossing->pending ? strlen(crossing->from) : 0;
        if (length && starts_with(path, crossing->from) && (!path[length] || path[length] == '/'))
            return crossing;
    }
    return NULL;
}

void crossing_tried(const char *from, const char *to, const struct stat *displaced)
{
    if (!process_lock())
        return;
    struct crossing *crossing = find(from);
    if (!crossing)
        crossing = &crossings[tried++ % MAX_CROSSINGS];
    set_pending(crossing, true);
    crossing->reported = false;
    crossing->displaced_at = displaced ? displaced->st_ctim : (struct timespec){0};
    strcpy(crossing->from, from);
    strcpy(crossing->to, to);
    process_unlock();
}

bool crossings_are_pending(void)
{
    return pending > 0;
}

/* A program may also give up, and delete what it could not rename. */
static bool was_copied(const char *to, struct timespec displaced_at, const struct stat *file)
{
    struct stat copy;
    return sys_stat(AT_FDCWD, to, &copy, AT_SYMLINK_NOFOLLOW) &&
           (copy.st_ctim.tv_sec != displaced_at.tv_sec || copy.st_ctim.tv_nsec != displaced_at.tv_nsec) &&
           (file ? copy.st_size == file->st_size : S_ISDIR(copy.st_mode));
}

bool crossing_explains(const char *removed, const struct stat *status, char **from, char **to)
{
    if (!process_lock())
        return false;
    struct crossing *crossing = find(removed);
    bool is_first = crossing && !crossing->reported, is_whole = crossing && strcmp(removed, crossing->from) == 0;
    struct timespec displaced_at = {0};
    if (is_first) {
        *from = path_copy(crossing->from, strlen(crossing->from));
        *to = path_copy(crossing->to, strlen(crossing->to));
        displaced_at = crossing->displaced_at;
        crossing->reported = true;
    }
    if (is_whole)
        set_pending(crossing, false);
    process_unlock();
    if (!is_first || (*from && *to && was_copied(*to, displaced_at, is_whole && S_ISREG(status->st_mode) ? status : NULL)))
        return crossing != NULL;
    path_return(from);
    path_return(to);
    if (!is_whole && process_lock()) {
        set_pending(crossing, false);
        process_unlock();
    }
    return false;
}
