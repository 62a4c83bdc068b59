/* Parses the parts of an Apptainer or Singularity command line that matter to capture. */
#pragma once
#include <stdbool.h>

struct apptainer_arguments {
    /* The index after the verb, where options may be added; 0 if no container is started or joined. */
    int options_at;
    /* The option that rules out our binds, or NULL. */
    const char *obstacle;
    /* The name of the instance that it starts, or joins; or NULL. */
    const char *starts, *joins;
    /* The file that replaces the installation's apptainer.conf, or NULL. */
    const char *configuration;
};

struct apptainer_arguments apptainer_arguments_parse(char *const *arguments);
