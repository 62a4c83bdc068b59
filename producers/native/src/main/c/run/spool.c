#include "spool.h"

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

const char *spool_prepare(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) != 0) {
        for (const char *slash = folder; (slash = strchr(slash + 1, '/'));)
            mkdir(formatted("%.*s", (int)(slash - folder), folder), 0700);
        if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || stat(folder, &status) != 0)
            return strerror(errno);
    }
    if (!S_ISDIR(status.st_mode))
        return strerror(ENOTDIR);
    return status.st_uid == geteuid() ? NULL : "it belongs to another user";
}
