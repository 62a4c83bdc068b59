/*
 * What a process in a container knows of its host. It learns that in four steps:
 *
 * 1. The library finds itself in Apptainer's program, and restarts it under `run` (capture/runtimes.c).
 * 2. `run` adds binds and CONTAINER_PROBE_VARIABLE, and takes the library out (run/apptainer.c).
 * 3. Inside, Apptainer sources container.sh, which tries the portable library on /bin/sh.
 * 4. If that loads, it answers with the job's variables, CONTAINER_VARIABLE among them (portable/entering.c).
 */
#pragma once

#define APPTAINER_MODE "--apptainer"

/*
 * A parcel: NAME=VALUE for each variable that the job gets, and an empty string; the host's name;
 * NAME=VALUE for each that only its journals get, and an empty string; the device, root and point of
 * each of the host's mounts.
 */
#define CONTAINER_PROBE_VARIABLE "CHUNKWATCH_ENTERING"
/* A parcel: that name and those variables for journals, an empty string, and then each bind. */
#define CONTAINER_VARIABLE "CHUNKWATCH_CONTAINER"

/* Begins the paths of what a container keeps to itself. The revalidator's Reach knows it too. */
#define PRIVATE_PREFIX "/[container "

struct bind {
    char *inside, *outside;
    /* The host's mount point above `outside`. */
    char *mount;
};

/* All NULL outside a container. */
extern struct container {
    const char *host;
    /* The scheduler's and the launcher's, which --cleanenv keeps from the job. */
    char **variables;
    const struct bind *binds, *binds_end;
} container;

void container_configure(void);

/*
 * Takes the library out of the environment, for the host's paths mean nothing in
 * a container. In place, since a program in Go never looks at what setenv makes.
 */
void container_remove_preload(void);
