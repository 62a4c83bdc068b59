#include "spool.h"

#include <dirent.h>

#include "common/crc32c.h"
#include "common/journal.h"
#include "common/sys.h"
#include "common/text.h"
#include "util.h"

static uint32_t hash_line(uint32_t hash, const char *text)
{
    return crc32c(text ? crc32c(hash, text, strlen(text)) : hash, "\n", 1);
}

static const char *whole_of(const char *folder)
{
    const char *name = base_name(folder);
    if (!starts_with(name, SPOOL_PART_PREFIX) || name == folder + 1)
        return folder;
    const char *digits = name + strlen(SPOOL_PART_PREFIX), *rest = digits + strspn(digits, "0123456789abcdef");
    bool is_part = rest == digits + 8 && (!*rest || strcmp(rest, SPOOL_RECORDED_SUFFIX) == 0);
    return is_part ? format_string("%.*s", (int)(name - folder - 1), folder) : folder;
}

const char *spool_locate(void)
{
    static const char *const names[] = SPOOL_DESTINATION_VARIABLES;
    const char *named = env_value("CHUNKWATCH_SPOOL");
    if (named)
        return whole_of(absolute_path(named));
    struct stat pids = {0};
    sys_stat(AT_FDCWD, "/proc/self/ns/pid", &pids, 0);
    uint32_t destination = hash_line(0, format_string("%ju", (uintmax_t)pids.st_ino));
    for (size_t i = 0; i < COUNT(names); i++)
        destination = hash_line(destination, env_value(names[i]));
    return format_string("%s%u-%08x", SPOOL_DEFAULT_PREFIX, geteuid(), destination);
}

const char *spool_part(const char *whole, const char *recording)
{
    static const char *const names[] = SPOOL_ALLOCATION_VARIABLES;
    uint32_t hash = 0;
    bool allocated = false;
    for (size_t i = 0; i < COUNT(names); i++) {
        hash = hash_line(hash, env_value(names[i]));
        allocated |= env_value(names[i]) != NULL;
    }
    if (!allocated && !recording)
        return whole;
    return format_string("%s/%s%08x%s", whole, SPOOL_PART_PREFIX, hash_line(hash, recording),
                         recording ? SPOOL_RECORDED_SUFFIX : "");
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

bool make_private_folders(const char *folder)
{
    for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
        mkdir(format_string("%.*s", (int)(slash - folder), folder), 0700);
    return mkdir(folder, 0700) == 0 || errno == EEXIST;
}

/* By the same rules as Spool.prepare. */
const char *spool_prepare(const char *folder)
{
    /* Checks the top folder too, as anyone who can write there could replace the subfolder. */
    const char *problem = whole_of(folder) != folder ? spool_prepare(whole_of(folder)) : NULL;
    if (problem)
        return problem;
    struct stat status, link;
    if (stat(folder, &status) != 0 && (!make_private_folders(folder) || stat(folder, &status) != 0))
        return strerror(errno);
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    if (status.st_uid != geteuid() || lstat(folder, &link) != 0 || (link.st_uid != geteuid() && link.st_uid != 0))
        return "it belongs to another user";
    if (status.st_mode & 077 && !(status.st_mode & S_ISVTX) && is_empty(folder))
        chmod(folder, 0700);
    /* Stats again, as another `run` may just have restricted the folder and started its journal. */
    return stat(folder, &status) == 0 && !(status.st_mode & 022) ? NULL : "other users can write to it";
}
