/* Preloaded after the capture library, this fails as a network file system does: late. */
#include <errno.h>

static int fail(int error)
{
    errno = error;
    return -1;
}

int fsync(int fd)
{
    return fail(EIO);
}

int close(int fd)
{
    return fail(EDQUOT);
}

int rename(const char *from, const char *to)
{
    return fail(ESTALE);
}
