#include "spool.h"

#include <dirent.h>

#include "common/crc32c.h"
#include "common/journal.h"
#include "common/sys.h"
#include "say.h"

const char *spool_locate(void)
{
    static const char *const names[] = SPOOL_DESTINATION_VARIABLES;
    const char *named = variable("CHUNKWATCH_SPOOL");
    if (named)
        return *named == '/' ? named : formatted("%s/%s", resolved("."), named);
    struct stat pids = {0};
    sys_stat(AT_FDCWD, "/proc/self/ns/pid", &pids, 0);
    const char *namespace = formatted("%ju\n", (uintmax_t)pids.st_ino);
    uint32_t destination = crc32c(0, namespace, strlen(namespace));
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *line = formatted("%s\n", variable(names[i]) ? variable(names[i]) : "");
        destination = crc32c(destination, line, strlen(line));
    }
    return formatted("%s%u-%08x", SPOOL_DEFAULT_PREFIX, geteuid(), destination);
}

static bool is_empty(const char *folder)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    struct dirent *entry;
    while ((entry = readdir(entries)) && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
        continue;
    closedir(entries);
    return !entry;
}

/* By the same rules as Spool.prepare. */
const char *spool_prepare(const char *folder)
{
    struct stat status, link;
    if (stat(folder, &status) != 0) {
        for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
            mkdir(formatted("%.*s", (int)(slash - folder), folder), 0700);
        if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || stat(folder, &status) != 0)
            return strerror(errno);
    }
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    if (status.st_uid != geteuid() || lstat(folder, &link) != 0 || (link.st_uid != geteuid() && link.st_uid != 0))
        return "it belongs to another user";
    if (status.st_mode & 077 && !(status.st_mode & S_ISVTX) && is_empty(folder))
        chmod(folder, 0700);
    /* Asked anew, as another `run` may just have closed it and begun its journal. */
    return stat(folder, &status) == 0 && !(status.st_mode & 022) ? NULL : "other users can write to it";
}
