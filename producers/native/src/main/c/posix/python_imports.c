#include "python_imports.h"

#include <string.h>

#include "common/sys.h"
#include "common/text.h"

/* A folder that is looked up this soon after a module is assumed to be on the module search path. */
#define SEARCH_NANOS (250 * MILLISECOND)

static bool is_code(const char *name)
{
    static const char *const endings[] = {".py", ".pyc", ".so"};
    static const char *const folders[] = {"/site-packages", "/dist-packages", "/lib/python", "/lib64/python",
                                          "/__pycache__"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (ends_with(name, endings[i]))
            return true;
    for (size_t i = 0; i < COUNT(folders); i++)
        if (strstr(name, folders[i]))
            return true;
    return false;
}

bool is_part_of_import(const char *name, bool is_folder)
{
    static THREAD_LOCAL int64_t searching_until;
    if (!is_code(name))
        return is_folder && monotonic_nanos() < searching_until;
    searching_until = monotonic_nanos() + SEARCH_NANOS;
    return true;
}
