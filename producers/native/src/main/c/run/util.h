/* Helpers for messages, strings and paths. The strings are never freed, as `run` makes few of them. */
#pragma once

enum { EXIT_USAGE = 2, EXIT_UNVERIFIED = 3 };

/* Prints one line on standard error. */
void print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints what is wrong with the command line, and exits. */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* The value of an environment variable, or NULL if it is unset or empty. */
const char *env_value(const char *name);
/* The `chunkwatch` command of the installation that has this libexec folder. */
const char *launcher_path(const char *libexec);
/* Makes a path absolute without accessing it, since that could hang. */
const char *absolute_path(const char *path);
/* A path made absolute, with links resolved as far as it exists. */
char *resolve_path(const char *path);
