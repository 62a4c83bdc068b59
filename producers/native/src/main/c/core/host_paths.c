#include "host_paths.h"

#include <string.h>

#include "common/container.h"
#include "common/mountinfo.h"
#include "coverage/exclusions.h"
#include "paths.h"

static const struct bind *bind_above(const char *path)
{
    const struct bind *nearest = NULL;
    for (const struct bind *bind = container.binds; bind != container.binds_end; bind++)
        if (path_below(path, bind->inside) && (!nearest || strlen(bind->inside) > strlen(nearest->inside)))
            nearest = bind;
    return nearest;
}

const char *host_path(const char *path, char **held)
{
    const struct bind *bind = bind_above(path);
    if (!bind)
        return path;
    const char *below = path_below(path, bind->inside);
    return *below ? *held = path_join(bind->outside, below + 1) : bind->outside;
}

static bool test_on_host(const char *path, bool (*test)(const char *))
{
    char *held BORROWED = NULL;
    const char *outside = host_path(path, &held);
    return outside && test(outside);
}

static bool is_in_excluded_folder(const char *outside)
{
    return excluded_folder_length(outside) > 0;
}

bool is_excluded(const char *path)
{
    return test_on_host(path, is_in_excluded_folder);
}

bool is_excluded_output(const char *path)
{
    return test_on_host(path, exclusions_note_target);
}

const char *host_mount(const char *point, char **held)
{
    const struct bind *bind = bind_above(point);
    /* A mount below a bind was made after the container started, by the host's automounter. */
    return bind && strcmp(bind->inside, point) == 0 ? bind->mount : host_path(point, held);
}
