/*
 * The folders and programs that a site excludes from capture. `run` exports them (run/site_exclusions.h), so a check
 * only compares strings. All but the first two functions are safe in a signal handler and in a child of vfork.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Patterns, separated by colons. A star matches any part of one name. The folders have their links resolved. */
#define EXCLUDED_FOLDERS_VARIABLE "CHUNKWATCH_EXCLUDED_FOLDERS"
#define EXCLUDED_PROGRAMS_VARIABLE "CHUNKWATCH_EXCLUDED_PROGRAMS"
/* "1" in an excluded program and its children, and otherwise "0". */
#define INSIDE_EXCLUDED_VARIABLE "CHUNKWATCH_EXCLUDED"

enum { EXCLUSION_LIST_BYTES = 4096 };

/* Copies the lists, as the job may clear its environment later. */
void exclusions_configure(char *const *environment);
/* Decides whether this process is excluded. If so, it reports that and passes it on to its children. */
bool exclusions_enter_program(char *const *arguments);
bool exclusions_cover_this_process(void);

/* The length of the excluded folder that holds this path of the host's, or 0. The path has its links resolved. */
size_t excluded_folder_length(const char *path);
/* These return whether it is excluded, and if so tell `run` that something went unseen. */
bool exclusions_note_target(const char *path);
bool exclusions_note_program(const char *name);
