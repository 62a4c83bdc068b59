#include "site_exclusions.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/sys.h"
#include "common/text.h"
#include "coverage/exclusions.h"
#include "util.h"

/* The site's agent writes this file in its folder, since users may not be allowed to read the settings. */
#define SITE_FILE "exclusions"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *trimmed(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Removes the quotes or a comment, as SettingsReader does. */
static char *value_of(char *text)
{
    char *start = text + strspn(text, " \t");
    char *quote = *start == '"' || *start == '\'' ? strchr(start + 1, *start) : NULL;
    if (quote) {
        *quote = '\0';
        return start + 1;
    }
    for (char *at = text; *at; at++)
        if (isspace((unsigned char)at[0]) && (at[1] == '#' || at[1] == ';'))
            at[1] = '\0';
    return text;
}

static void export_list(const char *variable, char *value, bool are_folders, bool resolves)
{
    const char *list = "";
    for (char *entry; (entry = strsep(&value, ",:"));) {
        entry = trimmed(entry);
        if (!*entry || (are_folders ? *entry != '/' : strchr(entry, '/') != NULL))
            continue;
        const char *longer = format_string("%s%s%s", list, *list ? ":" : "", resolves ? resolve_path(entry) : entry);
        list = strlen(longer) < EXCLUSION_LIST_BYTES ? longer : list;
    }
    if (*list)
        setenv(variable, list, true);
    else
        unsetenv(variable);
}

static void export_from(const char *path, bool resolves)
{
    struct stat status;
    /* Reading a pipe would take the settings from the commands that follow. */
    FILE *file = sys_stat(AT_FDCWD, path, &status, 0) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        for (char *hard_space; (hard_space = strstr(line, NO_BREAK_SPACE));) {
            memmove(hard_space, hard_space + 1, strlen(hard_space));
            *hard_space = ' ';
        }
        char *value = line + (starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
        const char *key = trimmed(strsep(&value, "="));
        if (value && strcmp(key, "capture.exclude-folders") == 0)
            export_list(EXCLUDED_FOLDERS_VARIABLE, value_of(value), true, resolves);
        else if (value && strcmp(key, "capture.exclude-programs") == 0)
            export_list(EXCLUDED_PROGRAMS_VARIABLE, value_of(value), false, false);
    }
    free(line);
    fclose(file);
}

void site_exclusions_export(bool continues)
{
    if (!continues) {
        unsetenv(EXCLUDED_FOLDERS_VARIABLE);
        unsetenv(EXCLUDED_PROGRAMS_VARIABLE);
        unsetenv(INSIDE_EXCLUDED_VARIABLE);
    }
    /* The agent has resolved the site's links, so that no job waits for an excluded mount. */
    if (env_value("CHUNKWATCH_SITE"))
        export_from(format_string("%s/" SITE_FILE, env_value("CHUNKWATCH_SITE")), false);
    else if (env_value("CHUNKWATCH_CONFIG"))
        export_from(env_value("CHUNKWATCH_CONFIG"), true);
    if (env_value(EXCLUDED_PROGRAMS_VARIABLE))
        setenv(INSIDE_EXCLUDED_VARIABLE, "0", false);
    exclusions_configure(environ);
}
