/* Follows a job into the containers that it starts; see common/container.h. */
#pragma once

/* For the library's constructor. In Apptainer's or Singularity's program, it does not return if all goes well. */
void container_runtime_restart(char *const *arguments);
