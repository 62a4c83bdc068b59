#include "target_lookup.h"

#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "coverage/exclusions.h"
#include "formats/signature.h"
#include "formats/zarr_keys.h"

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

bool is_zarr_node(const char *folder)
{
    int fd = sys_open(AT_FDCWD, folder, O_PATH | O_DIRECTORY);
    bool found = false;
    for (size_t i = 0; fd >= 0 && !found && i < COUNT(NODE_METADATA); i++)
        found = faccessat(fd, NODE_METADATA[i], F_OK, 0) == 0;
    sys_close(fd);
    return found;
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
    while (at && !inside && is_key_name(base_name(at)) && go_up(at))
        inside = is_zarr_node(at);
    for (; inside; inside = go_up(at) && is_zarr_node(at)) {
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
    char *target = store ? store : status->st_size > 0 && has_signature(path, status) ? strdup(path) : NULL;
    if (!target || !exclusions_note_target(target))
        return target;
    free(target);
    return NULL;
}
