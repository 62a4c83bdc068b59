/* Follows a job into the containers that it starts; see common/container.h. */
#pragma once

/* For the library's constructor. If this program is Apptainer or Singularity, restarts it under `run`. */
void container_runtime_restart(char *const *arguments);
