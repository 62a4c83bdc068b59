#include "recognise.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "capture/signature.h"
#include "common/sys.h"
#include "common/text.h"

enum { MAX_USER_BLOCK_BYTES = 4096 };

static bool has_signature(const char *path, const struct stat *status)
{
    int fd = sys_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    int64_t length = status->st_size > MAX_USER_BLOCK_BYTES ? MAX_USER_BLOCK_BYTES + 1 : status->st_size;
    bool found = signature_in_file(fd, length).format != FORMAT_UNKNOWN;
    sys_close(fd);
    return found;
}

static bool has_metadata(const char *folder)
{
    int fd = sys_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    bool found = fd >= 0 && (faccessat(fd, "zarr.json", F_OK, 0) == 0 || faccessat(fd, ".zarray", F_OK, 0) == 0 ||
                             faccessat(fd, ".zgroup", F_OK, 0) == 0);
    sys_close(fd);
    return found;
}

/* Metadata, a chunk, or a folder in a chunk's key. */
static bool is_key_part(const char *name)
{
    return fnmatch("@(zarr.json|.z@(array|group|attrs|metadata)|c|?(c.)[0-9]*([0-9.]))", name, FNM_EXTMATCH) == 0;
}

/* Cuts off the last name. Returns false at the root. */
static bool go_up(char *path)
{
    *strrchr(path, '/') = '\0';
    return *path;
}

static char *store_of(const char *path)
{
    char *at = strdup(path), *root = NULL;
    bool inside = false;
    while (at && !inside && is_key_part(base_name(at)) && go_up(at))
        inside = has_metadata(at);
    for (; inside; inside = go_up(at) && has_metadata(at)) {
        free(root);
        root = strdup(at);
    }
    free(at);
    return root;
}

char *target_of(const char *path, const struct stat *status)
{
    if (!S_ISREG(status->st_mode) || *path != '/')
        return NULL;
    char *store = store_of(path);
    return store ? store : status->st_size > 0 && has_signature(path, status) ? strdup(path) : NULL;
}
