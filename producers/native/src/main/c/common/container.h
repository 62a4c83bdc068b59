/*
 * What a process in a container knows about its host. The facts reach it in four steps:
 *
 * 1. The library sees that it is loaded into Apptainer, and restarts it under `run` (launch/container_runtimes.c).
 * 2. `run` adds bind mounts and CONTAINER_PROBE_VARIABLE, and removes the library from LD_PRELOAD
 *    (run/apptainer.c).
 * 3. In the container, Apptainer sources container.sh, which tries to preload the portable library into /bin/sh.
 * 4. If the library loads, it prints the job's variables, among them CONTAINER_VARIABLE
 *    (portable/container_probe.c).
 */
#pragma once

#define APPTAINER_MODE "--apptainer"

/*
 * A string list (string_list.h) that holds, in order:
 * - NAME=VALUE for each variable that the job gets, then an empty string;
 * - the host's name;
 * - NAME=VALUE for each variable that only the job's journals get, then an empty string;
 * - the device, root and mount point of each of the host's mounts.
 */
#define CONTAINER_PROBE_VARIABLE "CHUNKWATCH_ENTERING"
/* A string list: the host's name, the variables for journals, an empty string, and then each `struct bind`. */
#define CONTAINER_VARIABLE "CHUNKWATCH_CONTAINER"

/* The prefix that is given to paths which exist only inside a container. The revalidator recognises it. */
#define PRIVATE_PREFIX "/[container "

struct bind {
    char *inside, *outside;
    /* The host's mount point above `outside`. */
    char *mount;
};

/* All fields are NULL outside a container. */
extern struct container {
    const char *host;
    /* The scheduler's and the launcher's variables, which --cleanenv hides from the job. */
    char **variables;
    const struct bind *binds, *binds_end;
} container;

void container_configure(void);

/*
 * Removes the library from LD_PRELOAD, because its path on the host is not valid in a container. Edits the string
 * in place, because a Go program does not see the effect of setenv.
 */
void container_remove_preload(void);
