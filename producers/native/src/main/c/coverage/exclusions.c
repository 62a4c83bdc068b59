#include "exclusions.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "backstop_notes.h"
#include "common/environment.h"
#include "common/sys.h"
#include "common/text.h"
#include "coverage_log.h"
#include "harmless_programs.h"

#define INTERPRETERS "sh:bash:dash:zsh:ksh:csh:tcsh:python*:perl*:ruby:julia"

static char folders[EXCLUSION_LIST_BYTES], programs[EXCLUSION_LIST_BYTES];
static bool is_excluded_process;

static void copy_list(char list[EXCLUSION_LIST_BYTES], const char *value)
{
    /* A list that was cut could name a wider folder. */
    strcpy(list, value && strlen(value) < EXCLUSION_LIST_BYTES ? value : "");
}

void exclusions_configure(char *const *environment)
{
    copy_list(folders, environment_value(environment, EXCLUDED_FOLDERS_VARIABLE));
    copy_list(programs, environment_value(environment, EXCLUDED_PROGRAMS_VARIABLE));
}

/* Matches the list's first pattern against whole names at the start of the text. Returns what is left, or NULL. */
static const char *match(const char *pattern, const char *text)
{
    const char *after_star = NULL, *star_end = NULL;
    for (;;) {
        bool is_at_end = !*pattern || *pattern == ':';
        if (is_at_end && (!*text || *text == '/'))
            return text;
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = text;
        } else if (!is_at_end && *pattern == *text) {
            after_star = *text == '/' ? NULL : after_star;
            pattern++, text++;
        } else if (after_star && *star_end && *star_end != '/') {
            pattern = after_star;
            text = ++star_end;
        } else {
            return NULL;
        }
    }
}

/* The first pattern of the list that matches, or NULL. */
static const char *find(const char *list, const char *text)
{
    for (size_t length; *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ":");
        if (length > 0 && match(list, text))
            return list;
    }
    return NULL;
}

size_t excluded_folder_length(const char *path)
{
    const char *pattern = find(folders, path);
    return pattern ? (size_t)(match(pattern, path) - path) : 0;
}

/* Names the site's pattern and not the path, which may be what the site wants to keep private. */
bool exclusions_note_target(const char *path)
{
    static atomic_bool noted[EXCLUSION_LIST_BYTES];
    const char *pattern = find(folders, path);
    if (pattern && !atomic_exchange(&noted[pattern - folders], true))
        coverage_log_excluded(true, pattern, strcspn(pattern, ":"));
    return pattern;
}

bool exclusions_note_program(const char *name)
{
    const char *pattern = find(programs, name);
    if (pattern && !is_harmless_program(name))
        coverage_log_excluded(false, pattern, strcspn(pattern, ":"));
    return pattern;
}

/* Tries the name that it was called by, the file that was started, the file behind any link, and a script's name. */
static bool note_own_program(char *const *arguments)
{
    const char *called = program_invocation_short_name, *started = (const char *)getauxval(AT_EXECFN);
    char file[PATH_MAX] = "";
    syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", file, sizeof file - 1);
    char *const *script = arguments[0] && find(INTERPRETERS, called) ? arguments + 1 : NULL;
    while (script && *script && **script == '-' && !strchr(*script, 'c'))
        script++;
    return exclusions_note_program(called) || (started && exclusions_note_program(base_name(started))) ||
           exclusions_note_program(base_name(file)) ||
           (script && *script && exclusions_note_program(base_name(*script)));
}

bool exclusions_enter_program(char *const *arguments)
{
    char *inside = environment_value(environ, INSIDE_EXCLUDED_VARIABLE);
    is_excluded_process = *programs && ((inside && *inside == '1') || note_own_program(arguments));
    if (!is_excluded_process)
        return false;
    /* In place, because shells and Go programs do not see the effect of setenv. */
    if (inside && *inside != '1')
        *inside = '1';
    note_excluded(getpid());
    return true;
}

bool exclusions_cover_this_process(void)
{
    return is_excluded_process;
}
