/* Messages, and strings that live as long as this short program. */
#pragma once

enum { EXIT_USAGE = 2 };

/* One line on standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says what is wrong with the command line and exits. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* The value of an environment variable, or NULL if it is unset or empty. */
const char *variable(const char *name);
/* A path made absolute, with links resolved as far as it exists. */
char *resolved(const char *path);
