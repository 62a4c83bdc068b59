#include "container.h"

#include <string.h>
#include <unistd.h>

#include "environment.h"
#include "string_list.h"

struct container container;

void container_configure(void)
{
    const char *list = environment_value(environ, CONTAINER_VARIABLE);
    char **strings = list ? string_list_parse(list) : NULL;
    if (!strings || !*strings)
        return;
    container.host = *strings++;
    container.variables = strings;
    while (*strings && **strings)
        strings++;
    if (*strings)
        *strings++ = NULL;
    container.binds = container.binds_end = (const struct bind *)strings;
    for (; strings[0] && strings[1] && strings[2]; strings += 3)
        container.binds_end++;
}

/* Removes an entry and one separator from a list. */
static void remove_entry(char *list, char *entry, size_t length)
{
    const char *rest = entry + length + (entry[length] != '\0');
    memmove(entry - (!entry[length] && entry > list), rest, strlen(rest) + 1);
}

void container_remove_preload(void)
{
    char *list = environment_value(environ, "LD_PRELOAD");
    for (char *name; list && (name = strstr(list, CAPTURE_LIBRARY));) {
        char *entry = name;
        while (entry > list && !strchr(" :", entry[-1]))
            entry--;
        remove_entry(list, entry, strcspn(entry, " :"));
    }
}
