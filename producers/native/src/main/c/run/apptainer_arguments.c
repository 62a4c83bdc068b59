#include "apptainer_arguments.h"

#include <string.h>

#include "common/text.h"
#include "util.h"

#define INSTANCE_SCHEME "instance://"

/*
 * The options that take no value. An unknown option is assumed to take one, so the parser may read on into the
 * job's arguments, but never misses a --writable.
 */
#define SHORT_SWITCHES "cCefhinpuw"
#define SWITCHES                                                                                                    \
    " allow-setuid boot cleanenv compat contain containall disable-cache fakeroot help ipc keep-privs net no-eval " \
    "no-home no-https no-init no-pid no-privs no-umask nv nvccli oci pid rocm sharens underlay unsquash userns "    \
    "uts writable writable-tmpfs "

static bool is_among(const char *word, const char *words)
{
    return word && !strchr(word, ' ') && strstr(words, format_string(" %s ", word));
}

/* Each option can also be given as a variable. */
static const char *setting(const char *name)
{
    const char *value = env_value(format_string("APPTAINER_%s", name));
    return value ? value : env_value(format_string("SINGULARITY_%s", name));
}

static bool is_on(const char *name)
{
    return setting(name) && !is_among(setting(name), " 0 f F false False FALSE ");
}

/* Returns whether the next word may be its value. */
static bool read_option(const char *word, struct apptainer_arguments *parsed)
{
    if (word[1] != '-') {
        size_t switches = strspn(word + 1, SHORT_SWITCHES);
        if (memchr(word + 1, 'w', switches))
            parsed->obstacle = "--writable";
        return word[1 + switches] && !word[2 + switches];
    }
    const char *name = format_string("%.*s", (int)strcspn(word + 2, "="), word + 2);
    if (is_among(name, " writable oci boot "))
        parsed->obstacle = format_string("--%s", name);
    return *name && !strchr(word, '=') && !is_among(name, SWITCHES);
}

/* Returns the index of the verb. */
static int read_global_options(char *const *arguments, struct apptainer_arguments *parsed)
{
    int at = 1;
    for (const char *word; (word = arguments[at]) && *word == '-'; at++) {
        const char *letter = word[1] == '-' ? NULL : strchr(word, 'c');
        if (starts_with(word, "--config="))
            parsed->configuration = strchr(word, '=') + 1;
        else if (letter && letter[1])
            parsed->configuration = letter + 1 + (letter[1] == '=');
        else if ((letter || strcmp(word, "--config") == 0) && arguments[at + 1])
            parsed->configuration = arguments[++at];
    }
    return at;
}

struct apptainer_arguments apptainer_arguments_parse(char *const *arguments)
{
    struct apptainer_arguments parsed = {
        .obstacle = is_on("WRITABLE") ? "--writable" : is_on("OCI") ? "--oci" : NULL,
        .configuration = setting("CONFIG_FILE"),
    };
    int at = read_global_options(arguments, &parsed);
    bool is_instance = is_among(arguments[at], " instance ");
    at += is_instance;
    if (!is_among(arguments[at], is_instance ? " start run " : " exec run shell test "))
        return parsed;
    parsed.options_at = ++at;
    for (bool may_be_value = false; arguments[at]; at++) {
        bool is_option = *arguments[at] == '-';
        if (!is_option && (!may_be_value || starts_with(arguments[at], INSTANCE_SCHEME)))
            break;
        may_be_value = is_option && read_option(arguments[at], &parsed);
    }
    if (!arguments[at])
        return parsed;
    parsed.starts = is_instance ? arguments[at + 1] : NULL;
    parsed.joins = starts_with(arguments[at], INSTANCE_SCHEME) ? arguments[at] + strlen(INSTANCE_SCHEME) : NULL;
    return parsed;
}
