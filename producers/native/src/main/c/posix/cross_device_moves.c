#include "cross_device_moves.h"

#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "core/paths.h"
#include "core/process.h"

/* Several threads may move at once. A rename that no copy follows is evicted by later ones. */
enum { MAX_MOVES = 32 };

static struct pending_move {
    bool pending, reported;
    struct timespec displaced_at; /* the change time of what was at `to`, or zero */
    char from[PATH_MAX], to[PATH_MAX];
} moves[MAX_MOVES];
static unsigned tried;
static _Atomic int pending;

static void set_pending(struct pending_move *move, bool now)
{
    pending += now - move->pending;
    move->pending = now;
}

static struct pending_move *find(const char *path)
{
    for (struct pending_move *move = moves; move < moves + MAX_MOVES; move++) {
        size_t length = move->pending ? strlen(move->from) : 0;
        if (length && starts_with(path, move->from) && (!path[length] || path[length] == '/'))
            return move;
    }
    return NULL;
}

void cross_device_move_begin(const char *from, const char *to, const struct stat *displaced)
{
    if (!process_lock())
        return;
    struct pending_move *move = find(from);
    if (!move)
        move = &moves[tried++ % MAX_MOVES];
    set_pending(move, true);
    move->reported = false;
    move->displaced_at = displaced ? displaced->st_ctim : (struct timespec){0};
    strcpy(move->from, from);
    strcpy(move->to, to);
    process_unlock();
}

bool cross_device_move_is_pending(void)
{
    return pending > 0;
}

/* Checks that the copy exists, as a program may also give up and delete what it could not rename. */
static bool was_copied(const char *to, struct timespec displaced_at, const struct stat *file)
{
    struct stat copy;
    return sys_stat(AT_FDCWD, to, &copy, AT_SYMLINK_NOFOLLOW) &&
           (copy.st_ctim.tv_sec != displaced_at.tv_sec || copy.st_ctim.tv_nsec != displaced_at.tv_nsec) &&
           (file ? copy.st_size == file->st_size : S_ISDIR(copy.st_mode));
}

bool cross_device_move_explains(const char *removed, const struct stat *status, char **from, char **to)
{
    if (!process_lock())
        return false;
    struct pending_move *move = find(removed);
    bool is_first = move && !move->reported, is_whole = move && strcmp(removed, move->from) == 0;
    struct timespec displaced_at = {0};
    if (is_first) {
        *from = path_copy(move->from, strlen(move->from));
        *to = path_copy(move->to, strlen(move->to));
        displaced_at = move->displaced_at;
        move->reported = true;
    }
    if (is_whole)
        set_pending(move, false);
    process_unlock();
    if (!is_first ||
        (*from && *to && was_copied(*to, displaced_at, is_whole && S_ISREG(status->st_mode) ? status : NULL)))
        return move != NULL;
    path_return(from);
    path_return(to);
    if (!is_whole && process_lock()) {
        set_pending(move, false);
        process_unlock();
    }
    return false;
}
