/*
 * A continuation is a `run` that the library starts for a process which a launcher has moved to another host or
 * allocation. It continues the original run there.
 */
#pragma once
#include <stdbool.h>

struct continuation {
    bool is_new_run;      /* there is no original run to continue */
    bool on_another_host; /* the original run is on another host */
};

/* Adapts the inherited environment to this host and this allocation. */
struct continuation continuation_prepare(void);
/* Sets ORIGIN_VARIABLE, so that the library does not restart the processes that this one starts. */
void export_origin(void);
