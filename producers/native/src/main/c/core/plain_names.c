#include "plain_names.h"

#include "common/journal.h"
#include "common/text.h"
#include "formats/name_kinds.h"
#include "node_memory.h"
#include "paths.h"
#include "unread_names.h"

enum { SAMPLES = 8 };
/* These also set what the node's memory gives up first. */
enum { OWN_SECONDS = 30, SAMPLE_SECONDS = 60, TARGET_SECONDS = 7 * 86400 };

/* What a member of the node's memory says about its subject. */
enum fact { TARGET_KIND, OWN_BASE_NAME, OWN_PATH, GROUP, FIRST_SAMPLE };

static uint64_t this_run;

void plain_names_configure(const char *spool, const char *run)
{
    node_memory_configure(spool);
    this_run = hash_string(run);
}

static uint64_t member(int fact, uint64_t subject)
{
    uint64_t parts[] = {(uint64_t)fact, subject, fact == TARGET_KIND ? 0 : this_run};
    return hash_bytes(parts, sizeof parts);
}

/* Links stay unresolved, since that would ask the file system. 0 on failure. */
static uint64_t hash_of_path(int folder, const char *name)
{
    while (starts_with(name, "./"))
        name += 2;
    if (*name == '/')
        return hash_string(name);
    char *above BORROWED = path_of_folder(folder);
    char *path BORROWED = above ? path_join(above, name) : NULL;
    return path ? hash_string(path) : 0;
}

/* The base name is a member of its own, so that a file is forgotten by whichever path it goes. */
static bool is_own(int folder, const char *name)
{
    return node_memory_has(member(OWN_BASE_NAME, hash_string(base_name(name)))) &&
           node_memory_has(member(OWN_PATH, hash_of_path(folder, name)));
}

void plain_names_created(int folder, const char *name)
{
    uint64_t path = name_suggests_arrays(base_name(name)) ? 0 : hash_of_path(folder, name);
    if (path) {
        node_memory_add(member(OWN_PATH, path), OWN_SECONDS);
        node_memory_add(member(OWN_BASE_NAME, hash_string(base_name(name))), OWN_SECONDS);
    }
}

bool plain_names_rule_out(const char *name)
{
    const char *base = base_name(name);
    return !*base || name_suggests_arrays(base) || node_memory_has(member(TARGET_KIND, name_kind(base)));
}

struct name_guess plain_names_guess(int folder, const char *name, enum name_use use)
{
    if (plain_names_rule_out(name))
        return (struct name_guess){0};
    struct name_guess guess = {.is_own = is_own(folder, name)};
    /* A target that is renamed becomes the job's output, and no gate could tell that it had been overlooked. */
    if (!guess.is_own && use == NAME_RENAMED)
        return guess;
    guess.group = member(GROUP, guess.is_own ? 0 : name_kind(base_name(name)) + use);
    guess.is_plain = node_memory_has(member(FIRST_SAMPLE + SAMPLES - 1, guess.group)) &&
                     (guess.is_own || unread_names_have_room());
    return guess;
}

void plain_names_confirm(struct name_guess guess)
{
    for (int sample = 0; guess.group && sample < SAMPLES; sample++) {
        if (!node_memory_has(member(FIRST_SAMPLE + sample, guess.group))) {
            node_memory_add(member(FIRST_SAMPLE + sample, guess.group), SAMPLE_SECONDS);
            return;
        }
    }
}

void plain_names_gone(struct name_guess guess, const char *name)
{
    const char *base = base_name(name);
    if (!name_suggests_arrays(base))
        node_memory_remove(member(OWN_BASE_NAME, hash_string(base)));
    if (guess.is_plain && !guess.is_own)
        unread_names_add(base);
}

void plain_names_note_target(const char *path, bool is_new)
{
    const char *base = base_name(path);
    if (name_suggests_arrays(base))
        return;
    node_memory_add(member(TARGET_KIND, name_kind(base)), TARGET_SECONDS);
    if (is_new && unread_names_hold(base))
        journal_unwatched("it wrote a target in place of a file that was deleted unread, among many like it",
                          "Check that it lacks no data that it had before, and give it a suffix such as .h5.");
}
