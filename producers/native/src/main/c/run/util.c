#include "util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *format_list(const char *format, va_list arguments)
{
    char *string;
    if (vasprintf(&string, format, arguments) < 0) {
        fputs("chunkwatch: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return string;
}

char *formatted(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    return string;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "chunkwatch: %s\n", format_list(format, arguments));
    va_end(arguments);
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say("%s (see 'chunkwatch run --help')", format_list(format, arguments));
    va_end(arguments);
    exit(EXIT_USAGE);
}

const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *launcher_beside(const char *libexec)
{
    return formatted("%.*s/bin/chunkwatch", (int)(strrchr(libexec, '/') - libexec), libexec);
}

const char *absolute(const char *path)
{
    return *path == '/' ? path : formatted("%s/%s", resolved("."), path);
}

char *resolved(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
        return real ? real : formatted("%s", path);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char *folder = resolved(!slash ? "." : slash == path ? "/" : formatted("%.*s", (int)(slash - path), path));
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    return formatted("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}
