#include "preload.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/environment.h"
#include "common/journal.h"
#include "common/sys.h"
#include "common/text.h"
#include "spool.h"
#include "util.h"

/* The loader splits LD_PRELOAD at spaces and colons, expands dollar signs, and has no quoting. */
static bool is_plain(const char *path)
{
    return !strpbrk(path, " :$");
}

const char *preload_locate(const char *libexec, const char *spool)
{
    if (access(format_string("%s/" CAPTURE_LIBRARY, libexec), R_OK) != 0)
        return NULL;
    if (is_plain(libexec))
        return libexec;
    const char *folder = is_plain(spool) ? spool : format_string("%s%u-links", SPOOL_DEFAULT_PREFIX, geteuid());
    if (spool_prepare(folder)) {
        errno = EACCES;
        return NULL;
    }
    const char *link = format_string("%s/libexec-%016" PRIx64, folder, hash_string(libexec));
    return symlink(libexec, link) == 0 || errno == EEXIST ? link : NULL;
}

/* Adds nothing if an outer `run` has added the library, as two copies would report everything twice. */
void preload_export(const char *libexec)
{
    const char *rest = env_value("LD_PRELOAD"), *library = format_string("%s/" CAPTURE_LIBRARY, libexec);
    if (!rest || !strstr(rest, "/" CAPTURE_LIBRARY))
        setenv("LD_PRELOAD", rest ? format_string("%s:%s", library, rest) : library, true);
}
