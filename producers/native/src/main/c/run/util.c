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

char *format_string(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = format_list(format, arguments);
    va_end(arguments);
    return string;
}

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "chunkwatch: %s\n", format_list(format, arguments));
    va_end(arguments);
}

void usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message("%s (see 'chunkwatch run --help')", format_list(format, arguments));
    va_end(arguments);
    exit(EXIT_USAGE);
}

const char *env_value(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *launcher_path(const char *libexec)
{
    return format_string("%.*s/bin/chunkwatch", (int)(strrchr(libexec, '/') - libexec), libexec);
}

const char *absolute_path(const char *path)
{
    return *path == '/' ? path : format_string("%s/%s", resolve_path("."), path);
}

char *resolve_path(const char *path)
{
    char *real = realpath(path, NULL);
    if (real || strcmp(path, ".") == 0 || strcmp(path, "/") == 0)
        return real ? real : format_string("%s", path);
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char *folder = resolve_path(!slash ? "." : slash == path ? "/" : format_string("%.*s", (int)(slash - path), path));
    if (!*name || strcmp(name, ".") == 0)
        return folder;
    return format_string("%s/%s", strcmp(folder, "/") == 0 ? "" : folder, name);
}
