#include "store_remains.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include "backstop/target_lookup.h"
#include "common/journal.h"
#include "formats/zarr_keys.h"

enum { MAX_ROOTS = 256, MAX_OPEN_FOLDERS = 8 };

static struct root {
    char *path;
    bool shared;
} roots[MAX_ROOTS];
static size_t root_count;

static int stop_at_chunk(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    const char *name = path + place->base;
    return type == FTW_F && is_key_name(name) && !is_metadata_name(name);
}

static void keep_only_broken_stores(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < root_count; i++) {
        if (!is_zarr_node(roots[i].path) && nftw(roots[i].path, stop_at_chunk, MAX_OPEN_FOLDERS, FTW_PHYS) == 1)
            roots[kept++] = roots[i];
        else
            free(roots[i].path);
    }
    root_count = kept;
}

void store_remains_watch(const char *root, bool shared)
{
    for (size_t i = 0; i < root_count; i++)
        if (strcmp(roots[i].path, root) == 0)
            return;
    if (root_count == MAX_ROOTS)
        keep_only_broken_stores();
    char *path = root_count < MAX_ROOTS ? strdup(root) : NULL;
    if (path)
        roots[root_count++] = (struct root){path, shared};
}

void store_remains_report(void)
{
    keep_only_broken_stores();
    for (size_t i = 0; i < root_count; i++) {
        int handle = (int)i + 1;
        if (journal_opened(handle, FORMAT_ZARR, ACCESS_UPDATE, roots[i].shared, false, roots[i].path))
            journal_closed(handle, true);
    }
}
