#include "changed_files.h"

#include <dirent.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "target_lookup.h"

/*
 * Limits for each search, as a stat is a request to a shared file system's server. After the first entries, files
 * are checked only in folders that have gained or lost an entry.
 */
enum { MAX_ENTRIES = 2000, FIRST_ENTRIES = 200 };

/* Takes ownership of the path. Returns whether it is a folder to be listed. */
static bool visit(struct change_search *search, char *path, struct stat *status)
{
    char **kept = tsearch(path, &search->visited, (int (*)(const void *, const void *))strcmp);
    if (!kept || *kept != path) {
        free(path);
        return false;
    }
    if (!sys_stat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW))
        return false;
    bool changed = S_ISREG(status->st_mode) && nanos_of(status->st_ctim) >= search->since;
    struct changed_file *file = changed ? malloc(sizeof *file + strlen(path) + 1) : NULL;
    if (file) {
        *file = (struct changed_file){search->files, *status};
        strcpy(file->path, path);
        search->files = file;
    }
    return S_ISDIR(status->st_mode);
}

void change_search_add(struct change_search *search, const char *path)
{
    static char *folders[MAX_ENTRIES + 1];
    struct stat top, status;
    if (!(folders[0] = strdup(path)) || !visit(search, folders[0], &top))
        return;
    size_t count = 1, entries = 0;
    for (size_t next = 0; next < count && entries < MAX_ENTRIES; next++) {
        DIR *folder = opendir(folders[next]);
        bool has_changed = folder && sys_fstat(dirfd(folder), &status) && nanos_of(status.st_mtim) >= search->since;
        for (struct dirent *entry; folder && entries < MAX_ENTRIES && (entry = readdir(folder));) {
            char *inner;
            bool is_hidden_folder = *entry->d_name == '.' && entry->d_type != DT_REG && entry->d_name[1] != 'z';
            if (is_hidden_folder || (++entries > FIRST_ENTRIES && !has_changed && entry->d_type == DT_REG) ||
                asprintf(&inner, "%s/%s", folders[next][1] ? folders[next] : "", entry->d_name) < 0)
                continue;
            if (visit(search, inner, &status) && status.st_dev == top.st_dev)
                folders[count++] = inner;
        }
        if (folder)
            closedir(folder);
    }
}

void change_search_free(struct change_search *search)
{
    tdestroy(search->visited, free);
    for (struct changed_file *file; (file = search->files); free(file))
        search->files = file->next;
}
