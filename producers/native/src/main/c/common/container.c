#include "container.h"

#include <string.h>
#include <unistd.h>

#include "environment.h"
#include "parcel.h"

struct container container;

void container_configure(void)
{
    const char *parcel = environment_value(environ, CONTAINER_VARIABLE);
    char **strings = parcel ? parcel_open(parcel) : NULL;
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

/* Takes an entry and one separator out of a list. */
static void cut(char *list, char *entry, size_t length)
{
    const char *rest = entry + length + (entry[length] != '\0');
    memmove(entry - (!entry[length] && entry > list), rest, strlen(rest) + 1);
}

static void withdraw_hook(const char *folder, size_t folder_length)
{
    static const char hook[] = "python";
    char *list = environment_value(environ, "PYTHONPATH");
    for (char *entry = list; entry && *entry;) {
        size_t length = strcspn(entry, ":");
        bool is_last = !entry[length];
        if (length == folder_length + strlen(hook) && strncmp(entry, folder, folder_length) == 0 &&
            starts_with(entry + folder_length, hook))
            cut(list, entry, length);
        else
            entry += length + 1;
        if (is_last)
            return;
    }
}

void container_withdraw_capture(void)
{
    char *list = environment_value(environ, "LD_PRELOAD");
    for (char *name; list && (name = strstr(list, CAPTURE_LIBRARY));) {
        char *entry = name;
        while (entry > list && !strchr(" :", entry[-1]))
            entry--;
        withdraw_hook(entry, (size_t)(name - entry));
        cut(list, entry, strcspn(entry, " :"));
    }
}
