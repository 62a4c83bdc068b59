/* Reads an environment array. It avoids getenv, which programs such as bash replace. */
#pragma once
#include <stdbool.h>

#define CAPTURE_LIBRARY "libchunkwatch.so"
#define RUN_PROGRAM "chunkwatch-run"
/* Open MPI forwards to its ranks only the variables with this prefix. */
#define OPEN_MPI_PREFIX "OMPI_"

/* NULL if the variable is unset or empty. */
char *environment_value(char *const *environment, const char *name);
/* The value of the first of these variables that is set and not empty, or NULL. */
char *environment_first(char *const *environment, const char *const *names);
#define FIRST_IN(environment, ...) environment_first(environment, (const char *const[]){__VA_ARGS__, NULL})

bool environment_preloads_capture(char *const *environment);

/* Holds the job's LD_PRELOAD while the library restarts a process under `run`. */
#define SAVED_PRELOAD_VARIABLE "CHUNKWATCH_CARRIED_PRELOAD"
