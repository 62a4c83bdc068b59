#include "announced.h"

#include <search.h>
#include <string.h>

#include "common/text.h"

/* A tree whose keys are not pointers, but hashes of paths. */
static void *hashes;

static int compare(const void *one, const void *other)
{
    return ((uintptr_t)one > (uintptr_t)other) - ((uintptr_t)one < (uintptr_t)other);
}

void announced_add(const char *path)
{
    tsearch((void *)hash_bytes(path, strlen(path)), &hashes, compare);
}

bool announced_has(const char *path)
{
    for (const char *end = path + strlen(path); end && end > path; end = memrchr(path, '/', (size_t)(end - path)))
        if (tfind((void *)hash_bytes(path, (size_t)(end - path)), &hashes, compare))
            return true;
    return false;
}
