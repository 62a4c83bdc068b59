#include "environment.h"

#include <string.h>

char *environment_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (**environment == *name && strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return (*environment)[length + 1] ? *environment + length + 1 : NULL;
    return NULL;
}

char *environment_first(char *const *environment, const char *const *names)
{
    char *value = NULL;
    while (*names && !value)
        value = environment_value(environment, *names++);
    return value;
}

bool environment_preloads_capture(char *const *environment)
{
    const char *preload = environment_value(environment, "LD_PRELOAD");
    return preload && strstr(preload, CAPTURE_LIBRARY);
}
