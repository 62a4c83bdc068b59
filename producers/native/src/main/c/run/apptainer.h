/* Starts Apptainer or Singularity so that its container is watched; see common/container.h. */
#pragma once

/* `arguments` are the program's own, from the zeroth on. What cannot be watched starts as it was asked to. */
_Noreturn void apptainer_exec(const char *program, char **arguments);
