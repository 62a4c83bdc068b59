/* Starts Apptainer or Singularity so that its container is watched; see common/container.h. */
#pragma once

/* `arguments` is the program's whole argv. A container that cannot be watched is started unchanged. */
_Noreturn void apptainer_exec(const char *program, char **arguments);
